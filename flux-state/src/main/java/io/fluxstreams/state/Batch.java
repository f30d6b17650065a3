package io.fluxstreams.state;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * Changes that a store applies atomically. Add them in any order; of several changes to one key, the last wins.
 *
 * <p>Arrays are handed over, and a store may keep them: never change one afterwards. A batch is built by one
 * thread at a time. Writing it leaves it as it is, so it can be written again.
 */
public final class Batch {
    private final PackedChanges changes = new PackedChanges();
    private byte @Nullable [] checkpoint;

    /** Starts an empty batch. */
    public Batch() {}

    /** Sets the value of a key. */
    public Batch put(byte[] key, byte[] value) {
        changes.add(requireNonNull(key, "key"), requireNonNull(value, "value is null; use delete(key)"));
        return this;
    }

    /** Removes a key, if it is there. */
    public Batch delete(byte[] key) {
        changes.add(requireNonNull(key, "key"), null);
        return this;
    }

    /**
     * Replaces the store's checkpoint: bytes of your own that say how far its rows have come, such as a log offset. It is
     * not a row and never shows in a scan. A batch without one leaves the store's as it is.
     */
    public Batch checkpoint(byte[] opaque) {
        checkpoint = requireNonNull(opaque, "checkpoint");
        return this;
    }

    /** Returns how many puts and deletes were added. */
    public int size() {
        return changes.count();
    }

    /** Returns whether there is neither a change nor a checkpoint. */
    public boolean isEmpty() {
        return changes.count() == 0 && checkpoint == null;
    }

    /** Adds a later batch, so that this one has the effect of both. */
    void append(Batch later) {
        changes.addAll(later.changes);
        checkpoint = later.checkpoint != null ? later.checkpoint : checkpoint;
    }

    PackedChanges changes() {
        return changes;
    }

    byte @Nullable [] newCheckpoint() {
        return checkpoint;
    }
}
