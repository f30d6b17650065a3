package io.fluxstreams.sql.type;

import java.math.BigDecimal;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;

/** Lets any Jackson mapper write a row as an object. Dates and times are written as that mapper writes them. */
final class RowSerializer extends ValueSerializer<Row> {
    @Override
    public void serialize(Row row, JsonGenerator output, SerializationContext context) {
        output.writeStartObject();
        for (int i = 0; i < row.size(); i++) {
            output.writeName(row.type().field(i).name());
            write(row.get(i), output, context);
        }
        output.writeEndObject();
    }

    private static void write(@Nullable Object value, JsonGenerator output, SerializationContext context) {
        if (value instanceof List<?> list) {
            output.writeStartArray();
            list.forEach(element -> write(element, output, context));
            output.writeEndArray();
        } else if (value instanceof Map<?, ?> map) {
            output.writeStartObject();
            map.forEach((key, element) -> {
                output.writeName(
                        key instanceof Bytes bytes
                                ? Base64.getEncoder().encodeToString(bytes.get())
                                : String.valueOf(key));
                write(element, output, context);
            });
            output.writeEndObject();
        } else if (value instanceof BigDecimal decimal) {
            output.writeNumber(decimal.toPlainString());
        } else {
            context.writeValue(output, value instanceof Bytes bytes ? bytes.get() : value);
        }
    }
}
