package io.fluxstreams.internal.plan;

import io.fluxstreams.internal.time.EventClock;

/** An operator that finishes records later. An epoch is sealed only while none of a task's is busy. */
public interface AsyncOperator<K, V> extends Operator<K, V> {
    /** Whether it holds a record that it has not finished. */
    boolean busy();

    /** Whether the task should stop admitting input. It must still accept what is already on its way. */
    boolean full();

    /** The lowest timestamp among the records whose results it has yet to forward. */
    default long watermarkHold() {
        return EventClock.NEVER;
    }

    /** Asks it to finish what it holds without waiting for more. */
    default void drain() {}
}
