package io.fluxstreams.window;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.KStream;
import io.fluxstreams.WindowedTable;
import io.fluxstreams.join.JoinWindow;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

@Tag("slow")
class EventTimeTest {
    private static final String IDLE = "time.idle.timeout.ms";
    private static final Windows FINAL = Windows.tumbling(ofSeconds(10)).finalResults();
    private static final long MAX = Long.MAX_VALUE;

    static Stream<Windows> everyKind() {
        return WindowParityTest.bothModes();
    }

    @Test
    void theIdleTimeoutEmitsTheLastWindowOnce() {
        try (var app = Harness.counting(FINAL, IDLE, 1000)) {
            app.send("a", 1000, 4000).pass(5999);
            assertThat(app.results())
                    .as("before the wall clock has carried time to the end")
                    .isEmpty();
            app.pass(1);
            assertThat(app.results()).containsExactly("a[0, 10000]=2");

            app.driver.crashAndRestore();
            app.send("a", 5000).pass(100_000);
            assertThat(app.results()).containsExactly("a[0, 10000]=2");
            assertThat(app.dropped("late")).isEqualTo(1);
        }
    }

    @Test
    void withoutAnIdleTimeoutAWindowWaitsForInput() {
        try (var app = Harness.counting(FINAL)) {
            app.send("a", 9999).pass(1_000_000);
            assertThat(app.results()).isEmpty();
        }
    }

    @Test
    void theIdleTimeoutStartsAfreshWithEachRecordAndAfterAPauseOrRestore() {
        try (var app = Harness.counting(FINAL, IDLE, 1000)) {
            app.send("a", 9999).pass(999);
            app.send("a", 9000).pass(999);
            app.driver.app().pause();
            app.pass(100_000);
            app.driver.app().resume();
            app.pass(999);
            app.driver.crashAndRestore();
            app.pass(999);
            assertThat(app.results()).isEmpty();
            app.pass(1);
            assertThat(app.results()).containsExactly("a[0, 10000]=2");
        }
    }

    @ParameterizedTest
    @MethodSource("everyKind")
    void theIdleTimeoutGivesWhatLaterInputWould(Windows windows) {
        try (var idle = Harness.counting(windows, IDLE, 1000);
                var busy = Harness.counting(windows)) {
            idle.send("a", 100, 104, 120).send("b", 118).pass(1000);
            busy.send("a", 100, 104, 120).send("b", 118).send("z", 10_000);

            assertThat(idle.results())
                    .isNotEmpty()
                    .isEqualTo(busy.results().stream()
                            .filter(r -> !r.startsWith("z"))
                            .toList());
        }
    }

    @Test
    void aRecordFarAheadGoesToTheErrorPolicyAndMakesNoOtherLate() {
        try (var app = Harness.counting(FINAL, "time.max.future.ms", 60_000, "error.policy", "skip")) {
            app.send("a", ofDays(1).toMillis())
                    .send("a", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9)
                    .send("a", 10_000);

            assertThat(app.results()).containsExactly("a[0, 10000]=10");
            assertThat(app.dropped("failed-timestamp")).isEqualTo(1);
        }
    }

    @ParameterizedTest
    @MethodSource("everyKind")
    void aRestartReopensNoWindow(Windows windows) {
        try (var app = Harness.counting(windows.withRetention(ofDays(1)))) {
            List<String> before = app.send("a", 5, 500).results();
            app.driver.crashAndRestore();
            app.send("a", 5);

            assertThat(app.results()).isNotEmpty().isEqualTo(before);
            assertThat(app.dropped("late")).isEqualTo(1);
        }
    }

    @ParameterizedTest
    @MethodSource("everyKind")
    void theExtremeTimestampsDoNotOverflow(Windows windows) {
        try (var app = Harness.counting(windows, "error.policy", "skip", IDLE, 1000)) {
            app.send("a", -1, 0).send("b", MAX, MAX).pass(10_000);

            assertThat(app.dropped("failed-timestamp")).isEqualTo(1);
            assertThat(app.dropped("late") + app.dropped("failed-processing")).isZero();
            assertThat(app.results().get(0)).startsWith("a[0, ").endsWith("=1");
            assertThat(app.rows())
                    .isNotEmpty()
                    .allMatch(row -> row.matches("b\\[92233720368547757?\\d+, " + MAX + "]=2"));
        }
    }

    @Test
    void theLongestDurationsNeverClose() {
        Duration forever = ChronoUnit.FOREVER.getDuration();
        for (Windows windows : List.of(
                Windows.tumbling(forever),
                Windows.hopping(forever, ofMillis(MAX - 1)),
                Windows.sliding(forever),
                Windows.session(forever))) {
            try (var app = Harness.counting(
                    windows.withGrace(forever).withRetention(forever).finalResults(), IDLE, 1)) {
                app.send("a", 0, MAX - 1, 1).pass(10_000);

                assertThat(app.results()).isEmpty();
                assertThat(app.rows().get(0))
                        .as(windows.toString())
                        .startsWith("a[0, 922337203685477580")
                        .endsWith("=3");
            }
        }
    }

    /** Partition 3 is empty, and partition 2 has hours in a few records. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBacklogInUnequalPartitionsPassesThroughChainedWindowsWithNoneLate(boolean crashing) {
        try (var app = new Harness<>(4, EventTimeTest::minutesAndHours, "buffer.max.bytes", 400_000)) {
            app.driver.app().pause();
            Random random = new Random(1);
            Map<String, Long> expected = new TreeMap<>();
            int[] sizes = {6000, 600, 20};
            for (int partition = 0; partition < sizes.length; partition++) {
                for (long i = 0; i < sizes[partition]; i++) {
                    long time = Math.max(0, i * 3 * 3_600_000 / sizes[partition] - random.nextInt(5000));
                    String key = "k" + random.nextInt(12);
                    app.sendTo(partition, key, time);
                    long hour = time - time % 3_600_000;
                    expected.merge(WindowParityTest.label("g" + key.length(), hour, hour + 3_600_000), 1L, Long::sum);
                }
            }
            for (int round = 0; crashing && round < 12; round++) {
                app.driver.holdCommits();
                app.driver.app().resume();
                app.driver.app().pause();
                if (round % 3 != 0) {
                    app.driver.releaseCommits();
                }
                app.driver.crashAndRestore();
                app.driver.releaseCommits();
            }
            app.driver.app().resume();
            app.sendTo(0, "end", 5 * 3_600_000);
            app.sendTo(0, "end", 6 * 3_600_000);

            List<String> rows = new ArrayList<>();
            expected.forEach((window, count) -> rows.add(window + "=" + count));
            assertThat(app.dropped("late")).isZero();
            assertThat(app.results()).containsExactlyInAnyOrderElementsOf(rows);
        }
    }

    @Test
    void theIdleTimeoutClosesChainedWindowsInTurn() {
        try (var app = new Harness<>(3, EventTimeTest::minutesAndHours, IDLE, 1000)) {
            app.sendTo(0, "k1", 1000);
            app.sendTo(1, "k2", 70_000);
            app.sendTo(2, "k3", 71_000);
            app.pass(2 * 3_600_000);

            assertThat(app.results()).containsExactly("g2[0, 3600000]=3");
        }
    }

    @Test
    void timeClosesWindowsInPartitionsThatGetNoRecords() {
        try (var app = new Harness<>(
                4,
                in -> in.groupBy((key, value) -> key, Serdes.String())
                        .windowedBy(FINAL)
                        .count("t"))) {
            Stream.of("a", "b", "c", "d", "e", "f").forEach(key -> app.send(key, 1));
            app.send("a", 10_000);

            assertThat(app.results()).hasSize(6);
        }
    }

    @Test
    void aPendingCallHoldsTimeBackEvenIfItsPartitionWasIdle() {
        Sinks.One<String> slow = Sinks.one();
        try (var app = new Harness<>(
                2,
                in -> in.mapAsync((key, value) -> value.equals("1") ? slow.asMono() : Mono.just(value))
                        .groupBy((key, value) -> key, Serdes.String())
                        .windowedBy(FINAL)
                        .count("t"))) {
            app.sendTo(1, "a", 5);
            app.sendTo(0, "a", 6);
            app.sendTo(0, "a", 50_000);
            assertThat(app.results()).isEmpty();
            slow.tryEmitValue("done");

            assertThat(app.results()).containsExactly("a[0, 10000]=2");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBranchWithoutCallsDoesNotMakeThePendingRecordsOfAnotherLate(boolean transforming) {
        Sinks.One<String> slow = Sinks.one();
        try (var app = new Harness<>(1, in -> {
            KStream<String, String> calling = in.filter((key, value) -> key.equals("slow"));
            KStream<String, String> called = transforming
                    ? calling.<String, String>transform(records -> records.flatMapSequential(
                                    record -> slow.asMono().thenReturn(record)))
                            .assumePartitioned()
                    : calling.mapAsync((key, value) -> slow.asMono());
            return in.filterNot((key, value) -> key.equals("slow"))
                    .merge(called)
                    .groupByKey()
                    .windowedBy(FINAL)
                    .count("t");
        })) {
            app.driver.app().pause();
            app.send("slow", 5).send("fast", 50_000);
            app.driver.app().resume();
            slow.tryEmitValue("done");

            assertThat(app.results()).containsExactly("slow[0, 10000]=1");
        }
    }

    @Test
    void aNonMatchIsNotLateBehindThePendingCallOfALaterMatch() {
        Sinks.One<String> slow = Sinks.one();
        try (var app = new Harness<>(
                1,
                in -> in.leftJoin(
                                "join",
                                in.filterNot((key, value) -> key.equals("alone")),
                                (left, right) -> left,
                                JoinWindow.of(ofSeconds(30)))
                        .mapAsync((key, value) -> slow.asMono())
                        .groupByKey()
                        .windowedBy(FINAL)
                        .count("t"))) {
            app.send("alone", 5).send("pair", 20_000).send("end", 50_000);
            slow.tryEmitValue("done");

            assertThat(app.results()).containsExactly("alone[0, 10000]=1", "pair[20000, 30000]=1");
        }
    }

    /** One batch and one commit, so only a clock that catches up after each record finds the last one late. */
    @Test
    void timeThatWasHeldBackCatchesUpBeforeTheNextRecord() {
        try (var app = new Harness<>(
                1,
                in -> in.filter((key, value) -> !key.equals("tick"))
                        .leftJoin(
                                "join",
                                in.filterNot((key, value) -> key.equals("alone")),
                                (left, right) -> left,
                                JoinWindow.of(ofSeconds(30)))
                        .groupByKey()
                        .windowedBy(FINAL)
                        .count("t"))) {
            app.driver.app().pause();
            app.send("alone", 5).send("pair", 20_000).send("tick", 31_000).send("behind", 9000);
            app.driver.app().resume();

            assertThat(app.results()).containsExactly("alone[0, 10000]=1");
            assertThat(app.dropped("late")).isOne();
        }
    }

    private static WindowedTable<String, Long> minutesAndHours(KStream<String, String> in) {
        return in.groupBy((key, value) -> key, Serdes.String())
                .windowedBy(Windows.tumbling(Duration.ofMinutes(1))
                        .withGrace(ofSeconds(5))
                        .finalResults())
                .count("minutes")
                .toStream()
                .groupBy((key, count) -> "g" + key.key().length(), Serdes.String())
                .windowedBy(Windows.tumbling(Duration.ofHours(1)).finalResults())
                .reduce("hours", Long::sum);
    }
}
