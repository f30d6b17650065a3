package io.fluxstreams.sql.server.internal.kafka;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.utils.Bytes;

/**
 * Deletes every row of a table's topic, so that its readers forget them too.
 *
 * <p>Any server may begin, and the latest fences the others. The note that it is done commits with the last deletions.
 * So a server that finds no such note after it has begun cannot delete a row that was written after one.
 */
public final class TableEraser implements AutoCloseable {
    private static final long TRANSACTION_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final int REMEMBERED_KEYS = 10_000;

    private final Brokers brokers;
    private final KafkaProducer<byte[], byte[]> producer;

    /** Fences any other eraser with this id. */
    public TableEraser(Brokers brokers, String id) {
        this.brokers = brokers;
        this.producer = brokers.producer(Map.of("transactional.id", id, "transaction.timeout.ms", 30_000));
        try {
            producer.initTransactions();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Erases a topic, and writes a note to another. */
    @SuppressWarnings("FutureReturnValueIgnored") // A failed write fails its transaction.
    public void erase(String topic, String noteTopic, Supplier<byte[]> note) {
        try (TopicReader reader = new TopicReader(brokers, topic, TopicReader.Range.PAST)) {
            Set<List<Object>> erased = new HashSet<>();
            long begun = System.nanoTime();
            producer.beginTransaction();
            while (!reader.isDone()) {
                for (RawRecord record : reader.poll()) {
                    byte[] key = record.key();
                    if (key != null
                            && record.value() != null
                            && erased.add(List.of(record.partition(), Bytes.wrap(key)))) {
                        producer.send(new ProducerRecord<>(
                                topic, record.partition(), record.timestamp(), key, null, List.of()));
                    }
                }
                if (erased.size() > REMEMBERED_KEYS) {
                    erased.clear();
                }
                if (System.nanoTime() - begun > TRANSACTION_NANOS) {
                    producer.commitTransaction();
                    producer.beginTransaction();
                    begun = System.nanoTime();
                }
            }
            producer.send(new ProducerRecord<>(noteTopic, note.get()));
            producer.commitTransaction();
        }
    }

    @Override
    public void close() {
        producer.close(Duration.ofSeconds(1));
    }
}
