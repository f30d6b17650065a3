package io.fluxstreams.join;

import static io.fluxstreams.join.Fixtures.LEFT;
import static io.fluxstreams.join.Fixtures.OUT;
import static io.fluxstreams.join.Fixtures.RIGHT;
import static io.fluxstreams.join.Fixtures.TEXT;
import static io.fluxstreams.join.Fixtures.dropped;
import static io.fluxstreams.join.Fixtures.lines;
import static io.fluxstreams.join.Fixtures.liveRows;
import static io.fluxstreams.join.Fixtures.topic;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.StreamRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

class StreamTableJoinTest {
    private final Topology.Builder builder = Topology.builder();

    @Test
    void aRecordMeetsTheRowAsItIsThen() {
        builder.stream(LEFT)
                .leftJoin(builder.table("rows", RIGHT), Fixtures::pair)
                .to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(LEFT).send("k", "a", 1);
            driver.input(RIGHT).send("k", "x", 2);
            driver.input(LEFT).send("k", "b", 3).send(null, "c", 4).send("k", null, 5);
            assertThat(lines(driver, OUT)).containsExactly("k=a+null@1", "k=b+x@3", "null=c+null@4");
        }
    }

    @Test
    void aBacklogIsReadInTimestampOrderWithTheTableFirstOnATie() {
        builder.stream(LEFT)
                .leftJoin(builder.table("rows", RIGHT), Fixtures::pair)
                .to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.app().pause();
            driver.input(LEFT).send("k", "a", 1).send("k", "b", 2).send("k", "c", 5);
            driver.input(RIGHT).send("k", "x", 2).send("k", "y", 4).send("k", "z", 6);
            driver.app().resume();
            assertThat(lines(driver, OUT)).containsExactly("k=a+null@1", "k=b+x@2", "k=c+y@5");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSlowCallOnEitherSideKeepsTheOrderBetweenStreamAndTable(boolean onTheStream) {
        VirtualTimeScheduler clock = VirtualTimeScheduler.create();
        UnaryOperator<KStream<String, String>> slow =
                stream -> stream.mapAsync((key, value) -> Mono.just(value).delayElement(ofSeconds(1), clock))
                        .withValueSerde(TEXT);
        KStream<String, String> stream = onTheStream ? slow.apply(builder.stream(LEFT)) : builder.stream(LEFT);
        KTable<String, String> table = onTheStream
                ? builder.table("rows", RIGHT)
                : slow.apply(builder.stream(RIGHT)).toTable("rows");
        stream.join(table, Fixtures::pair).to(OUT);
        try (TestDriver driver =
                TestDriver.builder(builder.build()).scheduler(clock).create()) {
            driver.input(RIGHT).send("k", "x", 1);
            driver.input(LEFT).send("k", "a", 2);
            driver.input(RIGHT).send("k", "y", 3);
            driver.input(LEFT).send("k", "b", 4);
            driver.input(RIGHT).send("k", "z", 5);
            clock.advanceTimeBy(ofSeconds(10));
            assertThat(lines(driver, OUT)).containsExactly("k=a+x@2", "k=b+y@4");
        }
    }

    @Test
    void anOlderUpdateCorrectsTheHistoryButNotTheTable() {
        KTable<String, String> table = builder.table("rows", RIGHT).versioned(ofMillis(100));
        table.toStream().to(topic("changes"));
        builder.stream(LEFT).leftJoin(table, Fixtures::pair).to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(RIGHT).send("k", "new", 200).send("k", "old", 150).send("k", "too old", 99);
            driver.input(LEFT).send("k", "a", 160).send("k", "b", 120).send("k", "c", 50);

            assertThat(lines(driver, OUT)).containsExactly("k=a+old@160", "k=b+null@120", "k=c+null@50");
            assertThat(lines(driver, topic("changes"))).containsExactly("k=new@200");
            assertThat(lines(driver, topic("test-rows-changelog"))).containsExactly("k=new@200");
            assertThat(dropped(driver, "late")).isEqualTo(1);
            assertThat(dropped(driver, "beyond-history")).isEqualTo(1);
        }
    }

    @Test
    void anAggregateThatExpiresHasAHistoryToo() {
        KTable<String, Long> counts = builder.stream(RIGHT)
                .groupByKey()
                .count("counts")
                .versioned(ofMillis(1000))
                .expireAfter(ofMillis(50), TimeDomain.STREAM_TIME);
        builder.stream(LEFT).leftJoin(counts, Fixtures::pair).to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(RIGHT).send("k", "x", 10).send("k", "x", 20).send("k", "x", 100);
            driver.crashAndRestore();
            driver.input(LEFT)
                    .send("k", "a", 15)
                    .send("k", "b", 69)
                    .send("k", "c", 70)
                    .send("k", "d", 100);
            assertThat(lines(driver, OUT)).containsExactly("k=a+1@15", "k=b+2@69", "k=c+null@70", "k=d+1@100");
        }
    }

    @Test
    void historyAndWaitingRecordsStayLevel() {
        KTable<String, String> table = builder.table("rows", RIGHT).versioned(ofMillis(50));
        builder.stream(LEFT)
                .leftJoin(table, Fixtures::pair, Grace.of("waiting", ofMillis(50)))
                .to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            List<List<Integer>> sizes = new ArrayList<>();
            for (int time = 1; time <= 600; time++) {
                // Keys come, are updated, and are deleted for good.
                driver.input(RIGHT).send("k" + time / 5, time % 5 == 4 ? null : "x", time);
                driver.input(LEFT).send("k" + time / 5, "a", time);
                if (time % 100 == 0) {
                    sizes.add(List.of(
                            liveRows(driver, "rows-history").size(),
                            liveRows(driver, "waiting").size()));
                    driver.crashAndRestore();
                }
            }
            assertThat(sizes).containsOnly(List.of(101, 51));
            assertThat(driver.records(OUT)).hasSize(550);
        }
    }

    @Test
    void theIdleTimeoutEndsTheGracePeriodAndHeadersSurviveIt() {
        VirtualTimeScheduler clock = VirtualTimeScheduler.create();
        KTable<String, String> table = builder.table("rows", RIGHT).versioned(ofMinutes(1));
        builder.stream(LEFT)
                .join(table, Fixtures::pair, Grace.of("waiting", ofSeconds(5)))
                .to(OUT);
        try (TestDriver driver = TestDriver.builder(builder.build())
                .scheduler(clock)
                .settings(settings -> settings.set("time.idle.timeout.ms", 1000))
                .create()) {
            RecordHeaders headers = new RecordHeaders();
            headers.add("trace", new byte[] {7}).add("empty", null);
            driver.input(LEFT).send(StreamRecord.of("k", "a", 100).withHeaders(headers));
            driver.input(RIGHT).send("k", "x", 90).send("k", "y", 110);
            driver.crashAndRestore();
            clock.advanceTimeBy(ofSeconds(4));
            assertThat(lines(driver, OUT)).isEmpty();

            clock.advanceTimeBy(ofSeconds(2));
            assertThat(lines(driver, OUT)).containsExactly("k=a+x@100");
            assertThat(driver.records(OUT).get(0).headers()).isEqualTo(headers);
        }
    }

    @Test
    void aGracePeriodNeedsThatMuchHistory() {
        KStream<String, String> stream = builder.stream(LEFT);
        stream.join(builder.table("plain", RIGHT), Fixtures::pair, Grace.of("first", ofSeconds(5)));
        stream.join(
                builder.table("short", topic("third")).versioned(ofSeconds(4)),
                Fixtures::pair,
                Grace.of("second", ofSeconds(5)));
        assertThatThrownBy(builder::build)
                .hasMessageContainingAll(
                        "join 'first'", "table 'plain'", "join 'second'", "table 'short'", "Call versioned");
    }
}
