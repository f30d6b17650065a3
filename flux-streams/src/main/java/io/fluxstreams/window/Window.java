package io.fluxstreams.window;

import java.time.Instant;

/**
 * A span of event time, in epoch milliseconds. Tumbling, hopping and calendar windows exclude their end; sliding and session
 * windows include it.
 *
 * @param start the first millisecond
 * @param end the end, not before the start
 */
public record Window(long start, long end) {
    /** The window between two times, of which it keeps the whole milliseconds. */
    public static Window of(Instant start, Instant end) {
        return new Window(start.toEpochMilli(), end.toEpochMilli());
    }

    /** The start. */
    public Instant startTime() {
        return Instant.ofEpochMilli(start);
    }

    /** The end. */
    public Instant endTime() {
        return Instant.ofEpochMilli(end);
    }
}
