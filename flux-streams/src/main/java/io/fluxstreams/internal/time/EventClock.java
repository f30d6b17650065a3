package io.fluxstreams.internal.time;

/**
 * One operator's stream time, which is stored with the state and never goes back. It is the greatest timestamp that the
 * operator has observed, except that after a repartition it follows the slowest upstream task that is not idle, and
 * that it waits for records which an operator upstream holds back.
 */
public interface EventClock {
    /** The time before anything has moved it. */
    long UNKNOWN = -1;

    /** Stands for a time that never comes. */
    long NEVER = Long.MAX_VALUE;

    long now();

    /** Takes note of a record's timestamp and gives the time after it. It does not call the listener. */
    long observe(long timestamp);

    /** What the clock's owner is told and asked. The questions are asked often, so the answers must be at hand. */
    interface Listener {
        /** The time has moved for another reason than {@link #observe}: an upstream task, or the idle timeout. */
        void onEventTime(long now);

        /** Whether it ever holds results back; only then is it asked for its {@link #watermarkHold}. The answer never changes. */
        default boolean holdsWatermark() {
            return false;
        }

        /** The lowest timestamp among the results that it holds back, or less. Time downstream does not pass it. */
        default long watermarkHold() {
            return NEVER;
        }

        /** The next time at which it may release a result. The idle timeout moves the clock to such times only. */
        default long deadline() {
            return NEVER;
        }

        /** Whether its deadlines repeat for ever, so that after a long pause only the latest should be met. */
        default boolean skipsMissedDeadlines() {
            return false;
        }
    }
}
