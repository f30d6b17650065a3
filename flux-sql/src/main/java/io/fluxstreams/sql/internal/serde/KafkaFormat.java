package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.format.Format;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.utils.Bytes;

/** KAFKA: one column, in the bytes of Kafka's own serde for its type. */
final class KafkaFormat implements Format {
    @Override
    public String name() {
        return "KAFKA";
    }

    @Override
    public Serde<Row> serde(FormatSpec spec) {
        StructType columns = spec.columns();
        String remedy = " Use " + (spec.isKey() ? "KEY_FORMAT" : "VALUE_FORMAT") + "='JSON'.";
        if (columns.size() == 0) {
            return NoneFormat.NOTHING;
        } else if (columns.size() > 1) {
            throw new IllegalArgumentException(
                    "The format KAFKA holds one column, and this has " + columns.size() + "." + remedy);
        } else if (Boolean.TRUE.equals(spec.wrapSingleValue())) {
            throw new IllegalArgumentException("The format KAFKA cannot wrap a value. Remove WRAP_SINGLE_VALUE.");
        }
        return switch (columns.field(0).type().kind()) {
            case INTEGER -> column(columns, Integer.class, Serdes.Integer(), Integer.BYTES);
            case BIGINT -> column(columns, Long.class, Serdes.Long(), Long.BYTES);
            case DOUBLE -> column(columns, Double.class, Serdes.Double(), Double.BYTES);
            case STRING -> column(columns, String.class, Serdes.String(), 0);
            case BYTES -> column(columns, Bytes.class, Serdes.Bytes(), 0);
            default ->
                throw new IllegalArgumentException("The format KAFKA cannot hold the column " + columns.field(0)
                        + ". It takes INTEGER, BIGINT, DOUBLE, STRING and BYTES." + remedy);
        };
    }

    /** The size is 0 if any will do. */
    private static <T> Serde<Row> column(StructType columns, Class<T> type, Serde<T> serde, int size) {
        Serializer<T> writer = serde.serializer();
        Deserializer<T> reader = serde.deserializer();
        return Serdes.serdeFrom(
                (topic, row) -> row == null ? null : writer.serialize(topic, type.cast(row.get(0))), (topic, bytes) -> {
                    if (bytes != null && size != 0 && bytes.length != size) {
                        throw new SerializationException("In the format KAFKA, the column " + columns.field(0)
                                + " takes " + size + " bytes, but the record has " + bytes.length
                                + ". If the number is written as text, use the format JSON or DELIMITED.");
                    }
                    return bytes == null ? null : Row.of(columns, new Object[] {reader.deserialize(topic, bytes)});
                });
    }
}
