package io.fluxstreams.state;

/**
 * The storage under a {@link ByteStore}. It need not defend itself: {@link GuardedStore} closes each thing once, children
 * first, never during a call and with no call afterwards, and advances a cursor on one thread at a time.
 */
interface Backend extends ByteReader {
    void write(Batch batch);

    Snapshot snapshot();

    void close();
}
