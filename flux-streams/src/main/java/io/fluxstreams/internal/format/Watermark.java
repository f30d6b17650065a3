package io.fluxstreams.internal.format;

/**
 * What a task tells every partition of a repartition topic about its progress. It follows the records that it covers.
 * The package {@code time} explains the terms.
 *
 * @param partition the upstream task's partition number
 * @param time the greatest event time that the task has sent or passed on, which moves downstream clocks forward
 * @param bound how far downstream clocks may go for this task's sake; at least {@code time}
 * @param position the position of the next record that the task will take
 * @param date the task has processed all that its sources held at this date
 * @param generation the generation of the group, outside which the date and status mean nothing
 */
public record Watermark(int partition, long time, long bound, long position, long date, int generation, Status status) {
    /** A time, position or date that is not known yet. It is before all others. */
    public static final long UNKNOWN = -1;

    /** How a task stands with its input. */
    public enum Status {
        /** Has a backlog, or waits for a task that has one. */
        BEHIND(0),
        /** Takes records as they arrive. */
        CAUGHT_UP(1),
        /** Has caught up, and had no input for {@code time.idle.after.ms} before its date. */
        IDLE(2),
        /** Has caught up, but will not go idle without further records: it or a task upstream holds a result back. */
        HELD(3);

        /** As it is stored. */
        public final int code;

        Status(int code) {
            this.code = code;
        }

        /** A code of a later release proves nothing to this one. */
        public static Status of(int code) {
            return code == IDLE.code ? IDLE : code == HELD.code ? HELD : code == CAUGHT_UP.code ? CAUGHT_UP : BEHIND;
        }
    }

    /** The lowest position that the task can still send. One that has caught up does not know what it will get next. */
    public long promisedPosition() {
        return status == Status.BEHIND ? position : UNKNOWN;
    }

    /** A watermark that tells an event time and proves nothing, as those of format 1 are read. */
    public static Watermark ofTime(int partition, long time) {
        return new Watermark(partition, time, time, time, UNKNOWN, 0, Status.BEHIND);
    }
}
