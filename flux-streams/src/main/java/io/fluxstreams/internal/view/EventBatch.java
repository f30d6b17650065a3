package io.fluxstreams.internal.view;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A run of a subscription's events: a reset, changes and the news that it is ready, in that order. With none of them, it
 * only tells of progress. Several subscribers may be given the same one, and then share its encoding.
 */
public final class EventBatch {
    static final EventBatch HEARTBEAT = new EventBatch(null, List.of(), false, null);

    private final @Nullable String reset;
    private final List<SerializedRow> changes;
    private final boolean ready;
    private final @Nullable ResumeToken position;
    private final @Nullable Sharing sharing;

    public EventBatch(@Nullable String reset, List<SerializedRow> changes, boolean ready, @Nullable ResumeToken position) {
        this(reset, changes, ready, position, null);
    }

    private EventBatch(
            @Nullable String reset,
            List<SerializedRow> changes,
            boolean ready,
            @Nullable ResumeToken position,
            @Nullable Sharing sharing) {
        this.reset = reset;
        this.changes = changes;
        this.ready = ready;
        this.position = position;
        this.sharing = sharing;
    }

    /** Why a snapshot begins, if one does. */
    public @Nullable String reset() {
        return reset;
    }

    public List<SerializedRow> changes() {
        return changes;
    }

    public boolean ready() {
        return ready;
    }

    /** Where the subscriber stands afterwards; null within a snapshot. */
    public @Nullable ResumeToken position() {
        return position;
    }

    /** Encodes this, unless it is shared and the last to do so named the same format. */
    public byte[] encodedAs(Object format, Supplier<byte[]> encoder) {
        if (sharing == null) {
            return encoder.get();
        }
        CachedEncoding known = sharing.encoding;
        if (known == null || known.format() != format) {
            known = new CachedEncoding(format, encoder.get());
            sharing.encoding = known;
        }
        return known.bytes();
    }

    /** The same events, charged once to the allowance for as long as anybody holds them. */
    EventBatch sharedWithin(SubscriptionBudget allowance) {
        long weight = 0;
        for (SerializedRow change : changes) {
            weight += change.weight();
        }
        return new EventBatch(reset, changes, ready, position, new Sharing(allowance, weight));
    }

    void hold() {
        if (sharing != null && sharing.holders.getAndIncrement() == 0) {
            sharing.allowance.chargeShared(sharing.weight);
        }
    }

    void release() {
        if (sharing != null && sharing.holders.decrementAndGet() == 0) {
            sharing.allowance.chargeShared(-sharing.weight);
        }
    }

    private static final class Sharing {
        final SubscriptionBudget allowance;
        final long weight;
        final AtomicInteger holders = new AtomicInteger();
        volatile @Nullable CachedEncoding encoding;

        Sharing(SubscriptionBudget allowance, long weight) {
            this.allowance = allowance;
            this.weight = weight;
        }
    }
}
