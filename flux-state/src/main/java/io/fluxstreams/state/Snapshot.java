package io.fluxstreams.state;

/** A store as it was between two batches. Its checkpoint is the one that belongs to its rows. */
public interface Snapshot extends ByteReader, AutoCloseable {
    /** Frees the snapshot and closes its cursors. Closing again, or after the store, does nothing. */
    @Override
    void close();
}
