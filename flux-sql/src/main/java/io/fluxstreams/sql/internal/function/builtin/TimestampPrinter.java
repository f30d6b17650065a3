package io.fluxstreams.sql.internal.function.builtin;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import org.jspecify.annotations.Nullable;

/** Prints timestamps in one pattern. Neighbouring records are mostly of the same second, so it remembers recent seconds. */
final class TimestampPrinter {
    private static final int SLOTS = 32;

    private record Printed(long second, ZoneId zone, String text) {}

    private final DateTimeFormatter formatter;
    private final boolean showsFractions;

    /** Threads share it without a lock, since each entry is immutable. */
    private final @Nullable Printed[] recent = new Printed[SLOTS];

    TimestampPrinter(String pattern, DateTimeFormatter formatter) {
        this.formatter = formatter;
        this.showsFractions = pattern.chars().anyMatch(letter -> "SAnN".indexOf(letter) >= 0);
    }

    String print(Instant timestamp, ZoneId zone) {
        if (showsFractions) {
            return formatter.format(timestamp.atZone(zone));
        }
        long second = timestamp.getEpochSecond();
        int slot = Math.floorMod(second, SLOTS);
        Printed printed = recent[slot];
        if (printed == null || printed.second != second || !printed.zone.equals(zone)) {
            printed = new Printed(second, zone, formatter.format(timestamp.atZone(zone)));
            recent[slot] = printed;
        }
        return printed.text;
    }
}
