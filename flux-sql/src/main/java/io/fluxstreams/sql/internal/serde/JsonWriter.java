package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.internal.value.Comparisons;
import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.SerializableString;
import tools.jackson.core.io.SerializedString;

/** Writes the values of one SQL type as JSON. */
@FunctionalInterface
interface JsonWriter {
    void write(JsonGenerator output, Object value);

    default void writeOrNull(JsonGenerator output, @Nullable Object value) {
        if (value == null) {
            output.writeNull();
        } else {
            write(output, value);
        }
    }

    /** In a key, maps are sorted, so that equal keys have equal bytes. */
    static JsonWriter of(SqlType type, boolean key) {
        return switch (type.kind()) {
            case NULL -> (output, value) -> output.writeNull();
            case BOOLEAN -> (output, value) -> output.writeBoolean((Boolean) value);
            case INTEGER -> (output, value) -> output.writeNumber((int) (Integer) value);
            case BIGINT -> (output, value) -> output.writeNumber((long) (Long) value);
            case DOUBLE -> (output, value) -> output.writeNumber((double) (Double) value);
            case DECIMAL -> (output, value) -> output.writeNumber(((BigDecimal) value).toPlainString());
            case STRING -> (output, value) -> output.writeString((String) value);
            case BYTES -> (output, value) -> output.writeBinary(((Bytes) value).get());
            case DATE, TIME, TIMESTAMP -> (output, value) -> output.writeNumber(Temporals.toNumber(value));
            case ARRAY -> ofArray(of(((ArrayType) type).element(), key));
            case MAP -> ofMap((MapType) type, key);
            case STRUCT -> ofStruct((StructType) type, key);
        };
    }

    private static JsonWriter ofArray(JsonWriter element) {
        return (output, value) -> {
            output.writeStartArray();
            for (Object item : (List<?>) value) {
                element.writeOrNull(output, item);
            }
            output.writeEndArray();
        };
    }

    private static JsonWriter ofMap(MapType type, boolean key) {
        JsonWriter values = of(type.value(), key);
        return (output, value) -> {
            output.writeStartObject();
            (key ? Comparisons.sortedByKey((Map<?, ?>) value) : (Map<?, ?>) value).forEach((name, item) -> {
                output.writeName(name == null ? "null" : TextValues.format(type.key(), name));
                values.writeOrNull(output, item);
            });
            output.writeEndObject();
        };
    }

    private static JsonWriter ofStruct(StructType type, boolean key) {
        SerializableString[] names = type.fields().stream()
                .map(field -> new SerializedString(field.name()))
                .toArray(SerializableString[]::new);
        JsonWriter[] fields =
                type.fields().stream().map(field -> of(field.type(), key)).toArray(JsonWriter[]::new);
        return (output, value) -> {
            output.writeStartObject();
            for (int i = 0; i < names.length; i++) {
                output.writeName(names[i]);
                fields[i].writeOrNull(output, ((Row) value).get(i));
            }
            output.writeEndObject();
        };
    }
}
