package io.fluxstreams.state;

import java.nio.file.Path;

/** An ordered store of byte rows that changes by atomic batches. Get one from {@link Stores}. */
public interface ByteStore extends ByteReader, AutoCloseable {
    /** Applies all of a batch or none of it. Readers see it once this returns. */
    void write(Batch batch);

    /**
     * As {@link #write}, for a batch that more will soon follow. The store may keep it in memory and write several as
     * one, so that a row which they all change is written once. Readers see it at once all the same. A crash may lose
     * the latest of such batches, each whole and with its checkpoint, and a failure to write them shows in a later call.
     */
    default void writeDeferred(Batch batch) {
        write(batch);
    }

    /** Freezes the present rows and checkpoint for reading, without copying them. Close the result. */
    Snapshot snapshot();

    /**
     * Makes a directory, which must not exist yet, into a closed store with the present rows and checkpoint. Within one
     * file system the two share their table files, whose names end in {@code .sst} and which never change, so it takes
     * little time and room. Writers wait briefly.
     *
     * @throws UnsupportedOperationException if the store is in memory
     */
    default void copyTo(Path directory) {
        throw new UnsupportedOperationException("Only a store on disk can be copied to a directory.");
    }

    /** Reads all the store's table files, and fails with {@link StoreException.Reason#DAMAGED} if a checksum is wrong. */
    default void verify() {}

    /** Returns how many cursors and snapshots are open. Each keeps old rows alive, so a growing number is a leak. */
    int openReaders();

    /**
     * Waits for calls in progress, then closes the store with its cursors and snapshots. From then on they all fail with
     * {@link StoreException.Reason#CLOSED}. Closing again does nothing.
     */
    @Override
    void close();
}
