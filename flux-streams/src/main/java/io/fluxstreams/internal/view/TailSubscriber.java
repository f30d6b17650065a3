package io.fluxstreams.internal.view;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.FluxSink;

/**
 * A subscriber that reads from the tail. Only the tail's thread touches it.
 *
 * <p>It reads in rounds. A round runs to where the tail stood when it began, and leaves out the changes that are
 * superseded before there. So a slow subscriber gets each row once a round, and a row that changes all the time is not
 * put off for ever.
 */
final class TailSubscriber {
    final SubscriberOffsets bookmark;
    final FluxSink<EventBatch> sink;

    private final boolean mayShare;
    private ChangelogTailer.@Nullable Mark horizon;

    /** It has read all that concerns it, and will be woken by the next change that does. */
    private boolean idle;

    private int silentTicks;

    TailSubscriber(SubscriberOffsets bookmark, FluxSink<EventBatch> sink, boolean mayShare) {
        this.bookmark = bookmark;
        this.sink = sink;
        this.mayShare = mayShare;
    }

    /** Ends idleness, and tells whether it was idle. Nothing up to {@code mark} concerned it, or it would not be. */
    boolean wake(ChangelogTailer.Mark mark) {
        if (!idle) {
            return false;
        }
        idle = false;
        for (int partition = 0; partition < bookmark.offsets.length; partition++) {
            bookmark.advance(partition, mark.ends()[partition]);
        }
        return true;
    }

    void tick() {
        silentTicks++;
    }

    boolean isLeftBehind(List<RecentChanges> histories) {
        return !idle && !ChangelogTailer.reachBack(histories, bookmark.offsets);
    }

    /** Sends what there is demand for. Returns false if the histories no longer reach back far enough. */
    boolean read(List<RecentChanges> histories, ChangelogTailer.Mark head, SharedBatchCache shared, int ownBytes) {
        wake(head);
        while (sink.requestedFromDownstream() > 0 && !sink.isCancelled()) {
            if (isLeftBehind(histories)) {
                return false;
            }
            ChangelogTailer.Mark target = horizon == null ? head : horizon;
            EventBatch delivery = next(histories, target, shared, ownBytes);
            boolean complete = ChangelogTopic.reached(bookmark.offsets, target.ends());
            horizon = complete ? null : target;
            if (delivery.ready() || !delivery.changes().isEmpty() || silentTicks > 1) {
                silentTicks = 0;
                sink.next(delivery);
            }
            if (complete && target.equals(head)) {
                idle = true;
                break;
            }
        }
        return true;
    }

    private EventBatch next(List<RecentChanges> histories, ChangelogTailer.Mark target, SharedBatchCache shared, int ownBytes) {
        if (!mayShare
                || !bookmark.isOrdinary()
                || target.asOf() == ChangelogTailer.Mark.UNKNOWN
                || ChangelogTopic.reached(bookmark.offsets, target.ends())) {
            return make(histories, target, ownBytes);
        }
        SharedBatchCache.Step step = new SharedBatchCache.Step(bookmark, target);
        EventBatch made = shared.find(step);
        if (made != null) {
            bookmark.advance(Objects.requireNonNull(made.position()));
            return made;
        }
        if (!shared.makeRoom()) {
            return make(histories, target, ownBytes);
        }
        List<SerializedRow> changes =
                make(histories, target, SubscriptionBudget.MAX_DELIVERY_BYTES).changes();
        // This subscriber's time may be from its token, and so from a client. Others get no later one than the tail's.
        return shared.keep(step, new EventBatch(null, changes, false, bookmark.position(target.asOf())));
    }

    private EventBatch make(List<RecentChanges> histories, ChangelogTailer.Mark target, int maxBytes) {
        List<SerializedRow> changes = new ArrayList<>();
        boolean complete = collect(histories, target, changes, maxBytes);
        if (complete) {
            bookmark.asOf = Math.max(bookmark.asOf, target.asOf());
        }
        return bookmark.deliver(changes, complete && bookmark.becomesReady(target.read()));
    }

    /** Returns whether the round is complete. */
    private boolean collect(List<RecentChanges> histories, ChangelogTailer.Mark target, List<SerializedRow> changes, int maxBytes) {
        long room = maxBytes;
        for (int partition = 0; partition < histories.size(); partition++) {
            long end = target.ends()[partition];
            if (bookmark.offsets[partition] >= end) {
                continue;
            }
            for (SerializedRow change : histories.get(partition).from(bookmark.offsets[partition], end, bookmark.filter)) {
                if (change.offset() >= end) {
                    break;
                }
                if (change.supersededAt >= end && bookmark.wants(partition, change)) {
                    if (room <= 0) {
                        bookmark.advance(partition, change.offset());
                        return false;
                    }
                    changes.add(change);
                    room -= change.weight();
                }
            }
            bookmark.advance(partition, end);
        }
        return true;
    }
}
