package io.fluxstreams.faults;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Follows the committed output, to see how much there is and when each partition last grew. */
final class Watcher implements AutoCloseable {
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Map<TopicPartition, Long> grewAt = new ConcurrentHashMap<>();
    private final Map<String, Long> counts = new ConcurrentHashMap<>();

    /** The partition that has been silent longest, and for how long. */
    record Silence(TopicPartition partition, Duration length) {}

    Watcher(String bootstrapServers) {
        Map<String, Object> config = Map.of(
                "bootstrap.servers",
                bootstrapServers,
                "isolation.level",
                "read_committed",
                "auto.offset.reset",
                "earliest",
                "request.timeout.ms",
                5000,
                "fetch.min.bytes",
                1 << 20,
                "fetch.max.wait.ms",
                250);
        consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        List<TopicPartition> partitions = new ArrayList<>();
        for (String topic : Shop.OUTPUTS) {
            for (int partition = 0; partition < Shop.PARTITIONS; partition++) {
                partitions.add(new TopicPartition(topic, partition));
            }
        }
        partitions.forEach(partition -> grewAt.put(partition, System.nanoTime()));
        consumer.assign(partitions);
        Child.background("watcher", this::follow);
    }

    long count(String topic) {
        return counts.getOrDefault(topic, 0L);
    }

    Silence silence() {
        var oldest = grewAt.entrySet().stream()
                .min(Comparator.comparing(Map.Entry::getValue))
                .orElseThrow();
        return new Silence(oldest.getKey(), Duration.ofNanos(System.nanoTime() - oldest.getValue()));
    }

    @Override
    public void close() {
        consumer.wakeup();
    }

    private void follow() {
        try (consumer) {
            while (true) {
                var records = consumer.poll(Duration.ofSeconds(1));
                for (TopicPartition partition : records.partitions()) {
                    grewAt.put(partition, System.nanoTime());
                    counts.merge(
                            partition.topic(), (long) records.records(partition).size(), Long::sum);
                }
            }
        } catch (WakeupException e) {
            // Closed.
        }
    }
}
