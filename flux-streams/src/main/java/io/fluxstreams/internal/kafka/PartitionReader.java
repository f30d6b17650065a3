package io.fluxstreams.internal.kafka;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.store.MemoryBudget;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/**
 * One partition's batches from an offset on. Its queue lets fetching run ahead of the subscriber, and is the only one
 * on the way to a task. While the queue holds its share of the budget, this partition alone is paused.
 */
public final class PartitionReader {
    /** The heap that a record takes beyond its bytes. */
    private static final int RECORD_OVERHEAD = 96;

    /** More waiting input than this buys no throughput, and costs garbage collection. */
    private static final long MAX_QUEUE_BYTES = 4 << 20;

    /** A batch, with the number of metadata updates that the consumer had had when it was fetched. */
    private record Queued(RecordBatch batch, long bytes, long metadataUpdates) {}

    private final Poller poller;
    private final TopicPartition partition;
    private final MemoryBudget.Account account;
    private final Sinks.Many<Queued> queue = Sinks.many().unicast().onBackpressureBuffer();
    private final AtomicLong queuedBytes = new AtomicLong();

    /** The last batch that the subscriber took. It is charged until the subscriber asks for more. */
    private final AtomicLong takenBytes = new AtomicLong();

    private volatile boolean closed;
    private volatile long end;
    private volatile @Nullable OffsetGoneException gone;
    volatile boolean paused = true;

    // Used on the poll thread only.
    private final Deque<Queued> unconfirmed = new ArrayDeque<>();
    private TopicIdCheck.@Nullable Status topicStatus;
    private long goneAt;
    private long position;
    private long lag = RecordBatch.UNKNOWN_LAG;
    private List<InputRecord> arriving = List.of();
    private long arrivingBytes;

    PartitionReader(Poller poller, TopicPartition partition, long offset, MemoryBudget.Account account) {
        this.poller = poller;
        this.partition = partition;
        this.account = account;
        this.position = offset;
        this.end = offset;
    }

    /**
     * Subscribe once. Fails with {@link OffsetGoneException} if the offset is not in the log, and with {@link
     * TopicRecreatedException} before it gives any record of another topic than the expected one.
     */
    public Flux<RecordBatch> batches() {
        return queue.asFlux()
                .hide()
                .map(this::take)
                .doOnRequest(count -> account.charge(-takenBytes.getAndSet(0)))
                .doOnCancel(this::close);
    }

    /** The readable end of the partition as of the last fetch. */
    public long end() {
        return end;
    }

    /** Stops fetching. */
    public void close() {
        if (!closed) {
            closed = true;
            account.close();
            poller.release(this);
        }
    }

    TopicPartition partition() {
        return partition;
    }

    void setTopicStatus(TopicIdCheck.Status status) {
        topicStatus = status;
    }

    TopicIdCheck.Status topicStatus() {
        return Objects.requireNonNull(topicStatus);
    }

    /** Passes on the batches that are known to be of the expected topic. */
    void releaseConfirmed() {
        while (!unconfirmed.isEmpty()
                && topicStatus().confirms(unconfirmed.element().metadataUpdates())) {
            queue.tryEmitNext(unconfirmed.remove());
        }
        OffsetGoneException failure = gone;
        if (failure != null && topicStatus().confirms(goneAt)) {
            fail(failure);
        }
    }

    /** Stops fetching. The failure waits for the topic's id too, since a recreated topic has another remedy. */
    void onOffsetGone(OffsetGoneException failure, long metadataUpdates) {
        gone = failure;
        goneAt = metadataUpdates;
    }

    boolean knowsLag() {
        return lag != RecordBatch.UNKNOWN_LAG;
    }

    boolean isClosed() {
        return closed;
    }

    /** An empty queue always has room, or a task that waits for this partition would wait for ever. */
    boolean hasRoom() {
        return !closed && gone == null && queuedBytes.get() <= Math.min(MAX_QUEUE_BYTES, account.share());
    }

    void beginPoll() {
        arriving = List.of();
        arrivingBytes = RECORD_OVERHEAD;
    }

    /** Takes all that a poll brought. */
    void add(List<ConsumerRecord<byte[], byte[]>> records) {
        arriving = new ArrayList<>(records.size());
        for (ConsumerRecord<byte[], byte[]> record : records) {
            if (PollLimiter.isSkipped(record)) {
                poller.client().seek(partition, record.offset());
                return;
            }
            add(record);
        }
    }

    private void add(ConsumerRecord<byte[], byte[]> record) {
        Header[] headers = record.headers().toArray();
        for (Header header : headers) {
            // Reading both parts also frees the header from the buffer that it was fetched in.
            arrivingBytes +=
                    RECORD_OVERHEAD + header.key().length() + (header.value() == null ? 0 : header.value().length);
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
    boolean endPoll(long newPosition, long newLag, long metadataUpdates) {
        List<InputRecord> records = arriving;
        arriving = List.of();
        boolean moved = newPosition != position;
        if (!closed && (moved || newLag != lag || !records.isEmpty())) {
            position = newPosition;
            lag = newLag;
            end = Math.max(end, newPosition + Math.max(0, newLag));
            queuedBytes.addAndGet(arrivingBytes);
            account.charge(arrivingBytes);
            unconfirmed.add(new Queued(
                    new RecordBatch(partition, records, newPosition, newLag), arrivingBytes, metadataUpdates));
            releaseConfirmed();
        }
        account.setBusy(lag > 0 || queuedBytes.get() > 0);
        return moved;
    }

    void fail(Throwable failure) {
        if (!closed) {
            close();
            queue.tryEmitError(failure);
        }
    }

    private RecordBatch take(Queued next) {
        account.charge(-takenBytes.getAndSet(next.bytes()));
        queuedBytes.addAndGet(-next.bytes());
        if (paused && hasRoom()) {
            poller.wake();
        }
        return next.batch();
    }
}
