package io.fluxstreams.internal.kafka;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.engine.Engine.Written;
import io.fluxstreams.internal.format.OutputRecord;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * Gives one write's records to the producer, stopping at a failure, and collects the answers. The write succeeds only if
 * every record has been answered and none has failed. A failure is noted before its answer is counted, so whoever sees
 * the last answer sees the failure too.
 */
final class PendingWrite {
    private final List<Collection<OutputRecord>> runs;
    private final boolean flush;
    private final @Nullable Set<TopicPartition> acknowledged;
    private final Written[] ends;
    private final Sinks.Empty<Void> failed = Sinks.empty();

    /** Falls below zero while records are being sent. Their number is added at the end. */
    private final AtomicLong unanswered = new AtomicLong();

    private volatile @Nullable RuntimeException failure;
    private volatile Runnable onAnswered = () -> {};
    private @Nullable Exception lastException;

    /** Only the producer's own thread reports a success. */
    private TopicPartition lastPartition = new TopicPartition("", -1);

    /** @param acknowledged gets each partition that has acknowledged a record */
    PendingWrite(List<Collection<OutputRecord>> runs, boolean flush, @Nullable Set<TopicPartition> acknowledged) {
        this.runs = runs;
        this.flush = flush;
        this.acknowledged = acknowledged;
        this.ends = new Written[runs.size()];
    }

    /** Sends the records in order, and may block. The action runs when all that were sent have been answered. */
    void sendAll(BiConsumer<ProducerRecord<byte[], byte[]>, Callback> producer, Runnable action) {
        onAnswered = action;
        Callback inner = (metadata, exception) -> answer(metadata, exception, -1);
        long sent = 0;
        for (int run = 0; run < runs.size(); run++) {
            int index = run;
            Callback last = (metadata, exception) -> answer(metadata, exception, index);
            for (Iterator<OutputRecord> records = runs.get(run).iterator(); failure == null && records.hasNext(); ) {
                try {
                    ProducerRecord<byte[], byte[]> record = toKafka(records.next());
                    producer.accept(record, records.hasNext() ? inner : last);
                    sent++;
                } catch (RuntimeException e) {
                    fail(null, e);
                }
            }
        }
        if (unanswered.addAndGet(sent) <= 0) {
            action.run();
        }
    }

    /** Whether the producer should send its last batches at once. */
    boolean wantsFlush() {
        return flush && failure == null;
    }

    /** Completes at the first failure. */
    Mono<Void> failed() {
        return failed.asMono();
    }

    /** The place of each run's last record. Throws if the write has failed. */
    List<Written> result() {
        RuntimeException cause = failure;
        if (cause != null) {
            throw cause;
        }
        return List.of(ends);
    }

    /** @param endOfRun the run whose last record this is, or -1 */
    private void answer(RecordMetadata metadata, @Nullable Exception exception, int endOfRun) {
        if (exception != null) {
            fail(metadata, exception);
        } else {
            // Acknowledgements come a batch at a time, so the partition seldom changes.
            if (metadata.partition() != lastPartition.partition()
                    || !metadata.topic().equals(lastPartition.topic())) {
                lastPartition = new TopicPartition(metadata.topic(), metadata.partition());
                if (acknowledged != null) {
                    acknowledged.add(lastPartition);
                }
            }
            if (endOfRun >= 0) {
                ends[endOfRun] = new Written(lastPartition, metadata.offset());
            }
        }
        if (unanswered.decrementAndGet() == 0) {
            onAnswered.run();
        }
    }

    private synchronized void fail(@Nullable RecordMetadata metadata, Exception exception) {
        // The record that is at fault may be answered after those that failed because of it.
        if (!(failure instanceof FluxStreamsException) && !exception.equals(lastException)) {
            lastException = exception;
            failure = KafkaWriter.classify(
                    exception, metadata == null ? "write a record" : "write to " + metadata.topic());
            failed.tryEmitEmpty();
        }
    }

    private static ProducerRecord<byte[], byte[]> toKafka(OutputRecord record) {
        Integer partition = record.partition() == OutputRecord.ANY_PARTITION ? null : record.partition();
        Long timestamp = record.timestamp() < 0 ? null : record.timestamp();
        return new ProducerRecord<>(
                record.topic(), partition, timestamp, record.key(), record.value(), record.headers());
    }
}
