package io.fluxstreams.internal.kafka;

import io.fluxstreams.internal.log.InputRecord;
import io.fluxstreams.internal.log.RecordBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/**
 * One partition's batches from an offset on. A short queue lets fetching run ahead of the subscriber; while it is full,
 * this partition alone is paused.
 */
public final class Feed {
    /** The heap that a record takes beyond its bytes. */
    private static final int RECORD_OVERHEAD = 96;

    private record Queued(RecordBatch batch, long bytes) {}

    private final Poller poller;
    private final TopicPartition partition;
    private final Sinks.Many<Queued> queue = Sinks.many().unicast().onBackpressureBuffer();
    private final AtomicLong queuedBytes = new AtomicLong();
    private volatile boolean closed;
    private volatile long end;

    // The poll thread's.
    private long position;
    private long lag = RecordBatch.UNKNOWN_LAG;
    boolean paused = true;

    Feed(Poller poller, TopicPartition partition, long offset) {
        this.poller = poller;
        this.partition = partition;
        this.position = offset;
        this.end = offset;
    }

    /** Subscribe once. Fails with {@link OffsetGoneException} if the offset is not in the log. */
    public Flux<RecordBatch> batches() {
        return queue.asFlux().hide().map(this::take).doOnCancel(this::close);
    }

    /** The readable end of the partition as of the last fetch. */
    public long end() {
        return end;
    }

    /** Stops fetching. */
    public void close() {
        if (!closed) {
            closed = true;
            poller.release(this);
        }
    }

    TopicPartition partition() {
        return partition;
    }

    long position() {
        return position;
    }

    boolean knowsLag() {
        return lag != RecordBatch.UNKNOWN_LAG;
    }

    boolean isClosed() {
        return closed;
    }

    boolean hasRoom() {
        return !closed && queuedBytes.get() < poller.queueBytes();
    }

    /** Queues what a poll brought, unless it brought nothing new. */
    void deliver(List<ConsumerRecord<byte[], byte[]>> fetched, long newPosition, long newLag) {
        if (closed || (fetched.isEmpty() && newPosition == position && newLag == lag)) {
            return;
        }
        position = newPosition;
        lag = newLag;
        end = Math.max(end, newPosition + Math.max(0, newLag));
        List<InputRecord> records = new ArrayList<>(fetched.size());
        long bytes = RECORD_OVERHEAD;
        for (ConsumerRecord<byte[], byte[]> record : fetched) {
            Header[] headers = record.headers().toArray();
            for (Header header : headers) {
                bytes += RECORD_OVERHEAD + (header.value() == null ? 0 : header.value().length);
            }
            bytes += RECORD_OVERHEAD + record.serializedKeySize() + record.serializedValueSize();
            records.add(new InputRecord(
                    partition,
                    record.offset(),
                    record.timestamp(),
                    record.key(),
                    record.value(),
                    headers.length == 0 ? null : record.headers()));
        }
        queuedBytes.addAndGet(bytes);
        queue.tryEmitNext(new Queued(new RecordBatch(partition, records, newPosition, newLag), bytes));
    }

    void fail(Throwable failure) {
        if (!closed) {
            close();
            queue.tryEmitError(failure);
        }
    }

    private RecordBatch take(Queued next) {
        long left = queuedBytes.addAndGet(-next.bytes());
        long limit = poller.queueBytes();
        if (left < limit && left + next.bytes() >= limit) {
            poller.wake();
        }
        return next.batch();
    }
}
