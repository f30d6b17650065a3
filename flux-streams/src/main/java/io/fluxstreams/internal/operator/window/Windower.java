package io.fluxstreams.internal.operator.window;

import io.fluxstreams.record.StreamRecord;

/** Adds records to the windows of one kind. */
interface Windower<K, I> {
    /** How many of a record's windows were still open. */
    enum Outcome {
        ALL,
        SOME,
        NONE;

        static Outcome of(boolean accepted, boolean anyClosed) {
            return !accepted ? NONE : anyClosed ? SOME : ALL;
        }
    }

    /** Adds a record, given its serialized key. */
    Outcome add(StreamRecord<K, I> record, byte[] key);

    /** Deletes a row whose retention has passed, and what else was kept for it. */
    void expire(byte[] rowKey, long timestamp);
}
