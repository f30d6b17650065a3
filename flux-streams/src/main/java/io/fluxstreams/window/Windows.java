package io.fluxstreams.window;

import io.fluxstreams.internal.format.Times;
import java.time.Duration;
import java.time.Instant;
import java.time.Period;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How event time is cut into windows, how long they take records, and how long they are kept. Immutable.
 *
 * <pre>{@code
 * Windows.tumbling(Duration.ofMinutes(1)).withGrace(Duration.ofSeconds(5)).withRetention(Duration.ofDays(1))
 * }</pre>
 *
 * <p>Durations are whole milliseconds. Every method throws {@link IllegalArgumentException} for one that makes no sense.
 */
public final class Windows {
    private static final long MAX_OVERLAP = 100_000;

    /** The ways to cut time. More may come. */
    public enum Kind {
        /** Of one size, end to end. */
        TUMBLING,
        /** Of one size, overlapping. */
        HOPPING,
        /** Of one size, placed by the records. */
        SLIDING,
        /** As long as the records keep coming. */
        SESSION,
        /** Days, weeks, months or years in a time zone, end to end. */
        CALENDAR
    }

    private final Kind kind;
    private final long size;
    private final long advance;
    private final long grace;
    private final @Nullable Long retention;
    private final boolean finalResults;
    private final long offset;
    private final @Nullable CalendarGrid calendar;

    private Windows(
            Kind kind,
            long size,
            long advance,
            long grace,
            @Nullable Long retention,
            boolean finalResults,
            long offset,
            @Nullable CalendarGrid calendar) {
        this.kind = kind;
        this.size = size;
        this.advance = advance;
        this.grace = grace;
        this.retention = retention;
        this.finalResults = finalResults;
        this.offset = offset;
        this.calendar = calendar;
        if (retention != null && retention < Times.plus(size, grace)) {
            throw new IllegalArgumentException("A retention of " + retention + " ms would delete windows that are still"
                    + " open. Make it at least their " + sizeName() + " plus their grace, " + Times.plus(size, grace)
                    + " ms.");
        }
    }

    /** Windows {@code [start, start + size)} that begin at the multiples of their size since the epoch. */
    public static Windows tumbling(Duration size) {
        long millis = millis("size", size, 1);
        return new Windows(Kind.TUMBLING, millis, millis, 0, null, false, 0, null);
    }

    /**
     * Windows {@code [start, start + size)} that begin at the multiples of the advance since the epoch. A record falls
     * into {@code size / advance} of them, which may be up to 100,000.
     */
    public static Windows hopping(Duration size, Duration advance) {
        long length = millis("size", size, 1);
        long step = millis("advance", advance, 1);
        if (step > length) {
            throw new IllegalArgumentException("Windows of " + length + " ms that advance by " + step
                    + " ms would leave records out. The size comes first, and the advance may not exceed it.");
        }
        if ((length - 1) / step >= MAX_OVERLAP) {
            throw new IllegalArgumentException("Windows of " + length + " ms that advance by " + step + " ms would put"
                    + " each record into more than " + MAX_OVERLAP
                    + " of them. Advance further, or use sliding windows.");
        }
        return new Windows(step == length ? Kind.TUMBLING : Kind.HOPPING, length, step, 0, null, false, 0, null);
    }

    /**
     * One window for each distinct set of a key's records that lie within a time difference of each other: for a record
     * at {@code t}, {@code [t - difference, t]}, and {@code [t + 1, t + 1 + difference]} once that has a record.
     */
    public static Windows sliding(Duration difference) {
        return new Windows(Kind.SLIDING, millis("time difference", difference, 0), 0, 0, null, false, 0, null);
    }

    /** Windows {@code [first, last]} over a key's records that follow each other at no more than the gap. */
    public static Windows session(Duration gap) {
        return new Windows(Kind.SESSION, millis("gap", gap, 0), 0, 0, null, false, 0, null);
    }

    /**
     * Windows {@code [start, end)} from one midnight in a time zone to a later one, so that a day has 23 or 25 hours when
     * the clocks change. Weeks begin on Monday. Other periods count from 1 January 1970, which makes three months a quarter.
     *
     * @param period a number of days or weeks, or else of months or years
     */
    public static Windows calendar(Period period, ZoneId zone) {
        return new Windows(Kind.CALENDAR, 0, 0, 0, null, false, 0, new CalendarGrid(period, zone, 0));
    }

    /**
     * These tumbling, hopping or calendar windows, beginning this much later, or earlier if it is negative. For calendar
     * windows it is local time: with six hours, every day begins at 06:00. If the clocks skip that time the window begins
     * as they jump, and if they show it twice, at the first.
     *
     * <p>A window that would begin before the epoch begins there.
     */
    public Windows withOffset(Duration offset) {
        long millis = millis("offset", offset.abs(), 0) * (offset.isNegative() ? -1 : 1);
        if (calendar != null) {
            CalendarGrid moved = new CalendarGrid(calendar.period, calendar.zone, millis);
            return new Windows(kind, size, advance, grace, retention, finalResults, millis, moved);
        }
        if (advance == 0) {
            throw new IllegalArgumentException("The records place " + this + ", so these can have no offset.");
        }
        return new Windows(kind, size, advance, grace, retention, finalResults, Math.floorMod(millis, advance), null);
    }

    /** These windows, staying open this much longer for records that come out of order. The default is no grace. */
    public Windows withGrace(Duration grace) {
        return new Windows(kind, size, advance, millis("grace", grace, 0), retention, finalResults, offset, calendar);
    }

    /**
     * These windows, kept for queries until event time is this far beyond their start, or a session's last record. By
     * default a window is deleted once it has closed, and it never is before.
     */
    public Windows withRetention(Duration retention) {
        return new Windows(
                kind, size, advance, grace, millis("retention", retention, 0), finalResults, offset, calendar);
    }

    /** These windows, each giving one result when it closes rather than one for every record. */
    public Windows finalResults() {
        return new Windows(kind, size, advance, grace, retention, true, offset, calendar);
    }

    /** The way that time is cut. */
    public Kind kind() {
        return kind;
    }

    /**
     * The tumbling or calendar window that a time falls into, as for a lookup in a windowed table.
     *
     * @throws IllegalStateException for other windows, of which a time can be in several
     */
    public Window windowAt(Instant time) {
        long timestamp = Times.millis(time);
        if (timestamp < 0) {
            throw new IllegalArgumentException("No window has " + time + ", which is before the epoch.");
        }
        if (calendar != null) {
            return calendar.windowAt(timestamp);
        }
        if (kind != Kind.TUMBLING) {
            throw new IllegalStateException(
                    "A time does not fall into one of the " + this + " alone. Find them with Selection.inWindows.");
        }
        long start = timestamp - Math.floorMod(timestamp - offset, size);
        return new Window(Math.max(0, start), Times.plus(start, size));
    }

    /** The size, the time difference or the gap; zero for calendar windows, whose sizes differ. */
    public Duration size() {
        return Duration.ofMillis(size);
    }

    /** The distance between starts; zero where the records or the calendar decide it. */
    public Duration advance() {
        return Duration.ofMillis(advance);
    }

    /** How much later the windows begin. For tumbling and hopping windows it is reduced to less than the advance. */
    public Duration offset() {
        return Duration.ofMillis(offset);
    }

    /** The length of calendar windows; null for others. */
    public @Nullable Period period() {
        return calendar == null ? null : calendar.period;
    }

    /** The time zone of calendar windows; null for others. */
    public @Nullable ZoneId zone() {
        return calendar == null ? null : calendar.zone;
    }

    /** How much longer a window stays open. */
    public Duration grace() {
        return Duration.ofMillis(grace);
    }

    /** How long a window is kept. */
    public Duration retention() {
        return Duration.ofMillis(retention == null ? Times.plus(size, grace) : retention);
    }

    /** Whether a window gives only its final result. */
    public boolean givesFinalResults() {
        return finalResults;
    }

    @Override
    public String toString() {
        return kind.name().toLowerCase(Locale.ROOT) + " windows ("
                + (calendar == null ? sizeName() + " " + size + " ms" : calendar.period + " in " + calendar.zone)
                + (offset == 0 ? "" : ", offset " + offset + " ms")
                + (kind == Kind.HOPPING ? ", advance " + advance + " ms" : "") + ", grace " + grace + " ms"
                + (finalResults ? ", final results)" : ")");
    }

    private String sizeName() {
        return kind == Kind.SESSION ? "gap" : kind == Kind.SLIDING ? "time difference" : "size";
    }

    static long millis(String what, Duration duration, long least) {
        if (Objects.requireNonNull(duration, what).compareTo(Duration.ofMillis(least)) < 0) {
            throw new IllegalArgumentException(
                    "A window's " + what + " must be " + least + " ms or more, not " + duration + ".");
        }
        long millis = Times.millis(duration);
        if (millis != Long.MAX_VALUE && !duration.equals(Duration.ofMillis(millis))) {
            throw new IllegalArgumentException(
                    "A window's " + what + " must be whole milliseconds, as timestamps are, not " + duration + ".");
        }
        return millis;
    }
}
