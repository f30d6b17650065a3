package io.fluxstreams.internal.time;

/**
 * The settings for time and order, in milliseconds.
 *
 * @param watermarkInterval the shortest time between a task's watermarks, for a topic with few partitions
 * @param idleAfter how long a task that has caught up stays quiet before it stops holding back event time
 * @param idleTimeout how long an operator stays quiet before its time follows the wall clock, or {@link
 *     EventClock#NEVER}
 * @param ordered whether operators that depend on order get their input in order across a repartition
 */
public record TimeSettings(long watermarkInterval, long idleAfter, long idleTimeout, boolean ordered) {
    private static final int PARTITIONS_PER_INTERVAL = 32;
    private static final long MIN_LAPSE = 2_000;
    private static final int INTERVALS_PER_LAPSE = 10;

    /** Watermarks go from every task to every partition, so with many partitions they are sent less often. */
    public long intervalFor(int partitions) {
        return Math.min(watermarkInterval, Integer.MAX_VALUE) * Math.max(1, partitions / PARTITIONS_PER_INTERVAL);
    }

    /** For how long the sources may be ahead of a proof before it lapses. It leaves ample time for a renewal. */
    long lapseFor(int partitions) {
        return Math.max(MIN_LAPSE, INTERVALS_PER_LAPSE * intervalFor(partitions));
    }
}
