package io.fluxstreams.window;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.PartitionedByPrefix;
import io.fluxstreams.internal.format.SerdeTraits;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.record.SchemaSerde;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * Serdes for {@link Windowed} keys on topics, with the bytes of Kafka Streams' {@code WindowedSerdes}. As there, a record
 * with such a key goes to the partition of the key inside, unless the topic has a partitioner.
 */
public final class WindowedSerdes {
    private static final long NO_SIZE = -1;

    private WindowedSerdes() {}

    /**
     * For tumbling, hopping and sliding windows of this size: the key, then the start (big-endian int64). The end is not
     * written.
     */
    public static <K> Serde<Windowed<K>> time(Serde<K> key, Duration size) {
        return serde(key, Windows.millis("size", size, 0));
    }

    /** For session and calendar windows: the key, then the end and the start (big-endian int64). */
    public static <K> Serde<Windowed<K>> session(Serde<K> key) {
        return serde(key, NO_SIZE);
    }

    private static <K> Serde<Windowed<K>> serde(Serde<K> key, long size) {
        Serde<K> inner = SerdeTraits.forKeys(key);
        Serializer<Windowed<K>> writer = new Writer<>(inner.serializer(), size);
        Deserializer<Windowed<K>> reader = new Reader<>(inner.deserializer(), size);
        return inner instanceof SchemaSerde<K> schemas
                ? new WithSchema<>(schemas, size, writer, reader)
                : Serdes.serdeFrom(writer, reader);
    }

    private record WithSchema<K>(
            SchemaSerde<K> inner,
            long size,
            @Override Serializer<Windowed<K>> serializer,
            @Override Deserializer<Windowed<K>> deserializer)
            implements SchemaSerde<Windowed<K>> {
        @Override
        public SchemaSerde<Windowed<K>> forKeys(@Nullable String topic) {
            return topic == null ? this : (SchemaSerde<Windowed<K>>) serde(inner.forKeys(topic), size);
        }

        @Override
        public Serde<Windowed<K>> forState() {
            return serde(inner.forState(), size);
        }

        @Override
        public Map<String, String> keyLayout() {
            return inner.keyLayout();
        }
    }

    private static int suffix(long size) {
        return size == NO_SIZE ? 2 * Long.BYTES : Long.BYTES;
    }

    private record Writer<K>(Serializer<K> inner, long size) implements Serializer<Windowed<K>>, PartitionedByPrefix {
        @Override
        public byte @Nullable [] serialize(String topic, @Nullable Windowed<K> key) {
            return key == null ? null : join(inner.serialize(topic, key.key()), key.window());
        }

        @Override
        public byte @Nullable [] serialize(String topic, Headers headers, @Nullable Windowed<K> key) {
            return key == null ? null : join(inner.serialize(topic, headers, key.key()), key.window());
        }

        @Override
        public int suffixLength() {
            return suffix(size);
        }

        @Override
        public void configure(Map<String, ?> configs, boolean isKey) {
            inner.configure(configs, isKey);
        }

        @Override
        public void close() {
            inner.close();
        }

        private byte[] join(byte[] key, Window window) {
            Objects.requireNonNull(key, "The key inside a windowed key is null");
            ByteBuffer out = ByteBuffer.allocate(key.length + suffix(size)).put(key);
            if (size == NO_SIZE) {
                out.putLong(window.end());
            } else if (window.end() != Times.plus(window.start(), size)) {
                throw new IllegalArgumentException("A serde for windows of " + size + " ms was given " + window
                        + ", which would be read back with another end. Give it the windows' size, or use"
                        + " WindowedSerdes.session.");
            }
            return out.putLong(window.start()).array();
        }
    }

    private record Reader<K>(Deserializer<K> inner, long size) implements Deserializer<Windowed<K>> {
        @Override
        public @Nullable Windowed<K> deserialize(String topic, byte @Nullable [] bytes) {
            return bytes == null ? null : new Windowed<>(inner.deserialize(topic, key(topic, bytes)), window(bytes));
        }

        @Override
        public @Nullable Windowed<K> deserialize(String topic, Headers headers, byte @Nullable [] bytes) {
            return bytes == null
                    ? null
                    : new Windowed<>(inner.deserialize(topic, headers, key(topic, bytes)), window(bytes));
        }

        @Override
        public void configure(Map<String, ?> configs, boolean isKey) {
            inner.configure(configs, isKey);
        }

        @Override
        public void close() {
            inner.close();
        }

        private byte[] key(String topic, byte[] bytes) {
            if (bytes.length < suffix(size)) {
                throw new FluxStreamsException("A key of " + bytes.length + " bytes in topic " + topic
                        + " is too short to end in a window. Read the topic with the serde that wrote it.");
            }
            return Arrays.copyOf(bytes, bytes.length - suffix(size));
        }

        private Window window(byte[] bytes) {
            ByteBuffer in = ByteBuffer.wrap(bytes);
            long start = in.getLong(bytes.length - Long.BYTES);
            return new Window(
                    start, size == NO_SIZE ? in.getLong(bytes.length - 2 * Long.BYTES) : Times.plus(start, size));
        }
    }
}
