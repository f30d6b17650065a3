package io.fluxstreams.schemas;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.SchemaSerde;
import io.fluxstreams.schemas.internal.json.JsonSchemaCodec;
import io.fluxstreams.schemas.internal.serde.RegistrySerde;
import org.jspecify.annotations.Nullable;

/**
 * Serdes for JSON with a JSON Schema. A {@link JsonSerde} maps the objects. With {@code json.fail.invalid.schema}, they
 * need {@code com.networknt:json-schema-validator}.
 */
public final class JsonSchemaSerdes {
    private JsonSchemaSerdes() {}

    /** For reading, and for writing with {@code use.latest.version} or {@code use.schema.id}. */
    public static <T> SchemaSerde<T> of(SchemaRegistry registry, JsonSerde<T> json) {
        return serde(registry, json, null);
    }

    /** For reading, and for writing with the schema that has this text. */
    public static <T> SchemaSerde<T> of(SchemaRegistry registry, JsonSerde<T> json, String schema) {
        return serde(registry, json, requireNonNull(schema, "schema"));
    }

    private static <T> SchemaSerde<T> serde(SchemaRegistry registry, JsonSerde<T> json, @Nullable String schema) {
        return new RegistrySerde<>(
                registry.client,
                registry.settings,
                new JsonSchemaCodec<>(registry.client, json, schema, registry.settings.validatesJson()));
    }
}
