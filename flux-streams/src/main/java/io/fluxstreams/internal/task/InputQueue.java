package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.RecordBatch;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;

/**
 * One input partition of a task: its waiting batches, and how far the task has come. It asks for another batch whenever
 * less than its quota is waiting, so an empty inlet can always fetch.
 *
 * <p>Batches arrive on the log's thread; everything else is called on the task's.
 */
final class InputQueue extends BaseSubscriber<RecordBatch> {
    private static final int RECORD_OVERHEAD = 80;

    private record Waiting(RecordBatch batch, long bytes) {}

    private final Queue<Waiting> queue = new ConcurrentLinkedQueue<>();
    private final AtomicLong waitingBytes = new AtomicLong();
    private final AtomicBoolean demandWithheld = new AtomicBoolean();
    private final LongSupplier quota;
    private final Runnable onBatch;
    private final Consumer<Throwable> onError;

    private @Nullable Waiting current;
    private List<InputRecord> records = List.of();
    private int index;
    private long offset;
    private long lag = RecordBatch.UNKNOWN_LAG;

    InputQueue(long offset, LongSupplier quota, Runnable onBatch, Consumer<Throwable> onError) {
        this.offset = offset;
        this.quota = quota;
        this.onBatch = onBatch;
        this.onError = onError;
    }

    /** The next record, or null if none is waiting. */
    @Nullable
    InputRecord peek() {
        while (index == records.size()) {
            if (current != null) {
                offset = Math.max(offset, current.batch().position());
                lag = current.batch().lag();
                waitingBytes.addAndGet(-current.bytes());
                requestIfRoom();
            }
            current = queue.poll();
            index = 0;
            if (current == null) {
                records = List.of();
                return null;
            }
            records = current.batch().records();
        }
        return records.get(index);
    }

    /** Moves past the record that {@link #peek} gave. */
    void advance() {
        offset = records.get(index++).offset() + 1;
    }

    /** The offset after the last record that the task has taken. */
    long offset() {
        return offset;
    }

    /** Whether nothing is waiting, here or in the log. */
    boolean caughtUp() {
        return peek() == null && lag == 0;
    }

    @Override
    protected void hookOnSubscribe(Subscription subscription) {
        request(1);
    }

    @Override
    protected void hookOnNext(RecordBatch batch) {
        long bytes = RECORD_OVERHEAD;
        for (InputRecord record : batch.records()) {
            bytes += RECORD_OVERHEAD + OutputRecord.sizeOf(record.key(), record.value(), record.headers());
        }
        waitingBytes.addAndGet(bytes);
        queue.add(new Waiting(batch, bytes));
        demandWithheld.set(true);
        requestIfRoom();
        onBatch.run();
    }

    @Override
    protected void hookOnError(Throwable error) {
        onError.accept(error);
    }

    private void requestIfRoom() {
        if (waitingBytes.get() <= quota.getAsLong() && demandWithheld.compareAndSet(true, false)) {
            request(1);
        }
    }
}
