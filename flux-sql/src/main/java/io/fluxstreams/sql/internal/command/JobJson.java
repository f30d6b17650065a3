package io.fluxstreams.sql.internal.command;

import java.io.StringWriter;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.json.JsonMapper;

/** JSON as maps, lists, strings, booleans and numbers that keep their spelling. */
final class JobJson {
    private static final JsonMapper MAPPER = new JsonMapper();

    /** A number as it was written. */
    record Digits(String text) {
        @Override
        public String toString() {
            return text;
        }
    }

    private JobJson() {}

    static @Nullable Object read(String text) {
        try (JsonParser parser = MAPPER.createParser(text)) {
            Object value = read(parser, parser.nextToken());
            if (parser.nextToken() != null) {
                throw new IllegalArgumentException("This is more than one JSON value. Put each job on its own line.");
            }
            return value;
        } catch (JacksonException e) {
            throw new IllegalArgumentException("This is not JSON: " + e.getOriginalMessage(), e);
        }
    }

    static String write(@Nullable Object value) {
        StringWriter text = new StringWriter();
        try (JsonGenerator generator = MAPPER.createGenerator(text)) {
            write(generator, value);
        }
        return text.toString();
    }

    /** An object with these names and values in turn. */
    static Map<String, @Nullable Object> object(@Nullable Object... entries) {
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        for (int i = 0; i < entries.length; i += 2) {
            object.put(String.valueOf(entries[i]), entries[i + 1]);
        }
        return object;
    }

    static Map<?, ?> asObject(@Nullable Object value, String what) {
        if (value instanceof Map<?, ?> object) {
            return object;
        }
        throw new IllegalArgumentException(what + " must be a JSON object.");
    }

    /** A field's elements, which are none if it is absent. */
    static List<?> list(Map<?, ?> object, String name) {
        Object value = object.get(name);
        if (value == null || value instanceof List<?>) {
            return value == null ? List.of() : (List<?>) value;
        }
        throw new IllegalArgumentException("'" + name + "' must be an array.");
    }

    static String text(@Nullable Object value, String what) {
        if (value instanceof String text) {
            return text;
        }
        throw new IllegalArgumentException(what + " must be a string.");
    }

    static long number(Map<?, ?> object, String name, long fallback, long least, long most) {
        Object value = object.get(name);
        if (value == null) {
            return fallback;
        }
        if (value instanceof Digits digits && digits.text.matches("-?[0-9]{1,19}")) {
            BigInteger number = new BigInteger(digits.text);
            if (number.bitLength() < Long.SIZE && number.longValue() >= least && number.longValue() <= most) {
                return number.longValue();
            }
        }
        throw new IllegalArgumentException("'" + name + "' must be a whole number from " + least + " to " + most + ".");
    }

    private static @Nullable Object read(JsonParser parser, @Nullable JsonToken token) {
        if (token == JsonToken.START_OBJECT) {
            Map<String, @Nullable Object> object = new LinkedHashMap<>();
            for (String name = parser.nextName(); name != null; name = parser.nextName()) {
                object.put(name, read(parser, parser.nextToken()));
            }
            return object;
        } else if (token == JsonToken.START_ARRAY) {
            List<@Nullable Object> list = new ArrayList<>();
            for (JsonToken next = parser.nextToken(); next != JsonToken.END_ARRAY; next = parser.nextToken()) {
                list.add(read(parser, next));
            }
            return list;
        } else if (token == null || token == JsonToken.VALUE_NULL) {
            return null;
        } else if (token.isBoolean()) {
            return token == JsonToken.VALUE_TRUE;
        }
        return token.isNumeric() ? new Digits(parser.getString()) : parser.getString();
    }

    private static void write(JsonGenerator out, @Nullable Object value) {
        if (value instanceof Map<?, ?> object) {
            out.writeStartObject();
            object.forEach((name, field) -> write(out.writeName(String.valueOf(name)), field));
            out.writeEndObject();
        } else if (value instanceof List<?> list) {
            out.writeStartArray();
            list.forEach(element -> write(out, element));
            out.writeEndArray();
        } else if (value instanceof Digits
                || (value instanceof Number number && Double.isFinite(number.doubleValue()))) {
            out.writeNumber(value.toString());
        } else if (value instanceof Boolean truth) {
            out.writeBoolean(truth);
        } else {
            out.writeString(Objects.toString(value, null));
        }
    }
}
