package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import reactor.test.StepVerifier;
import reactor.test.scheduler.VirtualTimeScheduler;

class DeduplicateAndRateLimitTest {
    private static final Topic<String, String> IN = Topic.of("in", Serdes.String(), Serdes.String());
    private static final Topic<String, String> OUT = Topic.of("out", Serdes.String(), Serdes.String());
    private static final Duration TEN = Duration.ofMillis(10);

    private final Topology.Builder builder = Topology.builder();

    @Test
    void deduplicationAgreesWithAModelAcrossCrashes() {
        builder.stream(IN)
                .deduplicate("once", (key, value) -> value, Serdes.String(), TEN)
                .to(OUT);
        Random random = new Random(7);
        Map<List<String>, Long> forgottenAt = new HashMap<>();
        List<StreamRecord<String, String>> expected = new ArrayList<>();
        long now = 0;
        try (TestDriver driver = TestDriver.create(builder.build())) {
            for (int i = 0; i < 2_000; i++) {
                String key = random.nextInt(4) == 0 ? null : "k" + random.nextInt(2);
                String id = random.nextInt(10) == 0 ? null : "id" + random.nextInt(3);
                StreamRecord<String, String> record = StreamRecord.of(key, id, i + random.nextInt(6));
                driver.input(IN).send(record);
                if (random.nextInt(50) == 0) {
                    driver.crashAndRestore();
                }
                now = id == null ? now : Math.max(now, record.timestamp());
                if (id == null || forgottenAt.getOrDefault(Arrays.asList(key, id), 0L) <= now) {
                    forgottenAt.put(Arrays.asList(key, id), now + 10);
                    expected.add(record);
                }
            }
            assertThat(driver.records(OUT)).hasSizeBetween(500, 1_500).isEqualTo(expected);
        }
    }

    @Test
    void idsLeaveTheChangelogAfterThePeriod() {
        builder.stream(IN)
                .deduplicate("once", (key, value) -> value, Serdes.String(), TEN)
                .to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            for (int i = 0; i < 1_000; i++) {
                driver.input(IN).send("k", "id" + i, i);
            }
            Set<Object> live = new HashSet<>();
            for (var row : driver.records(Topic.of("test-once-expiry-changelog", Serdes.Bytes(), Serdes.Long()))) {
                if (row.value() == null) {
                    live.remove(row.key());
                } else {
                    live.add(row.key());
                }
            }
            assertThat(live).as("two rows for each id, and the format").hasSize(2 * 10 + 1);
        }
    }

    @Test
    void aRateLimitGivesTheLatestValueOncePerInterval() {
        builder.table("t", IN)
                .rateLimit("calm", TEN, TimeDomain.STREAM_TIME)
                .toStream()
                .to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(IN).send("a", "1", 0).send("a", "2", 4).send("b", "1", 5);
            driver.crashAndRestore();
            assertThat(driver.records(OUT)).isEmpty();

            driver.input(IN).send("a", "3", 10).send("a", null, 11).send("c", "1", 21);

            assertThat(driver.records(OUT))
                    .containsExactly(
                            StreamRecord.of("a", "3", 10),
                            StreamRecord.of("b", "1", 5),
                            StreamRecord.of("a", null, 11));
        }
    }

    @Test
    void aRateLimitOnTheWallClockReleasesWithoutInput() {
        KTable<String, Long> sizes = builder.table("t", IN)
                .rateLimit("calm", Duration.ofSeconds(1), TimeDomain.WALL_CLOCK)
                .groupBy((key, value) -> value, Serdes.String())
                .count("sizes");
        VirtualTimeScheduler clock = VirtualTimeScheduler.create();
        try (TestDriver driver =
                TestDriver.builder(builder.build()).scheduler(clock).create()) {
            driver.input(IN).send("a", "x").send("a", "y");
            clock.advanceTimeBy(Duration.ofSeconds(1));
            driver.input(IN).send("a", "x").send("a", "z");
            driver.crash();
            clock.advanceTimeBy(Duration.ofSeconds(1));

            StepVerifier.create(driver.view(sizes).scan().map(row -> row.key() + "=" + row.value()))
                    .expectNext("y=0", "z=1")
                    .verifyComplete();
        }
    }

    @Test
    void aPeriodOfZeroFailsInBuild() {
        builder.stream(IN).deduplicate("once", (key, value) -> value, Serdes.String(), Duration.ZERO);

        assertThatThrownBy(builder::build).hasMessageContaining("deduplicate 'once' needs a period");
    }
}
