package io.fluxstreams.internal.view;

import io.fluxstreams.internal.view.ChangelogTailer.TailPosition;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.FluxSink;

/**
 * A subscriber that reads from the {@link ChangelogTailer}. Confined to the tailer's executor.
 *
 * <p>It reads in rounds. A round ends at the position that the tailer had when the round began, and skips changes that
 * are superseded before that position. So a slow subscriber gets each row at most once per round, and a row that
 * changes constantly is still sent.
 */
final class TailSubscriber {
    final SubscriberPosition position;
    final FluxSink<EventBatch> sink;

    private final boolean mayShare;
    private @Nullable TailPosition roundEnd;

    /** True once it has read everything that it selects. The next change that it selects wakes it. */
    private boolean idle;

    private int heartbeatsSinceSend;

    TailSubscriber(SubscriberPosition position, FluxSink<EventBatch> sink, boolean mayShare) {
        this.position = position;
        this.sink = sink;
        this.mayShare = mayShare;
    }

    /**
     * Returns whether it was idle. If so it skips to {@code head}, since any earlier change that it selects would have
     * woken it.
     */
    boolean wake(TailPosition head) {
        if (!idle) {
            return false;
        }
        idle = false;
        for (int partition = 0; partition < position.offsets.length; partition++) {
            position.advance(partition, head.ends()[partition]);
        }
        return true;
    }

    void heartbeat() {
        heartbeatsSinceSend++;
    }

    boolean hasFallenBehind(List<RecentChanges> buffers) {
        return !idle && !ChangelogTailer.canServe(buffers, position.offsets);
    }

    /** Emits batches while there is demand. Returns false if the buffers no longer hold the changes that it needs. */
    boolean read(List<RecentChanges> buffers, TailPosition head, SharedBatchCache cache, int maxBytes) {
        wake(head);
        while (sink.requestedFromDownstream() > 0 && !sink.isCancelled()) {
            if (hasFallenBehind(buffers)) {
                return false;
            }
            TailPosition target = roundEnd == null ? head : roundEnd;
            EventBatch batch = nextBatch(buffers, target, cache, maxBytes);
            boolean complete = ChangelogTopic.reached(position.offsets, target.ends());
            roundEnd = complete ? null : target;
            if (batch.ready() || !batch.changes().isEmpty() || heartbeatsSinceSend > 1) {
                heartbeatsSinceSend = 0;
                sink.next(batch);
            }
            if (complete && target.equals(head)) {
                idle = true;
                break;
            }
        }
        return true;
    }

    private EventBatch nextBatch(
            List<RecentChanges> buffers, TailPosition target, SharedBatchCache cache, int maxBytes) {
        if (!mayShare
                || !position.canShareBatches()
                || target.asOf() == TailPosition.UNKNOWN
                || ChangelogTopic.reached(position.offsets, target.ends())) {
            return buildBatch(buffers, target, maxBytes);
        }
        SharedBatchCache.Key key = SharedBatchCache.Key.of(position, target);
        EventBatch cached = cache.get(key);
        if (cached != null) {
            position.advanceTo(Objects.requireNonNull(cached.resumeToken()));
            return cached;
        }
        if (!cache.makeRoom()) {
            return buildBatch(buffers, target, maxBytes);
        }
        List<SerializedRow> changes =
                buildBatch(buffers, target, SubscriptionBudget.MAX_BATCH_BYTES).changes();
        // This subscriber's asOf may come from a client's token, so the shared batch caps it at the tailer's own.
        return cache.put(key, new EventBatch(null, changes, false, position.resumeToken(target.asOf())));
    }

    private EventBatch buildBatch(List<RecentChanges> buffers, TailPosition target, int maxBytes) {
        List<SerializedRow> changes = new ArrayList<>();
        boolean complete = collect(buffers, target, changes, maxBytes);
        if (complete) {
            position.asOf = Math.max(position.asOf, target.asOf());
        }
        return position.toBatch(changes, complete && position.becomesReady(target.read()));
    }

    /** Returns whether the round is complete. */
    private boolean collect(
            List<RecentChanges> buffers, TailPosition target, List<SerializedRow> changes, int maxBytes) {
        long room = maxBytes;
        for (int partition = 0; partition < buffers.size(); partition++) {
            long end = target.ends()[partition];
            if (position.offsets[partition] >= end) {
                continue;
            }
            for (SerializedRow change :
                    buffers.get(partition).changesFrom(position.offsets[partition], end, position.filter)) {
                if (change.offset() >= end) {
                    break;
                }
                if (change.supersededAt >= end && position.needs(partition, change)) {
                    if (room <= 0) {
                        position.advance(partition, change.offset());
                        return false;
                    }
                    changes.add(change);
                    room -= change.estimatedBytes();
                }
            }
            position.advance(partition, end);
        }
        return true;
    }
}
