package io.fluxstreams.schemas;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.record.SchemaSerde;
import io.fluxstreams.schemas.internal.avro.AvroCodec;
import io.fluxstreams.schemas.internal.avro.GeneratedModel;
import io.fluxstreams.schemas.internal.serde.RegistrySerde;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** Serdes for Avro. They need {@code org.apache.avro:avro}. */
public final class AvroSerdes {
    private AvroSerdes() {}

    /**
     * For records of any schema. A value is read with the schema that it was written with. A key is read with the latest
     * schema of its topic's key subject, as of the first key.
     */
    public static SchemaSerde<GenericRecord> generic(SchemaRegistry registry) {
        return serde(registry, GenericRecord.class, null);
    }

    /** For records that are read with this schema, whichever version of it they were written with. */
    public static SchemaSerde<GenericRecord> generic(SchemaRegistry registry, Schema reader) {
        return serde(registry, GenericRecord.class, requireNonNull(reader, "reader"));
    }

    /** For a class that Avro's compiler has generated. Records are read with its schema. */
    public static <T extends SpecificRecord> SchemaSerde<T> generated(SchemaRegistry registry, Class<T> type) {
        return serde(registry, type, GeneratedModel.schemaOf(type));
    }

    /** For {@code String}, {@code Integer}, {@code Long}, {@code Float}, {@code Double}, {@code Boolean} or {@code byte[]}. */
    public static <T> SchemaSerde<T> primitive(SchemaRegistry registry, Class<T> type) {
        return serde(registry, type, AvroCodec.primitiveSchema(type));
    }

    private static <T> SchemaSerde<T> serde(SchemaRegistry registry, Class<T> type, @Nullable Schema reader) {
        return new RegistrySerde<>(
                registry.client,
                registry.settings,
                AvroCodec.of(registry.client, type, reader, registry.settings.convertsLogicalTypes()));
    }
}
