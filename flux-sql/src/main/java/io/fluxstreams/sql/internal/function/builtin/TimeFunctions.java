package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.internal.value.Casts;
import java.text.ParsePosition;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.time.temporal.WeekFields;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** Where no zone is given it is UTC, and names are English, so that every instance gives the same result. */
final class TimeFunctions {
    private static final String UTC = "Z";
    private static final long DAY = 86_400_000;
    private static final Compilations<DateTimeFormatter> PATTERNS =
            new Compilations<>(pattern -> new DateTimeFormatterBuilder()
                    .parseCaseInsensitive()
                    .appendPattern(pattern)
                    .toFormatter(Locale.ENGLISH));
    private static final Compilations<TimestampPrinter> PRINTERS =
            new Compilations<>(pattern -> new TimestampPrinter(pattern, PATTERNS.get(pattern)));
    private static final Compilations<ZoneId> ZONES = new Compilations<>(name -> ZoneId.of(name, ZoneId.SHORT_IDS));

    /** The fields that can be left over when a pattern gives only part of a date or a time, the larger first. */
    private static final List<ChronoField> PARTS = List.of(
            ChronoField.YEAR_OF_ERA,
            ChronoField.YEAR,
            ChronoField.MONTH_OF_YEAR,
            ChronoField.DAY_OF_MONTH,
            ChronoField.DAY_OF_YEAR,
            ChronoField.AMPM_OF_DAY,
            ChronoField.HOUR_OF_AMPM,
            ChronoField.HOUR_OF_DAY,
            ChronoField.MINUTE_OF_HOUR,
            ChronoField.SECOND_OF_MINUTE,
            ChronoField.NANO_OF_SECOND);

    private TimeFunctions() {}

    @SqlFunction(
            value = "The days since 1970 of a date, or of today in UTC.",
            examples = "UNIX_DATE('1970-02-01') gives 31")
    static int unixDate() {
        return unixDate(LocalDate.now(ZoneOffset.UTC));
    }

    @SqlFunction
    static int unixDate(LocalDate date) {
        return Math.toIntExact(date.toEpochDay());
    }

    @SqlFunction(
            value = "The milliseconds since 1970 of a timestamp, or of now.",
            examples = "UNIX_TIMESTAMP('1970-01-01T00:01') gives 60000")
    static long unixTimestamp() {
        return System.currentTimeMillis();
    }

    @SqlFunction
    static long unixTimestamp(Instant timestamp) {
        return timestamp.toEpochMilli();
    }

    @SqlFunction(value = "The date so many days after the start of 1970.", examples = "FROM_DAYS(31) gives 1970-02-01")
    static LocalDate fromDays(int days) {
        return LocalDate.ofEpochDay(days);
    }

    @SqlFunction(
            value = "The timestamp so many milliseconds after the start of 1970.",
            examples = "FROM_UNIXTIME(1500) gives 1970-01-01T00:00:01.500")
    static Instant fromUnixtime(long milliseconds) {
        return Instant.ofEpochMilli(milliseconds);
    }

    @SqlFunction(
            value = "A later date. The unit is MILLISECONDS, SECONDS, MINUTES, HOURS or DAYS.",
            examples = "DATEADD(DAYS, 2, '2024-02-28') gives 2024-03-01")
    static LocalDate dateadd(TimeUnit unit, long amount, LocalDate date) {
        return date.plusDays(Math.floorDiv(millis(unit, amount), DAY));
    }

    @SqlFunction(value = "An earlier date.", examples = "DATESUB(DAYS, 1, '2024-01-01') gives 2023-12-31")
    static LocalDate datesub(TimeUnit unit, long amount, LocalDate date) {
        return dateadd(unit, Math.negateExact(amount), date);
    }

    @SqlFunction(
            value = "A later time of day, going round midnight.",
            examples = "TIMEADD(HOURS, 2, '23:30:15') gives 01:30:15")
    static LocalTime timeadd(TimeUnit unit, long amount, LocalTime time) {
        return time.plus(millis(unit, amount), ChronoUnit.MILLIS);
    }

    @SqlFunction(
            value = "An earlier time of day, going round midnight.",
            examples = "TIMESUB(SECONDS, 1, '00:00') gives 23:59:59")
    static LocalTime timesub(TimeUnit unit, long amount, LocalTime time) {
        return timeadd(unit, Math.negateExact(amount), time);
    }

    @SqlFunction(
            value = "A later timestamp.",
            examples = "TIMESTAMPADD(MINUTES, 90, '2024-03-01') gives 2024-03-01T01:30:00.000")
    static Instant timestampadd(TimeUnit unit, long amount, Instant timestamp) {
        return timestamp.plusMillis(millis(unit, amount));
    }

    @SqlFunction(
            value = "An earlier timestamp.",
            examples = "TIMESTAMPSUB(DAYS, 1, '2024-03-01') gives 2024-02-29T00:00:00.000")
    static Instant timestampsub(TimeUnit unit, long amount, Instant timestamp) {
        return timestampadd(unit, Math.negateExact(amount), timestamp);
    }

    private static long millis(TimeUnit unit, long amount) {
        return unit.compareTo(TimeUnit.MILLISECONDS) < 0
                ? unit.toMillis(amount)
                : Math.multiplyExact(amount, unit.toMillis(1));
    }

    @SqlFunction(
            value = "What the clocks of one zone show when those of another show the timestamp.",
            examples = "CONVERT_TZ('2024-07-01T12:00', 'Europe/Paris', 'Asia/Tokyo') gives 2024-07-01T19:00:00.000")
    static Instant convertTz(Instant timestamp, String from, String to) {
        return LocalDateTime.ofInstant(timestamp, ZoneOffset.UTC)
                .atZone(ZONES.get(from))
                .withZoneSameInstant(ZONES.get(to))
                .toLocalDateTime()
                .toInstant(ZoneOffset.UTC);
    }

    @SqlFunction(
            value = "A date as text, by a pattern of Java's DateTimeFormatter.",
            examples = "FORMAT_DATE('2024-03-01', 'd MMMM yyyy') gives 1 March 2024")
    static String formatDate(LocalDate date, String pattern) {
        return PATTERNS.get(pattern).format(date);
    }

    @SqlFunction(value = "A time as text.", examples = "FORMAT_TIME('14:05', 'h:mm a') gives 2:05 PM")
    static String formatTime(LocalTime time, String pattern) {
        return PATTERNS.get(pattern).format(time);
    }

    @SqlFunction(
            value = "A timestamp as text, in a zone or in UTC.",
            examples = "FORMAT_TIMESTAMP('2024-07-01T12:00', 'HH:mm', 'Asia/Tokyo') gives 21:00")
    static String formatTimestamp(Instant timestamp, String pattern) {
        return formatTimestamp(timestamp, pattern, UTC);
    }

    @SqlFunction
    static String formatTimestamp(Instant timestamp, String pattern, String zone) {
        return PRINTERS.get(pattern).print(timestamp, ZONES.get(zone));
    }

    @SqlFunction(
            value = "The date at the start of a text. What the pattern lacks is taken from the start of 1970.",
            examples = {
                "PARSE_DATE('03/2024', 'MM/yyyy') gives 2024-03-01",
                "PARSE_DATE('2024-03-09T10:15', 'yyyy-MM-dd') gives 2024-03-09"
            })
    static LocalDate parseDate(String text, String pattern) {
        ParsePosition end = new ParsePosition(0);
        TemporalAccessor parsed = PATTERNS.get(pattern).parse(text, end);
        if (end.getIndex() < text.length() && Character.isDigit(text.charAt(end.getIndex()))) {
            throw new IllegalArgumentException(
                    Casts.quote(text) + " has more digits than " + Casts.quote(pattern) + ".");
        }
        return complete(parsed).toLocalDate();
    }

    @SqlFunction(
            value = "The time that a text spells.",
            examples = "PARSE_TIME('2:05:09 pm', 'h:mm:ss a') gives 14:05:09")
    static LocalTime parseTime(String text, String pattern) {
        return complete(PATTERNS.get(pattern).parse(text)).toLocalTime();
    }

    @SqlFunction(
            value = "The timestamp that a text spells. If the text has no zone, it is the given one or UTC.",
            examples = "PARSE_TIMESTAMP('1.7.2024 21', 'd.M.yyyy H', 'Asia/Tokyo') gives 2024-07-01T12:00:00.000")
    static Instant parseTimestamp(String text, String pattern) {
        return parseTimestamp(text, pattern, UTC);
    }

    @SqlFunction
    static Instant parseTimestamp(String text, String pattern, String zone) {
        TemporalAccessor parsed = PATTERNS.get(pattern).parse(text);
        ZoneId written = parsed.isSupported(ChronoField.OFFSET_SECONDS)
                ? ZoneOffset.from(parsed)
                : parsed.query(TemporalQueries.zone());
        return complete(parsed)
                .atZone(written == null ? ZONES.get(zone) : written)
                .toInstant();
    }

    private static LocalDateTime complete(TemporalAccessor parsed) {
        LocalDateTime result = LocalDate.EPOCH.atStartOfDay();
        for (ChronoField part : PARTS) {
            if (parsed.isSupported(part)) {
                result = result.with(part, parsed.getLong(part));
            }
        }
        if (parsed.isSupported(ChronoField.EPOCH_DAY)) {
            return result.with(LocalDate.from(parsed));
        } else if (parsed.isSupported(WeekFields.SUNDAY_START.weekBasedYear())) {
            throw new IllegalArgumentException("In a pattern, Y is the year of a numbered week. Write y for the year.");
        }
        return result;
    }

    @SqlFunction(
            value = "FORMAT_DATE for days since 1970.",
            examples = "DATETOSTRING(31, 'dd.MM.yyyy') gives 01.02.1970")
    static String datetostring(int days, String pattern) {
        return formatDate(fromDays(days), pattern);
    }

    @SqlFunction(
            value = "PARSE_DATE, giving days since 1970.",
            examples = "STRINGTODATE('01.02.1970', 'dd.MM.yyyy') gives 31")
    static int stringtodate(String text, String pattern) {
        return unixDate(parseDate(text, pattern));
    }

    @SqlFunction(
            value = "FORMAT_TIMESTAMP for milliseconds since 1970.",
            examples = "TIMESTAMPTOSTRING(60000, 'HH:mm') gives 00:01")
    static String timestamptostring(long milliseconds, String pattern) {
        return timestamptostring(milliseconds, pattern, UTC);
    }

    @SqlFunction
    static String timestamptostring(long milliseconds, String pattern, String zone) {
        return formatTimestamp(fromUnixtime(milliseconds), pattern, zone);
    }

    @SqlFunction(
            value = "PARSE_TIMESTAMP, giving milliseconds since 1970.",
            examples = "STRINGTOTIMESTAMP('00:01', 'HH:mm') gives 60000")
    static long stringtotimestamp(String text, String pattern) {
        return stringtotimestamp(text, pattern, UTC);
    }

    @SqlFunction
    static long stringtotimestamp(String text, String pattern, String zone) {
        return parseTimestamp(text, pattern, zone).toEpochMilli();
    }
}
