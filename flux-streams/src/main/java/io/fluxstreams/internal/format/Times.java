package io.fluxstreams.internal.format;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoField;

/** Saturating arithmetic on milliseconds: a result stops at the limits of {@code long} instead of overflowing. */
public final class Times {
    private static final Duration LONGEST = Duration.ofMillis(Long.MAX_VALUE);
    private static final Instant EARLIEST = Instant.ofEpochMilli(Long.MIN_VALUE);
    private static final Instant LATEST = Instant.ofEpochMilli(Long.MAX_VALUE);

    private Times() {}

    public static long plus(long a, long b) {
        long sum = a + b;
        return ((a ^ sum) & (b ^ sum)) >= 0 ? sum : a < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
    }

    public static long minus(long a, long b) {
        long difference = a - b;
        return ((a ^ b) & (a ^ difference)) >= 0 ? difference : a < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
    }

    /** Converts an instant, rounding down. */
    public static long millis(Instant time) {
        return time.isAfter(LATEST) ? Long.MAX_VALUE : time.isBefore(EARLIEST) ? Long.MIN_VALUE : time.toEpochMilli();
    }

    /** The first millisecond that is not before an instant. */
    public static long millisRoundedUp(Instant time) {
        return plus(millis(time), time.get(ChronoField.NANO_OF_SECOND) % 1_000_000 == 0 ? 0 : 1);
    }

    /** Converts a duration, which must not be negative. */
    public static long millis(Duration duration) {
        return duration.compareTo(LONGEST) >= 0 ? Long.MAX_VALUE : duration.toMillis();
    }
}
