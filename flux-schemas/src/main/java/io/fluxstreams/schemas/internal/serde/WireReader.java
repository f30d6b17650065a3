package io.fluxstreams.schemas.internal.serde;

import io.fluxstreams.error.UnavailableException;
import io.fluxstreams.schemas.internal.registry.BoundedCache;
import io.fluxstreams.schemas.internal.registry.RefusedRequestException;
import io.fluxstreams.schemas.internal.registry.RegisteredSchema;
import io.fluxstreams.schemas.internal.registry.RegistryClient;
import io.fluxstreams.schemas.internal.registry.SchemaType;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/** Reads the wire format. The schema's id is in a header if the record has that header, and else before the body. */
final class WireReader<T> implements Deserializer<T> {
    /** The topic is empty unless its subject decides how to read. */
    private record Use(String topic, WireId id) {}

    private record Reader<T>(Function<ByteBuffer, @Nullable T> decode, long foundAt) {}

    private final RegistryClient client;
    private final SerdeSettings.Part part;
    private final SchemaCodec<T, ?> codec;
    private final BoundedCache<Object, RegisteredSchema> schemas;
    private final BoundedCache<Use, Reader<T>> readers;
    private final boolean readsAsLatest;
    private final long lifetime;

    WireReader(RegistryClient client, SerdeSettings settings, SerdeSettings.Part part, SchemaCodec<T, ?> codec) {
        this.client = client;
        this.part = part;
        this.codec = codec;
        this.schemas = client.newCache();
        this.readers = client.newCache();
        this.readsAsLatest = settings.usesLatest() && !codec.hasReaderSchema();
        this.lifetime = readsAsLatest ? TimeUnit.SECONDS.toNanos(settings.latestSeconds()) : -1;
    }

    @Override
    public @Nullable T deserialize(String topic, byte @Nullable [] bytes) {
        return deserialize(topic, null, bytes);
    }

    @Override
    public @Nullable T deserialize(String topic, @Nullable Headers headers, byte @Nullable [] bytes) {
        if (bytes == null) {
            return null;
        }
        Header header = headers == null ? null : headers.lastHeader(part.header());
        ByteBuffer body = ByteBuffer.wrap(bytes);
        try {
            T value = read(
                    topic, header == null || header.value() == null ? body : ByteBuffer.wrap(header.value()), body);
            if (headers != null && header != null) {
                // Headers go on to the output, where this one would describe other bytes.
                headers.remove(part.header());
            }
            return value;
        } catch (SerializationException e) {
            throw new SerializationException(
                    "Cannot read a " + part.name() + " of topic " + topic + " as "
                            + codec.type().label() + ". " + e.getMessage(),
                    e);
        }
    }

    private @Nullable T read(String topic, ByteBuffer id, ByteBuffer body) {
        Object named = WireId.readSchema(id);
        RegisteredSchema schema = schemas.get(named, unused -> fetch(named, id));
        try {
            List<Integer> indexes = schema.type() == SchemaType.PROTOBUF ? WireId.readIndexes(id) : List.of();
            return readerOf(new Use(readsAsLatest ? topic : "", new WireId(named, indexes)), schema)
                    .decode()
                    .apply(body);
        } catch (UnavailableException | SerializationException e) {
            throw e;
        } catch (RuntimeException e) {
            throw new SerializationException(
                    "Its body does not fit " + schema + ": "
                            + (e instanceof BufferUnderflowException ? "it ends too early" : RegistrySerde.reasonOf(e))
                            + ". It may be cut off, or have been written with another registry.",
                    e);
        }
    }

    private Reader<T> readerOf(Use use, RegisteredSchema writer) {
        Reader<T> reader = readers.get(use, unused -> find(use, writer));
        if (lifetime >= 0 && System.nanoTime() - reader.foundAt() > lifetime) {
            readers.remove(use, reader);
            return readers.get(use, unused -> find(use, writer));
        }
        return reader;
    }

    /** The latest schema is asked for anew with each id, so that a record's newer fields are not dropped. */
    private Reader<T> find(Use use, RegisteredSchema writer) {
        Function<@Nullable String, RegisteredSchema> latest = name -> client.latest(part.subject(use.topic(), name))
                .filter(schema -> schema.type() == writer.type())
                .orElse(writer);
        List<Integer> indexes = use.id().indexes();
        return new Reader<>(
                readsAsLatest ? codec.latestReader(writer, indexes, latest) : codec.reader(writer, indexes),
                System.nanoTime());
    }

    private RegisteredSchema fetch(Object id, ByteBuffer bytes) {
        RegisteredSchema schema;
        try {
            schema = id instanceof UUID guid ? client.byGuid(guid) : client.byId((Integer) id);
        } catch (RefusedRequestException e) {
            throw new SerializationException(
                    "The registry has no schema with the id " + id + ". " + WireId.likelyFormat(bytes), e);
        }
        if (schema.type() != codec.type()) {
            throw new SerializationException("It was written with " + schema + ". Read the topic as "
                    + schema.type().label() + ".");
        }
        return schema;
    }
}
