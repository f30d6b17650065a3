package io.fluxstreams.sql.internal.catalog;

import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;

/**
 * Writes a table's key whose only column is null. A record without a key would be refused by a compacted topic, and be no
 * row for its readers. So that key is the text {@code null} in JSON, and in other formats the one byte 0xFF.
 */
final class NullKeys {
    private NullKeys() {}

    static Serde<Row> around(Serde<Row> keys, String format, StructType type) {
        byte[] mark = format.equals("JSON") ? "null".getBytes(StandardCharsets.UTF_8) : new byte[] {(byte) 0xFF};
        Row none = Row.of(type, new Object[1]);
        Serializer<Row> writer = keys.serializer();
        Deserializer<Row> reader = keys.deserializer();
        return Serdes.serdeFrom(
                (topic, row) -> none.equals(row) ? mark.clone() : writer.serialize(topic, row),
                (topic, bytes) -> Arrays.equals(bytes, mark) ? none : reader.deserialize(topic, bytes));
    }
}
