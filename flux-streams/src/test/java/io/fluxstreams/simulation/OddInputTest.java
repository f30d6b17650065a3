package io.fluxstreams.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Order and lateness with timestamps that are out of order or wrong, and with a topology that changes. */
class OddInputTest {
    private static final long FAR_FUTURE = 1_000_000_000;

    private final Topology.Builder builder = Topology.builder();
    private Cluster cluster;

    @Test
    void aFutureRecordThatIsFilteredOutMakesNoOtherLate() {
        countLate(builder.stream(topic("in"))
                .filter((key, value) -> !value.equals("junk"))
                .selectKey((key, value) -> "all", Serdes.String()));
        start(1, builder.build(), Map.of("in", 2));
        send("in", 0, "junk", FAR_FUTURE);
        send("in", 0, "junk", FAR_FUTURE);
        send("in", 1, "v", 2);
        cluster.runUntil(5_000);

        cluster.stall("in", 0, 20_000);
        for (int second = 1; second <= 100; second++) {
            send("in", 0, "v", second * 1_000L);
            send("in", 1, "v", second * 1_000L);
        }
        cluster.runUntil(40_000);
        assertThat(values("late")).isEmpty();
        assertThat(cluster.meters
                        .get("flux.streams.records.processed")
                        .tag("stage", "1")
                        .counter()
                        .count())
                .isEqualTo(201);
    }

    @Test
    void theIdleSettingCoversMergedSourceTopics() {
        countLate(builder.stream(topic("a")).merge(builder.stream(topic("b"))));
        start(1, builder.build(), Map.of("a", 1, "b", 1), "time.idle.after.ms", "60000");
        for (long time = 1_000; time <= 74_000; time += 1_000) {
            cluster.runUntil(time);
            send("a", 0, "v", time);
            if (time <= 70_000) {
                send("b", 0, "v", time);
            }
        }
        cluster.runUntil(75_000);
        send("b", 0, "delayed", 71_000);
        send("b", 0, "late", 10_000);
        cluster.runUntil(80_000);
        assertThat(values("late")).containsExactly("late");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRecordThatIsOutOfOrderKeepsItsPlaceAcrossARepartition(boolean withCall) {
        KStream<String, String> stream = builder.stream(topic("in")).filter((key, value) -> !value.equals("junk"));
        (withCall ? stream.mapAsync((key, value) -> Mono.just(value)).withValueSerde(Serdes.String()) : stream)
                .repartition("moved", 1)
                .leftJoin(builder.table("rows", topic("table")), (value, row) -> row)
                .to(topic("out"));
        Topology topology = builder.build();
        for (int seed = 0; seed < 20; seed++) {
            start(seed, topology, Map.of("in", 1, "table", 1));
            send("table", 0, "old", 1);
            send("table", 0, "new", 50);
            send("in", 0, "junk", 100);
            send("in", 0, "v", 5);
            cluster.run(0);
            assertThat(values("out")).containsExactly("new");
        }
    }

    @Test
    void aFutureRecordDoesNotSpoilTheNextBacklog() {
        Topology topology = joinAndCopy(true);
        start(1, topology, Map.of("in", 1, "table", 1));
        send("in", 0, "odd", FAR_FUTURE);
        cluster.runUntil(5_000);
        for (int i = 1; i <= 100; i++) {
            send("table", 0, "v" + i, i * 10L);
            send("in", 0, "v" + i, i * 10L + 1);
        }
        cluster.deploy(topology);
        cluster.stall("in", 0, 6_000);
        cluster.run(0);
        assertThat(Collections.frequency(values("out"), "true")).isEqualTo(100);
    }

    @Test
    void theGreatestTimestampHoldsNothingUp() {
        start(1, joinAndCopy(true), Map.of("in", 2, "table", 1));
        for (int i = 0; i < 3_000; i++) {
            send("in", 0, "x".repeat(6_000), Long.MAX_VALUE);
        }
        send("in", 1, "v", 1);
        cluster.stall("in", 1, 5_000);
        cluster.runUntil(6_000);
        cluster.run(0);
        assertThat(values("out")).hasSize(3_001);
    }

    @Test
    void aJoinCannotBeRemovedInTheMiddleOfAMerge() {
        start(1, joinAndCopy(true), Map.of("in", 2, "table", 1));
        send("in", 1, "last", FAR_FUTURE);
        IntStream.range(0, 10_000).forEach(i -> send("in", 0, "v", i));
        cluster.stall("in", 0, 1_000);
        cluster.runUntil(() -> cluster.records(new TopicPartition("copy", 0)).size() > 1_000);

        cluster.deploy(joinAndCopy(false));
        assertThatThrownBy(() -> cluster.run(0))
                .cause()
                .hasMessageContainingAll("app-moved-repartition", "earlier topology");

        cluster.deploy(joinAndCopy(true));
        cluster.runUntil(() -> cluster.records(new TopicPartition("copy", 0)).size() > 10_000);
        cluster.run(0);
        cluster.deploy(joinAndCopy(false));
        send("in", 0, "more", FAR_FUTURE);
        cluster.runUntil(cluster.now() + 10_000);
        assertThat(values("copy")).hasSize(10_002);
    }

    private static Topology joinAndCopy(boolean join) {
        Topology.Builder builder = Topology.builder();
        KStream<String, String> moved = builder.stream(topic("in")).repartition("moved", 1);
        KTable<String, String> rows = builder.table("rows", topic("table"));
        moved.to(topic("copy"));
        if (join) {
            moved.leftJoin(rows, (value, row) -> String.valueOf(value.equals(row)))
                    .to(topic("out"));
        }
        return builder.build();
    }

    private static void countLate(KStream<String, String> stream) {
        stream.groupByKey()
                .windowedBy(Windows.tumbling(Duration.ofSeconds(1)))
                .onLate(late -> late.to(topic("late")))
                .count("seconds");
    }

    private void start(int seed, Topology topology, Map<String, Integer> partitions, String... setting) {
        Settings.Builder settings = Settings.builder("app", "127.0.0.1:1");
        if (setting.length > 0) {
            settings.set(setting[0], setting[1]);
        }
        cluster = new Cluster(new Random(seed), VirtualTimeScheduler.create(), topology, partitions, settings.build());
    }

    private void send(String topic, int partition, String value, long timestamp) {
        cluster.append(new OutputRecord(topic, partition, timestamp, "k".getBytes(UTF_8), value.getBytes(UTF_8), null));
    }

    private List<String> values(String topic) {
        return cluster.records(new TopicPartition(topic, 0)).stream()
                .map(record -> new String(record.value(), UTF_8))
                .toList();
    }

    private static Topic<String, String> topic(String name) {
        return Topic.of(name, Serdes.String(), Serdes.String());
    }
}
