package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.bytes;
import static io.fluxstreams.internal.runtime.Rig.strings;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.record.KeyPartitioner;
import io.fluxstreams.record.Topic;
import io.fluxstreams.reset.Reset;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A table's topic that is partitioned otherwise than Kafka's producer would now do it, on a broker. */
@Tag("slow")
class ForeignPartitionerTest {
    private static final List<String> KEYS =
            IntStream.range(0, 40).mapToObj(i -> "k" + i).toList();

    @TempDir
    Path directory;

    @Test
    void librdkafkaIsNamedAndItsRemedyJoinsEveryRecord() {
        try (Rig rig = new Rig(directory, 2)) {
            fill(rig, key -> KeyPartitioner.LIBRDKAFKA.partition(bytes(key), 2));

            assertThat(rig.app("a", joining(rig, rows(rig)), TestHooks.NONE).failure())
                    .hasMessageContainingAll(
                            "fit librdkafka's default partitioner (CRC32).",
                            "call partitionedBy(KeyPartitioner.LIBRDKAFKA) on its Topic",
                            "reset the application");

            Topology declared = joining(rig, rows(rig).partitionedBy(KeyPartitioner.LIBRDKAFKA));
            assertThat(rig.app("a", declared, TestHooks.NONE).failure())
                    .hasMessageContaining("now follows another partitioner, so keys would part from their state");

            Reset.of(Settings.builder(rig.id, Rig.BROKER.bootstrapServers())
                            .stateDir(directory.resolve("a"))
                            .build())
                    .run()
                    .block(Rig.PATIENCE);
            rig.awaitCounts(KEYS.stream().collect(Collectors.toMap(key -> key, key -> 1L)), rig.start("a", declared));
        }
    }

    @Test
    void aRepartitionThatComesOrGoesMayNotMoveTheKeysOfAStore() {
        try (Rig rig = new Rig(directory, 2)) {
            Topic<String, String> declared = rows(rig).partitionedBy(KeyPartitioner.LIBRDKAFKA);
            Topic<String, String> other = strings(rig.in + "-other");
            Rig.BROKER.createTopic(other.name(), 2);
            rig.start("a", merging(rows(rig), other)).stop();

            assertThat(rig.app("a", merging(declared, other), TestHooks.NONE).failure())
                    .hasMessageContainingAll("Store counts", "keys would part from their state");
            rig.start("a", merging(declared, other.partitionedBy(KeyPartitioner.LIBRDKAFKA)))
                    .stop();

            Topology.Builder builder = Topology.builder();
            builder.stream(declared).repartition("moved").groupByKey().count("counts");
            assertThat(rig.app("a", builder.build(), TestHooks.NONE).failure())
                    .hasMessageContainingAll("Store counts", "keys would part from their state");
        }
    }

    @Test
    void aTopicThatHasGrownIsNamedAsSuch() {
        try (Rig rig = new Rig(directory, 3)) {
            fill(rig, key -> KeyPartitioner.KAFKA.partition(bytes(key), 2));

            assertThat(rig.app("a", joining(rig, rows(rig)), TestHooks.NONE).failure())
                    .hasMessageContainingAll("has grown to 3 partitions, as from 2", "repartition(name)");
        }
    }

    private static Topic<String, String> rows(Rig rig) {
        return strings(rig.in);
    }

    private static Topology merging(Topic<String, String> first, Topic<String, String> second) {
        Topology.Builder builder = Topology.builder();
        builder.stream(first).merge(builder.stream(second)).groupByKey().count("counts");
        return builder.build();
    }

    private static void fill(Rig rig, Function<String, Integer> partitioner) {
        try (var producer = rig.producer(Map.of("linger.ms", 100))) {
            for (String key : KEYS) {
                var unusedRow = producer.send(
                        new ProducerRecord<>(rig.in, partitioner.apply(key), 1L, bytes(key), bytes("row")));
                var unusedOrder = producer.send(new ProducerRecord<>(rig.out, bytes("order"), bytes(key)));
            }
        }
    }

    private static Topology joining(Rig rig, Topic<String, String> rows) {
        Topology.Builder builder = Topology.builder();
        builder.stream(strings(rig.out))
                .selectKey((key, value) -> value, Serdes.String())
                .join(builder.table("rows", rows), (order, row) -> row)
                .withValueSerde(Serdes.String())
                .groupByKey()
                .count("counts");
        return builder.build();
    }
}
