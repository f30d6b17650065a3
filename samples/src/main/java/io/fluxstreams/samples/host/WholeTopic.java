package io.fluxstreams.samples.host;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Reads a topic with a plain consumer, to see what an application has really committed. */
public final class WholeTopic {
    private WholeTopic() {}

    /** Hands on every committed record that the topic holds now, waiting for transactions that are still open. */
    public static void read(Map<String, ?> connection, String topic, Consumer<ConsumerRecord<byte[], byte[]>> action) {
        Map<TopicPartition, Long> ends;
        try (var consumer = consumer(connection, "read_uncommitted")) {
            List<TopicPartition> partitions = consumer.partitionsFor(topic).stream()
                    .map(info -> new TopicPartition(topic, info.partition()))
                    .toList();
            ends = consumer.endOffsets(partitions);
        }
        try (var consumer = consumer(connection, "read_committed")) {
            consumer.assign(ends.keySet());
            consumer.seekToBeginning(ends.keySet());
            while (ends.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
                consumer.poll(Duration.ofMillis(20)).forEach(action);
            }
        }
    }

    private static KafkaConsumer<byte[], byte[]> consumer(Map<String, ?> connection, String isolation) {
        Map<String, Object> config = new HashMap<>(connection);
        config.put("isolation.level", isolation);
        config.put("max.poll.records", 10_000);
        config.put("fetch.max.wait.ms", 10);
        config.put("receive.buffer.bytes", -1);
        return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }
}
