package io.fluxstreams.internal.plan;

import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.record.Origin;
import org.jspecify.annotations.Nullable;

/** An operator that finishes records asynchronously. A task seals an epoch only while none of these is busy. */
public interface AsyncOperator<K, V> extends Operator<K, V> {
    /** Whether it holds a record that it has not finished. */
    boolean busy();

    /** Whether the task should stop admitting input. It must still accept what is already on its way. */
    boolean full();

    /** The lowest timestamp among its unfinished records. Event time downstream must not pass it. */
    default long watermarkHold() {
        return EventClock.NEVER;
    }

    /** The input of the record that has waited longest, if it is known. */
    default @Nullable Origin oldest() {
        return null;
    }

    /** Asks it to finish the records that it has, without waiting for more input. */
    default void drain() {}
}
