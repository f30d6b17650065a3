package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Reads and writes whole topics, of any size, in order and in bounded memory. Not thread-safe. */
final class TopicCopier implements AutoCloseable {
    private final AdminCalls cluster;
    private final String topic;
    private final Producer<byte[], byte[]> producer;
    private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();

    /** @param topic the one to write to */
    TopicCopier(AdminCalls cluster, String topic) {
        this.cluster = cluster;
        this.topic = topic;
        Map<String, Object> properties =
                OneShotClients.forSetup(cluster.config().plainProducer());
        // A partition that is too new to take the first batch must not take the second.
        properties.put("max.in.flight.requests.per.connection", 1);
        producer = new KafkaProducer<>(properties);
    }

    /** Passes on every committed record of a topic, and returns how many there were. */
    static long read(AdminCalls cluster, TopicDescription topic, Consumer<InputRecord> action) {
        Map<TopicPartition, Long> positions = cluster.startOffsets(AdminCalls.partitionsOf(topic));
        Map<TopicPartition, Long> ends = cluster.logEndOffsets(positions.keySet());
        long[] count = {0};
        OneShotClients.scan(cluster, positions, ends, record -> {
            count[0]++;
            action.accept(new InputRecord(
                    new TopicPartition(record.topic(), record.partition()),
                    record.offset(),
                    record.timestamp(),
                    record.key(),
                    record.value(),
                    null));
            return false;
        });
        return count[0];
    }

    void write(int partition, byte @Nullable [] key, byte @Nullable [] value, long timestamp) {
        requireNoFailure();
        Long time = timestamp == OutputRecord.NO_TIMESTAMP || timestamp < 0 ? null : timestamp;
        try {
            var unused = producer.send(
                    new ProducerRecord<>(topic, partition, time, key, value),
                    (written, cause) -> failure.compareAndSet(null, cause));
        } catch (KafkaException e) {
            throw cluster.failure("write to topic " + topic, e);
        }
    }

    /** Returns once the brokers have every record. */
    void flush() {
        producer.flush();
        requireNoFailure();
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
    }

    private void requireNoFailure() {
        Exception cause = failure.get();
        if (cause != null) {
            throw cluster.failure("write to topic " + topic, cause);
        }
    }
}
