package io.fluxstreams.internal.format;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * A serde bound to a topic. Nulls bypass the serde, and serialized bytes never share an array with the value.
 *
 * <p>The methods that take headers are for records of a topic. The others are for stores, where any headers that the
 * serde needs are kept in a {@link HeaderEnvelope}.
 */
public final class TopicCodec<T> {
    private static final String ENCODING_PROBE = "a\u00e9\u20ac\ud83d\ude00";

    private final String topic;
    private final Serializer<T> serializer;
    private final Deserializer<T> deserializer;
    private final boolean writesHeaders;
    private final boolean readsHeaders;

    /** False for keys until the serializer has shown that it cannot do without headers. */
    private boolean storesWithHeaders;

    private @Nullable CurrentKey current;

    /** A codec for the values of a store or an internal topic. */
    public TopicCodec(Serde<T> serde, String topic) {
        this(SerdeTraits.forState(serde), topic, false);
    }

    private TopicCodec(Serde<T> serde, String topic, boolean keys) {
        this.topic = topic;
        this.serializer = serde.serializer();
        this.deserializer = serde.deserializer();
        this.writesHeaders = SerdeTraits.writesHeaders(serializer);
        this.readsHeaders = SerdeTraits.readsHeaders(deserializer);
        this.storesWithHeaders = writesHeaders && !keys;
    }

    /** A codec for keys. Their bytes decide rows and partitions, and so must be the same in every release. */
    public static <K> TopicCodec<K> forKeys(Serde<K> serde, String topic) {
        return new TopicCodec<>(SerdeTraits.forState(SerdeTraits.forKeys(serde)), topic, true);
    }

    /** As {@link #forKeys(Serde, String)}, for a store of a task. The arrays that it gives must not be changed. */
    public static <K> TopicCodec<K> forKeys(Serde<K> serde, String topic, CurrentKey current) {
        TopicCodec<K> codec = forKeys(serde, topic);
        codec.current = codec.isUtf8() ? current : null;
        return codec;
    }

    /** A codec for the keys of one of the user's topics, which other programs read or write. */
    public static <K> TopicCodec<K> forUserKeys(Serde<K> serde, String topic) {
        return new TopicCodec<>(SerdeTraits.forKeys(serde), topic, true);
    }

    /** A codec for the values of one of the user's topics. */
    public static <V> TopicCodec<V> forUserValues(Serde<V> serde, String topic) {
        return new TopicCodec<>(serde, topic, false);
    }

    public boolean usesHeaders() {
        return writesHeaders || readsHeaders;
    }

    /** Whether it is Kafka's serde for text, and has not been given another encoding. */
    public boolean isUtf8() {
        byte[] probe = ENCODING_PROBE.getBytes(StandardCharsets.UTF_8);
        return serializer instanceof StringSerializer out
                && deserializer instanceof StringDeserializer in
                && SerdeTraits.isBuiltIn(out)
                && SerdeTraits.isBuiltIn(in)
                && Arrays.equals(out.serialize(topic, ENCODING_PROBE), probe)
                && ENCODING_PROBE.equals(in.deserialize(topic, probe));
    }

    /** Serializes for a store. */
    public byte[] write(T value) {
        byte[] known = current == null ? null : current.utf8Of(value);
        if (known != null) {
            return known;
        }
        byte[] bytes = writeOrNull(value);
        if (bytes == null) {
            throw new IllegalStateException("The serde for " + topic + " gave null for a "
                    + value.getClass().getName());
        }
        return bytes;
    }

    /** As {@link #write(Object)}, but lets the serializer give null. */
    public byte @Nullable [] writeOrNull(T value) {
        if (!writesHeaders) {
            return writeBare(value);
        }
        return storesWithHeaders ? writeWithHeaders(value) : writeKey(value);
    }

    /** Serializes for a topic. The headers may be null only if the serde does not use them. */
    public byte @Nullable [] write(@Nullable T value, @Nullable Headers headers) {
        if (value == null) {
            return null;
        }
        return copyIfShared(
                value,
                writesHeaders ? serializer.serialize(topic, headers, value) : serializer.serialize(topic, value));
    }

    /** Deserializes from a store. */
    public T read(byte[] bytes) {
        return readsHeaders ? readWithHeaders(bytes) : deserializer.deserialize(topic, bytes);
    }

    /** Deserializes from a topic. The headers may be null only if the serde does not use them. */
    public @Nullable T read(byte @Nullable [] bytes, @Nullable Headers headers) {
        if (bytes == null) {
            return null;
        }
        return readsHeaders ? deserializer.deserialize(topic, headers, bytes) : deserializer.deserialize(topic, bytes);
    }

    /** What a store keeps so that {@link #read(byte[])} can read these bytes of a topic's record. */
    public byte[] toStored(byte[] bytes, @Nullable Headers headers) {
        return readsHeaders ? HeaderEnvelope.wrap(bytes, headers == null ? new RecordHeaders() : headers) : bytes;
    }

    private byte @Nullable [] writeBare(T value) {
        return copyIfShared(value, serializer.serialize(topic, value));
    }

    private byte @Nullable [] writeWithHeaders(T value) {
        Headers headers = new RecordHeaders();
        byte[] bytes = write(value, headers);
        return bytes == null ? null : toStored(bytes, headers);
    }

    /** A key that can be written without headers is, because rows of 0.1.0 are stored under those bytes. */
    private byte @Nullable [] writeKey(T key) {
        try {
            return writeBare(key);
        } catch (RuntimeException first) {
            byte[] enveloped = writeWithHeaders(key);
            try {
                // The first failure may have been a passing one, such as a registry's outage.
                return writeBare(key);
            } catch (RuntimeException needsHeaders) {
                storesWithHeaders = true;
                return enveloped;
            }
        }
    }

    private T readWithHeaders(byte[] bytes) {
        if (HeaderEnvelope.isEnvelope(bytes)) {
            Headers headers = new RecordHeaders();
            byte[] payload = HeaderEnvelope.unwrap(bytes, headers);
            return deserializer.deserialize(topic, headers, payload);
        }
        // Bare bytes were written either without headers, or with headers to which the serializer added nothing.
        try {
            return deserializer.deserialize(topic, bytes);
        } catch (RuntimeException withoutHeaders) {
            return deserializer.deserialize(topic, new RecordHeaders(), bytes);
        }
    }

    private static byte @Nullable [] copyIfShared(Object value, byte @Nullable [] bytes) {
        boolean wrapsBytes = value instanceof byte[] || value instanceof Bytes || value instanceof ByteBuffer;
        return wrapsBytes && bytes != null ? bytes.clone() : bytes;
    }
}
