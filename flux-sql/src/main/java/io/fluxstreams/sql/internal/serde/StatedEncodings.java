package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.SqlType;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/**
 * How a statement says that Debezium writes decimals and times in JSON without a schema. A value cannot show that: Base64
 * may spell a number, and a count has no unit.
 *
 * @param decimals empty if only JSON's numbers are read
 * @param unit empty if only times in text are read
 */
record StatedEncodings(String decimals, String unit) {
    /** The options of WITH. */
    static final String DECIMALS = "DECIMAL_ENCODING";

    static final String TIMES = "TIME_UNIT";

    private static final Instant LAST_TIME = Instant.parse("9999-12-31T23:59:59.999Z");
    private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");
    private static final Pattern COUNT = Pattern.compile("\\s*-?\\d+\\s*");
    private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]+={0,2}");

    static StatedEncodings of(FormatSpec spec) {
        return new StatedEncodings(
                choice(spec, DECIMALS, List.of("STRING", "BASE64")),
                choice(spec, TIMES, List.of("MILLISECONDS", "MICROSECONDS", "NANOSECONDS")));
    }

    /** For JSON that is not Debezium's. */
    static void requireNone(FormatSpec spec) {
        if (spec.options().containsKey(DECIMALS) || spec.options().containsKey(TIMES)) {
            throw new IllegalArgumentException(DECIMALS + " and " + TIMES + " go with VALUE_ENVELOPE = 'DEBEZIUM'.");
        }
    }

    JsonReader reader(SqlType type, boolean key, JsonReader usual) {
        JsonReader plain = ConnectValues.reader("", 0, type, key, usual);
        if (type.kind().isNumber() && !decimals.equals("STRING")) {
            JsonReader text = decimals.equals("BASE64") && type instanceof DecimalType decimal
                    ? base64(ConnectValues.reader(ConnectValues.DECIMAL, decimal.scale(), type, key, usual))
                    : input -> {
                        if (type.equals(SqlType.DOUBLE) && NOT_FINITE.contains(input.getString())) {
                            return plain.read(input);
                        }
                        throw misfit(
                                input,
                                "is a string. Set VALUE_" + DECIMALS
                                        + " to 'STRING', or to 'BASE64' with a DECIMAL column of the database's scale.");
                    };
            return input -> (input.currentToken() == JsonToken.VALUE_STRING ? text : plain).read(input);
        }
        if (!type.equals(SqlType.TIME) && !type.equals(SqlType.TIMESTAMP)) {
            return plain;
        }
        JsonReader counted = counted(type, key, usual);
        return input -> {
            if (input.currentToken() == JsonToken.VALUE_NUMBER_INT) {
                return counted.read(input);
            }
            if (input.currentToken().isNumeric()
                    || COUNT.matcher(input.getString()).matches()) {
                throw misfit(input, "is neither a whole JSON number nor a time in ISO 8601.");
            }
            return plain.read(input);
        };
    }

    private JsonReader counted(SqlType type, boolean key, JsonReader usual) {
        if (unit.isEmpty()) {
            return input -> {
                throw misfit(
                        input,
                        "has no unit. Set VALUE_" + TIMES + " to 'MILLISECONDS', 'MICROSECONDS' or 'NANOSECONDS'.");
            };
        }
        String prefix = switch (unit) {
            case "MICROSECONDS" -> "Micro";
            case "NANOSECONDS" -> "Nano";
            default -> "";
        };
        String name = ConnectValues.DEBEZIUM + prefix + (type.equals(SqlType.TIME) ? "Time" : "Timestamp");
        JsonReader reader = ConnectValues.reader(name, 0, type, key, usual);
        return input -> {
            Object read = reader.read(input);
            if (read instanceof Instant time && Math.abs(time.getEpochSecond()) > LAST_TIME.getEpochSecond()) {
                throw misfit(input, "is too large for " + unit + ". Check VALUE_" + TIMES + ".");
            }
            return read;
        };
    }

    /** Connect always pads it. */
    private static JsonReader base64(JsonReader decimal) {
        return input -> {
            String text = input.getString();
            if (text.length() % 4 != 0 || !BASE64.matcher(text).matches()) {
                throw misfit(input, "is not Base64. Check VALUE_" + DECIMALS + ".");
            }
            return decimal.read(input);
        };
    }

    private static IllegalArgumentException misfit(JsonParser input, String problem) {
        return new IllegalArgumentException(Casts.quote(input.getString()) + " " + problem);
    }

    private static String choice(FormatSpec spec, String option, List<String> legal) {
        String given = spec.options().get(option);
        if (given != null && !legal.contains(given.toUpperCase(Locale.ROOT))) {
            throw new IllegalArgumentException(
                    option + " is '" + String.join("' or '", legal) + "', not " + Casts.quote(given) + ".");
        }
        return given == null ? "" : given.toUpperCase(Locale.ROOT);
    }
}
