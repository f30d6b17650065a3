package io.fluxstreams.state;

import java.nio.file.Path;

/**
 * The storage under a {@link ByteStore}. It needs no guards of its own. {@link GuardedStore} closes each resource once,
 * children first and never during a call, makes no call afterwards, and advances a cursor on one thread at a time.
 */
interface Backend extends ByteReader {
    void write(Batch batch);

    default void writeDeferred(Batch batch) {
        write(batch);
    }

    Snapshot snapshot();

    default void copyTo(Path directory) {
        throw new UnsupportedOperationException("Only a store on disk can be copied to a directory.");
    }

    default void verify() {}

    void close();
}
