package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.join.Grace;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;

class InOrderTest {
    private static final Topic<String, String> OUT = Topic.of("out", Serdes.String(), Serdes.String());
    private static final List<String> BACKLOG =
            IntStream.range(0, 20).mapToObj(i -> "s" + i).toList();

    private final Topic<String, String> statuses = Topic.of("statuses", Serdes.String(), Serdes.String());
    private final Topology.Builder builder = Topology.builder();

    @Test
    void theRepartitionOfTheNextKeyedOperatorIsReadInOrder() {
        KTable<String, String> latest = builder.stream(statuses)
                .selectKey((id, status) -> status.substring(0, 1), Serdes.String())
                .inOrder()
                .toTable("latest");
        latest.toStream().to(OUT);

        assertThat(catchUp()).isEqualTo(BACKLOG);
    }

    @Test
    void soIsOneAfterALaterChangeOfKeys() {
        reduce(KStream::inOrder);

        assertThat(catchUp()).last().isEqualTo(String.join(" ", BACKLOG));
    }

    @Test
    void withoutItPartitionsMixAsTheyArrive() {
        reduce(stream -> stream);

        assertThat(catchUp()).last().isNotEqualTo(String.join(" ", BACKLOG));
    }

    @Test
    void aGraceSortsDisorderedInputAcrossARestart() {
        KTable<String, String> history = builder.stream(statuses)
                .inOrder(Grace.of("sorting", Duration.ofSeconds(10)))
                .groupByKey()
                .reduce("history", (all, status) -> all + " " + status);
        history.toStream().to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(statuses).send("k", "shipped", 9_000).send("k", "placed", 1_000);
            driver.crashAndRestore();
            driver.input(statuses).send("k", "paid", 5_000);
            assertThat(driver.records(OUT)).isEmpty();

            driver.input(statuses).send("k", "returned", 19_000);
            assertThat(values(driver)).containsExactly("placed", "placed paid", "placed paid shipped");
        }
    }

    @Test
    void aGraceSortsTombstonesButPassesOnNullKeysAndWhatIsTooLate() {
        builder.stream(statuses)
                .selectKey((id, status) -> id, Serdes.String())
                .inOrder(Grace.of("sorting", Duration.ofMillis(10)))
                .to(OUT);
        try (TestDriver driver =
                TestDriver.builder(builder.build()).partitions(1).create()) {
            driver.input(statuses).send("k", null, 25).send("k", "", 22).send(null, "keyless", 23);
            driver.crashAndRestore();
            driver.input(statuses).send("k", "late", 3).send("k", "waits", 40);

            assertThat(values(driver)).containsExactly("keyless", "late", "", null);
        }
    }

    private void reduce(Function<KStream<String, String>, KStream<String, String>> order) {
        order.apply(builder.stream(statuses))
                .groupBy((id, status) -> "all", Serdes.String())
                .reduce("all", (all, status) -> all + " " + status)
                .toStream()
                .to(OUT);
    }

    private List<String> catchUp() {
        try (TestDriver driver =
                TestDriver.builder(builder.build()).partitions(3).create()) {
            driver.holdCommits();
            IntStream.range(0, BACKLOG.size())
                    .forEach(i -> driver.input(statuses).send("id" + i, BACKLOG.get(i), i));
            driver.crash();
            driver.releaseCommits();
            return values(driver);
        }
    }

    private static List<String> values(TestDriver driver) {
        return driver.records(OUT).stream().map(StreamRecord::value).collect(Collectors.toList());
    }
}
