package io.fluxstreams.internal.kafka;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RecordBatch;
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
public final class PartitionReader {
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
    private List<InputRecord> arriving = List.of();
    private long arrivingBytes;
    boolean paused = true;

    PartitionReader(Poller poller, TopicPartition partition, long offset) {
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

    boolean knowsLag() {
        return lag != RecordBatch.UNKNOWN_LAG;
    }

    boolean isClosed() {
        return closed;
    }

    boolean hasRoom() {
        return !closed && queuedBytes.get() < poller.queueBytes();
    }

    /** Makes room for the records of a poll. */
    void expect(int records) {
        arriving = records == 0 ? List.of() : new ArrayList<>(records);
        arrivingBytes = RECORD_OVERHEAD;
    }

    void add(ConsumerRecord<byte[], byte[]> record) {
        Header[] headers = record.headers().toArray();
        for (Header header : headers) {
            arrivingBytes += RECORD_OVERHEAD + (header.value() == null ? 0 : header.value().length);
        }
        arrivingBytes += RECORD_OVERHEAD + record.serializedKeySize() + record.serializedValueSize();
        arriving.add(new InputRecord(
                partition,
                record.offset(),
                record.timestamp(),
                record.key(),
                record.value(),
                headers.length == 0 ? null : record.headers()));
    }

    /** The offset after the last record that has arrived. */
    long leastPosition() {
        return arriving.isEmpty() ? position : arriving.get(arriving.size() - 1).offset() + 1;
    }

    /** Queues what a poll brought, unless it brought nothing new. Returns whether the position has moved. */
    boolean endPoll(long newPosition, long newLag) {
        List<InputRecord> records = arriving;
        arriving = List.of();
        boolean moved = newPosition != position;
        if (!closed && (moved || newLag != lag || !records.isEmpty())) {
            position = newPosition;
            lag = newLag;
            end = Math.max(end, newPosition + Math.max(0, newLag));
            queuedBytes.addAndGet(arrivingBytes);
            queue.tryEmitNext(new Queued(new RecordBatch(partition, records, newPosition, newLag), arrivingBytes));
        }
        return moved;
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
