package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.time.EventClock;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;

/**
 * A task's position in one input partition. It asks for the next batch when it has used up the last, since the batches
 * wait in their source. Batches may arrive on any thread; everything else is called on the task's.
 */
final class InputQueue extends BaseSubscriber<RecordBatch> implements InputPartition {
    private final Runnable onBatch;
    private final Consumer<Throwable> onError;
    private volatile @Nullable RecordBatch next;
    private @Nullable RecordBatch current;
    private List<InputRecord> records = List.of();
    private int index;
    private long offset;
    private long lag = RecordBatch.UNKNOWN_LAG;

    InputQueue(long offset, Runnable onBatch, Consumer<Throwable> onError) {
        this.offset = offset;
        this.onBatch = onBatch;
        this.onError = onError;
    }

    @Override
    public @Nullable InputRecord peek() {
        while (index == records.size()) {
            if (current != null) {
                offset = Math.max(offset, current.position());
                lag = current.lag();
                request(1);
            }
            current = next;
            index = 0;
            if (current == null) {
                records = List.of();
                return null;
            }
            next = null;
            records = current.records();
        }
        return records.get(index);
    }

    @Override
    public List<InputRecord> waiting() {
        return records.subList(index, records.size());
    }

    @Override
    public void advance() {
        offset = records.get(index++).offset() + 1;
    }

    @Override
    public long offset() {
        return offset;
    }

    @Override
    public long frontier() {
        return peek() == null && lag == 0 ? EventClock.NEVER : Watermark.UNKNOWN;
    }

    @Override
    public boolean lags() {
        return (current == null ? lag : current.lag()) != 0;
    }

    @Override
    public void close() {
        dispose();
    }

    @Override
    protected void hookOnSubscribe(Subscription subscription) {
        request(1);
    }

    @Override
    protected void hookOnNext(RecordBatch batch) {
        next = batch;
        onBatch.run();
    }

    @Override
    protected void hookOnError(Throwable error) {
        onError.accept(error);
    }
}
