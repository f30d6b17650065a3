package io.fluxstreams.internal.time;

import io.fluxstreams.internal.format.Watermark;

/**
 * How far a task has come in some of its inputs.
 *
 * @param position the lowest position that is still to come; {@link EventClock#NEVER} if the inputs have caught up
 * @param lastPosition the position of the last record read
 * @param furthestPosition the greatest position among the records that are waiting
 * @param sourceTime how far the timestamps taken from source topics have come; {@link EventClock#NEVER} if the inputs are all
 *     repartition topics
 * @param date all that the sources held at this date has been taken
 * @param provenAt when the request began that showed that, for source topics
 * @param behind whether a backlog is waiting, here or upstream
 */
public record InputProgress(
        long position,
        long lastPosition,
        long furthestPosition,
        long sourceTime,
        long date,
        long provenAt,
        boolean behind) {
    private static final long NEVER = EventClock.NEVER;

    /** The progress in no inputs at all. */
    public static final InputProgress NONE =
            new InputProgress(NEVER, Watermark.UNKNOWN, Watermark.UNKNOWN, NEVER, NEVER, NEVER, false);

    /** The progress in both. A task merges its source topics by timestamp, so the greater time holds for both. */
    public InputProgress and(InputProgress other) {
        boolean bothSources = sourceTime != NEVER && other.sourceTime != NEVER;
        return new InputProgress(
                Math.min(position, other.position),
                Math.max(lastPosition, other.lastPosition),
                Math.max(furthestPosition, other.furthestPosition),
                bothSources ? Math.max(sourceTime, other.sourceTime) : Math.min(sourceTime, other.sourceTime),
                Math.min(date, other.date),
                Math.min(provenAt, other.provenAt),
                behind || other.behind);
    }
}
