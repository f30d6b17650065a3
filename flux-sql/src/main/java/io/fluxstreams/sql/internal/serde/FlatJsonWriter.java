package io.fluxstreams.sql.internal.serde;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberOutput;
import tools.jackson.core.io.SerializedString;

/**
 * A shortcut for rows of simple values, which gives the bytes that {@link JsonWriter} gives without setting up a generator
 * for each. It declines a row with anything to escape or to encode.
 */
final class FlatJsonWriter {
    private static final int LONGEST_WHOLE = 20;

    private final SqlType.Kind[] kinds;

    /** The text before each value, and after the last. */
    private final byte[][] between;

    private final int fixedLength;

    /** A bare row is its only value, without braces or a name. */
    FlatJsonWriter(StructType type, boolean bare) {
        kinds = type.fields().stream().map(field -> field.type().kind()).toArray(SqlType.Kind[]::new);
        between = new byte[kinds.length + 1][];
        for (int i = 0; i < kinds.length; i++) {
            String name = new String(new SerializedString(type.field(i).name()).asQuotedUTF8(), UTF_8);
            between[i] = (bare ? "" : (i == 0 ? "{\"" : ",\"") + name + "\":").getBytes(UTF_8);
        }
        between[kinds.length] = (bare ? "" : kinds.length == 0 ? "{}" : "}").getBytes(UTF_8);
        fixedLength = Arrays.stream(between).mapToInt(text -> text.length).sum();
    }

    /** Null if it declines. */
    byte @Nullable [] write(Row row) {
        int room = fixedLength + kinds.length * LONGEST_WHOLE;
        for (int i = 0; i < kinds.length; i++) {
            room += row.get(i) instanceof String text ? text.length() : 0;
        }
        byte[] bytes = new byte[room];
        int at = 0;
        for (int i = 0; i < kinds.length; i++) {
            at = copy(between[i], bytes, at);
            Object value = row.get(i);
            if (value == null) {
                at = plain("null", bytes, at);
                continue;
            }
            switch (kinds[i]) {
                case BIGINT -> at = NumberOutput.outputLong((Long) value, bytes, at);
                case INTEGER -> at = NumberOutput.outputInt((Integer) value, bytes, at);
                case DATE, TIME, TIMESTAMP -> at = NumberOutput.outputLong(Temporals.toNumber(value), bytes, at);
                case STRING -> {
                    bytes[at] = '"';
                    at = plain((String) value, bytes, at + 1);
                    if (at < 0) {
                        return null;
                    }
                    bytes[at++] = '"';
                }
                default -> {
                    String literal = literal(value);
                    if (literal == null) {
                        return null;
                    } else if (literal.length() > LONGEST_WHOLE) {
                        bytes = Arrays.copyOf(bytes, bytes.length + literal.length());
                    }
                    at = plain(literal, bytes, at);
                }
            }
        }
        return Arrays.copyOf(bytes, copy(between[kinds.length], bytes, at));
    }

    private static @Nullable String literal(Object value) {
        if (value instanceof BigDecimal number) {
            return number.toPlainString();
        }
        return (value instanceof Boolean || (value instanceof Double number && Double.isFinite(number)))
                ? value.toString()
                : null;
    }

    private static int copy(byte[] text, byte[] bytes, int at) {
        System.arraycopy(text, 0, bytes, at, text.length);
        return at + text.length;
    }

    /** The position after the text, or -1 if it is not all printable ASCII that stands for itself. */
    private static int plain(String text, byte[] bytes, int at) {
        int length = text.length();
        for (int i = 0; i < length; i++) {
            char character = text.charAt(i);
            if (character < ' ' || character > '~' || character == '"' || character == '\\') {
                return -1;
            }
            bytes[at + i] = (byte) character;
        }
        return at + length;
    }
}
