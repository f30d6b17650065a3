package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.time.Instant;
import java.time.Period;
import java.time.temporal.ChronoUnit;

/**
 * A window definition in milliseconds, with the rules of every kind put in terms of a window's end.
 *
 * @param size the size, time difference or gap
 * @param closeDelay a window is closed once time is this far beyond its end
 * @param expiryDelay a window is deleted once time is this far beyond its end. For calendar windows it counts from the start
 */
record WindowSpec(
        Windows windows,
        Windows.Kind kind,
        long size,
        long advance,
        long offset,
        long closeDelay,
        long expiryDelay,
        boolean finalResults) {
    static WindowSpec of(Windows windows) {
        long size = windows.size().toMillis();
        long grace = windows.grace().toMillis();
        long retention = windows.retention().toMillis();
        long closeDelay = switch (windows.kind()) {
            case TUMBLING, HOPPING, CALENDAR -> grace;
            case SLIDING -> Times.plus(grace, 1);
            case SESSION -> Times.plus(Times.plus(size, grace), 1);
        };
        long expiryDelay = switch (windows.kind()) {
            case TUMBLING, HOPPING -> Math.max(closeDelay, retention - size);
            // New sliding windows are made from earlier ones, which may have closed.
            case SLIDING -> Math.max(Times.plus(closeDelay, Times.plus(size, 1)), retention - size);
            case SESSION, CALENDAR -> Math.max(closeDelay, retention);
        };
        return new WindowSpec(
                windows,
                windows.kind(),
                size,
                windows.advance().toMillis(),
                windows.offset().toMillis(),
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

    /** The latest end of a window that is to be deleted at this time. */
    long lastEndExpired(long time) {
        long passed = lastEndPassed(time, expiryDelay);
        return kind != Windows.Kind.CALENDAR || passed < 0
                ? passed
                : Math.min(windowAt(passed).end(), lastEndPassed(time, closeDelay));
    }

    /** How long even the longest window is kept beyond its end. */
    long leastExpiryDelay() {
        Period period = windows.period();
        if (period == null) {
            return expiryDelay;
        }
        // Clocks go back by two hours at most.
        Duration longest = Duration.ofDays(31 * period.toTotalMonths() + period.get(ChronoUnit.DAYS))
                .plusHours(2);
        return Math.max(closeDelay, expiryDelay - longest.toMillis());
    }

    /** For tumbling and calendar windows. */
    Window windowAt(long timestamp) {
        return windows.windowAt(Instant.ofEpochMilli(timestamp));
    }

    /**
     * The start of the first tumbling or hopping window that ends after a time. The first of all is the one that the epoch
     * begins, which with an offset has a negative start.
     */
    long firstStartEndingAfter(long time) {
        long first = offset == 0 ? 0 : offset - advance;
        if (time < first + size) {
            return first;
        }
        long passed = time - size;
        return Times.plus(passed - Math.floorMod(passed - offset, advance), advance);
    }

    /** For tumbling, hopping and calendar windows, a number that two timestamps share if they are in the same ones. */
    long paneOf(long timestamp) {
        return kind == Windows.Kind.CALENDAR
                ? windowAt(timestamp).start()
                : firstStartEndingAfter(timestamp) + (timestamp - Math.floorMod(timestamp - offset, advance));
    }

    /** The lowest timestamp that the result of a window can have, if it ends after this time. */
    long lowestTimestampEndingAfter(long time) {
        return switch (kind) {
            case TUMBLING, HOPPING -> Math.max(0, firstStartEndingAfter(time));
            case CALENDAR -> windowAt(Math.max(0, time)).start();
            case SLIDING -> Math.max(0, Times.minus(time + 1, size));
            case SESSION -> Math.max(0, time + 1);
        };
    }
}
