package io.fluxstreams.benchmarks;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Sits in a side's consumers, and prints a line for the first record of each partition: {@code changelog} or {@code
 * input}. Both engines fetch a task's input only once its state is restored. Kafka needs the class public.
 */
public final class RestoreSignal implements ConsumerInterceptor<Object, Object> {
    private static final Set<TopicPartition> SEEN = ConcurrentHashMap.newKeySet();

    @Override
    public ConsumerRecords<Object, Object> onConsume(ConsumerRecords<Object, Object> records) {
        for (TopicPartition partition : records.partitions()) {
            if (SEEN.add(partition)) {
                System.out.println(partition.topic().substring(partition.topic().lastIndexOf('-') + 1));
            }
        }
        return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
