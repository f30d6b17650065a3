package io.fluxstreams.window;

import io.fluxstreams.internal.format.Times;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Period;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.util.Objects;

/** Cuts time at the starts of days, weeks, months or years in a time zone. Thread-safe. */
final class CalendarGrid {
    private static final LocalDate FIRST_MONDAY = LocalDate.of(1970, 1, 5);
    private static final int MAX_YEARS = 1_000;

    final Period period;
    final ZoneId zone;
    private final long offset;
    private final ChronoUnit unit;
    private final long units;
    private final LocalDateTime anchor;

    /** Most records fall into the window of the one before. A race only costs a calculation. */
    private volatile Window last = new Window(0, 0);

    /** @param offset in milliseconds of local time */
    CalendarGrid(Period period, ZoneId zone, long offset) {
        long months = period.toTotalMonths();
        long days = period.get(ChronoUnit.DAYS);
        if (months < 0
                || days < 0
                || (months == 0) == (days == 0)
                || months > 12 * MAX_YEARS
                || days > 365 * MAX_YEARS) {
            throw new IllegalArgumentException("Calendar windows last a number of days or weeks, or else of months or"
                    + " years, up to " + MAX_YEARS + " years. " + period + " is neither.");
        }
        long shortest = Duration.ofDays(days + 28 * months).toMillis();
        if (offset <= -shortest || offset >= shortest) {
            throw new IllegalArgumentException("An offset of " + Duration.ofMillis(offset)
                    + " is too long for windows of " + period + ". Keep it below the length of the shortest.");
        }
        this.period = period.normalized();
        this.zone = Objects.requireNonNull(zone, "zone");
        this.offset = offset;
        this.unit = months > 0 ? ChronoUnit.MONTHS : ChronoUnit.DAYS;
        this.units = months + days;
        this.anchor = (days > 0 && days % 7 == 0 ? FIRST_MONDAY : LocalDate.EPOCH).atStartOfDay();
    }

    Window windowAt(long timestamp) {
        Window window = last;
        if (timestamp < window.start() || timestamp >= window.end()) {
            LocalDateTime local = LocalDateTime.ofInstant(Instant.ofEpochMilli(timestamp), zone);
            // Only a guess: local time repeats and jumps, and the offset is left out.
            long index = unit.between(anchor, local) / units;
            while (start(index) > timestamp) {
                index--;
            }
            while (start(index + 1) <= Math.min(timestamp, Long.MAX_VALUE - 1)) {
                index++;
            }
            window = new Window(Math.max(0, start(index)), start(index + 1));
            last = window;
        }
        return window;
    }

    /** The first moment at which the zone's clocks show a window's local start, or a later time. */
    private long start(long index) {
        LocalDateTime local = anchor.plus(index * units, unit).plus(offset, ChronoUnit.MILLIS);
        ZoneOffsetTransition change = zone.getRules().getTransition(local);
        return Times.millis(
                change != null && change.isGap()
                        ? change.getInstant()
                        : local.atZone(zone).toInstant());
    }
}
