package io.fluxstreams.internal.view;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive events of a subscription: an optional reset, then changes, then an optional ready event. A batch with
 * none of these only reports progress. Subscribers that share a batch also share its encoding.
 */
public final class EventBatch {
    static final EventBatch HEARTBEAT = new EventBatch(null, List.of(), false, null);

    private final @Nullable String resetReason;
    private final List<SerializedRow> changes;
    private final boolean ready;
    private final boolean filled;
    private final @Nullable ResumeToken resumeToken;
    private final @Nullable SharedState sharing;

    public EventBatch(
            @Nullable String resetReason,
            List<SerializedRow> changes,
            boolean ready,
            @Nullable ResumeToken resumeToken) {
        this(resetReason, changes, ready, resumeToken, null);
    }

    private EventBatch(
            @Nullable String resetReason,
            List<SerializedRow> changes,
            boolean ready,
            @Nullable ResumeToken resumeToken,
            @Nullable SharedState sharing) {
        this.resetReason = resetReason;
        this.changes = changes;
        this.ready = ready;
        this.resumeToken = resumeToken;
        this.sharing = sharing;
        this.filled = anyFilled(changes);
    }

    /** Why a snapshot begins, if one does. */
    public @Nullable String resetReason() {
        return resetReason;
    }

    public List<SerializedRow> changes() {
        return changes;
    }

    public boolean ready() {
        return ready;
    }

    /** The position after this batch; null during a snapshot. */
    public @Nullable ResumeToken resumeToken() {
        return resumeToken;
    }

    /** Returns the encoded batch, which those that share it and have an equal format make only once. */
    public byte[] encodedAs(Object format, Supplier<byte[]> encoder) {
        return sharing == null
                ? encoder.get()
                : Objects.requireNonNull(encoding(format).get(encoder));
    }

    /** The encoding that subscribers with an equal format share. Keep the format for as long as the subscription. */
    public SharedEncoding encoding(Object format) {
        if (sharing == null) {
            return new SharedEncoding();
        }
        synchronized (sharing.encodings) {
            return sharing.encodings.computeIfAbsent(format, absent -> new SharedEncoding());
        }
    }

    /** Returns a reference-counted copy, which is charged to the budget once for as long as anyone retains it. */
    EventBatch toShared(SubscriptionBudget budget) {
        long estimatedBytes = 0;
        for (SerializedRow change : changes) {
            estimatedBytes += change.estimatedBytes();
        }
        return new EventBatch(resetReason, changes, ready, resumeToken, new SharedState(budget, estimatedBytes));
    }

    /** Whether it only reports progress. */
    boolean isEmpty() {
        return resetReason == null && changes.isEmpty() && !ready;
    }

    /** Whether a fill wrote any of the changes. */
    boolean isFilled() {
        return filled;
    }

    private static boolean anyFilled(List<SerializedRow> changes) {
        for (SerializedRow change : changes) {
            if (change.filled) {
                return true;
            }
        }
        return false;
    }

    void retain() {
        if (sharing != null && sharing.references.getAndIncrement() == 0) {
            sharing.budget.chargeShared(sharing.estimatedBytes);
        }
    }

    void release() {
        if (sharing != null && sharing.references.decrementAndGet() == 0) {
            sharing.budget.chargeShared(-sharing.estimatedBytes);
        }
    }

    private static final class SharedState {
        final SubscriptionBudget budget;
        final long estimatedBytes;
        final AtomicInteger references = new AtomicInteger();
        final Map<Object, SharedEncoding> encodings = new WeakHashMap<>(2);

        SharedState(SubscriptionBudget budget, long estimatedBytes) {
            this.budget = budget;
            this.estimatedBytes = estimatedBytes;
        }
    }
}
