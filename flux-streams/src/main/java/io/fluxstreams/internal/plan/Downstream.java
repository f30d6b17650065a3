package io.fluxstreams.internal.plan;

import io.fluxstreams.record.StreamRecord;

/** Where an operator's results go. */
@FunctionalInterface
public interface Downstream<K, V> {
    /** Runs the record through the operators that follow. It throws only what ends the task. */
    void forward(StreamRecord<K, V> record);
}
