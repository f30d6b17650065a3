package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.record.KeyText;
import io.fluxstreams.record.SchemaSerde;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.nio.charset.StandardCharsets;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/** The keys of a table's view: the value of a lone column of a simple type, and otherwise a row. */
public final class ViewKeys implements Serde<Object>, KeyText<Object> {
    private final StructType columns;
    private final Serde<Row> stored;
    private final boolean bare;

    /** The serde is the one that the table's store was given. */
    public ViewKeys(StructType columns, Serde<Row> keys) {
        this.columns = columns;
        this.stored = keys instanceof SchemaSerde<Row> schemas ? schemas.forState() : keys;
        this.bare = columns.size() == 1 && !columns.field(0).type().kind().isNested();
    }

    @Override
    public Serializer<Object> serializer() {
        return (topic, key) -> stored.serializer().serialize(topic, row(key));
    }

    @Override
    public Deserializer<Object> deserializer() {
        return (topic, bytes) -> {
            Row row = stored.deserializer().deserialize(topic, bytes);
            return row == null ? null : bare ? row.get(0) : Row.of(columns, row.toArray());
        };
    }

    @Override
    public Object parseKey(String text) {
        if (bare) {
            return TextValues.parse(columns.field(0).type(), text);
        }
        String remedy = "Write a JSON object with the fields of " + columns + ".";
        Row row;
        try {
            row = new JsonFormat()
                    .serde(FormatSpec.ofValue("key", columns))
                    .deserializer()
                    .deserialize("key", text.getBytes(StandardCharsets.UTF_8));
        } catch (SerializationException e) {
            throw new IllegalArgumentException(remedy, e);
        }
        if (row == null) {
            throw new IllegalArgumentException(remedy);
        }
        return row;
    }

    private @Nullable Row row(@Nullable Object key) {
        return key == null || !bare
                ? (Row) Coercions.literal(key, columns)
                : Row.of(columns, Coercions.literal(key, columns.field(0).type()));
    }
}
