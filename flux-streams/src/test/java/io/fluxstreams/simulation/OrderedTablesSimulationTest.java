package io.fluxstreams.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Topology;
import io.fluxstreams.WindowedTable;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.operator.table.OrderedIndex;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.parity.Parity;
import io.fluxstreams.record.Topic;
import io.fluxstreams.table.Models;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Rankings and many-to-many joins under random schedules, stalls and crashes. */
@Tag("slow")
class OrderedTablesSimulationTest {
    private static final int SEEDS = Integer.getInteger("simulation.seeds", 8);

    private final Map<String, String> left = new HashMap<>();
    private final Map<String, String> right = new HashMap<>();
    private Random random;
    private Cluster cluster;
    private long time;

    @Test
    void aBacklogGivesTheTablesOfTheModelAndEveryRankingOnTheWay() {
        for (int seed = 0; seed < SEEDS; seed++) {
            start(seed, topology());
            List<String> leaders = new ArrayList<>();
            for (int i = 0; i < 80; i++) {
                send();
                leaders.add(Models.top(left, 1, row -> "all").get("all"));
            }
            cluster.run(3_000);

            assertWhole(seed);
            assertThat(changesOf(cluster.events("best").stream()
                            .map(event -> event.value())
                            .toList()))
                    .as("seed %d", seed)
                    .isEqualTo(changesOf(leaders));
        }
    }

    @Test
    void aLargeFanOutSpansCommitsAndGoesOnAfterCrashes() {
        int matches = 300;
        Topology.Builder builder = Topology.builder();
        builder.table("l", Models.LEFT)
                .outerJoinMany(
                        "pairs",
                        builder.table("r", Models.RIGHT),
                        JoinOn.of((key, row) -> "x", (key, row) -> "x", Parity.STRINGS),
                        (l, r) -> l + "+" + r,
                        Parity.STRINGS)
                .toStream()
                .selectKey((key, row) -> key.left() + "+" + key.right(), Parity.STRINGS)
                .to(Parity.OUT);
        Topology topology = builder.build();
        start(1, topology);
        IntStream.range(0, matches).forEach(i -> append("right", "r" + i, ""));
        cluster.run(0);
        int[] pauses = {0};
        cluster.onChange = (store, row) -> pauses[0] +=
                store.equals("pairs-left") && OrderedIndex.Section.PROGRESS.has(row.key()) && row.value() != null
                        ? 1
                        : 0;

        append("left", "l", "x".repeat(50_000));
        for (int crash = 0; crash < 2; crash++) {
            int before = pauses[0];
            cluster.runUntil(() -> pauses[0] > before);
            cluster.deploy(topology);
        }
        cluster.run(0);

        assertThat(cluster.events("out").stream().skip(matches).map(event -> event.key() + (event.value() != null)))
                .containsExactlyInAnyOrderElementsOf(IntStream.range(0, matches)
                        .boxed()
                        .flatMap(i -> Stream.of("l+r" + i + true, "null+r" + i + false))
                        .toList());
    }

    /** The retention is as short as can be, so a side that ran ahead of the other would make changes late. */
    @Test
    void aBacklogMakesNoChangeOfAWindowedJoinLate() {
        Windows windows = Windows.tumbling(Duration.ofMillis(10)).withRetention(Duration.ofMillis(10));
        Topology.Builder builder = Topology.builder();
        Function<Topic<String, String>, WindowedTable<String, Long>> counts = topic -> builder.stream(topic)
                .groupBy((key, row) -> row, Parity.STRINGS)
                .windowedBy(windows)
                .count(topic.name());
        counts.apply(Models.LEFT)
                .outerJoin(counts.apply(Models.RIGHT), (l, r) -> l + "+" + r)
                .toStream()
                .selectKey((key, row) -> key.key() + key.window().start() / 10, Parity.STRINGS)
                .to(Parity.OUT);
        Topology topology = builder.build();
        for (int seed = 0; seed < SEEDS; seed++) {
            start(seed, topology);
            Map<String, Long> seen = new HashMap<>();
            Map<String, String> expected = new HashMap<>();
            for (int i = 0; i < 150; i++) {
                String topic = random.nextBoolean() ? "left" : "right";
                String row = random.nextBoolean() ? "x" : "y";
                append(topic, "k" + i, row);
                String key = row + time / 10;
                seen.merge(topic + key, 1L, Long::sum);
                expected.put(key, seen.get("left" + key) + "+" + seen.get("right" + key));
            }
            cluster.run(3_000);

            Map<String, String> rows = new HashMap<>();
            cluster.events("out").forEach(event -> rows.put(event.key(), event.value()));
            assertThat(rows).as("seed %d", seed).isEqualTo(expected);
        }
    }

    private static Topology topology() {
        Topology.Builder builder = Topology.builder();
        Models.tables(builder.table("l", Models.LEFT), builder.table("r", Models.RIGHT))
                .forEach((name, table) -> table.toStream()
                        .selectKey((key, row) -> key.toString(), Parity.STRINGS)
                        .to(Parity.topic(name)));
        return builder.build();
    }

    private void start(int seed, Topology topology) {
        left.clear();
        right.clear();
        time = 0;
        random = new Random(31L * seed + 7);
        cluster = new Cluster(
                random,
                VirtualTimeScheduler.create(),
                topology,
                Map.of("left", 2 + random.nextInt(2), "right", 1 + random.nextInt(3)),
                Settings.builder("app", "127.0.0.1:1").build());
    }

    private void send() {
        boolean toLeft = random.nextInt(3) > 0;
        String key = "k" + random.nextInt(toLeft ? 10 : 4);
        String row = random.nextInt(4) == 0 ? null : Models.row(random);
        (toLeft ? left : right).compute(key, (unused, old) -> row);
        append(toLeft ? "left" : "right", key, row);
    }

    private void append(String topic, String key, String row) {
        cluster.append(new OutputRecord(
                topic,
                OutputRecord.ANY_PARTITION,
                ++time,
                key.getBytes(UTF_8),
                row == null ? null : row.getBytes(UTF_8),
                null));
    }

    private void assertWhole(int seed) {
        Models.expected(left, right).forEach((name, expected) -> {
            Map<String, String> rows = new HashMap<>();
            cluster.events(name).forEach(event -> rows.compute(event.key(), (key, old) -> event.value()));
            assertThat(rows).as("seed %d, %s", seed, name).isEqualTo(expected);
        });
    }

    /** Leaves out each value that is the same as the one before, beginning from null. */
    private static List<String> changesOf(List<String> values) {
        return IntStream.range(0, values.size())
                .filter(i -> !Objects.equals(values.get(i), i == 0 ? null : values.get(i - 1)))
                .mapToObj(values::get)
                .toList();
    }
}
