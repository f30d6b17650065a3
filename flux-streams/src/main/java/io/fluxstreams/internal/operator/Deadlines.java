package io.fluxstreams.internal.operator;

import io.fluxstreams.internal.time.EventClock;

/** A stored queue of things that fall due on one clock. */
interface Deadlines {
    /** The earliest time in the queue, or {@link EventClock#NEVER}. */
    long firstTime();

    /** Takes the earliest item off the queue, and acts on it. */
    void fireFirst();

    /** Acts out of turn on what is due for the key of a record that cannot wait for the whole queue. */
    default void fireKey(Object key, long now) {}
}
