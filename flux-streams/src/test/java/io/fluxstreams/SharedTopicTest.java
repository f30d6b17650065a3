package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.parity.Input;
import io.fluxstreams.parity.Inputs;
import io.fluxstreams.parity.Parity;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Row;
import io.fluxstreams.window.Windows;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

@Tag("slow")
class SharedTopicTest extends DriverFixture {
    private static final Topic<String, Integer> NUMBERS = Topic.of(
            "in",
            STRINGS,
            Serdes.serdeFrom(
                    (topic, number) -> number.toString().getBytes(StandardCharsets.UTF_8),
                    (topic, bytes) -> Integer.valueOf(new String(bytes, StandardCharsets.UTF_8))));
    private static final Topic<String, String> BY_VALUE =
            IN.withTimestamps((key, value, time) -> Long.parseLong(value));

    @Test
    void streamsAndTablesOfOneTopicMatchAModel() {
        Parity.of(ours -> {
                    KStream<String, String> first = ours.stream(topic("a"));
                    KTable<String, String> table = ours.table("latest", topic("a"));
                    first.leftJoin(table, (value, row) -> value + "/" + row).to(OUT);
                    ours.stream(topic("a").withTimestamps((key, value, time) -> 2 * time))
                            .to(OUT);
                })
                .matchesModel(
                        input -> {
                            List<StreamRecord<String, String>> all = new ArrayList<>();
                            for (Input in : input) {
                                if (in.value() != null) {
                                    String row = in.key() == null ? null : in.value();
                                    all.add(StreamRecord.of(in.key(), in.value() + "/" + row, in.timestamp()));
                                }
                                all.add(StreamRecord.of(in.key(), in.value(), 2 * in.timestamp()));
                            }
                            return all;
                        },
                        Inputs.on("a"));
    }

    @Test
    void twoStreamsMatchKafkaStreams() {
        Parity.of(ours -> {
                    ours.stream(topic("a"))
                            .mapValues((key, value) -> "1" + value)
                            .to(OUT);
                    ours.stream(topic("a"))
                            .mapValues((key, value) -> "2" + value)
                            .to(OUT);
                })
                .matchesKafka(
                        theirs -> {
                            theirs.stream("a").mapValues(value -> "1" + value).to("out");
                            theirs.stream("a").mapValues(value -> "2" + value).to("out");
                        },
                        Inputs.on("a"));
    }

    @Test
    void aRecordThatOneReadCannotDecodeReachesTheOther() {
        builder.stream(NUMBERS).mapValues((key, number) -> "#" + number).to(OUT);
        builder.stream(IN).to(OUT);
        startWithDeadLetters().send("a", "1").send("b", "x").send("c", "3");

        assertThat(out()).containsExactly("a=#1", "a=1", "b=x", "c=#3", "c=3");
        assertThat(pairs(DEAD)).containsExactly("b=x");
    }

    @Test
    void aRetryOfOneReadDoublesNothingInTheOther() {
        AtomicBoolean broken = new AtomicBoolean(true);
        builder.stream(IN).to(OUT);
        builder.stream(failingWhile(broken))
                .onError(ErrorPolicy.retry())
                .mapValues((key, value) -> "again " + value)
                .to(OUT);
        start().send("a", "1");
        assertThat(out()).isEmpty();

        broken.set(false);
        advance(5_000);
        assertThat(out()).containsExactly("a=1", "a=again 1");
    }

    @Test
    void aDeadLetterIsReplayedIntoItsOwnReadAlone() {
        AtomicBoolean broken = new AtomicBoolean(true);
        builder.stream(IN).to(OUT);
        builder.stream(failingWhile(broken))
                .mapValues((key, value) -> "again " + value)
                .to(OUT);
        builder.stream(NUMBERS)
                .mapValues((key, number) -> number + 1)
                .mapValues((key, number) -> refuseBad(broken.get() ? "bad" : "#" + number))
                .to(OUT);
        startWithDeadLetters().send("a", "1");
        assertThat(out()).containsExactly("a=1");

        broken.set(false);
        driver.app().replay("dead", letter -> true).blockLast(PATIENCE);
        assertThat(out()).containsExactly("a=1", "a=again 1", "a=#2");
    }

    @Test
    void theReadThatIsJoinedDecidesTheOrderOfABacklog() {
        builder.stream(IN).to(topic("archive"));
        builder.stream(BY_VALUE)
                .join(builder.table("rates", topic("rates")), (value, rate) -> value + " at " + rate)
                .to(OUT);
        TestInput<String, String> in = start();
        backlog(() -> {
            driver.input(topic("rates")).send("a", "old", 10).send("a", "new", 20);
            in.send("a", "15", 1_000).send("a", "25", 1_001);
        });

        assertThat(out()).containsExactly("a=15 at old", "a=25 at new");
    }

    @Test
    void aReadWithEarlierTimestampsIsNotLateAfterARepartition() {
        builder.stream(IN).to(topic("archive"));
        WindowedTable<String, Long> counts = builder.stream(BY_VALUE)
                .groupBy((key, value) -> "all", STRINGS)
                .windowedBy(Windows.tumbling(Duration.ofMillis(10)))
                .count("counts");
        TestInput<String, String> in = start(options -> options.partitions(2));
        for (int i = 0; i < 30; i++) {
            in.send("k" + i % 5, "" + i, 1_000 + i);
        }

        assertThat(driver.view(counts).scan().map(Row::value).collectList().block(PATIENCE))
                .endsWith(10L);
        assertThat(dropped("late")).isZero();
    }

    @Test
    void readsThatCannotShareAnOrderOrAPartitionerAreRefused() {
        KTable<String, String> rates = builder.table("rates", topic("rates"));
        builder.stream(IN.partitionedBy((key, count) -> 0)).join(rates, String::concat);
        builder.stream(BY_VALUE.partitionedBy((key, count) -> count - 1)).join(rates, String::concat);

        assertThatThrownBy(builder::build)
                .hasMessageContaining("Topic 'in' is read with different timestamp extractors")
                .hasMessageContaining("Topic 'in' is read with different partitioners");
    }

    @Test
    void globalTablesAndPatternsAreSharedToo() {
        GlobalKTable<String, String> one = builder.globalTable("one", IN);
        GlobalKTable<String, Integer> two = builder.globalTable("two", NUMBERS);
        KTable<String, String> three = builder.table("three", IN);
        builder.stream(Topic.matching(Pattern.compile("x."), STRINGS, STRINGS)).to(OUT);
        builder.stream(Topic.matching(Pattern.compile("x."), STRINGS, STRINGS)).to(OUT);
        start(options -> options.partitions("x1", 2)).send("a", "1");
        driver.input(topic("x1")).send("b", "2");

        assertThat(driver.view(one).get("a").block(PATIENCE)).isEqualTo("1");
        assertThat(driver.view(two).get("a").block(PATIENCE)).isEqualTo(1);
        assertThat(rows(three)).isEqualTo(Map.of("a", "1"));
        assertThat(out()).containsExactly("b=2", "b=2");
    }

    @Test
    void aReadThatIsAddedLaterFillsItsTablesWithItsOwnSerdes() {
        builder.stream(IN).to(OUT);
        start().send("a", "1").send("a", "2").send("b", "3");

        Topology.Builder next = Topology.builder();
        next.stream(IN).to(OUT);
        KTable<String, Integer> latest = next.table("latest", NUMBERS);
        KTable<String, Integer> sums =
                next.stream(NUMBERS).groupByKey().reduce("sums", Integer::sum).fromStart();
        driver.redeploy(next.build());
        driver.input(IN).send("b", "4");

        assertThat(rows(latest)).isEqualTo(Map.of("a", 2, "b", 4));
        assertThat(rows(sums)).isEqualTo(Map.of("a", 3, "b", 7));
        assertThat(out()).containsExactly("a=1", "a=2", "b=3", "b=4");
    }

    @Test
    void operatorsSeeTheWholeRecord() {
        builder.stream(IN)
                .filterRecords(record -> record.headers().lastHeader("test") == null)
                .asRecords()
                .mapAsync((key, record) -> Mono.just(
                        record.value() + " from offset " + record.origin().offset()))
                .to(OUT);
        start().send(StreamRecord.of("a", "1", 5).withHeaders(header("test", "yes")))
                .send("b", "2");

        assertThat(out()).containsExactly("b=2 from offset 1");
    }

    @Test
    void aMappedRecordKeepsItsOrigin() {
        builder.stream(IN)
                .mapRecords(record -> StreamRecord.of(record.value(), record.key(), record.timestamp() - 5)
                        .withHeaders(header("h", "1")))
                .peek((key, value) -> refuseBad(key))
                .to(OUT);
        startWithDeadLetters().send("a", "1", 7).send("b", "bad", 8).send("c", "early", 4);

        assertThat(driver.records(OUT)).containsExactly(StreamRecord.of("1", "a", 2));
        assertThat(driver.records(OUT).get(0).headers()).isEqualTo(header("h", "1"));
        assertThat(pairs(DEAD)).containsExactly("b=bad", "c=early");
    }

    private static Topic<String, String> failingWhile(AtomicBoolean broken) {
        return Topic.of(
                "in",
                STRINGS,
                Serdes.serdeFrom(
                        STRINGS.serializer(),
                        (topic, bytes) -> refuseBad(broken.get() ? "bad" : new String(bytes, StandardCharsets.UTF_8))));
    }
}
