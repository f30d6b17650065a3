package io.fluxstreams.status;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One instance's condition at a moment.
 *
 * @param state where the instance is in its life
 * @param stalled whether input is waiting, or the brokers are away, and nothing has been committed for too long
 * @param lag the number of input records that this instance's tasks have yet to commit
 * @param restores the partitions of stores that are loading
 * @param watermarks how far event time has come, for each operator that uses it and each ordered repartition
 * @param waiting for each task that is waiting to retry a failure, what has failed. The text is for people
 * @param fills the partitions of stores that a change of the topology has left incomplete, and that are being filled
 * @param lags the lag of each input partition of this instance's tasks
 * @param stalls for each task that is stalled, where and why
 * @param disconnected whether the brokers have not answered for some seconds, so that tables and lags may be stale
 * @param failure why the instance has failed; null if it has not. The text is for people, and can quote a record
 * @param ready whether a load balancer should send it requests. By default that is so while the instance has all its
 *     state and is not stalled; the setting {@code health.readiness} offers another rule
 */
public record Health(
        State state,
        boolean stalled,
        long lag,
        List<Restore> restores,
        List<Watermark> watermarks,
        List<String> waiting,
        List<Fill> fills,
        List<Lag> lags,
        List<Stall> stalls,
        boolean disconnected,
        @Nullable String failure,
        boolean ready) {
    /** Creates the health of an instance that has no further details, and the default readiness. */
    public Health(State state, boolean stalled, long lag, List<Restore> restores) {
        this(
                state,
                stalled,
                lag,
                restores,
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                false,
                null,
                (state == State.RUNNING || state == State.PAUSED) && !stalled);
    }

    /**
     * How far event time has come for one operator in one partition.
     *
     * @param operator the name of the operator, or of the repartition whose records are being put in order
     * @param partition the partition
     * @param time in epoch milliseconds; -1 until something has moved it
     * @param heldBy the partition upstream that keeps the time from later records which have arrived; null if none does
     */
    public record Watermark(
            String operator,
            int partition,
            long time,
            @Nullable Upstream heldBy) {}

    /**
     * A partition that an operator waits for. Its task has a backlog, is not running, or has not been quiet for long.
     *
     * @param topic the topic that the task reads
     * @param partition the partition
     */
    public record Upstream(String topic, int partition) {}

    /**
     * How far one input partition is behind.
     *
     * @param topic a source topic, or a repartition topic, where one offset can hold many records
     * @param partition the partition
     * @param lag the offsets that have yet to be committed
     */
    public record Lag(String topic, int partition, long lag) {}

    /**
     * A task that has committed nothing for {@code stall.timeout.ms}.
     *
     * @param task its stage and partition number, as in {@code 0_3}
     * @param topic the input that it is stuck on, or else the one with the greatest lag
     * @param partition that input's partition
     * @param operator the operator that holds it up; null if none does, or it is not known which
     * @param cause the kind of cause
     * @param detail the cause and its remedy, for people. It quotes no record
     */
    public record Stall(
            String task,
            String topic,
            int partition,
            @Nullable String operator,
            StallCause cause,
            String detail) {
        /** The stall as the log gives it. */
        @Override
        public String toString() {
            return "Task " + task + " is stalled on " + topic + "-" + partition
                    + (operator == null ? "" : " in " + operator) + " (" + cause + "). " + detail;
        }
    }

    /** What holds up a stalled task. More causes may come. */
    public enum StallCause {
        /** An asynchronous call has not ended. */
        CALL,
        /** A function of the application blocks or loops, in this task or in others that hold every worker. */
        FUNCTION,
        /** A record keeps failing, and the error policy is to retry it. */
        RETRY,
        /** The subscriber of {@code toFlux} is missing, or asks for no more. */
        SUBSCRIBER,
        /** The task merges its input in timestamp order, and waits for the watermark of a task upstream. */
        WATERMARK,
        /** The brokers do not answer, deliver no input, or do not take a commit. */
        BROKERS,
        /** The brokers are throttling the producer. */
        QUOTA,
        /** A local store does not answer. */
        DISK,
        /** None of the others could be seen. */
        UNKNOWN
    }

    /**
     * A partition of a store that is loading from its changelog.
     *
     * @param store the name of a table, or of a store that an operator keeps for itself
     * @param partition the partition
     * @param done the offsets read so far
     * @param total the offsets to read in all
     */
    public record Restore(String store, int partition, long done, long total) {}

    /**
     * A task's part in filling a store. Both figures are for the current step, since this instance began it.
     *
     * @param store the name of a table, or of a store that an operator keeps for itself
     * @param partition the partition that is being filled, or whose rows are being sent to the store
     * @param done the offsets read or the rows handled so far
     * @param total the offsets to read in all; -1 for rows, whose number is not known beforehand
     */
    public record Fill(String store, int partition, long done, long total) {}

    /** Whether the instance has not failed or stopped. */
    public boolean live() {
        return state != State.FAILED && state != State.STOPPED;
    }
}
