package io.fluxstreams.internal.time;

import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The ends of all the application's source partitions, as one request found them. They are high watermarks, so they
 * count records that wait behind an open transaction. Times are milliseconds on the tasks' monotonic clock.
 *
 * @param requestedAt when the request began
 * @param date the sum of the ends
 * @param earlierDate the date of a request that ended before this one began. Requests reach the brokers at different
 *     moments, so a task that has come to its ends can vouch only for this one
 * @param inContactSince since when every request has been answered promptly
 */
public record EndOffsets(
        Map<TopicPartition, Long> ends, long requestedAt, long date, long earlierDate, long inContactSince) {

    /** Keeps asking the brokers. Thread-safe. */
    public interface Source {
        /** The last answer; null if there has been none. */
        @Nullable
        EndOffsets latest();

        /** Says that a task is waiting for the next answer. */
        default void refreshSoon() {}

        /** Whether a task's reads of one partition can stall while those of another go on. */
        default boolean readsCanStall() {
            return true;
        }
    }

    public static long dateOf(Map<TopicPartition, Long> ends) {
        return ends.values().stream().mapToLong(Long::longValue).sum();
    }
}
