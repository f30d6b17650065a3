package io.fluxstreams.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.KStream;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Records that share a Kafka record are each processed once, wherever an epoch ends. */
@Tag("slow")
class BundleTest {
    private static final int RECORDS = 600;
    private static final String MOVED = "app-moved-repartition";

    private final Set<String> failedOnce = new HashSet<>();
    private Cluster cluster;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void retriesAndCrashesWithinABundleRepeatNothing(boolean joinStays) {
        for (int seed = 0; seed < 8; seed++) {
            failedOnce.clear();
            start(seed, topology(true));
            cluster.stall(MOVED, 0, 3_000);
            cluster.runUntil(2_000);
            assertThat(moved()).hasSizeLessThan(RECORDS / 4).anyMatch(RepartitionFormat::isBundle);

            cluster.deploy(topology(joinStays));
            cluster.run(12_000);

            List<String> values = cluster.events("out").stream()
                    .map(RandomTopology.Event::value)
                    .toList();
            List<String> all =
                    IntStream.range(0, RECORDS).mapToObj(String::valueOf).toList();
            assertThat(failedOnce).hasSize(RECORDS / 50);
            if (joinStays) {
                assertThat(values).isEqualTo(all);
            } else {
                assertThat(values).containsExactlyInAnyOrderElementsOf(all);
            }
        }
    }

    @Test
    void aJoinThatComesBackGoesOnWithinTheBundle() {
        start(1, topology(true));
        cluster.stall(MOVED, 0, 3_000);
        cluster.runUntil(2_000);
        cluster.deploy(topology(false));
        cluster.runUntil(() -> !cluster.events("out").isEmpty());
        assertThat(cluster.events("out")).hasSizeLessThan(RECORDS);

        cluster.deploy(topology(true));
        cluster.run(0);
        assertThat(cluster.events("out")).hasSize(RECORDS).doesNotHaveDuplicates();
    }

    @Test
    void aCommitThatIsOnlyPartlyWrittenLosesNothing() {
        for (int seed = 0; seed < 30; seed++) {
            failedOnce.clear();
            start(seed, topology(true), "at_least_once");
            cluster.ample = false;
            cluster.stall(MOVED, 0, 3_000);
            cluster.runUntil(3_000);
            cluster.tearsCommitsUntil = 30_000;
            cluster.run(0);
            assertThat(cluster.events("out").stream()
                            .map(RandomTopology.Event::value)
                            .distinct())
                    .as("seed " + seed)
                    .hasSize(RECORDS);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"process", "transform", "to"})
    void whatCouldAlwaysSeeOffsetsGetsOneForEachRecord(String operator) {
        Set<Long> offsets = new HashSet<>();
        Consumer<StreamRecord<String, String>> note =
                record -> offsets.add(record.origin().offset());
        Topology.Builder builder = Topology.builder();
        KStream<String, String> joined = builder.stream(topic("in"))
                .repartition("moved", 1)
                .leftJoin(builder.table("rows", topic("table")), (value, row) -> value);
        switch (operator) {
            case "process" -> joined.<String, String>process("offsets", () -> (record, context) -> note.accept(record));
            case "transform" -> joined.transform(records -> records.doOnNext(note));
            default ->
                joined.to(record -> {
                    note.accept(record);
                    return topic("out");
                });
        }
        start(1, builder.build());
        cluster.run(0);
        assertThat(offsets).hasSize(RECORDS);
    }

    private Topology topology(boolean join) {
        Topology.Builder builder = Topology.builder();
        KStream<String, String> moved = builder.stream(topic("in")).repartition("moved", 1);
        (join ? moved.leftJoin(builder.table("rows", topic("table")), (value, row) -> value) : moved)
                .peek((key, value) -> {
                    if (Integer.parseInt(value) % 50 == 7 && failedOnce.add(value)) {
                        throw new IllegalStateException("Not yet");
                    }
                })
                .to(topic("out"));
        return builder.build();
    }

    private void start(int seed, Topology topology) {
        start(seed, topology, "exactly_once_v2");
    }

    private void start(int seed, Topology topology, String guarantee) {
        Settings settings = Settings.builder("app", "127.0.0.1:1")
                .set("processing.guarantee", guarantee)
                .errorPolicy(ErrorPolicy.retry(Duration.ofMillis(400), Duration.ofSeconds(1)))
                .build();
        cluster = new Cluster(
                new Random(seed), VirtualTimeScheduler.create(), topology, Map.of("in", 3, "table", 1), settings);
        cluster.ample = true;
        for (int i = 0; i < RECORDS; i++) {
            byte[] text = String.valueOf(i).getBytes(UTF_8);
            cluster.append(new OutputRecord("in", i % 3, i, text, text, null));
        }
    }

    private List<InputRecord> moved() {
        return cluster.records(new TopicPartition(MOVED, 0));
    }

    private static Topic<String, String> topic(String name) {
        return Topic.of(name, Serdes.String(), Serdes.String());
    }
}
