package io.fluxstreams.window;

/**
 * A span of event time, in epoch milliseconds. Tumbling and hopping windows exclude their end; sliding and session
 * windows include it.
 *
 * @param start the first millisecond
 * @param end the end, not before the start
 */
public record Window(long start, long end) {}
