package io.fluxstreams.internal.view;

import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The latest deliveries that a tail made, for the other followers that stand at the same place with the same selection.
 * A crowd moves in a few such packs, so it costs one collection, token and encoding a pack. Only the tail's thread
 * touches it.
 */
final class SharedBatchCache {
    private static final int MAX_KEPT = 16;

    /** All that decides the next delivery of a follower that {@linkplain SubscriberOffsets#isOrdinary is ordinary}. */
    static final class Step {
        private final RowFilter filter;
        private final long[] from;
        private final long[] to;

        Step(SubscriberOffsets bookmark, ChangelogTailer.Mark target) {
            filter = bookmark.filter;
            from = bookmark.offsets.clone();
            to = target.ends();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Step step
                    && Arrays.equals(from, step.from)
                    && Arrays.equals(to, step.to)
                    && filter.since() == step.filter.since()
                    && filter.until() == step.filter.until()
                    && filter.ranges().equals(step.filter.ranges());
        }

        @Override
        public int hashCode() {
            return 31 * Arrays.hashCode(from) + Arrays.hashCode(to);
        }
    }

    private final Map<Step, EventBatch> kept = new LinkedHashMap<>(2 * MAX_KEPT, 0.75f, true);
    private final SubscriptionBudget allowance;

    SharedBatchCache(SubscriptionBudget allowance) {
        this.allowance = allowance;
    }

    @Nullable
    EventBatch find(Step step) {
        return kept.get(step);
    }

    /** Makes room for one more, unless subscribers that have stopped reading hold it all. */
    boolean makeRoom() {
        Iterator<EventBatch> leastRecent = kept.values().iterator();
        while (leastRecent.hasNext() && (kept.size() >= MAX_KEPT || !allowance.canShare())) {
            leastRecent.next().release();
            leastRecent.remove();
        }
        return allowance.canShare();
    }

    EventBatch keep(Step step, EventBatch delivery) {
        EventBatch shared = delivery.sharedWithin(allowance);
        shared.hold();
        kept.put(step, shared);
        return shared;
    }

    void clear() {
        kept.values().forEach(EventBatch::release);
        kept.clear();
    }
}
