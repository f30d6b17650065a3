package io.fluxstreams.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Blueprints;
import io.fluxstreams.GroupedTable;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.plan.LogicalPlan;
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
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.test.scheduler.VirtualTimeScheduler;

/**
 * Changes a topology at random, with traffic and crashes between any two commits, and compares every table with that
 * of a fresh run over all the input. {@code -Dseeds=n} runs more seeds.
 */
@Tag("slow")
class RandomChangesTest {
    private static final Serde<String> KEYS = Serdes.String();
    private static final Serde<Long> LONGS = Serdes.Long();
    private static final int PARTITIONS = 3;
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

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 8));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyTableEndsAsInAFreshRun(int seed) {
        Random random = new Random(seed * 7_919L + 1);
        // A stream's count has all the input only if it is there from the start.
        Set<Feature> features = EnumSet.of(Feature.STREAM_COUNT, Feature.REKEYED_STREAM_COUNT);
        List<OutputRecord> input = new ArrayList<>();
        MemoryEngine engine = start(topology(features, 0), 2_048);
        engine.holdCommits(true);
        boolean caughtUp = false;
        int revision = 0;
        boolean migrated = false;
        for (int change = 0; change < 12; change++) {
            for (int i = random.nextInt(40); !caughtUp && i > 0; i--) {
                input.add(record(random, input.size()));
                engine.append(input.get(input.size() - 1));
                for (int commits = random.nextInt(6); commits > 0; commits--) {
                    step(engine, random);
                }
            }
            caughtUp = random.nextInt(3) == 0;
            if (caughtUp) {
                engine.commit();
                migrated = true;
            }
            // Rows are migrated only from one revision to the next, so the last migration must have ended.
            if (migrated && random.nextBoolean()) {
                revision++;
                migrated = false;
            }
            for (int i = 1 + random.nextInt(8); i > 0; i--) {
                Feature feature = Feature.values()[random.nextInt(Feature.values().length)];
                if (!features.remove(feature)) {
                    features.add(feature);
                }
            }
            engine.redeploy(topology(features, revision));
            if (caughtUp || change == 11) {
                assertFills(
                        engine,
                        random,
                        fresh(topology(features, revision), input),
                        caughtUp,
                        "after change " + change + features);
                caughtUp = false;
            }
        }
        assertThat(engine.records("copy"))
                .as("the output, which no fill may repeat")
                .hasSameSizeAs(engine.records("a"));
        List.of("sizes", "joined", "leftJoined").forEach(table -> assertWritten(engine, table, table, value -> true));
        assertWritten(engine, "joined", "odd", value -> value / 1_000 % 2 == 1);
    }

    private static void assertWritten(MemoryEngine engine, String table, String topic, LongPredicate filter) {
        Map<String, Long> written = new TreeMap<>();
        engine.records(topic)
                .forEach(record -> written.put(
                        new String(record.key(), StandardCharsets.UTF_8),
                        record.value() == null
                                ? 0
                                : ByteBuffer.wrap(record.value()).getLong()));
        written.values().removeIf(value -> value == 0);
        Map<Object, Object> rows = new TreeMap<>();
        Map<String, Object> tables = tables(engine);
        IntStream.range(0, PARTITIONS)
                .forEach(partition -> rows.putAll((Map<?, ?>) tables.get(table + "-" + partition)));
        rows.values().removeIf(value -> !filter.test((Long) value));
        assertThat(written)
                .as("topic %s, after its table was filled again under traffic", topic)
                .isEqualTo(rows);
    }

    /** With no input on its way, a partition that may be read must be whole after every single commit. */
    private static void assertFills(
            MemoryEngine engine, Random random, Map<String, Object> expected, boolean caughtUp, String when) {
        do {
            Map<String, Object> readable = tables(engine);
            // Records that are sent again reach this one as a backlog would.
            readable.keySet().removeIf(name -> name.startsWith("rekeyed"));
            if (caughtUp) {
                readable.forEach((name, rows) ->
                        assertThat(rows).as("%s, readable %s", name, when).isEqualTo(expected.get(name)));
            }
        } while (step(engine, random));
        assertThat(tables(engine)).as(when).isEqualTo(expected);
        assertThat(engine.health().fills()).isEmpty();
    }

    private static boolean step(MemoryEngine engine, Random random) {
        if (random.nextInt(60) == 0) {
            engine.crash(random.nextBoolean());
        }
        boolean committed = engine.commitOne();
        engine.requireAlive();
        return committed;
    }

    private static LogicalPlan topology(Set<Feature> features, int revision) {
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
            events.filter((k, v) -> v != null && v > 5).groupByKey().count("seen");
        }
        if (features.contains(Feature.REKEYED_STREAM_COUNT)) {
            events.groupBy((k, v) -> "k" + k.length(), KEYS).count("rekeyed");
        }
        addMigrated(events, revision);
        return Blueprints.of(builder.build());
    }

    /** Each revision counts in units of half the size. */
    private static void addMigrated(KStream<String, Long> events, int revision) {
        KTable<String, Long> paid = events.mapValues((k, v) -> v == null ? 0 : v << revision)
                .withValueSerde(LONGS)
                .groupByKey()
                .reduce("paid", Long::sum);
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

    private static Map<String, Object> fresh(LogicalPlan plan, List<OutputRecord> input) {
        MemoryEngine engine = start(plan, 1 << 20);
        input.forEach(engine::append);
        return tables(engine);
    }

    /** @param bufferBytes small, to make a fill take many epochs */
    private static MemoryEngine start(LogicalPlan plan, long bufferBytes) {
        EngineConfig config =
                EngineConfig.of(Settings.builder("test", "localhost:9092").build());
        MemoryEngine engine = new MemoryEngine(
                plan,
                new MemoryEngine.Setup(
                        "test",
                        config.taskSettings().withoutDelays(),
                        1 << 20,
                        bufferBytes,
                        VirtualTimeScheduler.create(),
                        config.meters(),
                        topic -> PARTITIONS));
        engine.start().subscribe();
        return engine;
    }

    /** The rows of each partition that may be read. A group that has emptied is left out, as a fill does. */
    private static Map<String, Object> tables(MemoryEngine engine) {
        Map<String, Object> tables = new TreeMap<>();
        for (TableSpec<?, ?, ?> table : engine.tables().plan().tables()) {
            for (int partition = 0; partition < PARTITIONS; partition++) {
                Tables.Replica replica = engine.tables().replica(table.name(), partition);
                if (replica.filling()) {
                    continue;
                }
                Map<String, Long> rows = new TreeMap<>();
                try (Cursor cursor = replica.store().scan(KeyRange.all())) {
                    for (Entry row = cursor.next(); row != null; row = cursor.next()) {
                        rows.put(
                                new String(row.key(), StandardCharsets.UTF_8),
                                ByteBuffer.wrap(RowLayout.value(row.value())).getLong());
                    }
                }
                rows.values().removeIf(value -> value == 0);
                tables.put(table.name() + "-" + partition, rows);
            }
        }
        return tables;
    }
}
