package io.fluxstreams.table;

import static io.fluxstreams.parity.Parity.OUT;
import static io.fluxstreams.parity.Parity.STRINGS;
import static io.fluxstreams.table.Models.LEFT;
import static io.fluxstreams.table.Models.RIGHT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.parity.Input;
import io.fluxstreams.parity.Inputs;
import io.fluxstreams.parity.Parity;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.test.scheduler.VirtualTimeScheduler;

@Tag("slow")
class OrderedTablesTest {
    private static final JoinOn<String, String, String, String> BY_GROUP =
            JoinOn.of((key, row) -> Models.group(row), (key, row) -> Models.group(row), STRINGS);

    private final Map<String, String> left = new HashMap<>();
    private final Map<String, String> right = new HashMap<>();

    @Test
    void changesHaveTheOldAndTheNewValue() {
        Parity.of(builder -> builder.table("t", LEFT)
                        .changes()
                        .repartition("moved")
                        .mapValues((key, change) -> change.before() + ">" + change.after())
                        .to(OUT))
                .matchesModel(
                        inputs -> {
                            Map<String, String> rows = new HashMap<>();
                            List<StreamRecord<String, String>> out = new ArrayList<>();
                            for (Input in : inputs) {
                                String change = rows.put(in.key(), in.value()) + ">" + in.value();
                                if (!change.equals("null>null")) {
                                    out.add(StreamRecord.of(in.key(), change, in.timestamp()));
                                }
                            }
                            return out;
                        },
                        Inputs.on("left").nullKeys(0).nullValues(0.3));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void everyTableIsItsModelAfterEveryCommit(int seed) {
        Random random = new Random(seed);
        try (TestDriver driver = TestDriver.builder(topology(OrderedTablesTest::everything))
                .partitions(seed)
                .partitions("right", 2)
                .create()) {
            for (int round = 0; round < 60; round++) {
                driver.holdCommits();
                send(driver, random, 1 + random.nextInt(4));
                for (int commits = random.nextInt(3); commits > 0; commits--) {
                    driver.commit();
                }
                switch (random.nextInt(8)) {
                    case 0 -> driver.crash();
                    case 1 -> driver.crashAndRestore();
                    default -> {}
                }
                driver.releaseCommits();
                assertWhole(driver);
            }
        }
    }

    @Test
    void everyTableIsFilledWhenItIsAddedLater() {
        Random random = new Random(4);
        Topology bare = topology(builder -> {
            builder.table("l", LEFT);
            builder.table("r", RIGHT);
        });
        try (TestDriver driver = TestDriver.builder(bare).partitions(2).create()) {
            for (int round = 0; round < 2; round++) {
                send(driver, random, 40);
                driver.redeploy(topology(OrderedTablesTest::everything));
                assertWhole(driver);
                send(driver, random, 20);
                assertWhole(driver);
                driver.redeploy(bare);
            }
        }
    }

    @Test
    void anotherSizeOrKindOrRevisionFillsTheTableAgain() {
        try (TestDriver driver = TestDriver.create(topology(builder -> {
            KTable<String, String> rows = builder.table("l", LEFT);
            Models.top(rows, 1);
            rows.joinMany("pairs", builder.table("r", RIGHT), BY_GROUP, (l, r) -> l + r, STRINGS);
        }))) {
            driver.input(LEFT).send("a", "x1").send("b", "x2").send("c", "y3");
            driver.input(RIGHT).send("d", "y1");
            driver.redeploy(topology(builder -> {
                KTable<String, String> rows = builder.table("l", LEFT);
                Models.top(rows, 2);
                rows.leftJoinMany("pairs", builder.table("r", RIGHT), BY_GROUP, (l, r) -> l + r, STRINGS);
            }));
            assertThat(driver.view("top").get("x").block())
                    .isEqualTo(List.of(new KeyValue<>("b", "x2"), new KeyValue<>("a", "x1")));
            assertThat(rows(driver, "pairs").values()).containsExactlyInAnyOrder("x1null", "x2null", "y3y1");

            JoinOn<String, String, String, String> byNumber =
                    JoinOn.of((key, row) -> Models.number(row), (key, row) -> Models.number(row), Serdes.Long());
            driver.redeploy(topology(builder -> builder.table("l", LEFT)
                    .leftJoinMany("pairs", builder.table("r", RIGHT), byNumber, (l, r) -> l + r, STRINGS)
                    .revision(1)));
            assertThat(rows(driver, "pairs").values()).containsExactlyInAnyOrder("x1y1", "x2null", "y3null");
        }
    }

    @Test
    void aRowOnWhichAFunctionFailsCountsAsAbsent() {
        Topology topology = topology(builder -> {
            KTable<String, String> rows = builder.table("l", LEFT);
            rows.top("top", 2, (key, row) -> Models.number(row), SortOrder.longs())
                    .onError(ErrorPolicy.skip());
            Models.stats(rows).onError(ErrorPolicy.skip());
            rows.joinMany("pairs", builder.table("r", RIGHT), BY_GROUP, (l, r) -> Models.number(l) + r, STRINGS)
                    .onError(ErrorPolicy.skip());
        });
        try (TestDriver driver = TestDriver.create(topology)) {
            driver.input(RIGHT).send("r", "x");
            driver.input(LEFT)
                    .send("a", "x1")
                    .send("b", "x2")
                    .send("c", "x3")
                    .send("c", "xbad")
                    .send("d", "xbad");
            for (int i = 0; i < 2; i++) {
                assertThat(driver.view("top").get("all").block())
                        .isEqualTo(List.of(new KeyValue<>("b", "x2"), new KeyValue<>("a", "x1")));
                assertThat(rows(driver, "stats")).isEqualTo(Map.of("x", "1..2 2/2"));
                assertThat(rows(driver, "pairs").values()).containsExactlyInAnyOrder("1x", "2x");
                driver.input(LEFT).send("c", null).send("d", null);
            }
        }
    }

    @Test
    void aRowThatCannotBeWrittenCountsAsAbsent() {
        Serde<String> refusing = Serdes.serdeFrom(
                (topic, row) -> {
                    if (row.contains("bad")) {
                        throw new IllegalArgumentException("Refused");
                    }
                    return STRINGS.serializer().serialize(topic, row);
                },
                STRINGS.deserializer());
        Topology topology = topology(builder -> {
            KTable<String, String> plain = builder.table("l", LEFT);
            KTable<String, String> rows = plain.withValueSerde(refusing);
            KTable<String, String> others = builder.table("r", RIGHT);
            rows.top("top", 1, (key, row) -> row, SortOrder.strings()).onError(ErrorPolicy.skip());
            rows.index("index", (key, row) -> 0, SortOrder.integers()).onError(ErrorPolicy.skip());
            rows.joinMany("side", others, BY_GROUP, (l, r) -> "pair", STRINGS).onError(ErrorPolicy.skip());
            Models.stats(rows).onError(ErrorPolicy.skip());
            plain.joinMany("result", others, BY_GROUP, (l, r) -> l, refusing).onError(ErrorPolicy.skip());
        });
        try (TestDriver driver = TestDriver.create(topology)) {
            driver.input(RIGHT).send("r", "x");
            driver.input(LEFT).send("a", "x1").send("b", "x2").send("b", "xbad").send("c", "xbad");

            assertThat(driver.view("top").get("all").block()).isEqualTo(List.of(new KeyValue<>("a", "x1")));
            assertThat(rows(driver, "index").values()).containsExactly("x1");
            assertThat(rows(driver, "side").values()).containsExactly("pair");
            assertThat(rows(driver, "result").values()).containsExactly("x1");
            assertThat(rows(driver, "stats")).isEqualTo(Map.of("x", "1..1 1/1"));

            driver.input(LEFT).send("b", "x3").send("c", null);
            assertThat(rows(driver, "stats")).isEqualTo(Map.of("x", "1..3 2/2"));
        }
    }

    @Test
    void aGroupFollowsARowWhoseOldAndNewValueDoNotFitIntoOneRecord() {
        Topology topology = topology(builder -> builder.table("l", LEFT)
                .groupBy((key, row) -> "all", STRINGS)
                .aggregate("longest", Aggregations.maxOf(String::length, SortOrder.integers())));
        try (TestDriver driver = TestDriver.create(topology)) {
            driver.input(LEFT).send("a", "x".repeat(700_000)).send("a", "x".repeat(600_000));
            assertThat(rows(driver, "longest")).isEqualTo(Map.of("all", 600_000));
        }
    }

    @Test
    void aJoinerThatFailsLateInALargeFanOutIsTriedAgain() {
        AtomicInteger failures = new AtomicInteger(3);
        Topology topology = topology(builder -> builder.table("l", LEFT)
                .leftJoinMany(
                        "pairs",
                        builder.table("r", RIGHT),
                        BY_GROUP,
                        (l, r) -> {
                            if (l.equals("x199") && r != null && failures.getAndDecrement() > 0) {
                                throw new IllegalStateException("Not yet");
                            }
                            return l + r;
                        },
                        STRINGS)
                .onError(ErrorPolicy.retry()));
        VirtualTimeScheduler clock = VirtualTimeScheduler.create();
        try (TestDriver driver = TestDriver.builder(topology).scheduler(clock).create()) {
            IntStream.range(100, 200).forEach(i -> driver.input(LEFT).send("k" + i, "x" + i));
            driver.input(RIGHT).send("r", "x");
            clock.advanceTimeBy(Duration.ofSeconds(10));
            assertThat(failures).hasNegativeValue();
            assertThat(rows(driver, "pairs").values())
                    .containsExactlyInAnyOrderElementsOf(IntStream.range(100, 200)
                            .mapToObj(i -> "x" + i + "x")
                            .toList());
        }
    }

    @Test
    void anotherOrderFillsAnAggregateAgain() {
        Function<Aggregation<String, ?, Long>, Topology> aggregated = aggregation -> topology(builder ->
                builder.table("l", LEFT).groupBy((key, row) -> "all", STRINGS).aggregate("one", aggregation));
        try (TestDriver driver =
                TestDriver.create(aggregated.apply(Aggregations.minOf(Models::number, SortOrder.longs())))) {
            driver.input(LEFT).send("a", "x1").send("b", "x7").send("c", "x7");
            driver.redeploy(aggregated.apply(Aggregations.maxOf(Models::number, SortOrder.longs())));
            assertThat(rows(driver, "one")).isEqualTo(Map.of("all", 7L));
            driver.redeploy(aggregated.apply(Aggregations.countingDistinct(
                    Models::number, SortOrder.longs().reversed())));
            assertThat(rows(driver, "one")).isEqualTo(Map.of("all", 2L));
        }
    }

    @Test
    void theSameAggregationsServeATrailingWindow() {
        Topology topology = topology(builder -> builder.stream(LEFT)
                .groupByKey()
                .windowedBy(Windows.sliding(Duration.ofMillis(20)))
                .attach("recent", Models.stats(), (row, stats) -> stats)
                .to(OUT));
        Random random = new Random(6);
        List<String> expected = new ArrayList<>();
        try (TestDriver driver = TestDriver.create(topology)) {
            for (int time = 0; time < 80; time++) {
                left.remove("k" + (time - 21));
                left.put("k" + time, "x" + random.nextInt(40));
                driver.input(LEFT).send("k", left.get("k" + time), time);
                expected.add(Models.stats(left).get("x"));
            }
            assertThat(driver.records(OUT)).extracting(StreamRecord::value).isEqualTo(expected);
        }
    }

    @Test
    void aRankingThatOutgrowsARecordStopsTheTaskWhateverThePolicy() {
        Topology topology = topology(builder -> builder.table("l", LEFT)
                .top("top", 3, (key, row) -> key, SortOrder.strings())
                .onError(ErrorPolicy.skip()));
        try (TestDriver driver = TestDriver.create(topology)) {
            driver.input(LEFT).send("a", "x".repeat(600_000));
            assertThatThrownBy(() -> driver.input(LEFT).send("b", "x".repeat(600_000)))
                    .hasStackTraceContaining("Table 'top' cannot store a change");
        }
    }

    @Test
    void theSameAggregationsServeAStream() {
        Topology topology = topology(builder -> builder.stream(LEFT)
                .selectKey((key, row) -> Models.group(row), STRINGS)
                .groupByKey()
                .aggregate("stats", Models.stats()));
        Random random = new Random(5);
        try (TestDriver driver = TestDriver.builder(topology).partitions(2).create()) {
            for (int i = 0; i < 60; i++) {
                left.put("k" + i, Models.row(random));
                driver.input(LEFT).send("k" + i, left.get("k" + i));
                assertThat(rows(driver, "stats")).isEqualTo(Models.stats(left));
            }
        }
    }

    @Test
    void whatCannotWorkIsRefusedWithTheRemedy() {
        assertThatThrownBy(() -> topology(builder -> {
                    KTable<String, String> rows = builder.table("l", LEFT);
                    rows.top("none", 0, (key, row) -> row, SortOrder.strings());
                    Models.stats(rows).expireAfter(Duration.ofDays(1), TimeDomain.STREAM_TIME);
                    rows.groupBy((key, row) -> row, STRINGS)
                            .aggregate("least", Aggregations.min(String::compareTo, STRINGS));
                }))
                .hasMessageContaining("top 'none' takes 1 to 10000 rows, not 0")
                .hasMessageContaining("Call expireAfter on that table")
                .hasMessageContaining("use minOf or maxOf");
    }

    private static void everything(Topology.Builder builder) {
        Models.tables(builder.table("l", LEFT), builder.table("r", RIGHT))
                .forEach((name, table) -> table.withValueSerde(STRINGS).materialize(name + "-text"));
    }

    private void assertWhole(TestDriver driver) {
        Models.expected(left, right)
                .forEach((name, rows) ->
                        assertThat(rows(driver, name + "-text")).as(name).isEqualTo(rows));
    }

    private void send(TestDriver driver, Random random, int count) {
        for (int i = 0; i < count; i++) {
            boolean toLeft = random.nextInt(3) > 0;
            String key = "k" + random.nextInt(toLeft ? 14 : 4);
            String row = random.nextInt(4) == 0 ? null : Models.row(random);
            (toLeft ? left : right).compute(key, (unused, old) -> row);
            driver.input(toLeft ? LEFT : RIGHT).send(key, row);
        }
    }

    static Map<String, Object> rows(TestDriver driver, String table) {
        return driver.view(table)
                .scan()
                .collectMap(row -> row.key().toString(), row -> row.value())
                .block();
    }

    static Topology topology(Consumer<Topology.Builder> operators) {
        Topology.Builder builder = Topology.builder();
        operators.accept(builder);
        return builder.build();
    }
}
