package io.fluxstreams.sql.internal.value;

import io.fluxstreams.sql.type.SqlType;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;

/** Dates and times as numbers and as text. Text without an offset is in UTC. */
public final class Temporals {
    private static final DateTimeFormatter PARTIAL = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .appendPattern("uuuu[-MM[-dd]]['T'[HH[:mm[:ss")
            .optionalStart()
            .appendFraction(ChronoField.NANO_OF_SECOND, 1, 9, true)
            .optionalEnd()
            .appendPattern("]]]][ ][XXX][XX][X]['['VV']']")
            .parseDefaulting(ChronoField.MONTH_OF_YEAR, 1)
            .parseDefaulting(ChronoField.DAY_OF_MONTH, 1)
            .parseDefaulting(ChronoField.HOUR_OF_DAY, 0)
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);
    private static final DateTimeFormatter TIMESTAMP = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd'T'HH:mm:ss.SSS", Locale.ROOT)
            .withZone(ZoneOffset.UTC);
    private static final long DAY = 86_400_000;

    private Temporals() {}

    /** Days since 1970 for a date, milliseconds of the day for a time, and milliseconds since 1970 for a timestamp. */
    public static long toNumber(Object value) {
        if (value instanceof Instant instant) {
            return instant.toEpochMilli();
        }
        return value instanceof LocalDate date ? date.toEpochDay() : ((LocalTime) value).toNanoOfDay() / 1_000_000;
    }

    /** The reverse of {@link #toNumber}. */
    public static Object fromNumber(SqlType type, long number) {
        return switch (type.kind()) {
            case DATE -> {
                if (number != (int) number) {
                    throw new IllegalArgumentException(
                            number + " is too large for a DATE, which counts days since 1970. Is it a TIMESTAMP?");
                }
                yield LocalDate.ofEpochDay(number);
            }
            case TIME -> {
                if (number < 0 || number >= DAY) {
                    throw new IllegalArgumentException(
                            number + " is not a TIME, which is from 0 to " + (DAY - 1) + " milliseconds.");
                }
                yield LocalTime.ofNanoOfDay(number * 1_000_000);
            }
            default -> Instant.ofEpochMilli(number);
        };
    }

    /** Reads ISO 8601, of which the later parts may be left out, as the given type. */
    public static Object parse(SqlType type, String text) {
        try {
            return switch (type.kind()) {
                case DATE -> parseDateTime(text).toLocalDate();
                case TIME -> LocalTime.parse(text.strip()).truncatedTo(ChronoUnit.MILLIS);
                default -> Instant.ofEpochMilli(parseDateTime(text).toInstant().toEpochMilli());
            };
        } catch (DateTimeException | ArithmeticException e) {
            String example = switch (type.kind()) {
                case DATE -> "2024-03-31";
                case TIME -> "14:30:00";
                default -> "2024-03-31T14:30:00.000+02:00";
            };
            throw new IllegalArgumentException(
                    Casts.quote(text) + " is not a " + type + ". Write it like '" + example + "'.", e);
        }
    }

    private static ZonedDateTime parseDateTime(String text) {
        String iso = text.strip();
        if (iso.length() > 11 && iso.charAt(10) == ' ' && Character.isDigit(iso.charAt(11))) {
            iso = iso.substring(0, 10) + 'T' + iso.substring(11);
        }
        TemporalAccessor parsed = PARTIAL.parse(iso);
        return parsed.query(TemporalQueries.zone()) == null
                ? LocalDateTime.from(parsed).atZone(ZoneOffset.UTC)
                : ZonedDateTime.from(parsed);
    }

    static String format(Instant instant) {
        return TIMESTAMP.format(instant);
    }
}
