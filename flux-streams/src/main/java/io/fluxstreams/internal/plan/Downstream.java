package io.fluxstreams.internal.plan;

import io.fluxstreams.record.StreamRecord;

/** Where an operator's results go. */
@FunctionalInterface
public interface Downstream<K, V> {
    /**
     * Passes a record to the next operators. The error policy handles their failures, so only a fatal one is thrown.
     */
    void forward(StreamRecord<K, V> record);
}
