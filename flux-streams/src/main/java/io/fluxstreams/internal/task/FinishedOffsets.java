package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.PendingWatermarks;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * Tells readers who wait for a record when a task's committed offsets overstate its progress. That is while deferred
 * work, such as the fan-out of a foreign-key join, goes on past the epoch that took its record. Such an epoch also
 * commits earlier offsets, below which nothing is left to do.
 */
final class FinishedOffsets {
    private Map<TopicPartition, Long> sealed;
    private Map<TopicPartition, Long> finished;
    private boolean behind;
    private boolean restedSinceSeal;

    FinishedOffsets(Map<TopicPartition, Long> start, PendingWatermarks inherited) {
        sealed = start;
        finished = inherited.finished(start);
        behind = !finished.equals(sealed);
    }

    /** Whether the last epoch left work, so that another must follow even if that work changes nothing. */
    boolean isBehind() {
        return behind;
    }

    /** The task has no deferred work and no call in flight. */
    void onRest() {
        restedSinceSeal = true;
    }

    /** Returns what to commit with an epoch's offsets. */
    PendingWatermarks seal(Map<TopicPartition, Long> offsets, PendingWatermarks metadata, boolean atRest) {
        finished = atRest ? offsets : restedSinceSeal ? sealed : finished;
        sealed = offsets;
        restedSinceSeal = false;
        behind = !atRest && !finished.equals(offsets);
        return behind ? metadata.withFinished(finished) : metadata;
    }
}
