package io.fluxstreams.internal.view;

import io.fluxstreams.internal.view.ChangelogTailer.TailPosition;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An LRU cache of batches, for subscribers that have the same position and selection. Many subscribers tend to advance
 * in a few groups, and each group's batch, token and encoding are then built once. Confined to the tailer's executor.
 */
final class SharedBatchCache {
    private static final int MAX_ENTRIES = 16;

    /** Everything that determines the next batch, given {@link SubscriberPosition#canShareBatches}. */
    static final class Key {
        private final RowFilter filter;
        private final long[] from;
        private final long[] to;

        Key(SubscriberPosition position, TailPosition target) {
            filter = position.filter;
            from = position.offsets.clone();
            to = target.ends();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key
                    && Arrays.equals(from, key.from)
                    && Arrays.equals(to, key.to)
                    && filter.since() == key.filter.since()
                    && filter.until() == key.filter.until()
                    && filter.ranges().equals(key.filter.ranges());
        }

        @Override
        public int hashCode() {
            return 31 * Arrays.hashCode(from) + Arrays.hashCode(to);
        }
    }

    private final Map<Key, EventBatch> batches = new LinkedHashMap<>(2 * MAX_ENTRIES, 0.75f, true);
    private final SubscriptionBudget budget;

    SharedBatchCache(SubscriptionBudget budget) {
        this.budget = budget;
    }

    @Nullable
    EventBatch get(Key key) {
        return batches.get(key);
    }

    /** Evicts until one more batch fits. Returns false if stalled subscribers retain the whole budget. */
    boolean makeRoom() {
        Iterator<EventBatch> leastRecent = batches.values().iterator();
        while (leastRecent.hasNext() && (batches.size() >= MAX_ENTRIES || !budget.canShare())) {
            leastRecent.next().release();
            leastRecent.remove();
        }
        return budget.canShare();
    }

    EventBatch put(Key key, EventBatch batch) {
        EventBatch shared = batch.toShared(budget);
        shared.retain();
        batches.put(key, shared);
        return shared;
    }

    void clear() {
        batches.values().forEach(EventBatch::release);
        batches.clear();
    }
}
