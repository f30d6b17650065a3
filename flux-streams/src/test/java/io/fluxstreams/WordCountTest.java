package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

@Tag("slow")
class WordCountTest {
    private static final Topic<String, String> LINES = Topic.of("lines", Serdes.String(), Serdes.String());
    private static final Topic<String, Long> COUNTS = Topic.of("counts", Serdes.String(), Serdes.Long());

    private final Topology.Builder builder = Topology.builder();
    private final KTable<String, Long> counts = builder.stream(LINES)
            .flatMapValues((key, line) -> List.of(line.split(" ", -1)))
            .groupBy((key, word) -> word, Serdes.String())
            .count("counts");

    @Test
    void countsAcrossPartitions() {
        try (TestDriver driver =
                TestDriver.builder(builder.build()).partitions(3).create()) {
            driver.input(LINES).send("a", "to be or").send("b", "not to be");

            StepVerifier.create(driver.view(counts).scan().map(row -> row.key() + "=" + row.value()))
                    .expectNext("be=2", "not=1", "or=1", "to=2")
                    .verifyComplete();
        }
    }

    @Test
    void aTableSinkWritesTheLastUpdateOfEachCommit() {
        counts.to(COUNTS);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(LINES).send(null, "a b a a", 5);

            assertThat(driver.records(COUNTS))
                    .containsExactly(StreamRecord.of("a", 3L, 5), StreamRecord.of("b", 1L, 5));
        }
    }

    @Test
    void toStreamGivesEveryUpdate() {
        counts.toStream().to(COUNTS);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(LINES).send(null, "a a a", 5);

            assertThat(driver.records(COUNTS)).extracting(StreamRecord::value).containsExactly(1L, 2L, 3L);
        }
    }

    @Test
    void aCrashNeitherLosesNorDoubles() {
        counts.toStream().to(COUNTS);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(LINES).send(null, "a");
            driver.holdCommits();
            driver.input(LINES).send(null, "a").send(null, "a");
            StepVerifier.create(driver.view(counts).get("a")).expectNext(1L).verifyComplete();

            driver.crashAndRestore();
            driver.commit();

            assertThat(driver.records(COUNTS)).extracting(StreamRecord::value).containsExactly(1L, 2L, 3L);
        }
    }

    @Test
    void callsRunUnderVirtualTime() {
        counts.toStream()
                .mapAsync((word, count) -> Mono.just(count).delayElement(Duration.ofSeconds(10)))
                .to(COUNTS);

        StepVerifier.withVirtualTime(() -> {
                    TestDriver driver = TestDriver.create(builder.build());
                    driver.input(LINES).send(null, "a a");
                    return driver.output(COUNTS).map(StreamRecord::value);
                })
                .expectSubscription()
                .expectNoEvent(Duration.ofSeconds(20))
                .expectNext(1L, 2L)
                .thenCancel()
                .verify(Duration.ofSeconds(30));
    }
}
