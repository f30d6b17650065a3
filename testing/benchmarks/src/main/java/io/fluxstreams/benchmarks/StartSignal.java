package io.fluxstreams.benchmarks;

import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Sits in every side's consumers, and tells the harness when the first record arrives. Kafka needs it public. */
public final class StartSignal implements ConsumerInterceptor<Object, Object> {
    static final String LINE = "first record";

    private static final AtomicBoolean GIVEN = new AtomicBoolean();

    @Override
    public ConsumerRecords<Object, Object> onConsume(ConsumerRecords<Object, Object> records) {
        if (!records.isEmpty() && !GIVEN.getAndSet(true)) {
            System.out.println(LINE);
            ThreadTimes.start();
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
