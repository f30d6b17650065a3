package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.SqlType;
import java.util.Base64;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.kafka.common.utils.Bytes;

/** Reads simple values from the text of a delimited field or a JSON string. What would be a guess is refused. */
final class TextValues {
    private static final Pattern WHOLE = Pattern.compile("-?\\d+");

    private TextValues() {}

    static Object parse(SqlType type, String text) {
        return switch (type.kind()) {
            case STRING -> text;
            case BOOLEAN ->
                switch (text.strip().toLowerCase(Locale.ROOT)) {
                    case "true" -> true;
                    case "false" -> false;
                    default -> throw new IllegalArgumentException(Casts.quote(text) + " is neither true nor false.");
                };
            case INTEGER, BIGINT -> parseWhole(type, text);
            case DOUBLE ->
                switch (text) {
                    case "NaN", "Infinity", "-Infinity" -> Double.valueOf(text);
                    default ->
                        Objects.requireNonNull(Casts.cast(SqlType.STRING, type).apply(text));
                };
            case BYTES -> parseBase64(text);
            case DATE, TIME, TIMESTAMP ->
                WHOLE.matcher(text.strip()).matches()
                        ? Temporals.fromNumber(type, (Long) parseWhole(SqlType.BIGINT, text))
                        : Temporals.parse(type, text);
            default -> Objects.requireNonNull(Coercions.literal(text, type));
        };
    }

    private static Object parseWhole(SqlType type, String text) {
        try {
            return type.equals(SqlType.INTEGER) ? (Object) Integer.valueOf(text) : (Object) Long.valueOf(text);
        } catch (NumberFormatException e) {
            return Objects.requireNonNull(Coercions.literal(text, type));
        }
    }

    private static Bytes parseBase64(String text) {
        try {
            return Bytes.wrap(Base64.getDecoder()
                    .decode(text.replace("\r", "")
                            .replace("\n", "")
                            .replace('-', '+')
                            .replace('_', '/')));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(Casts.quote(text) + " is not Base64.", e);
        }
    }

    /** The reverse of {@link #parse}. */
    static String format(SqlType type, Object value) {
        return type.kind().isTemporal() ? Long.toString(Temporals.toNumber(value)) : Casts.toText(value);
    }
}
