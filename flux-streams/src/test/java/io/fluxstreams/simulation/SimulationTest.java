package io.fluxstreams.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.config.Settings;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.simulation.RandomTopology.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.test.scheduler.VirtualTimeScheduler;

/**
 * Random topologies under random schedules and faults give what a naive model does. For a longer run, set {@code
 * simulation.seeds}; to repeat one seed, set {@code simulation.first} too.
 */
@Tag("slow")
class SimulationTest {
    private static final int FIRST = Integer.getInteger("simulation.first", 0);
    private static final int SEEDS = Integer.getInteger("simulation.seeds", 400);

    private enum Variant {
        AS_BUILT,
        RETRIES,
        ARRIVAL_ORDER,
        UNDATED_PROOFS
    }

    @Test
    void everyScheduleGivesTheResultOfTheModel() {
        List<String> failures = new ArrayList<>();
        long faults = 0;
        long seeks = 0;
        for (int seed = FIRST; seed < FIRST + SEEDS && failures.size() < 10; seed++) {
            Run run = new Run(seed, Variant.AS_BUILT);
            run.difference().ifPresent(failures::add);
            faults += run.cluster.faults;
            seeks += Math.max(0, run.cluster.seeks);
        }
        System.out.printf("%d seeds, %d faults, %d seeks%n", SEEDS, faults, seeks);
        assertThat(failures).isEmpty();
    }

    @Test
    void retriesChangeNoResult() {
        assertThat(IntStream.range(FIRST, FIRST + Math.max(1, SEEDS / 4))
                        .mapToObj(seed -> new Run(seed, Variant.RETRIES).difference())
                        .flatMap(Optional::stream)
                        .limit(10))
                .isEmpty();
    }

    @Test
    void itFailsWithoutOrdering() {
        assertThat(IntStream.range(0, 100)
                        .filter(seed -> !isLive(seed))
                        .mapToObj(seed -> new Run(seed, Variant.ARRIVAL_ORDER).difference())
                        .anyMatch(difference -> difference.orElse("").contains("lacks")))
                .isTrue();
    }

    @Test
    void itFailsWithoutDatedProofs() {
        assertThat(IntStream.range(0, 100)
                        .filter(SimulationTest::isLive)
                        .mapToObj(seed -> new Run(seed, Variant.UNDATED_PROOFS).difference())
                        .anyMatch(difference -> difference.orElse("").contains("lacks")))
                .isTrue();
    }

    /** Whether the input is written as time goes by, rather than all beforehand. */
    private static boolean isLive(int seed) {
        return seed % 3 == 0;
    }

    private static final class Run {
        private final int seed;
        private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
        private RandomTopology model;
        private Cluster cluster;

        Run(int seed, Variant variant) {
            this.seed = seed;
            Random random = new Random(new SplittableRandom(seed).nextLong());
            Settings.Builder settings = Settings.builder("app", "127.0.0.1:1");
            if (variant == Variant.ARRIVAL_ORDER) {
                settings.set("input.order", "arrival");
            }
            if (variant == Variant.RETRIES) {
                settings.errorPolicy(
                        ErrorPolicy.retry(Duration.ofMillis(random.nextBoolean() ? 10 : 400), Duration.ofSeconds(1)));
            }
            while (cluster == null) {
                try {
                    model = new RandomTopology(random, clock, isLive(seed), variant == Variant.RETRIES);
                    cluster = new Cluster(random, clock, model.topology, model.partitions, settings.build());
                } catch (FluxStreamsException refused) {
                    assertThat(refused).hasMessageMatching("(?s).*(Two repartitions are named|not co-partitioned).*");
                }
            }
            if (SEEDS == 1) {
                System.out.println(model.topology.describe() + "\n" + model.partitions);
            }
            cluster.datesProofs = variant != Variant.UNDATED_PROOFS;
            // Large records overflow the lanes of a merge, which then has to read the topic again.
            // Those without headers travel in bundles.
            int paddedPercent = new int[] {0, 0, 30, 100}[random.nextInt(4)];
            byte[] padding = new byte[6_000];
            model.input.forEach((topic, events) -> events.forEach(event -> {
                Headers headers =
                        random.nextInt(100) < paddedPercent ? new RecordHeaders().add("padding", padding) : null;
                Runnable write = () -> cluster.append(new OutputRecord(
                        topic,
                        OutputRecord.ANY_PARTITION,
                        event.time(),
                        event.key().getBytes(UTF_8),
                        event.value() == null ? null : event.value().getBytes(UTF_8),
                        headers));
                if (isLive(seed)) {
                    clock.schedule(write, model.writtenAt(event), TimeUnit.MILLISECONDS);
                } else {
                    write.run();
                }
            }));
        }

        Optional<String> difference() {
            try {
                cluster.run(isLive(seed) ? RandomTopology.SPAN + 2_000 : 10_000);
            } catch (AssertionError e) {
                return Optional.of("Seed " + seed + ": " + e.getMessage() + ", " + e.getCause());
            }
            List<Event> extra = new ArrayList<>();
            List<Event> missing = new ArrayList<>(model.required);
            for (Event event : model.results(cluster.events(RandomTopology.OUTPUT))) {
                if (!missing.remove(event) && !model.optional.remove(event)) {
                    extra.add(event);
                }
            }
            return missing.isEmpty() && extra.isEmpty()
                    ? Optional.empty()
                    : Optional.of("Seed " + seed + " lacks " + missing.size() + " "
                            + missing.stream().limit(3).toList() + " and has "
                            + extra.stream().limit(3).toList());
        }
    }
}
