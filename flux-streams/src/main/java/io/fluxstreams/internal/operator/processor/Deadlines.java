package io.fluxstreams.internal.operator.processor;

import io.fluxstreams.internal.time.EventClock;

/** A stored queue of things that fall due on one clock. */
interface Deadlines {
    /** The earliest time in the queue, or {@link EventClock#NEVER}. */
    long firstTime();

    /** Takes the earliest item off the queue, and acts on it. */
    void fireFirst();

    /** The time of the item that a record of this key must not overtake, or {@link EventClock#NEVER}. */
    default long timeOf(Object key) {
        return EventClock.NEVER;
    }

    /** Acts on that item out of turn. */
    default void fireKey(Object key) {}
}
