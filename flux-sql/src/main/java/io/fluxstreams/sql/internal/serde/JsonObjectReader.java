package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.util.BitSet;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Reads an object as a row. A property belongs to the field of its exact name, or else of that name in upper case. */
final class JsonObjectReader implements JsonReader {
    private static final int MOST_REMEMBERED_NAMES = 1024;
    private static final int LONGEST_REMEMBERED_NAME = 128;
    private static final int SCHEMA = 1;
    private static final int PAYLOAD = 2;
    private static final int OTHER = 4;

    /** Where a property goes. It has no reader if it is skipped. */
    private record Property(
            int position, boolean exact, @Nullable JsonReader reader, int envelopePart) {}

    private final StructType type;
    private final boolean key;
    private final @Nullable JsonReader[] readers;
    private final Map<String, Property> properties = new ConcurrentHashMap<>();

    JsonObjectReader(StructType type, IntPredicate wanted, JsonSchemaHints hints) {
        this.type = type;
        this.key = hints.isKey();
        this.readers = new JsonReader[type.size()];
        for (int i = 0; i < readers.length; i++) {
            JsonReader reader = JsonReader.of(
                    type.field(i).type(), hints.field(type.field(i).name()));
            readers[i] = wanted.test(i) ? reader : null;
        }
    }

    @Override
    public Object read(JsonParser input) {
        if (input.currentToken() != JsonToken.START_OBJECT
                && type.size() == 1
                && input.streamReadContext().pathAsPointer().matches()) {
            throw new IllegalArgumentException(
                    "It is not an object. If it is the value of the only column, set WRAP_SINGLE_VALUE=false.");
        }
        JsonReader.expect(input, JsonToken.START_OBJECT, type);
        @Nullable Object[] values = new Object[readers.length];
        BitSet exact = null;
        int envelope = 0;
        for (String name = input.nextName(); name != null; name = input.nextName()) {
            Property property = property(name);
            envelope |= property.envelopePart;
            input.nextToken();
            if (property.reader == null || (!property.exact && exact != null && exact.get(property.position))) {
                if (key && input.currentToken() != JsonToken.VALUE_NULL) {
                    throw SchemaValues.missingKeyColumn(Casts.quote(name));
                }
                input.skipChildren();
                continue;
            }
            values[property.position] = property.reader.readOrNull(input);
            if (property.exact) {
                exact = exact == null ? new BitSet(values.length) : exact;
                exact.set(property.position);
            }
        }
        if (envelope == (SCHEMA | PAYLOAD) && input.streamReadContext().inRoot()) {
            throw new IllegalArgumentException(
                    "It is Kafka Connect's envelope of schema and payload. Declare a column PAYLOAD as a STRUCT, add VALUE_ENVELOPE = 'DEBEZIUM' if that wrote it, or set schemas.enable=false in the converter.");
        }
        return Row.of(type, values);
    }

    private Property property(String name) {
        Property known = properties.get(name);
        if (known != null) {
            return known;
        }
        int exact = type.indexOf(name);
        int position = exact >= 0 ? exact : type.indexOf(name.toUpperCase(Locale.ROOT));
        Property property = position >= 0
                ? new Property(position, exact >= 0, readers[position], OTHER)
                : new Property(
                        -1, false, null, name.equals("schema") ? SCHEMA : name.equals("payload") ? PAYLOAD : OTHER);
        if (properties.size() < MOST_REMEMBERED_NAMES && name.length() <= LONGEST_REMEMBERED_NAME) {
            properties.put(name, property);
        }
        return property;
    }
}
