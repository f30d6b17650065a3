package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectWriteContext;

/**
 * Reads the value at a parser's current token as one SQL type. A number or a date may be written as a string, anything
 * can be read as a STRING, and a whole number loses its fraction, as in ksqlDB. What is too large for its type is refused.
 */
@FunctionalInterface
interface JsonReader {
    /** The current token is not null. */
    Object read(JsonParser input);

    default @Nullable Object readOrNull(JsonParser input) {
        try {
            return input.currentToken() == JsonToken.VALUE_NULL ? null : read(input);
        } catch (IllegalArgumentException e) {
            throw new Mismatch(input, e);
        }
    }

    /** Valid JSON that does not fit the type. */
    final class Mismatch extends RuntimeException {
        private static final long serialVersionUID = 1;
        private final String path;

        private Mismatch(JsonParser input, IllegalArgumentException cause) {
            super(cause.getMessage(), cause);
            path = input.streamReadContext().pathAsPointer().toString();
        }

        String place() {
            return path.isEmpty() ? "" : " at " + Casts.quote(path);
        }
    }

    static JsonReader of(SqlType type) {
        return of(type, JsonSchemaHints.NONE);
    }

    static JsonReader of(SqlType type, JsonSchemaHints hints) {
        return switch (type.kind()) {
            case ARRAY -> ofArray((ArrayType) type, hints.element());
            case MAP -> ofMap((MapType) type, hints.element());
            case STRUCT -> new JsonObjectReader((StructType) type, field -> true, hints);
            default -> hints.single(type, ofSingle(type));
        };
    }

    private static JsonReader ofSingle(SqlType type) {
        return switch (type.kind()) {
            case STRING -> JsonReader::readText;
            case BOOLEAN ->
                input -> input.currentToken().isBoolean() ? (Object) input.getBooleanValue() : fromString(input, type);
            case INTEGER ->
                input -> isWhole(input) && input.getNumberType() == JsonParser.NumberType.INT
                        ? (Object) input.getIntValue()
                        : readWhole(input, type);
            case BIGINT -> input -> readLong(input);
            case DOUBLE ->
                input -> input.currentToken().isNumeric() ? (Object) input.getDoubleValue() : fromString(input, type);
            case DECIMAL ->
                input -> input.currentToken().isNumeric()
                        ? TextValues.parse(type, input.getString())
                        : fromString(input, type);
            case DATE, TIME, TIMESTAMP ->
                input -> input.currentToken().isNumeric()
                        ? Temporals.fromNumber(type, readExactLong(input))
                        : fromString(input, type);
            default -> input -> fromString(input, type);
        };
    }

    private static boolean isWhole(JsonParser input) {
        return input.currentToken() == JsonToken.VALUE_NUMBER_INT
                && input.getNumberType() != JsonParser.NumberType.BIG_INTEGER;
    }

    private static Object readLong(JsonParser input) {
        return isWhole(input) ? (Object) input.getLongValue() : readWhole(input, SqlType.BIGINT);
    }

    /** A time with a fraction is most likely in seconds, and would be read as a day in 1970. */
    private static long readExactLong(JsonParser input) {
        return isWhole(input) ? input.getLongValue() : (Long) TextValues.parse(SqlType.BIGINT, input.getString());
    }

    private static Object readWhole(JsonParser input, SqlType type) {
        if (!input.currentToken().isNumeric()) {
            return fromString(input, type);
        }
        BigDecimal number = Casts.parseNumber(input.getString());
        BigDecimal whole = number.scale() <= 0
                ? number
                : number.precision() <= number.scale() ? BigDecimal.ZERO : number.setScale(0, RoundingMode.DOWN);
        return Objects.requireNonNull(Coercions.literal(whole, type));
    }

    private static Object fromString(JsonParser input, SqlType type) {
        expect(input, JsonToken.VALUE_STRING, type);
        return TextValues.parse(type, input.getString());
    }

    private static String readText(JsonParser input) {
        if (input.currentToken().isScalarValue()) {
            return input.getString();
        }
        StringWriter text = new StringWriter();
        try (JsonGenerator output = JsonFormat.FACTORY.createGenerator(ObjectWriteContext.empty(), text)) {
            int depth = 0;
            do {
                JsonToken token = depth == 0 ? input.currentToken() : input.nextToken();
                depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
                if (token.isNumeric()) {
                    output.writeNumber(input.getString());
                } else {
                    output.copyCurrentEvent(input);
                }
            } while (depth > 0);
        }
        return text.toString();
    }

    private static JsonReader ofArray(ArrayType type, JsonSchemaHints ofElements) {
        JsonReader element = of(type.element(), ofElements);
        return input -> {
            expect(input, JsonToken.START_ARRAY, type);
            List<@Nullable Object> elements = new ArrayList<>();
            while (input.nextToken() != JsonToken.END_ARRAY) {
                elements.add(element.readOrNull(input));
            }
            return Collections.unmodifiableList(elements);
        };
    }

    private static JsonReader ofMap(MapType type, JsonSchemaHints ofValues) {
        if (type.key().kind().isNested()) {
            throw new IllegalArgumentException(
                    "The format JSON cannot hold a " + type + ", because the names in an object are text.");
        }
        JsonReader value = of(type.value(), ofValues);
        return input -> {
            expect(input, JsonToken.START_OBJECT, type);
            List<@Nullable Object> items = new ArrayList<>();
            for (String name = input.nextName(); name != null; name = input.nextName()) {
                items.add(TextValues.parse(type.key(), name));
                input.nextToken();
                items.add(value.readOrNull(input));
            }
            // A hash map of this capacity has the order that ksqlDB shows in MAP_KEYS, REDUCE and casts.
            Map<@Nullable Object, @Nullable Object> map = new HashMap<>(items.size() / 2);
            for (int i = 0; i < items.size(); i += 2) {
                map.put(items.get(i), items.get(i + 1));
            }
            return Collections.unmodifiableMap(map);
        };
    }

    static void expect(JsonParser input, JsonToken wanted, SqlType type) {
        JsonToken token = input.currentToken();
        if (token != wanted) {
            String found = token == JsonToken.START_OBJECT
                    ? "An object"
                    : token == JsonToken.START_ARRAY
                            ? "An array"
                            : (token == JsonToken.VALUE_STRING ? "The string " : "The value ")
                                    + Casts.quote(input.getString());
            throw new IllegalArgumentException(found + " cannot be read as " + type + ".");
        }
    }
}
