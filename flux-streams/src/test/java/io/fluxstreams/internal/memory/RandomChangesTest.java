package io.fluxstreams.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Blueprints;
import io.fluxstreams.GroupedTable;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.lineage.DroppedTables;
import io.fluxstreams.internal.lineage.FillOptions;
import io.fluxstreams.internal.lineage.FillTargets;
import io.fluxstreams.internal.plan.LogicalPlan;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.record.Topic;
import io.fluxstreams.state.Cursor;
import io.fluxstreams.state.Entry;
import io.fluxstreams.state.KeyRange;
import io.fluxstreams.table.SortOrder;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.test.scheduler.VirtualTimeScheduler;

/**
 * Changes a topology, drops its tables and adds partitions at random, with traffic and crashes between any two commits,
 * and compares every table with that of a fresh run over all the input. For longer runs, set {@code -Dseeds=n}, {@code
 * -DfirstSeed=n} and {@code -Dchanges=n}.
 */
@Tag("slow")
class RandomChangesTest {
    private static final Serde<String> KEYS = Serdes.String();
    private static final Serde<Long> LONGS = Serdes.Long();
    private static final int PARTITIONS = 3;
    private static final int CHANGES = Integer.getInteger("changes", 12);
    private static final int KEY_COUNT = 24;

    private enum Feature {
        RENAMED_SOURCE,
        REVISED_SOURCE,
        SECOND_TABLE,
        FILTERED,
        EXTRA_FILTER,
        INNER_JOIN,
        OUTER_JOIN,
        SUMS,
        RENAMED_SUMS,
        SHARED_COUNTS,
        SUMS_OF_SUMS,
        SUMS_JOINED,
        FOREIGN_KEY,
        LEFT_FOREIGN_KEY,
        SELF_JOIN,
        SUMS_OF_JOIN,
        TOP,
        LONGER_TOP,
        EXTREMES,
        MANY_TO_MANY,
        REVISED_JOINS,
        INDEX,
        STREAM_COUNT,
        REKEYED_STREAM_COUNT
    }

    /** These have a source topic read again, which is refused once that has grown. */
    private static final Set<Feature> REREADING =
            EnumSet.of(Feature.RENAMED_SOURCE, Feature.REVISED_SOURCE, Feature.SECOND_TABLE, Feature.STREAM_COUNT);

    /** So do these tables after a drop. */
    private static final Set<String> REREAD_TABLES = Set.of("a1", "a2", "b", "c", "seen", "paid");

    /** The topics that grow together. */
    private static final List<List<String>> SOURCES = List.of(List.of("a", "b"), List.of("c"), List.of("events"));

    private final List<OutputRecord> input = new ArrayList<>();
    private final Map<String, Integer> partitions = new HashMap<>();

    // A stream's count has all the input only if it is there from the start.
    private final Set<Feature> features = EnumSet.of(Feature.STREAM_COUNT, Feature.REKEYED_STREAM_COUNT);
    private int revision;
    private boolean fromStart;
    private Random random;
    private MemoryEngine engine;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 8))
                .map(seed -> seed + Integer.getInteger("firstSeed", 0));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyTableEndsAsInAFreshRun(int seed) {
        random = new Random(seed * 7_919L + 1);
        engine = start(topology(), 2_048);
        engine.holdCommits(true);
        // Earlier, a resize would rule out too many changes.
        int firstResize = CHANGES / 2 + random.nextInt(CHANGES / 2);
        boolean migrated = false;
        for (int change = 0; change < CHANGES; change++) {
            sendTraffic();
            if (random.nextInt(3) == 0 && drop()) {
                migrated = false;
                sendTraffic();
            }
            if (change == firstResize || (change > firstResize && random.nextInt(4) == 0)) {
                resize();
                sendTraffic();
            }
            boolean caughtUp = random.nextInt(3) == 0;
            if (caughtUp) {
                engine.commit();
                migrated = true;
            }
            // Rows are migrated only from one revision to the next, so the last migration must have ended.
            if (migrated && random.nextBoolean()) {
                revision++;
                migrated = false;
            }
            changeFeatures();
            if (caughtUp || change == CHANGES - 1) {
                assertFills(caughtUp, "after change " + change + features);
            }
        }
        assertThat(engine.records("copy"))
                .as("the output, which no fill may repeat")
                .hasSameSizeAs(engine.records("a"));
        List.of("sizes", "joined", "leftJoined").forEach(table -> assertWritten(table, table, value -> true));
        assertWritten("joined", "odd", value -> value / 1_000 % 2 == 1);
    }

    private void sendTraffic() {
        for (int i = random.nextInt(40); i > 0; i--) {
            input.add(record(random, input.size()));
            engine.append(input.get(input.size() - 1));
            for (int commits = random.nextInt(6); commits > 0; commits--) {
                step();
            }
        }
    }

    private void changeFeatures() {
        Set<Feature> rereading = EnumSet.copyOf(REREADING);
        rereading.retainAll(features);
        for (int i = 1 + random.nextInt(8); i > 0; i--) {
            Feature feature = pick(List.of(Feature.values()));
            if (!features.remove(feature)) {
                features.add(feature);
            }
        }
        try {
            engine.redeploy(topology());
        } catch (FluxStreamsException e) {
            if (partitions.isEmpty() || !e.getMessage().lines().allMatch(line -> line.contains("gained partitions"))) {
                throw e;
            }
            features.removeAll(REREADING);
            features.addAll(rereading);
            engine.redeploy(topology());
        }
    }

    /** Drops a table, which the topology then starts as a new one, and perhaps what is abandoned. */
    private boolean drop() {
        Plan plan = engine.tables().plan();
        String table = pick(plan.tables().stream()
                .map(TableSpec::name)
                .filter(name -> partitions.isEmpty() || !REREAD_TABLES.contains(name))
                .toList());
        boolean abandoned = random.nextBoolean();
        if (random.nextBoolean()) {
            engine.commit();
        }
        DroppedTables dropped = new DroppedTables(targets(plan), List.of(table), abandoned);
        fromStart = true;
        AtomicBoolean done = new AtomicBoolean();
        engine.redeploy(
                topology(),
                (log, committed) -> done.set(new OfflineTools(log, committed).drop(plan, dropped, abandoned)));
        return done.get();
    }

    /** What is abandoned would keep its partition count, so it is dropped first. */
    private void resize() {
        engine.commit();
        Plan before = engine.tables().plan();
        int more = 1 + random.nextInt(2);
        pick(SOURCES).forEach(topic -> partitions.put(topic, engine.partitions(topic) + more));
        fromStart = true;
        LogicalPlan topology = topology();
        engine.redeploy(topology, (log, committed) -> {
            OfflineTools tools = new OfflineTools(log, committed);
            tools.drop(before, new DroppedTables(targets(before), List.of(), true), true);
            Map<String, Integer> counts = new HashMap<>(log.partitionCounts());
            counts.putAll(partitions);
            tools.resize(topology.plan(before.applicationId(), counts));
        });
        assertFills(true, "after resizing to " + partitions + features);
    }

    private static FillTargets targets(Plan plan) {
        return new FillTargets(plan, new FillOptions(Set.of(), true));
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private void assertWritten(String table, String topic, LongPredicate filter) {
        Map<String, Long> written = new TreeMap<>();
        engine.records(topic)
                .forEach(record -> written.put(
                        new String(record.key(), StandardCharsets.UTF_8),
                        record.value() == null
                                ? 0
                                : ByteBuffer.wrap(record.value()).getLong()));
        written.values().removeIf(value -> value == 0);
        Map<Object, Object> rows = new TreeMap<>();
        tables(engine).forEach((name, part) -> rows.putAll(name.startsWith(table + "-") ? (Map<?, ?>) part : Map.of()));
        rows.values().removeIf(value -> !filter.test((Long) value));
        assertThat(written)
                .as("topic %s, after its table was filled again under traffic", topic)
                .isEqualTo(rows);
    }

    /** With no input on its way, a partition that may be read must be whole after every single commit. */
    private void assertFills(boolean caughtUp, String when) {
        MemoryEngine fresh = start(topology(), 1 << 20);
        fresh.holdCommits(true);
        input.forEach(fresh::append);
        fresh.commit();
        Map<String, Object> expected = tables(fresh);
        do {
            Map<String, Object> readable = caughtUp ? tables(engine) : Map.of();
            readable.forEach((name, rows) -> {
                // Records that are sent again reach this one as a backlog would.
                if (!name.startsWith("rekeyed") && !rows.equals(expected.get(name))) {
                    assertThat(rows).as("%s, readable %s", name, when).isEqualTo(expected.get(name));
                }
            });
        } while (step());
        Map<String, Object> actual = tables(engine);
        assertThat(actual.keySet()).as(when).isEqualTo(expected.keySet());
        actual.forEach((name, rows) -> assertThat(rows).as("%s, %s", name, when).isEqualTo(expected.get(name)));
        assertThat(engine.health().fills()).isEmpty();
    }

    private boolean step() {
        if (random.nextInt(60) == 0) {
            engine.crash(random.nextBoolean());
        }
        boolean committed = engine.commitOne();
        engine.requireAlive();
        return committed;
    }

    private LogicalPlan topology() {
        Topology.Builder builder = Topology.builder();
        KTable<String, Long> source =
                builder.table(features.contains(Feature.RENAMED_SOURCE) ? "a2" : "a1", Topic.of("a", KEYS, LONGS));
        if (features.contains(Feature.REVISED_SOURCE)) {
            source.revision(1);
        }
        source.groupBy((k, v) -> "k" + v % 6, KEYS).count("sizes").to(Topic.of("sizes", KEYS, LONGS));
        source.toStream().to(Topic.of("copy", KEYS, LONGS));
        addWrittenJoins(features, source, builder.table("c", Topic.of("c", KEYS, LONGS)));
        KTable<String, Long> a = features.contains(Feature.EXTRA_FILTER) ? source.filter((k, v) -> v % 7 != 0) : source;
        if (features.contains(Feature.FILTERED)) {
            a = a.filter((k, v) -> v > 10).materialize("filtered");
        }
        KTable<String, Long> sums = null;
        if (features.contains(Feature.SUMS)) {
            GroupedTable<String, Long> groups = a.groupBy((k, v) -> "k" + v % 5, KEYS);
            sums = groups.reduce(
                            features.contains(Feature.RENAMED_SUMS) ? "sums2" : "sums1", Long::sum, (x, y) -> x - y)
                    .filter((k, v) -> v != 0);
            if (features.contains(Feature.SHARED_COUNTS)) {
                groups.count("counts");
            }
            if (features.contains(Feature.SUMS_OF_SUMS)) {
                sums.groupBy((k, v) -> "k" + v % 2, KEYS).reduce("totals", Long::sum, (x, y) -> x - y);
            }
        }
        if (features.contains(Feature.SELF_JOIN)) {
            a.join("self", a, (k, v) -> "k" + v % KEY_COUNT, RandomChangesTest::pair, LONGS);
        }
        addOrdered(features, a, source);
        if (features.contains(Feature.SECOND_TABLE)) {
            addJoins(features, a, builder.table("b", Topic.of("b", KEYS, LONGS)), sums);
        } else {
            builder.stream(Topic.of("b", KEYS, LONGS)).foreach((k, v) -> {});
        }
        KStream<String, Long> events = builder.stream(Topic.of("events", KEYS, LONGS));
        events.foreach((k, v) -> {});
        if (features.contains(Feature.STREAM_COUNT)) {
            whole(events.filter((k, v) -> v != null && v > 5).groupByKey().count("seen"));
        }
        if (features.contains(Feature.REKEYED_STREAM_COUNT)) {
            whole(events.groupBy((k, v) -> "k" + k.length(), KEYS).count("rekeyed"));
        }
        addMigrated(events);
        return Blueprints.of(builder.build());
    }

    /** A stream's table that may have been dropped has to ask for the earlier records. */
    private KTable<String, Long> whole(KTable<String, Long> table) {
        return fromStart ? table.fromStart() : table;
    }

    /** Each revision counts in units of half the size. */
    private void addMigrated(KStream<String, Long> events) {
        int shift = revision;
        KTable<String, Long> paid = whole(events.mapValues((k, v) -> v == null ? 0 : v << shift)
                .withValueSerde(LONGS)
                .groupByKey()
                .reduce("paid", Long::sum));
        (revision == 0 ? paid : paid.migrate(revision, LONGS, amount -> amount * 2))
                .groupBy((k, v) -> "k" + k.length(), KEYS)
                .reduce("paidTotals", Long::sum, (x, y) -> x - y);
    }

    private static void addOrdered(Set<Feature> features, KTable<String, Long> a, KTable<String, Long> source) {
        if (features.contains(Feature.TOP)) {
            int n = features.contains(Feature.LONGER_TOP) ? 3 : 2;
            a.topPerGroup("top", n, (k, v) -> "k" + v % 3, KEYS, (k, v) -> v, SortOrder.longs());
        }
        if (features.contains(Feature.INDEX)) {
            source.index("by-value", (k, v) -> v % 5 == 0 ? null : v % 7, SortOrder.longs());
        }
        if (features.contains(Feature.EXTREMES)) {
            a.groupBy((k, v) -> "k" + v % 3, KEYS)
                    .aggregate("greatest", Aggregations.maxOf((Long v) -> v, SortOrder.longs()));
        }
        if (features.contains(Feature.MANY_TO_MANY)) {
            JoinOn<String, Long, String, Long> on = JoinOn.of((k, v) -> v % 11, (k, v) -> v % 13, LONGS);
            a.outerJoinMany("pairs", source, on, (l, r) -> (l == null ? 0 : l * 1_000) + (r == null ? 0 : r), LONGS);
        }
    }

    private static void addWrittenJoins(Set<Feature> features, KTable<String, Long> a, KTable<String, Long> c) {
        KTable<String, Long> joined = a.join("joined", c, (k, v) -> "k" + v % 12, RandomChangesTest::pair, LONGS);
        KTable<String, Long> leftJoined =
                a.leftJoin("leftJoined", c, (k, v) -> v % 5 == 0 ? null : "k" + v % 12, RandomChangesTest::pair, LONGS);
        joined.to(Topic.of("joined", KEYS, LONGS));
        joined.filter((k, v) -> v / 1_000 % 2 == 1).to(Topic.of("odd", KEYS, LONGS));
        leftJoined.toStream().to(Topic.of("leftJoined", KEYS, LONGS));
        if (features.contains(Feature.REVISED_JOINS)) {
            joined.revision(1);
            leftJoined.revision(1);
        }
    }

    private static void addJoins(
            Set<Feature> features, KTable<String, Long> a, KTable<String, Long> b, KTable<String, Long> sums) {
        if (features.contains(Feature.INNER_JOIN)) {
            a.join(b, RandomChangesTest::pair).withValueSerde(LONGS).materialize("inner");
        }
        if (features.contains(Feature.OUTER_JOIN)) {
            a.outerJoin(b.leftJoin(a, RandomChangesTest::pair), RandomChangesTest::pair)
                    .withValueSerde(LONGS)
                    .materialize("outer");
        }
        if (sums != null && features.contains(Feature.SUMS_JOINED)) {
            sums.leftJoin(b, RandomChangesTest::pair).withValueSerde(LONGS).materialize("sumsJoined");
        }
        if (features.contains(Feature.FOREIGN_KEY)) {
            KTable<String, Long> joined = a.join("fk", b, (k, v) -> "k" + v % 9, RandomChangesTest::pair, LONGS);
            if (features.contains(Feature.SUMS_OF_JOIN)) {
                joined.groupBy((k, v) -> "k" + v % 3, KEYS).reduce("fkSums", Long::sum, (x, y) -> x - y);
            }
        }
        if (features.contains(Feature.LEFT_FOREIGN_KEY)) {
            a.leftJoin("leftFk", b, (k, v) -> v % 4 == 0 ? null : "k" + v % 30, RandomChangesTest::pair, LONGS);
        }
    }

    private static Long pair(Long left, Long right) {
        return (left == null ? 1 : 1_000 * left) + (right == null ? 1 : 2 * right);
    }

    private static OutputRecord record(Random random, long timestamp) {
        byte[] value = random.nextInt(6) == 0
                ? null
                : ByteBuffer.allocate(8).putLong(1 + random.nextInt(99)).array();
        return new OutputRecord(
                List.of("a", "a", "b", "c", "events").get(random.nextInt(5)),
                OutputRecord.ANY_PARTITION,
                timestamp,
                ("k" + random.nextInt(KEY_COUNT)).getBytes(StandardCharsets.UTF_8),
                value,
                null);
    }

    /** @param bufferBytes small, to make a fill take many epochs */
    private MemoryEngine start(LogicalPlan plan, long bufferBytes) {
        EngineConfig config =
                EngineConfig.of(Settings.builder("test", "localhost:9092").build());
        MemoryEngine started = new MemoryEngine(
                plan,
                new MemoryEngine.Setup(
                        "test",
                        config.taskSettings().withoutDelays(),
                        1 << 20,
                        bufferBytes,
                        VirtualTimeScheduler.create(),
                        config.meters(),
                        topic -> partitions.getOrDefault(topic, PARTITIONS)));
        started.start().subscribe();
        return started;
    }

    /** The rows of each partition that may be read. A group that has emptied is left out, as a fill does. */
    private static Map<String, Object> tables(MemoryEngine engine) {
        Map<String, Object> tables = new TreeMap<>();
        for (TableSpec<?, ?, ?> table : engine.tables().plan().tables()) {
            int count = engine.partitions(table.changelog("test"));
            for (int partition = 0; partition < count; partition++) {
                Tables.Replica replica = engine.tables().replica(table.name(), partition);
                if (replica.filling()) {
                    continue;
                }
                Map<String, Object> rows = new TreeMap<>();
                try (Cursor cursor = replica.store().scan(KeyRange.all())) {
                    for (Entry row = cursor.next(); row != null; row = cursor.next()) {
                        byte[] value = RowLayout.value(row.value());
                        rows.put(
                                new String(row.key(), StandardCharsets.ISO_8859_1),
                                value.length == Long.BYTES
                                        ? ByteBuffer.wrap(value).getLong()
                                        : HexFormat.of().formatHex(value));
                    }
                }
                rows.values().removeIf(value -> value.equals(0L) || value.equals(""));
                tables.put(table.name() + "-" + partition, rows);
            }
        }
        return tables;
    }
}
