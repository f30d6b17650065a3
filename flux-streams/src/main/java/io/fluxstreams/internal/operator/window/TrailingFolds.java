package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.PagedScan;
import io.fluxstreams.internal.operator.TimelineRows;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.Immutables;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.internal.time.EventClock;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * Aggregates a span of a key's {@link TimelineRows}, in timestamp order.
 *
 * <p>To read a busy key's whole span for each record would take quadratic time. So the accumulator of such a key's latest
 * span stays on the heap, and is moved forward by subtracting the entries that leave. It follows from the entries, and so
 * is never stored.
 */
final class TrailingFolds<V, A, R> {
    private static final int MIN_ENTRIES_TO_KEEP = 16;
    private static final int MAX_KEPT = 4_096;

    /** The accumulator of all a key's entries from a timestamp on. */
    final class Fold {
        private @Nullable A accumulator;
        private long entries;

        /** The timestamp of its first entry, or less. */
        private long oldest = EventClock.NEVER;

        private long newest = -1;

        /** False if the key has entries after the span. */
        private boolean latest = true;

        void add(byte[] value, long timestamp, byte[] key) {
            accumulator = aggregator.add(accumulator, store.decode(values, value.clone(), key));
            entries++;
            oldest = Math.min(oldest, timestamp);
            newest = timestamp;
        }

        /** A result that the caller may keep. */
        @Nullable
        R result() {
            A current = accumulator;
            if (current == null) {
                return null;
            }
            boolean shared = isWorthKeeping() && !Immutables.test(current);
            return aggregator.finish(shared ? accumulators.read(accumulators.write(current)) : current);
        }

        /** Call once the entry that the caller added is stored. */
        void giveBack(byte[] key) {
            if (isWorthKeeping()) {
                kept.put(Bytes.wrap(key), this);
                if (kept.size() > MAX_KEPT) {
                    kept.remove(kept.keySet().iterator().next());
                }
            }
        }

        private boolean isWorthKeeping() {
            return latest && entries >= MIN_ENTRIES_TO_KEEP;
        }
    }

    private final CachedStore<byte[]> store;
    private final TimelineRows rows;
    private final Aggregator<V, A, R> aggregator;
    private final TopicCodec<V> values;
    private final TopicCodec<A> accumulators;

    /** Least recently used first. */
    private final Map<Bytes, Fold> kept = new LinkedHashMap<>();

    TrailingFolds(
            CachedStore<byte[]> store,
            TimelineRows rows,
            Aggregator<V, A, R> aggregator,
            TopicCodec<V> values,
            TopicCodec<A> accumulators) {
        this.store = store;
        this.rows = rows;
        this.aggregator = aggregator;
        this.values = values;
        this.accumulators = accumulators;
    }

    /**
     * The fold of the entries from one timestamp to another, both inclusive. It is the caller's until {@link Fold#giveBack},
     * so a failure leaves nothing half changed. A later end must never come with an earlier start.
     */
    Fold take(byte[] key, long first, long last) {
        Fold fold = kept.remove(Bytes.wrap(key));
        if (fold != null && fold.newest <= last && dropBefore(fold, key, first)) {
            return fold;
        }
        fold = new Fold();
        for (PagedScan<byte[]> scan = rows.scan(key, first, Long.MAX_VALUE); fold.latest && scan.hasNext(); ) {
            StoredRow<byte[]> entry = scan.next();
            long timestamp = TimelineRows.timestampOf(entry);
            fold.latest = timestamp <= last;
            if (fold.latest) {
                fold.add(entry.value(), timestamp, key);
            }
        }
        return fold;
    }

    /** Call before an entry expires, after which it could not be subtracted. */
    void beforeExpiry(byte[] rowKey) {
        Bytes key = kept.isEmpty() ? null : Bytes.wrap(WindowKeys.key(rowKey));
        Fold fold = key == null ? null : kept.get(key);
        if (key != null && fold != null) {
            boolean usable;
            try {
                usable = dropBefore(fold, key.get(), WindowKeys.window(rowKey).start() + 1);
            } catch (RuntimeException e) {
                // No record is to blame. The key's next one reads its span afresh, and meets any fault that lasts.
                usable = false;
            }
            if (!usable || !fold.isWorthKeeping()) {
                kept.remove(key);
            }
        }
    }

    /** False if the fold has to be made anew. */
    private boolean dropBefore(Fold fold, byte[] key, long first) {
        if (fold.oldest >= first) {
            return true;
        }
        if (!aggregator.canSubtract() || fold.newest < first) {
            return false;
        }
        for (PagedScan<byte[]> scan = rows.scan(key, fold.oldest, fold.newest, 2); scan.hasNext(); ) {
            StoredRow<byte[]> entry = scan.next();
            fold.oldest = TimelineRows.timestampOf(entry);
            if (fold.oldest >= first) {
                return true;
            }
            A current = fold.accumulator;
            if (current == null) {
                return false;
            }
            fold.accumulator = aggregator.subtract(current, store.decode(values, entry.value(), key));
            fold.entries--;
        }
        return false;
    }
}
