package io.fluxstreams.schemas.internal.json;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.schemas.internal.registry.RegisteredSchema;
import io.fluxstreams.schemas.internal.registry.RegistryClient;
import io.fluxstreams.schemas.internal.registry.SchemaDraft;
import io.fluxstreams.schemas.internal.registry.SchemaType;
import io.fluxstreams.schemas.internal.serde.PlainJson;
import io.fluxstreams.schemas.internal.serde.SchemaCodec;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** JSON with a schema. A value does not have one by itself, so it is the serde's, or empty. State holds the JSON alone. */
public final class JsonSchemaCodec<T> implements SchemaCodec<T, String> {
    private static final String NO_TOPIC = "";

    private final RegistryClient client;
    private final JsonSerde<T> json;
    private final String schema;
    private final boolean validates;
    private final JsonSerde<T> stored;

    public JsonSchemaCodec(RegistryClient client, JsonSerde<T> json, @Nullable String schema, boolean validates) {
        this(
                client,
                json,
                schema == null ? "" : PlainJson.MAPPER.readTree(schema).toString(),
                validates,
                json);
    }

    private JsonSchemaCodec(
            RegistryClient client, JsonSerde<T> json, String schema, boolean validates, JsonSerde<T> stored) {
        this.client = client;
        this.json = json;
        this.schema = schema;
        this.validates = validates;
        this.stored = stored;
    }

    @Override
    public SchemaType type() {
        return SchemaType.JSON;
    }

    @Override
    public String schemaOf(T value) {
        return schema;
    }

    @Override
    public @Nullable String nameOf(String schema) {
        return schema.isEmpty()
                ? null
                : PlainJson.MAPPER.readTree(schema).path("title").stringValue(null);
    }

    @Override
    public SchemaDraft draftOf(String schema) {
        if (schema.isEmpty()) {
            throw new SerializationException("the serde has no schema. Give it one, or set use.latest.version=true and"
                    + " auto.register.schemas=false");
        }
        return new SchemaDraft(SchemaType.JSON, schema, Map.of());
    }

    @Override
    public BodyWriter<T> writer(String schema, RegisteredSchema target) {
        UnaryOperator<byte[]> check = check(target);
        return new BodyWriter<>(
                List.of(), value -> check.apply(json.serializer().serialize(NO_TOPIC, value)));
    }

    @Override
    public Function<ByteBuffer, @Nullable T> reader(RegisteredSchema writer, List<Integer> indexes) {
        UnaryOperator<byte[]> check = check(writer);
        return body -> json.deserializer().deserialize(NO_TOPIC, check.apply(rest(body)));
    }

    @Override
    public SchemaCodec<T, String> forKeys(@Nullable Supplier<RegisteredSchema> subjectSchema) {
        return new JsonSchemaCodec<>(client, json.forKeys(), schema, validates, json.forCanonicalKeys());
    }

    @Override
    public boolean hasReaderSchema() {
        return true;
    }

    @Override
    public byte[] store(T value) {
        return stored.serializer().serialize(NO_TOPIC, value);
    }

    @Override
    public T load(ByteBuffer bytes) {
        return stored.deserializer().deserialize(NO_TOPIC, rest(bytes));
    }

    @Override
    public T parseKey(String text) {
        try {
            return parse(PlainJson.ofKey(text, true));
        } catch (JacksonException notStructured) {
            return parse(PlainJson.ofKey(text, false));
        }
    }

    private T parse(JsonNode key) {
        return requireNonNull(load(ByteBuffer.wrap(PlainJson.MAPPER.writeValueAsBytes(key))), "a key cannot be null");
    }

    private UnaryOperator<byte[]> check(RegisteredSchema schema) {
        return validates ? JsonValidation.of(schema, client.references(schema)) : UnaryOperator.identity();
    }

    private static byte[] rest(ByteBuffer in) {
        return Arrays.copyOfRange(in.array(), in.arrayOffset() + in.position(), in.arrayOffset() + in.limit());
    }
}
