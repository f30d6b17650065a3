package io.fluxstreams.schemas.internal.serde;

import io.fluxstreams.schemas.internal.registry.RegisteredSchema;
import io.fluxstreams.schemas.internal.registry.SchemaDraft;
import io.fluxstreams.schemas.internal.registry.SchemaType;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One format's part of a {@link RegistrySerde}. Thread-safe. Bad input may give any runtime exception.
 *
 * @param <S> the format's own class for a schema
 */
public interface SchemaCodec<T, S> {
    /** Writes bodies, or null for a value that stands for null. Only Protobuf has indexes, which lead to the message within its file. */
    record BodyWriter<T>(List<Integer> indexes, Function<T, byte @Nullable []> encode) {}

    SchemaType type();

    /** The schema that a value has by itself. This is called for every record. */
    S schemaOf(T value);

    /** The name that the subject strategies use, if the schema has one. */
    @Nullable
    String nameOf(S schema);

    SchemaDraft draftOf(S schema);

    /** A schema of the subject that serves in place of registering one, if the codec knows such. */
    default Optional<RegisteredSchema> existing(String subject) {
        return Optional.empty();
    }

    /** Writes values of one schema as those of a registered one, which may be another version. */
    BodyWriter<T> writer(S schema, RegisteredSchema target);

    /** Reads the bodies that were written with a schema. */
    Function<ByteBuffer, @Nullable T> reader(RegisteredSchema writer, List<Integer> indexes);

    /**
     * As {@link #reader}, with {@code use.latest.version}.
     *
     * @param latest gives the latest schema of the subject, for a name as {@link #nameOf} gives it
     */
    default Function<ByteBuffer, @Nullable T> latestReader(
            RegisteredSchema writer, List<Integer> indexes, Function<@Nullable String, RegisteredSchema> latest) {
        return reader(writer, indexes);
    }

    /** The codec for keys. If it has no schema of its own, it takes the one that the supplier gives when first asked. */
    SchemaCodec<T, S> forKeys(@Nullable Supplier<RegisteredSchema> subjectSchema);

    /** Whether everything is read with one schema. Keys in state need that, since they are kept without theirs. */
    boolean hasReaderSchema();

    /** The bytes for state, which can be read without the registry. Equal keys have equal bytes. */
    byte[] store(T value);

    T load(ByteBuffer stored);

    /** As {@code SchemaSerde.keyLayout}. */
    default Map<String, String> keyLayout() {
        return Map.of();
    }

    /** As {@code SchemaSerde.parseKey}. */
    T parseKey(String text);
}
