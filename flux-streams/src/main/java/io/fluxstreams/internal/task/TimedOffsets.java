package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.time.TimeGoal;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Tells readers who wait for a fill when time has yet to follow the records that a task has taken. That is while a clock
 * waits for a quiet partition to go idle, or a watermark for its interval. Such an epoch also commits earlier offsets,
 * below which time has followed. They advance one {@link TimeGoal} at a time, so traffic does not hold them back.
 */
final class TimedOffsets {
    private record Awaited(Map<TopicPartition, Long> offsets, TimeGoal goal) {}

    private final Supplier<TimeGoal> goals;
    private Map<TopicPartition, Long> timed;
    private @Nullable Awaited awaited;
    private boolean behind;

    TimedOffsets(Map<TopicPartition, Long> start, PendingWatermarks inherited, Supplier<TimeGoal> goals) {
        this.goals = goals;
        this.timed = inherited.timed(start);
        this.behind = !timed.equals(start);
    }

    /** Whether another epoch would commit later offsets, or begin to wait for them. The task must be at rest. */
    boolean canAdvance() {
        return behind && (awaited == null || awaited.goal.isMet());
    }

    /** Returns what to commit with an epoch's offsets. */
    PendingWatermarks seal(Map<TopicPartition, Long> offsets, PendingWatermarks metadata, boolean atRest) {
        if (atRest) {
            advance();
            if (awaited == null && !timed.equals(offsets)) {
                awaited = new Awaited(offsets, goals.get());
                advance();
            }
        }
        behind = !timed.equals(offsets);
        return behind ? metadata.withTimed(timed) : metadata;
    }

    private void advance() {
        if (awaited != null && awaited.goal.isMet()) {
            timed = awaited.offsets;
            awaited = null;
        }
    }
}
