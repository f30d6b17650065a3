package io.fluxstreams.window;

import static io.fluxstreams.window.Harness.IN;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.Topology;
import io.fluxstreams.WindowedTable;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.SessionWindowedSerializer;
import org.apache.kafka.streams.kstream.TimeWindowedSerializer;
import org.apache.kafka.streams.kstream.internals.SessionWindow;
import org.apache.kafka.streams.kstream.internals.TimeWindow;
import org.apache.kafka.streams.kstream.internals.WindowedStreamPartitioner;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("slow")
class WindowedTableTest {
    private static final Windows TENS = Windows.tumbling(ofMillis(10));
    private static final Topic<Windowed<String>, Long> SINK =
            Topic.of("sink", WindowedSerdes.session(Serdes.String()), Serdes.Long());

    static Stream<Windows> everyKind() {
        return WindowParityTest.bothModes();
    }

    @Test
    void isQueriedByKeyAndTimeOnEveryPartition() {
        try (var app = new Harness<>(
                3,
                in -> in.groupBy((key, value) -> key, Serdes.String())
                        .windowedBy(TENS.withRetention(ofMillis(900)))
                        .count("t"))) {
            app.send("a", 1, 2).send("b", 3).send("a", 15, 25, 35).send("c", 36);
            var view = app.driver.view(app.table);

            assertThat(view.get(new Windowed<>("a", new Window(0, 10))).block()).isEqualTo(2);
            assertThat(view.get(new Windowed<>("c", new Window(30, 40))).block())
                    .isEqualTo(1);
            assertThat(view.scan(Selection.key("a").inWindows(Instant.ofEpochMilli(10), Instant.ofEpochMilli(30)))
                            .map(row -> Harness.label(row.key(), row.value()))
                            .collectList()
                            .block())
                    .containsExactly("a[10, 20]=1", "a[20, 30]=1");
        }
    }

    @Test
    void expiryShowsToSubscribersButNotOnTopicsOrDownstream() {
        try (var app = new Harness<>(
                1,
                in -> sunk(in.groupByKey()
                        .windowedBy(TENS.withRetention(ofMillis(30)))
                        .count("t")))) {
            List<String> events = new ArrayList<>();
            app.driver.view(app.table).subscribe().subscribe(event -> {
                if (event instanceof TableEvent.Delete<Windowed<String>, Long> delete) {
                    events.add(Harness.label(delete.key(), null));
                }
            });
            app.send("a", 1, 29);
            assertThat(app.rows()).containsExactly("a[0, 10]=1", "a[20, 30]=1");
            app.send("a", 30);

            assertThat(app.rows()).containsExactly("a[20, 30]=1", "a[30, 40]=1");
            assertThat(events).containsExactly("a[0, 10]=null");
            assertThat(app.written(SINK))
                    .isEqualTo(app.results())
                    .containsExactly("a[0, 10]=1", "a[20, 30]=1", "a[30, 40]=1");
        }
    }

    @Test
    void aWindowThatOpensAndExpiresWithinOneCommitStillReachesItsTopic() {
        try (var app =
                new Harness<>(1, in -> sunk(in.groupByKey().windowedBy(TENS).count("t")))) {
            app.driver.app().pause();
            app.send("a", 1, 2, 3, 500).driver.app().resume();

            assertThat(app.written(SINK)).containsExactly("a[0, 10]=3", "a[500, 510]=1");
            assertThat(app.rows()).containsExactly("a[500, 510]=1");
        }
    }

    @Test
    void aTopicGetsTombstonesOnlyForSessionsThatItHasSeen() {
        try (var app = new Harness<>(
                1,
                in -> sunk(
                        in.groupByKey().windowedBy(Windows.session(ofMillis(5))).count("t")))) {
            app.send("a", 1).driver.app().pause();
            app.send("a", 2, 3, 4).driver.app().resume();
            app.send("a", 3, 100);

            assertThat(app.written(SINK))
                    .containsExactlyInAnyOrder("a[1, 1]=1", "a[1, 1]=null", "a[1, 4]=4", "a[1, 4]=5", "a[100, 100]=1");
        }
    }

    @Test
    void aTopicGetsOnlyFinalResultsIfThoseAreAskedFor() {
        try (var app = new Harness<>(
                1, in -> sunk(in.groupByKey().windowedBy(TENS.finalResults()).count("t")))) {
            app.send("a", 1, 2, 10, 11);

            assertThat(app.written(SINK)).containsExactly("a[0, 10]=2");
        }
    }

    @ParameterizedTest
    @MethodSource("everyKind")
    void nothingOfAnExpiredWindowIsLeftInEitherChangelog(Windows windows) {
        try (var app = Harness.counting(windows.withRetention(ofMillis(200)), "statestore.cache.max.bytes", 0)) {
            for (int time = 0; time < 2000; time += 3) {
                app.send("k" + time / 50 + time % 2, Math.max(0, time - time % 11));
                if (time % 333 == 0) {
                    app.driver.crashAndRestore();
                }
            }
            app.send("last", 1_000_000);

            assertThat(app.rows()).isNotEmpty().allMatch(row -> row.startsWith("last"));
            assertThat(compacted(app, "test-t-changelog")).hasSameSizeAs(app.rows());
            // The ledger, an agenda entry for each row, and at most one note on the key.
            assertThat(compacted(app, "test-t-index-changelog"))
                    .hasSizeLessThanOrEqualTo(app.rows().size() + 2);
        }
    }

    @ParameterizedTest
    @MethodSource("everyKind")
    void storesStayLevelOverTenTimesTheRetention(Windows windows) {
        try (var app = Harness.counting(windows.withRetention(ofMillis(200)))) {
            List<Integer> sizes = new ArrayList<>();
            for (int time = 0; time <= 2400; time += 4) {
                app.send("k" + time / 20, time);
                if (time >= 400 && time % 200 == 0) {
                    sizes.add(compacted(app, "test-t-changelog").size()
                            + compacted(app, "test-t-index-changelog").size());
                }
            }

            assertThat(sizes.get(0)).isGreaterThan(10);
            assertThat(sizes).hasSize(11).allMatch(size -> size <= sizes.get(0) * 1.1);
        }
    }

    @Test
    void aLargeClosingSpansCommitsAndResumesAfterACrash() {
        try (var app = Harness.counting(TENS.finalResults(), "buffer.max.bytes", 100_000)) {
            app.driver.app().pause();
            List<String> expected = new ArrayList<>();
            for (int key = 10_000; key < 12_000; key++) {
                app.send("k" + key, 5);
                expected.add("k" + key + "[0, 10]=1");
            }
            app.driver.app().resume();
            app.driver.holdCommits();
            app.send("next", 10);
            app.driver.app().pause();
            app.driver.releaseCommits();
            assertThat(app.results()).hasSizeBetween(1, 1_999);

            app.driver.crashAndRestore();
            app.driver.app().resume();

            assertThat(app.results()).isEqualTo(expected);
            assertThat(app.rows()).containsExactly("next[10, 20]=1");
        }
    }

    @Test
    void lateRecordsAreCountedAndRoutedUnchanged() {
        Topic<String, String> late = Topic.of("late", Serdes.String(), Serdes.String());
        try (var app = new Harness<>(
                1,
                in -> in.groupBy((key, value) -> key, Serdes.String())
                        .windowedBy(Windows.hopping(ofMillis(20), ofMillis(10)))
                        .onLate(records -> records.to(late))
                        .count("t"))) {
            app.send("a", 30, 9, 25).send(null, 30);

            assertThat(app.driver.records(late)).containsExactly(StreamRecord.of("a", "v", 9));
            assertThat(app.results()).containsExactly("a[20, 40]=1", "a[30, 50]=1", "a[20, 40]=2");
            assertThat(Stream.of("late", "partly-late", "null-key").map(app::dropped))
                    .containsExactly(1L, 1L, 1L);
        }
    }

    @Test
    void aCogroupRoutesLateValues() {
        List<Object> late = new ArrayList<>();
        try (var app = new Harness<>(
                1,
                in -> in.groupByKey()
                        .cogroup(Aggregations.counting())
                        .windowedBy(TENS)
                        .onLate(records -> records.foreach((key, value) -> late.add(value)))
                        .aggregate("t"))) {
            app.send("a", 30, 9);

            assertThat(late).containsExactly("v");
        }
    }

    @Test
    void slidingWindowsDropNullValuesThatCrossARepartition() {
        try (var app = new Harness<>(
                1,
                in -> in.groupBy((key, value) -> key, Serdes.String())
                        .windowedBy(Windows.sliding(ofMillis(5)))
                        .count("t"))) {
            app.driver.input(IN).send("a", null, 10).send("a", "v", 11);

            assertThat(app.results()).containsExactly("a[6, 11]=1");
            assertThat(app.dropped("null-value")).isEqualTo(1);
        }
    }

    @ParameterizedTest
    @MethodSource("everyKind")
    void accumulatorsThatChangeInPlaceAreNotSharedBetweenWindows(Windows windows) {
        Aggregation<String, List<String>, List<String>> all =
                Aggregations.top(99, Comparator.naturalOrder(), Serdes.String());
        try (var lists = new Harness<>(
                        1,
                        in -> in.mapValues((key, value) -> value)
                                .groupBy((key, value) -> key, Serdes.String())
                                .windowedBy(windows)
                                .aggregate("t", all.andThen(List::size)));
                var counts = Harness.counting(windows)) {
            long[] times = {100, 103, 101, 120, 118, 111, 125, 124, 500};

            assertThat(lists.send("a", times).results())
                    .isNotEmpty()
                    .isEqualTo(counts.send("a", times).results());
        }
    }

    @Test
    void aSkippedRecordLeavesTheSessionsThatItWouldHaveJoined() {
        Windows windows = Windows.session(ofMillis(5)).withGrace(ofMillis(50)).finalResults();
        try (var app = new Harness<>(
                1,
                in -> in.groupByKey().windowedBy(windows).aggregate("t", Aggregations.summingLong(Long::parseLong)),
                "error.policy",
                "skip")) {
            app.driver
                    .input(IN)
                    .send("a", "10", 0)
                    .send("a", "20", 10)
                    .send("a", "bad", 5)
                    .send("b", "bad", 100);

            assertThat(app.results()).containsExactly("a[0, 0]=10", "a[10, 10]=20");
        }
    }

    @Test
    void updatesCanBeRateLimited() {
        try (var app = new Harness<>(
                1,
                in -> in.groupByKey()
                        .windowedBy(TENS)
                        .count("t")
                        .inMemory()
                        .rateLimit("slow", ofMillis(100), TimeDomain.WALL_CLOCK))) {
            app.send("a", 1, 2, 3).pass(100);

            assertThat(app.results()).containsExactly("a[0, 10]=3");
        }
    }

    @Test
    void keysOnTopicsHaveKafkaStreamsBytesAndPartitions() {
        Topic<Windowed<String>, Long> timed =
                Topic.of("timed", WindowedSerdes.time(Serdes.String(), ofMillis(10)), Serdes.Long());
        try (var app = new Harness<>(7, in -> {
                    WindowedTable<String, Long> counts =
                            sunk(in.groupByKey().windowedBy(TENS).count("t"));
                    counts.toStream().to(timed);
                    return counts;
                });
                var time = new TimeWindowedSerializer<>(Serdes.String().serializer());
                var session = new SessionWindowedSerializer<>(Serdes.String().serializer())) {
            for (int i = 0; i < 20; i++) {
                app.send("k" + i, i * 10L);
            }
            var timedBytes = app.driver.records(Topic.of("timed", Serdes.ByteArray(), Serdes.Long()));
            var sessionBytes = app.driver.records(Topic.of("sink", Serdes.ByteArray(), Serdes.Long()));
            for (int i = 0; i < 20; i++) {
                var theirs =
                        new org.apache.kafka.streams.kstream.Windowed<>("k" + i, new TimeWindow(i * 10L, i * 10L + 10));
                var asSession = new org.apache.kafka.streams.kstream.Windowed<>(
                        "k" + i, new SessionWindow(i * 10L, i * 10L + 10));
                Optional<Set<Integer>> partition = new WindowedStreamPartitioner<String, Long>(time)
                        .partitions("timed", theirs, 1L, new RecordHeaders(), 7);

                assertThat(timedBytes.get(i).key()).isEqualTo(time.serialize("timed", theirs));
                assertThat(sessionBytes.get(i).key()).isEqualTo(session.serialize("sink", asSession));
                assertThat(partition).contains(Set.of(timedBytes.get(i).origin().partition()));
                assertThat(partition)
                        .contains(Set.of(sessionBytes.get(i).origin().partition()));
            }
            assertThat(app.written(timed)).isEqualTo(app.written(SINK)).contains("k3[30, 40]=1");
        }
    }

    @Test
    void aSerdeRefusesWhatItCouldNotReadBack() {
        var serde = WindowedSerdes.time(Serdes.String(), ofMillis(10));

        assertThatThrownBy(() -> serde.serializer().serialize("t", new Windowed<>("a", new Window(0, 11))))
                .hasMessageContaining("windows of 10 ms");
        assertThatThrownBy(() -> serde.deserializer().deserialize("t", new byte[7]))
                .hasMessageContaining("too short");
    }

    @Test
    void absurdDefinitionsAreRefused() {
        assertThatThrownBy(() -> Windows.tumbling(Duration.ZERO)).hasMessageContaining("size must be 1 ms or more");
        assertThatThrownBy(() -> Windows.tumbling(Duration.ofNanos(1_500_000)))
                .hasMessageContaining("whole milliseconds");
        assertThatThrownBy(() -> Windows.session(ofMillis(-1))).hasMessageContaining("gap must be 0 ms or more");
        assertThatThrownBy(() -> TENS.withGrace(ofMillis(-1))).hasMessageContaining("grace must be 0 ms or more");
        assertThatThrownBy(() -> Windows.hopping(ofMillis(5), ofMillis(6)))
                .hasMessageContaining("would leave records out");
        assertThatThrownBy(() -> Windows.hopping(Duration.ofDays(1), ofMillis(1)))
                .hasMessageContaining("more than 100000");
        assertThatThrownBy(() -> TENS.withRetention(ofMillis(12)).withGrace(ofMillis(3)))
                .hasMessageContaining("13 ms");
    }

    @Test
    void mistakesAreListedWhenTheTopologyIsBuilt() {
        Topology.Builder builder = Topology.builder();
        var grouped = builder.stream(IN).mapValues((key, value) -> value).groupBy((key, value) -> key, Serdes.String());
        grouped.windowedBy(TENS)
                .onLate(late -> late.print("late"))
                .count("routed")
                .filter((key, value) -> true)
                .inMemory();
        grouped.windowedBy(Windows.session(ofMillis(5)))
                .aggregate("visits", Aggregation.of(() -> "", (x, y) -> x, Serdes.String()));

        assertThatThrownBy(builder::build)
                .hasMessageContainingAll(
                        "'routed' needs a value serde",
                        "inMemory needs a stored table",
                        "'visits' has session windows");
    }

    private static WindowedTable<String, Long> sunk(WindowedTable<String, Long> table) {
        table.to(SINK);
        return table;
    }

    private static Set<Bytes> compacted(Harness<?> app, String changelog) {
        Map<Bytes, byte[]> rows = new HashMap<>();
        app.driver
                .records(Topic.of(changelog, Serdes.Bytes(), Serdes.ByteArray()))
                .forEach(record -> rows.compute(record.key(), (key, old) -> record.value()));
        return rows.keySet();
    }
}
