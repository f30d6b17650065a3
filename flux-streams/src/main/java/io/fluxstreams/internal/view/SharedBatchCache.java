package io.fluxstreams.internal.view;

import io.fluxstreams.internal.view.ChangelogTailer.TailPosition;
import io.fluxstreams.state.KeyRange;
import java.nio.LongBuffer;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An LRU cache of batches, for subscribers that have the same position and selection. Many subscribers tend to advance
 * in a few groups, and each group's batch, token and encoding are then built once. Confined to the tailer's executor.
 */
final class SharedBatchCache {
    private static final int MAX_ENTRIES = 16;

    /** Everything that determines the next batch, given {@link SubscriberPosition#canShareBatches}. */
    record Key(List<KeyRange> ranges, long since, long until, LongBuffer from, LongBuffer to) {
        static Key of(SubscriberPosition position, TailPosition target) {
            RowFilter filter = position.filter;
            LongBuffer from = LongBuffer.wrap(position.offsets.clone());
            return new Key(filter.ranges(), filter.since(), filter.until(), from, LongBuffer.wrap(target.ends()));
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
