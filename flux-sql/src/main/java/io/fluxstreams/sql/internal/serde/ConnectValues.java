package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.type.SqlType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Reads single JSON values as the named types of Kafka Connect and Debezium mean them, and keys without rounding. */
final class ConnectValues {
    static final String CONNECT = "org.apache.kafka.connect.data.";
    static final String DECIMAL = CONNECT + "Decimal";

    static final String DEBEZIUM = "io.debezium.time.";
    private static final int MAX_SCALE = 1_000;
    private static final Pattern WHOLE = Pattern.compile("-?\\d+");
    private static final Pattern BELOW_MILLIS = Pattern.compile("\\.\\d{3}0*[1-9]");
    private static final Pattern AFTER_MIDNIGHT = Pattern.compile("\\d[Tt ][0:.]*[1-9]");

    private record Temporal(SqlType type, ChronoUnit unit) {
        Object read(long count) {
            if (type.equals(SqlType.DATE)) {
                return LocalDate.ofEpochDay(count);
            }
            return type.equals(SqlType.TIME)
                    ? LocalTime.ofNanoOfDay(
                            unit.getDuration().multipliedBy(count).toNanos())
                    : Instant.EPOCH.plus(count, unit);
        }
    }

    private static final Map<String, Temporal> TEMPORALS = Map.of(
            CONNECT + "Date", new Temporal(SqlType.DATE, ChronoUnit.DAYS),
            CONNECT + "Time", new Temporal(SqlType.TIME, ChronoUnit.MILLIS),
            CONNECT + "Timestamp", new Temporal(SqlType.TIMESTAMP, ChronoUnit.MILLIS),
            DEBEZIUM + "Date", new Temporal(SqlType.DATE, ChronoUnit.DAYS),
            DEBEZIUM + "Time", new Temporal(SqlType.TIME, ChronoUnit.MILLIS),
            DEBEZIUM + "MicroTime", new Temporal(SqlType.TIME, ChronoUnit.MICROS),
            DEBEZIUM + "NanoTime", new Temporal(SqlType.TIME, ChronoUnit.NANOS),
            DEBEZIUM + "Timestamp", new Temporal(SqlType.TIMESTAMP, ChronoUnit.MILLIS),
            DEBEZIUM + "MicroTimestamp", new Temporal(SqlType.TIMESTAMP, ChronoUnit.MICROS),
            DEBEZIUM + "NanoTimestamp", new Temporal(SqlType.TIMESTAMP, ChronoUnit.NANOS));

    private ConnectValues() {}

    /** Null unless the name is that of a date or a time. */
    static @Nullable SqlType temporalType(String name) {
        Temporal temporal = TEMPORALS.get(name);
        return temporal == null ? null : temporal.type();
    }

    /** Whether the name is that of a time which counts something smaller than SQL's milliseconds. */
    static boolean isFinerThanMillis(String name) {
        Temporal temporal = TEMPORALS.get(name);
        return temporal != null && temporal.unit().compareTo(ChronoUnit.MILLIS) < 0;
    }

    /**
     * @param name the name of the value's schema, or empty
     * @param scale that of a decimal
     */
    static JsonReader reader(String name, int scale, SqlType type, boolean key, JsonReader usual) {
        JsonReader plain = key ? input -> exactly(input, type, usual.read(input)) : usual;
        if (name.equals(DECIMAL) && (type.kind().isNumber() || type.equals(SqlType.STRING))) {
            return input -> input.currentToken() == JsonToken.VALUE_STRING
                    ? decimal(input.getString(), scale, type, key)
                    : plain.read(input);
        }
        Temporal temporal = TEMPORALS.get(name);
        if (temporal == null || !type.kind().isTemporal()) {
            return plain;
        }
        return input -> {
            if (input.currentToken() != JsonToken.VALUE_NUMBER_INT) {
                return plain.read(input);
            }
            try {
                return SchemaValues.toSql(type, temporal.read(input.getLongValue()), key);
            } catch (DateTimeException | ArithmeticException e) {
                throw new IllegalArgumentException(
                        input.getString() + " is out of range for " + name + ". Declare its column as BIGINT.", e);
            }
        };
    }

    /** Connect writes a decimal as the Base64 of its digits in two's complement, and has the scale in the schema. */
    private static Object decimal(String base64, int scale, SqlType type, boolean key) {
        byte[] digits = ((Bytes) TextValues.parse(SqlType.BYTES, base64)).get();
        if (digits.length == 0 || scale < -MAX_SCALE || scale > MAX_SCALE) {
            throw new IllegalArgumentException(Casts.quote(base64) + " is not a decimal of scale " + scale + ".");
        }
        BigDecimal number = new BigDecimal(new BigInteger(digits), scale);
        return type.equals(SqlType.STRING) ? number.toPlainString() : SchemaValues.toSql(type, number, key);
    }

    private static Object exactly(JsonParser input, SqlType type, Object read) {
        String text = input.getString().strip();
        boolean rounded = switch (type.kind()) {
            case INTEGER, BIGINT -> SchemaValues.isRounded(Casts.parseNumber(text), read);
            // Any other number is most likely a double already.
            case DOUBLE -> WHOLE.matcher(text).matches() && SchemaValues.isRounded(Casts.parseNumber(text), read);
            case TIME, TIMESTAMP -> BELOW_MILLIS.matcher(text).find();
            case DATE -> AFTER_MIDNIGHT.matcher(text).find();
            default -> false;
        };
        if (rounded) {
            throw SchemaValues.roundedKey(Casts.quote(text), type);
        }
        return read;
    }
}
