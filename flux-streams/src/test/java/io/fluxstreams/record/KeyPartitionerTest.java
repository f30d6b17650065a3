package io.fluxstreams.record;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** The expected partitions are those that confluent-kafka for Python chose, with librdkafka 2.14.1, out of four. */
class KeyPartitionerTest {
    private static final List<String> KEYS =
            List.of("k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7", "k8", "k9", "k10", "k11", "customer-4711", "äöü€");

    @Test
    void librdkafkaIsItsDefault() {
        assertThat(partitions(KeyPartitioner.LIBRDKAFKA)).containsExactly(3, 1, 3, 1, 2, 0, 2, 0, 1, 3, 1, 3, 3, 2);
    }

    @Test
    void saramaIsItsFnv1a() {
        assertThat(partitions(KeyPartitioner.SARAMA)).containsExactly(2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 1, 0, 3, 0);
    }

    @Test
    void kafkaIsItsMurmur2() {
        assertThat(partitions(KeyPartitioner.KAFKA)).containsExactly(1, 1, 1, 0, 0, 0, 1, 0, 2, 0, 2, 2, 0, 3);
    }

    private static List<Integer> partitions(KeyPartitioner partitioner) {
        return KEYS.stream()
                .map(key -> partitioner.partition(key.getBytes(UTF_8), 4))
                .toList();
    }
}
