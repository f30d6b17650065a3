package io.fluxstreams.internal.format;

import io.fluxstreams.record.StreamRecord;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * A record as it reached an operator, for a dead letter. The layout is its timestamp (int64), and then, each {@link
 * LengthPrefixed}: its key and value as a store would keep them, and the name and value of each header.
 */
public final class RecordCopy {
    private RecordCopy() {}

    /** Serializes a record. The topic names the serdes' subjects, should they use a registry. */
    public static <K, V> byte[] write(StreamRecord<K, V> record, Serde<K> keys, Serde<V> values, String topic) {
        List<byte @Nullable []> parts = new ArrayList<>();
        K key = record.key();
        V value = record.value();
        parts.add(key == null ? null : new TopicCodec<>(keys, topic + "-keys").write(key));
        parts.add(value == null ? null : new TopicCodec<>(values, topic).write(value));
        for (Header header : record.headers()) {
            parts.add(header.key().getBytes(StandardCharsets.UTF_8));
            parts.add(header.value());
        }
        int size = parts.stream().mapToInt(LengthPrefixed::size).sum();
        ByteBuffer out = ByteBuffer.allocate(Long.BYTES + size).putLong(record.timestamp());
        parts.forEach(part -> LengthPrefixed.put(out, part));
        return out.array();
    }

    public static <K, V> StreamRecord<K, V> read(byte[] bytes, Serde<K> keys, Serde<V> values, String topic) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        long timestamp = in.getLong();
        byte[] key = LengthPrefixed.get(in);
        byte[] value = LengthPrefixed.get(in);
        Headers headers = new RecordHeaders();
        while (in.hasRemaining()) {
            String name = new String(Objects.requireNonNull(LengthPrefixed.get(in)), StandardCharsets.UTF_8);
            headers.add(name, LengthPrefixed.get(in));
        }
        return StreamRecord.<K, V>of(
                        key == null ? null : new TopicCodec<>(keys, topic + "-keys").read(key),
                        value == null ? null : new TopicCodec<>(values, topic).read(value),
                        timestamp)
                .withHeaders(headers);
    }
}
