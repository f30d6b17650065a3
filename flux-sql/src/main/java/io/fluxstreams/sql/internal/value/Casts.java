package io.fluxstreams.sql.internal.value;

import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * CAST. Decimals round half up, and a cast to a whole number cuts off the fraction. A number that is too large fails,
 * except that a BIGINT as an INTEGER keeps its low 32 bits, as in ksqlDB.
 */
public final class Casts {
    private static final int LONGEST_NUMBER = 2 * DecimalType.MAX_PRECISION;
    private static final int LONGEST_QUOTE = 60;

    private Casts() {}

    /** The conversion that {@code CAST} makes. */
    public static Conversion cast(SqlType from, SqlType to) {
        if (from.equals(to) || from.kind() == SqlType.Kind.NULL) {
            return Conversion.IDENTITY;
        }
        Function<Object, Object> cast = find(from, to);
        if (cast == null) {
            throw new IllegalArgumentException(from + " cannot be cast to " + to + "." + hint(from, to));
        }
        return value -> value == null ? null : cast.apply(value);
    }

    private static String hint(SqlType from, SqlType to) {
        if (from.equals(SqlType.BYTES) || to.equals(SqlType.BYTES)) {
            return " Use FROM_BYTES or TO_BYTES.";
        }
        return from.equals(SqlType.TIMESTAMP) || to.equals(SqlType.TIMESTAMP)
                ? " Use FROM_UNIXTIME or UNIX_TIMESTAMP for milliseconds."
                : "";
    }

    private static @Nullable Function<Object, Object> find(SqlType from, SqlType to) {
        if (to.equals(SqlType.STRING)) {
            return from.equals(SqlType.BYTES) ? null : Casts::toText;
        }
        if (from.equals(SqlType.STRING)) {
            return fromText(to);
        }
        if (from.kind().isNumber()) {
            return switch (to.kind()) {
                case INTEGER -> value -> (int) toWhole((Number) value, to);
                case BIGINT -> value -> toWhole((Number) value, to);
                case DOUBLE -> value -> ((Number) value).doubleValue();
                case DECIMAL -> value -> ((DecimalType) to).round(toDecimal((Number) value));
                default -> null;
            };
        }
        if (from.equals(SqlType.TIMESTAMP)) {
            return switch (to.kind()) {
                case DATE -> value -> LocalDate.ofInstant((Instant) value, ZoneOffset.UTC);
                case TIME -> value -> LocalTime.ofInstant((Instant) value, ZoneOffset.UTC);
                default -> null;
            };
        }
        if (from.equals(SqlType.DATE) && to.equals(SqlType.TIMESTAMP)) {
            return value -> ((LocalDate) value).atStartOfDay().toInstant(ZoneOffset.UTC);
        }
        return from.kind() == to.kind() ? nested(from, to) : null;
    }

    private static @Nullable Function<Object, Object> fromText(SqlType to) {
        return switch (to.kind()) {
            case BOOLEAN -> value -> abbreviates(((String) value).strip(), "true", "yes");
            case INTEGER, BIGINT -> value -> parseWhole((String) value, to);
            case DOUBLE -> value -> parseDouble((String) value);
            case DECIMAL -> value -> ((DecimalType) to).round(parseNumber((String) value));
            case DATE, TIME, TIMESTAMP -> value -> Temporals.parse(to, (String) value);
            default -> null;
        };
    }

    private static Function<Object, Object> nested(SqlType from, SqlType to) {
        if (from instanceof ArrayType array) {
            Conversion element = cast(array.element(), ((ArrayType) to).element());
            return value -> ((List<?>) value).stream().map(element::apply).toList();
        }
        if (from instanceof MapType map) {
            Conversion keys = cast(map.key(), ((MapType) to).key());
            Conversion values = cast(map.value(), ((MapType) to).value());
            return value -> {
                Map<@Nullable Object, @Nullable Object> result = new LinkedHashMap<>();
                ((Map<?, ?>) value).forEach((k, v) -> result.put(keys.apply(k), values.apply(v)));
                return Collections.unmodifiableMap(result);
            };
        }
        StructType source = (StructType) from;
        StructType target = (StructType) to;
        int[] positions = target.fields().stream()
                .mapToInt(field -> source.indexOf(field.name()))
                .toArray();
        Conversion[] fields = new Conversion[positions.length];
        Arrays.setAll(
                fields,
                i -> positions[i] < 0
                        ? Conversion.IDENTITY
                        : cast(
                                source.field(positions[i]).type(),
                                target.field(i).type()));
        return value -> {
            @Nullable Object[] values = new Object[positions.length];
            for (int i = 0; i < values.length; i++) {
                values[i] = positions[i] < 0 ? null : fields[i].apply(((Row) value).get(positions[i]));
            }
            return Row.of(target, values);
        };
    }

    /** What a cast to STRING gives. */
    public static String toText(@Nullable Object value) {
        if (value instanceof BigDecimal decimal) {
            return decimal.toPlainString();
        } else if (value instanceof Instant instant) {
            return Temporals.format(instant);
        } else if (value instanceof LocalTime time) {
            return time.truncatedTo(ChronoUnit.SECONDS).toString();
        } else if (value instanceof Bytes bytes) {
            return Base64.getEncoder().encodeToString(bytes.get());
        } else if (value instanceof List<?> list) {
            return list.stream().map(Casts::toText).collect(Collectors.joining(", ", "[", "]"));
        } else if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream()
                    .map(entry -> toText(entry.getKey()) + "=" + toText(entry.getValue()))
                    .collect(Collectors.joining(", ", "{", "}"));
        } else if (value instanceof Row row) {
            return IntStream.range(0, row.size())
                    .filter(i -> row.get(i) != null)
                    .mapToObj(i -> row.type().field(i).name() + "=" + toText(row.get(i)))
                    .collect(Collectors.joining(",", "Struct{", "}"));
        }
        return String.valueOf(value);
    }

    /** The number as a decimal. A double gives the digits that it is printed with. */
    public static BigDecimal toDecimal(Number number) {
        if (number instanceof Double real) {
            if (!Double.isFinite(real)) {
                throw new ArithmeticException(real + " is not a DECIMAL.");
            }
            return BigDecimal.valueOf(real);
        }
        return number instanceof BigDecimal decimal ? decimal : BigDecimal.valueOf(number.longValue());
    }

    /** Reads a number with all its digits. Its exponent may be huge, so see {@link DecimalType#round}. */
    public static BigDecimal parseNumber(String text) {
        try {
            if (text.length() > LONGEST_NUMBER) {
                throw new NumberFormatException("It has more than " + LONGEST_NUMBER + " characters.");
            }
            return new BigDecimal(text.strip());
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(quote(text) + " is not a number. Write it like 1234.5.", e);
        }
    }

    private static long toWhole(Number number, SqlType to) {
        if (number instanceof Integer || number instanceof Long) {
            return number.longValue();
        }
        int bits = to.equals(SqlType.INTEGER) ? Integer.SIZE : Long.SIZE;
        BigInteger whole = number instanceof BigDecimal decimal
                ? decimal.toBigInteger()
                : Double.isFinite(number.doubleValue()) ? new BigDecimal(number.doubleValue()).toBigInteger() : null;
        if (whole == null || whole.bitLength() >= bits) {
            throw new ArithmeticException(quote(toText(number)) + " does not fit " + to + ". Cast it to a wider type.");
        }
        return whole.longValue();
    }

    private static Object parseWhole(String text, SqlType type) {
        try {
            return type.equals(SqlType.INTEGER)
                    ? (Object) Integer.valueOf(text.strip())
                    : (Object) Long.valueOf(text.strip());
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(quote(text) + " is not a whole number that fits " + type + ".", e);
        }
    }

    private static double parseDouble(String text) {
        double number = parseNumber(text).doubleValue();
        if (Double.isInfinite(number)) {
            throw new IllegalArgumentException(quote(text) + " is too large for a DOUBLE.");
        }
        return number == 0 && text.strip().startsWith("-") ? -0.0 : number;
    }

    static boolean abbreviates(String text, String word, String other) {
        return !text.isEmpty()
                && (word.regionMatches(true, 0, text, 0, text.length())
                        || other.regionMatches(true, 0, text, 0, text.length()));
    }

    /** The start of a user's text on one line and in quotes, for a message. */
    public static String quote(String text) {
        String start = text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text;
        return "'" + start.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?") + "'";
    }
}
