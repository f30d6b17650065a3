package io.fluxstreams.status;

import java.util.List;

/**
 * One instance's condition at a moment.
 *
 * @param state where the instance is in its life
 * @param stalled whether input is waiting, or the brokers are away, and nothing has been committed for too long
 * @param lag the number of input records that this instance's tasks have yet to commit
 * @param restores the partitions of stores that are loading
 */
public record Health(State state, boolean stalled, long lag, List<Restore> restores) {
    /**
     * A partition of a store that is loading from its changelog.
     *
     * @param store the name of a table, or of a store that an operator keeps for itself
     * @param partition the partition
     * @param done the offsets read so far
     * @param total the offsets to read in all
     */
    public record Restore(String store, int partition, long done, long total) {}

    /** Whether the instance has not failed or stopped. */
    public boolean live() {
        return state != State.FAILED && state != State.STOPPED;
    }

    /** Whether the instance has all its state and is not stuck. */
    public boolean ready() {
        return (state == State.RUNNING || state == State.PAUSED) && !stalled;
    }
}
