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
 */
public record Health(
        State state,
        boolean stalled,
        long lag,
        List<Restore> restores,
        List<Watermark> watermarks,
        List<String> waiting,
        List<Fill> fills) {
    /** Creates the health of an instance that fills nothing. */
    public Health(
            State state,
            boolean stalled,
            long lag,
            List<Restore> restores,
            List<Watermark> watermarks,
            List<String> waiting) {
        this(state, stalled, lag, restores, watermarks, waiting, List.of());
    }

    /** Creates the health of an instance that has no watermarks and no waiting task. */
    public Health(State state, boolean stalled, long lag, List<Restore> restores) {
        this(state, stalled, lag, restores, List.of(), List.of());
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

    /** Whether the instance has all its state and is not stuck. */
    public boolean ready() {
        return (state == State.RUNNING || state == State.PAUSED) && !stalled;
    }
}
