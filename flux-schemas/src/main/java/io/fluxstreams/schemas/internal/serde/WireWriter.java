package io.fluxstreams.schemas.internal.serde;

import io.fluxstreams.error.UnavailableException;
import io.fluxstreams.schemas.internal.registry.BoundedCache;
import io.fluxstreams.schemas.internal.registry.RefusedRequestException;
import io.fluxstreams.schemas.internal.registry.RegisteredSchema;
import io.fluxstreams.schemas.internal.registry.RegistryClient;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/** Writes the wire format, with the schema that the settings choose. */
final class WireWriter<T, S> implements Serializer<T> {
    private record Use<S>(String topic, S schema) {}

    private record Target<T>(
            byte[] prefix, byte @Nullable [] header, Function<T, byte @Nullable []> encode, long foundAt) {}

    private final RegistryClient client;
    private final SerdeSettings settings;
    private final SerdeSettings.Part part;
    private final SchemaCodec<T, S> codec;
    private final BoundedCache<Use<S>, Target<T>> targets;
    private final long lifetime;

    WireWriter(RegistryClient client, SerdeSettings settings, SerdeSettings.Part part, SchemaCodec<T, S> codec) {
        this.client = client;
        this.settings = settings;
        this.part = part;
        this.codec = codec;
        this.targets = client.newCache();
        this.lifetime = settings.usesLatest() ? TimeUnit.SECONDS.toNanos(settings.latestSeconds()) : -1;
    }

    @Override
    public byte @Nullable [] serialize(String topic, @Nullable T value) {
        return serialize(topic, null, value);
    }

    @Override
    public byte @Nullable [] serialize(String topic, @Nullable Headers headers, @Nullable T value) {
        if (value == null) {
            return null;
        }
        try {
            Target<T> target = targetOf(new Use<>(topic, codec.schemaOf(value)));
            byte[] body = target.encode().apply(value);
            if (body == null) {
                return null;
            }
            if (headers != null && headers.lastHeader(part.header()) != null) {
                headers.remove(part.header());
            }
            byte[] header = target.header();
            if (headers == null || header == null) {
                return RegistrySerde.concat(target.prefix(), body);
            }
            headers.add(part.header(), header.clone());
            return body;
        } catch (UnavailableException e) {
            throw e;
        } catch (RuntimeException e) {
            throw new SerializationException(
                    "Cannot write a " + part.name() + " of topic " + topic + " as "
                            + codec.type().label() + ": " + RegistrySerde.reasonOf(e) + ".",
                    e);
        }
    }

    private Target<T> targetOf(Use<S> use) {
        Target<T> target = targets.get(use, this::find);
        if (lifetime >= 0 && System.nanoTime() - target.foundAt() > lifetime) {
            targets.remove(use, target);
            return targets.get(use, this::find);
        }
        return target;
    }

    private Target<T> find(Use<S> use) {
        RegisteredSchema schema = choose(part.subject(use.topic(), codec.nameOf(use.schema())), use.schema());
        if (schema.type() != codec.type()) {
            throw new SerializationException("the settings choose " + schema);
        }
        SchemaCodec.BodyWriter<T> writer = codec.writer(use.schema(), schema);
        UUID guid = schema.guid();
        if (part.idInHeader() && guid == null) {
            throw new SerializationException("the registry gives its schemas no GUID, which a header needs. Remove "
                    + part.name() + ".schema.id.serializer");
        }
        return new Target<>(
                new WireId(schema.id(), writer.indexes()).toBytes(),
                part.idInHeader() && guid != null ? new WireId(guid, writer.indexes()).toBytes() : null,
                writer.encode(),
                System.nanoTime());
    }

    /** As with Confluent's serdes, the other settings count only when {@code auto.register.schemas} is off. */
    private RegisteredSchema choose(String subject, S schema) {
        try {
            if (settings.registers()) {
                return codec.existing(subject).orElseGet(() -> client.register(subject, codec.draftOf(schema)));
            }
            if (settings.schemaId() >= 0) {
                return client.byId(settings.schemaId());
            }
            if (settings.usesLatest()) {
                return client.latest(subject)
                        .orElseThrow(() -> new SerializationException(
                                "use.latest.version is set, but subject " + subject + " has no schema. Register one"));
            }
            return client.lookUp(subject, codec.draftOf(schema));
        } catch (RefusedRequestException e) {
            throw new SerializationException(
                    e.isNotFound()
                            ? "subject " + subject
                                    + " does not have the schema, and auto.register.schemas is off. Register it"
                            : "subject " + subject + " refuses the schema. " + e.getMessage(),
                    e);
        }
    }
}
