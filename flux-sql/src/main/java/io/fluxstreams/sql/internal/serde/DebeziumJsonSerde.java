package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.record.SchemaSerde;
import io.fluxstreams.schemas.internal.registry.BoundedCache;
import io.fluxstreams.schemas.internal.serde.PlainJson;
import io.fluxstreams.schemas.internal.serde.StateSerde;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.Arrays;
import java.util.Optional;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.databind.JsonNode;

/**
 * The keys or the values of a Debezium topic in plain JSON, with or without Kafka Connect's envelope of schema and
 * payload. A key's bytes change with that schema, as with a registry's id, so state has SQL's own row format.
 */
final class DebeziumJsonSerde implements SchemaSerde<Row> {
    private static final int MAX_SCHEMAS = 64;
    private static final JsonReader TEXT = JsonReader.of(SqlType.STRING);

    /** A schema as Connect's JsonConverter writes it. It is missing where the converter writes none. */
    private record Hints(
            JsonNode schema,
            StatedEncodings stated,
            @Override boolean isKey) implements JsonSchemaHints {
        @Override
        public JsonSchemaHints field(String column) {
            return new Hints(
                    SchemaValues.match(
                                    schema.path("fields").valueStream().toList(),
                                    field -> field.path("field").asString(""),
                                    column)
                            .orElseGet(PlainJson.MAPPER::missingNode),
                    stated,
                    isKey);
        }

        @Override
        public JsonSchemaHints element() {
            return new Hints(schema.path(schema.has("items") ? "items" : "values"), stated, isKey);
        }

        @Override
        public JsonReader single(SqlType type, JsonReader usual) {
            if (!schema.isObject()) {
                return stated.reader(type, isKey, usual);
            }
            return ConnectValues.reader(
                    schema.path("name").asString(""),
                    schema.path("parameters").path("scale").asInt(0),
                    type,
                    isKey,
                    usual);
        }
    }

    private final FormatSpec spec;
    private final StructType columns;
    private final JsonReader withoutSchema;
    private final BoundedCache<String, JsonReader> bySchema = new BoundedCache<>(MAX_SCHEMAS);
    private final Serializer<Row> writer;
    private final Serde<Row> state;

    DebeziumJsonSerde(FormatSpec spec) {
        this.spec = spec;
        this.columns = spec.columns();
        this.withoutSchema = payloadReader(PlainJson.MAPPER.missingNode());
        this.writer = spec.isKey()
                ? new JsonFormat()
                        .serde(FormatSpec.ofKey(spec.topic(), columns))
                        .serializer()
                : (topic, row) -> {
                    throw Debezium.notWritable();
                };
        Serde<Row> stored = spec.isKey() ? BinaryRows.keySerde(columns) : BinaryRows.serde(columns);
        this.state = new StateSerde<>(
                row -> stored.serializer().serialize(spec.topic(), row),
                bytes -> stored.deserializer()
                        .deserialize(
                                spec.topic(),
                                Arrays.copyOfRange(
                                        bytes.array(),
                                        bytes.arrayOffset() + bytes.position(),
                                        bytes.arrayOffset() + bytes.limit())),
                deserializer());
    }

    @Override
    public Serializer<Row> serializer() {
        return writer;
    }

    @Override
    public Deserializer<Row> deserializer() {
        return (topic, bytes) -> bytes == null ? null : read(bytes);
    }

    @Override
    public SchemaSerde<Row> forKeys(@Nullable String topic) {
        return this;
    }

    @Override
    public Serde<Row> forState() {
        return state;
    }

    @Override
    public Row parseKey(String text) {
        return JsonFormat.parseKey(spec, text);
    }

    private @Nullable Row read(byte[] bytes) {
        Optional<JsonReader> envelope = schemaIn(bytes).map(schema -> bySchema.get(schema, this::envelopeReader));
        Object read = JsonFormat.read(envelope.orElse(withoutSchema), bytes);
        Row payload = (Row) (envelope.isPresent() && read != null ? ((Optional<?>) read).orElse(null) : read);
        return payload == null || spec.isKey() ? payload : Debezium.after(payload);
    }

    /** The text of the schema, if the record is an object of just a schema and a payload. */
    private static Optional<String> schemaIn(byte[] bytes) {
        try (JsonParser input = JsonFormat.FACTORY.createParser(ObjectReadContext.empty(), bytes)) {
            String schema = null;
            boolean payload = false;
            for (String name = input.nextToken() == JsonToken.START_OBJECT ? input.nextName() : null;
                    name != null;
                    name = input.nextName()) {
                JsonToken token = input.nextToken();
                if (name.equals("schema") && (token == JsonToken.START_OBJECT || token == JsonToken.VALUE_NULL)) {
                    schema = (String) TEXT.read(input);
                } else if (name.equals("payload")) {
                    payload = true;
                    input.skipChildren();
                } else {
                    return Optional.empty();
                }
            }
            return Optional.ofNullable(payload ? schema : null);
        } catch (JacksonException reportedWhenItIsRead) {
            return Optional.empty();
        }
    }

    /** Its result is an {@code Optional}, because the payload of a tombstone is null. */
    private JsonReader envelopeReader(String schema) {
        JsonReader payload = payloadReader(PlainJson.MAPPER.readTree(schema));
        return input -> {
            Object row = null;
            for (String name = input.nextName(); name != null; name = input.nextName()) {
                input.nextToken();
                if (name.equals("payload")) {
                    row = payload.readOrNull(input);
                } else {
                    input.skipChildren();
                }
            }
            return Optional.ofNullable(row);
        };
    }

    /** A lone key column stands for the one field of an object, or else for the whole key. */
    private JsonReader payloadReader(JsonNode schema) {
        Hints hints = new Hints(schema, StatedEncodings.of(spec), spec.isKey());
        JsonReader object = JsonReader.of(spec.isKey() ? columns : Debezium.changeOf(columns), hints);
        if (!spec.isKey() || columns.size() != 1) {
            return object;
        }
        SqlType type = columns.field(0).type();
        JsonReader bare = JsonReader.of(type, hints);
        return input -> input.currentToken() == JsonToken.START_OBJECT && !(type instanceof StructType)
                ? object.read(input)
                : Row.of(columns, bare.read(input));
    }
}
