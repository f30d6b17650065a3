package io.fluxstreams.sql.internal.syntax;

import java.time.Duration;
import java.time.Period;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Time units as SQL spells them. */
public final class Durations {
    private static final Map<String, TimeUnit> UNITS = new TreeMap<>();

    static {
        for (TimeUnit unit :
                List.of(TimeUnit.MILLISECONDS, TimeUnit.SECONDS, TimeUnit.MINUTES, TimeUnit.HOURS, TimeUnit.DAYS)) {
            UNITS.put(unit.name(), unit);
            UNITS.put(unit.name().substring(0, unit.name().length() - 1), unit);
        }
    }

    private Durations() {}

    /** The unit of this name, singular or plural, or null. */
    public static @Nullable TimeUnit unit(String name) {
        return UNITS.get(name);
    }

    /** So many of a unit of the calendar. */
    static Period period(String digits, Name unit) {
        if (digits.length() > 4) {
            throw unit.at().error("A calendar window can have at most 9999 of a unit.");
        }
        int count = Integer.parseInt(digits);
        return switch (unit.text()) {
            case "DAY", "DAYS" -> Period.ofDays(count);
            case "WEEK", "WEEKS" -> Period.ofWeeks(count);
            case "MONTH", "MONTHS" -> Period.ofMonths(count);
            case "YEAR", "YEARS" -> Period.ofYears(count);
            default ->
                throw unit.at().error(unit + " is not a unit of the calendar. Use DAYS, WEEKS, MONTHS or YEARS.");
        };
    }

    /** So many of a unit. */
    public static Duration of(String digits, Name unit) {
        TimeUnit known = unit(unit.text());
        if (known == null) {
            throw unit.unknown(
                    unit + " is not a time unit. Use MILLISECONDS, SECONDS, MINUTES, HOURS or DAYS.", UNITS.keySet());
        }
        try {
            return Duration.ofMillis(Math.multiplyExact(Long.parseLong(digits), known.toMillis(1)));
        } catch (NumberFormatException | ArithmeticException e) {
            throw unit.at().error(digits + " " + unit + " is more milliseconds than a BIGINT holds.");
        }
    }
}
