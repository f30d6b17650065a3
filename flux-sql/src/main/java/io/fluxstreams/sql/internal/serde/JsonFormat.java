package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.schemas.internal.serde.PlainJson;
import io.fluxstreams.sql.format.Format;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.io.ByteArrayOutputStream;
import java.util.Set;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;

/** JSON: an object with a property for each column, or one bare value. It is streamed, and no tree is built. */
final class JsonFormat implements Format {
    // Python writes NaN and Infinity without quotes.
    static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
            .disable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
            .build();

    /** A schema registry's serializers start with a zero and a schema's id. */
    private static final int REGISTRY_HEADER = 5;

    @Override
    public String name() {
        return "JSON";
    }

    @Override
    public Set<String> options() {
        return Set.of(Debezium.ENVELOPE, StatedEncodings.DECIMALS, StatedEncodings.TIMES);
    }

    @Override
    public Set<String> uninheritedOptions() {
        return options();
    }

    @Override
    public void checkResult(FormatSpec spec) {
        if (Debezium.isIn(spec)) {
            throw Debezium.notWritable();
        }
    }

    @Override
    public Serde<Row> serde(FormatSpec spec) {
        StructType columns = spec.columns();
        if (spec.isKey() && columns.size() == 0) {
            return NoneFormat.NOTHING;
        }
        if (Debezium.isIn(spec)) {
            return new DebeziumJsonSerde(spec);
        }
        StatedEncodings.requireNone(spec);
        boolean bare = spec.isBare();
        JsonReader reader = bare
                ? JsonReader.of(columns.field(0).type())
                : new JsonObjectReader(columns, spec::isWanted, JsonSchemaHints.NONE);
        JsonWriter writer = JsonWriter.of(bare ? columns.field(0).type() : columns, spec.isKey());
        FlatJsonWriter flat = new FlatJsonWriter(columns, bare);
        Serializer<Row> serializer = (topic, row) -> {
            Object value = bare && row != null ? row.get(0) : row;
            byte[] bytes = row == null || value == null ? null : flat.write(row);
            return bytes != null ? bytes : write(writer, value);
        };
        FlatJsonReader rows = new FlatJsonReader(columns, spec::isWanted, bare, bytes -> {
            Object value = read(reader, bytes);
            return bare && value != null ? Row.of(columns, value) : (Row) value;
        });
        return Serdes.serdeFrom(serializer, (topic, bytes) -> bytes == null ? null : rows.read(bytes));
    }

    /** Reads a key as it is written in a URL. */
    static Row parseKey(FormatSpec spec, String text) {
        StructType columns = spec.columns();
        boolean structured =
                columns.size() != 1 || columns.field(0).type().kind().isNested();
        byte[] json = PlainJson.MAPPER.writeValueAsBytes(PlainJson.ofKey(text, structured));
        return new JsonFormat()
                .serde(FormatSpec.ofKey(spec.topic(), columns))
                .deserializer()
                .deserialize(spec.topic(), json);
    }

    static byte @Nullable [] write(JsonWriter writer, @Nullable Object value) {
        if (value == null) {
            return null;
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(0);
        try (JsonGenerator output = FACTORY.createGenerator(ObjectWriteContext.empty(), bytes)) {
            writer.write(output, value);
        } catch (JacksonException e) {
            throw new SerializationException("The row cannot be written as JSON: " + e.getOriginalMessage(), e);
        }
        return bytes.toByteArray();
    }

    static @Nullable Object read(JsonReader reader, byte[] bytes) {
        boolean registered = bytes.length > REGISTRY_HEADER && bytes[0] == 0 && bytes[1] == 0;
        int start = registered && bytes[REGISTRY_HEADER] == '{' ? REGISTRY_HEADER : 0;
        try (JsonParser input = FACTORY.createParser(ObjectReadContext.empty(), bytes, start, bytes.length - start)) {
            if (input.nextToken() == null) {
                throw new SerializationException("The record is empty, which is not JSON. To delete a row, send null.");
            }
            Object value = reader.readOrNull(input);
            if (input.nextToken() != null) {
                throw new SerializationException(
                        "The record has more than one JSON value. Send each as a record of its own.");
            }
            return value;
        } catch (JsonReader.Mismatch e) {
            throw new SerializationException(
                    "The JSON record does not fit its columns" + e.place() + ". " + e.getMessage(), e);
        } catch (JacksonException e) {
            throw new SerializationException(
                    registered && start == 0
                            ? "The record is not JSON. It starts like Avro or Protobuf from a schema registry, or like a number in the format KAFKA."
                            : "The record is not valid JSON: "
                                    + String.valueOf(e.getOriginalMessage()).replaceAll("\\p{Cc}", "?"),
                    e);
        }
    }
}
