package io.fluxstreams.internal.operator.processor;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.NewerFormatException;
import io.fluxstreams.internal.operator.PagedScan;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.store.UnreadableRowException;
import io.fluxstreams.record.Origin;
import io.fluxstreams.state.StoreException;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs a processor's code, and knows what the current call is about. Its context works only inside such a call. */
final class ProcessorCalls {
    private final OperatorContext context;
    private final Node node;

    /** The thread that is inside the processor, if any. */
    private @Nullable Thread caller;

    private long timestamp;
    private @Nullable Object key;
    private @Nullable Origin origin;

    ProcessorCalls(OperatorContext context, Node node) {
        this.context = context;
        this.node = node;
    }

    void enter(long timestamp, @Nullable Object key, @Nullable Origin origin) {
        this.caller = Thread.currentThread();
        this.timestamp = Math.max(0, timestamp);
        this.key = key;
        this.origin = origin;
    }

    void leave() {
        caller = null;
    }

    /** Makes a call that no input record is behind. What it throws goes to the error policy. */
    void run(long time, @Nullable Object key, Runnable call) {
        enter(time, key, null);
        try {
            call.run();
        } catch (Exception e) {
            context.fail(null, Phase.PROCESSING, e);
        } finally {
            leave();
        }
    }

    /** That of the current record or timer. */
    long timestamp() {
        return timestamp;
    }

    /** That of the current record, keyed timer or swept row. */
    @Nullable
    Object key() {
        return key;
    }

    @Nullable
    Origin origin() {
        return origin;
    }

    void requireInside() {
        if (!Thread.currentThread().equals(caller)) {
            throw new IllegalStateException("The context of " + node
                    + " works only inside init, process and timers. For asynchronous work use mapAsync or transform");
        }
    }

    /** Gives the timestamp for a row that is about to be written. */
    long beforeWrite() {
        requireInside();
        context.countWrite(origin);
        return timestamp;
    }

    /** Reports a fault of a store before the processor sees it, since that could catch it or hide its cause. */
    <T extends @Nullable Object> T reading(Supplier<T> read) {
        requireInside();
        try {
            return read.get();
        } catch (StoreException | UnreadableRowException | NewerFormatException e) {
            context.fail(null, Phase.PROCESSING, e);
            throw e;
        }
    }

    /** As {@link #reading}, for a change that may have to read first. */
    void writing(LongConsumer write) {
        long time = beforeWrite();
        reading(() -> {
            write.accept(time);
            return time;
        });
    }

    /** The rows of a scan that pass a test, each read as in {@link #reading}. */
    <S, T> Iterator<T> iterate(PagedScan<S> scan, Predicate<StoredRow<S>> test, Function<StoredRow<S>, T> typed) {
        return new Iterator<>() {
            private @Nullable StoredRow<S> next;

            @Override
            public boolean hasNext() {
                return reading(() -> {
                    while (next == null && scan.hasNext()) {
                        StoredRow<S> row = scan.next();
                        next = test.test(row) ? row : null;
                    }
                    return next != null;
                });
            }

            @Override
            public T next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                StoredRow<S> row = Objects.requireNonNull(next);
                next = null;
                return reading(() -> typed.apply(row));
            }
        };
    }
}
