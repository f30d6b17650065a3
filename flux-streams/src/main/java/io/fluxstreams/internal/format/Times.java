package io.fluxstreams.internal.format;

import java.time.Duration;

/** Saturating arithmetic on milliseconds: a result stops at the limits of {@code long} instead of overflowing. */
public final class Times {
    private static final Duration LONGEST = Duration.ofMillis(Long.MAX_VALUE);

    private Times() {}

    public static long plus(long a, long b) {
        long sum = a + b;
        return ((a ^ sum) & (b ^ sum)) >= 0 ? sum : a < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
    }

    public static long minus(long a, long b) {
        long difference = a - b;
        return ((a ^ b) & (a ^ difference)) >= 0 ? difference : a < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
    }

    /** Converts a duration, which must not be negative. */
    public static long millis(Duration duration) {
        return duration.compareTo(LONGEST) >= 0 ? Long.MAX_VALUE : duration.toMillis();
    }
}
