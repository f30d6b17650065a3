package io.fluxstreams.schemas.internal.serde;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.error.UnavailableException;
import io.fluxstreams.record.SchemaSerde;
import io.fluxstreams.schemas.internal.registry.RegisteredSchema;
import io.fluxstreams.schemas.internal.registry.RegistryClient;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** A serde of any format. In a plain Kafka client, {@code configure} tells it whether it is for keys. */
public final class RegistrySerde<T, S> implements SchemaSerde<T> {
    private final RegistryClient client;
    private final SerdeSettings settings;
    private final SchemaCodec<T, S> codec;
    private final boolean keys;
    private final WireWriter<T, S> writer;
    private final WireReader<T> reader;
    private final Serde<T> state;
    private final Lazy<RegistrySerde<T, S>> keyForm;
    private volatile boolean configuredForKeys;

    public RegistrySerde(RegistryClient client, SerdeSettings settings, SchemaCodec<T, S> codec) {
        this(client, settings, codec, false);
    }

    private RegistrySerde(RegistryClient client, SerdeSettings settings, SchemaCodec<T, S> codec, boolean keys) {
        SerdeSettings.Part part = keys ? settings.keys() : settings.values();
        this.client = client;
        this.settings = settings;
        this.codec = codec;
        this.keys = keys;
        this.writer = new WireWriter<>(client, settings, part, codec);
        this.reader = new WireReader<>(client, settings, part, codec);
        this.state = new StateSerde<>(codec::store, codec::load, reader);
        this.keyForm = new Lazy<>(() -> new RegistrySerde<>(client, settings, codec.forKeys(null), true));
    }

    @Override
    public void configure(Map<String, ?> ignored, boolean isKey) {
        configuredForKeys = isKey;
    }

    @Override
    public Serializer<T> serializer() {
        return configuredForKeys && !keys ? keyForm.get().writer : writer;
    }

    @Override
    public Deserializer<T> deserializer() {
        return configuredForKeys && !keys ? keyForm.get().reader : reader;
    }

    @Override
    public SchemaSerde<T> forKeys(@Nullable String topic) {
        if (topic == null || codec.hasReaderSchema() || !settings.keys().isByTopic()) {
            return keys ? this : keyForm.get();
        }
        String subject = settings.keys().subject(topic, null);
        Supplier<RegisteredSchema> latest = () -> client.latest(subject)
                .filter(schema -> schema.type() == codec.type())
                .orElseThrow(() -> new SerializationException(
                        "Subject " + subject + " has no " + codec.type().label()
                                + " schema to read keys with. Register one, or give the key serde a schema."));
        return new RegistrySerde<>(client, settings, codec.forKeys(latest), true);
    }

    @Override
    public Serde<T> forState() {
        if (keys && !codec.hasReaderSchema()) {
            throw new FluxStreamsException(
                    "A store or a repartition has " + codec.type().label() + " keys whose serde"
                            + " has no schema, and no topic's subject to take one from. Give it one, as in"
                            + " AvroSerdes.generic(registry, schema) or ProtobufSerdes.dynamic(registry, descriptor).");
        }
        return state;
    }

    @Override
    public Map<String, String> keyLayout() {
        return codec.keyLayout();
    }

    @Override
    public T parseKey(String text) {
        try {
            return codec.parseKey(text);
        } catch (UnavailableException e) {
            throw e;
        } catch (RuntimeException e) {
            throw new IllegalArgumentException("Write it as the table's rows show it: " + reasonOf(e) + ".", e);
        }
    }

    static byte[] concat(byte[] first, byte[] second) {
        byte[] both = Arrays.copyOf(first, first.length + second.length);
        System.arraycopy(second, 0, both, first.length, second.length);
        return both;
    }

    static String reasonOf(RuntimeException failure) {
        String message = failure instanceof JacksonException json ? json.getOriginalMessage() : failure.getMessage();
        return message == null ? failure.toString() : message.strip().replaceFirst("\\.$", "");
    }
}
