package io.fluxstreams.internal.format;

import java.nio.ByteBuffer;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.ListDeserializer;
import org.apache.kafka.common.serialization.ListSerializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/** A serde bound to a topic. Nulls bypass the serde, and serialized bytes never share an array with the value. */
public final class TopicCodec<T> {
    private final String topic;
    private final Serializer<T> serializer;
    private final Deserializer<T> deserializer;
    private final boolean usesHeaders;

    public TopicCodec(Serde<T> serde, String topic) {
        this.topic = topic;
        this.serializer = serde.serializer();
        this.deserializer = serde.deserializer();
        this.usesHeaders = !isBuiltIn(serializer) || !isBuiltIn(deserializer);
    }

    /** Kafka's own serdes ignore headers, so none need be created. Its list serde may wrap one that uses them. */
    private static boolean isBuiltIn(@Nullable Object codec) {
        return codec != null
                && codec.getClass().getPackage() == Serdes.class.getPackage()
                && !(codec instanceof ListSerializer || codec instanceof ListDeserializer);
    }

    public boolean usesHeaders() {
        return usesHeaders;
    }

    /** Serializes without headers, as for a store. */
    public byte[] write(T value) {
        byte[] bytes = copyIfShared(value, serializer.serialize(topic, value));
        if (bytes == null) {
            throw new IllegalStateException("The serde for " + topic + " gave null for a "
                    + value.getClass().getName());
        }
        return bytes;
    }

    /** Serializes for a topic. The headers may be null only if the serde does not use them. */
    public byte @Nullable [] write(@Nullable T value, @Nullable Headers headers) {
        if (value == null) {
            return null;
        }
        return copyIfShared(
                value, usesHeaders ? serializer.serialize(topic, headers, value) : serializer.serialize(topic, value));
    }

    /** Deserializes without headers, as from a store. */
    public T read(byte[] bytes) {
        return deserializer.deserialize(topic, bytes);
    }

    /** Deserializes from a topic. The headers may be null only if the serde does not use them. */
    public @Nullable T read(byte @Nullable [] bytes, @Nullable Headers headers) {
        if (bytes == null) {
            return null;
        }
        return usesHeaders ? deserializer.deserialize(topic, headers, bytes) : deserializer.deserialize(topic, bytes);
    }

    private static byte @Nullable [] copyIfShared(Object value, byte @Nullable [] bytes) {
        boolean wrapsBytes = value instanceof byte[] || value instanceof Bytes || value instanceof ByteBuffer;
        return wrapsBytes && bytes != null ? bytes.clone() : bytes;
    }
}
