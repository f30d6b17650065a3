package io.fluxstreams.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.parity.Parity;
import io.fluxstreams.table.Models;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Rankings and many-to-many joins under random schedules, stalls and crashes. */
class OrderedTablesSimulationTest {
    private static final int SEEDS = Integer.getInteger("simulation.seeds", 12);

    private final Map<String, String> left = new HashMap<>();
    private final Map<String, String> right = new HashMap<>();
    private Random random;
    private Cluster cluster;
    private long time;

    @Test
    void aBacklogGivesTheTablesOfTheModelAndEveryRankingOnTheWay() {
        for (int seed = 0; seed < SEEDS; seed++) {
            start(seed, topology(true, ""));
            List<String> leaders = new ArrayList<>();
            for (int i = 0; i < 80; i++) {
                send();
                leaders.add(Models.top(left, 1, row -> "all").get("all"));
            }
            cluster.run(3_000);

            assertWhole(seed);
            assertThat(changesOf(cluster.events("best").stream().map(Event::value).toList()))
                    .as("seed %d", seed)
                    .isEqualTo(changesOf(leaders));
        }
    }

    @Test
    void aFillUnderTrafficAndFaultsGivesTheTablesOfTheModel() {
        for (int seed = 0; seed < SEEDS; seed++) {
            start(seed, topology(false, ""));
            Map<String, Map<String, String>> stored = new HashMap<>();
            cluster.onChange = (store, row) -> stored.computeIfAbsent(store, unused -> new HashMap<>())
                    .compute(
                            Arrays.toString(row.key()),
                            (key, old) -> row.value() == null ? null : new String(row.value(), UTF_8));
            IntStream.range(0, 50).forEach(i -> send());
            cluster.run(0);
            cluster.deploy(topology(true, "-text"));
            IntStream.range(0, 15).forEach(i -> send());
            cluster.run(cluster.now() + 3_000);

            String run = "seed " + seed;
            Models.expected(left, right)
                    .forEach((name, rows) -> assertThat(
                                    stored.getOrDefault(name + "-text", Map.of()).values())
                            .as("%s, %s", run, name)
                            .containsExactlyInAnyOrderElementsOf(rows.values()));
        }
    }

    private static Topology topology(boolean operators, String stored) {
        Topology.Builder builder = Topology.builder();
        KTable<String, String> l = builder.table("l", Models.LEFT);
        KTable<String, String> r = builder.table("r", Models.RIGHT);
        if (operators) {
            Models.tables(l, r).forEach((name, table) -> {
                if (stored.isEmpty()) {
                    table.toStream().selectKey((key, row) -> key.toString(), Parity.STRINGS).to(Parity.topic(name));
                } else {
                    table.withValueSerde(Parity.STRINGS).materialize(name + stored);
                }
            });
        }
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
        cluster.append(new OutputRecord(
                toLeft ? "left" : "right",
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
