package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.window.Windows;

/**
 * A window definition in milliseconds, with the rules of every kind put in terms of a window's end.
 *
 * @param size the size, time difference or gap
 * @param closeDelay a window is closed once time is this far beyond its end
 * @param expiryDelay a window is deleted once time is this far beyond its end
 */
record WindowSpec(Windows.Kind kind, long size, long advance, long closeDelay, long expiryDelay, boolean finalResults) {
    static WindowSpec of(Windows windows) {
        long size = windows.size().toMillis();
        long grace = windows.grace().toMillis();
        long retention = windows.retention().toMillis();
        long closeDelay = switch (windows.kind()) {
            case TUMBLING, HOPPING -> grace;
            case SLIDING -> Times.plus(grace, 1);
            case SESSION -> Times.plus(Times.plus(size, grace), 1);
        };
        long expiryDelay = switch (windows.kind()) {
            case TUMBLING, HOPPING -> Math.max(closeDelay, retention - size);
            // New sliding windows are made from earlier ones, which may have closed.
            case SLIDING -> Math.max(Times.plus(closeDelay, Times.plus(size, 1)), retention - size);
            case SESSION -> Math.max(closeDelay, retention);
        };
        return new WindowSpec(
                windows.kind(),
                size,
                windows.advance().toMillis(),
                closeDelay,
                expiryDelay,
                windows.givesFinalResults());
    }

    /**
     * The latest window end that time has passed by the delay. An end or a delay of {@code Long.MAX_VALUE} never
     * passes.
     */
    static long lastEndPassed(long time, long delay) {
        return delay == Long.MAX_VALUE ? -1 : Math.min(Long.MAX_VALUE - 1, Times.minus(time, delay));
    }

    /** The start of the first tumbling or hopping window that ends after a time. */
    long firstStartEndingAfter(long time) {
        return time < size ? 0 : Times.plus(time - size - (time - size) % advance, advance);
    }

    /** The lowest timestamp that the result of a window can have, if it ends after this time. */
    long lowestTimestampEndingAfter(long time) {
        return switch (kind) {
            case TUMBLING, HOPPING -> firstStartEndingAfter(time);
            case SLIDING -> Math.max(0, Times.minus(time + 1, size));
            case SESSION -> Math.max(0, time + 1);
        };
    }
}
