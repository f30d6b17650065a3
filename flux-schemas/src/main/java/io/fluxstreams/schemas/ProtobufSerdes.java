package io.fluxstreams.schemas;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import io.fluxstreams.record.SchemaSerde;
import io.fluxstreams.schemas.internal.protobuf.ProtobufCodec;
import io.fluxstreams.schemas.internal.serde.RegistrySerde;
import org.jspecify.annotations.Nullable;

/** Serdes for Protobuf. They need {@code com.google.protobuf:protobuf-java} and {@code com.squareup.wire:wire-schema-jvm}. */
public final class ProtobufSerdes {
    private ProtobufSerdes() {}

    /**
     * For messages of any type. A value is read as the type that it was written as. A key is read as the first message
     * in the latest schema of its topic's key subject, as of the first key.
     */
    public static SchemaSerde<DynamicMessage> dynamic(SchemaRegistry registry) {
        return serde(registry, null);
    }

    /** For messages that are read as this type, whichever version of it they were written with. */
    public static SchemaSerde<DynamicMessage> dynamic(SchemaRegistry registry, Descriptor reader) {
        return serde(registry, DynamicMessage.getDefaultInstance(reader));
    }

    /** For a class that {@code protoc} has generated, as in {@code generated(registry, Order.getDefaultInstance())}. */
    public static <T extends Message> SchemaSerde<T> generated(SchemaRegistry registry, T defaultInstance) {
        return serde(registry, requireNonNull(defaultInstance, "defaultInstance"));
    }

    private static <T extends Message> SchemaSerde<T> serde(SchemaRegistry registry, @Nullable T prototype) {
        return new RegistrySerde<>(registry.client, registry.settings, ProtobufCodec.<T>of(registry.client, prototype));
    }
}
