package io.fluxstreams.schemas.internal.serde;

import io.fluxstreams.internal.format.NewerFormatException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.Function;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * The form for stores and internal topics: a 4-byte mark, version 1 (int8), and the format's own bytes. Anything else is
 * read as the wire format. The mark is long because a body whose id is in a header can begin with any byte.
 */
public final class StateSerde<T> implements Serde<T> {
    private static final byte[] START = {(byte) 0xF8, 'F', 'X', 'S', 1};
    private static final int MARK = 4;

    private final Serializer<T> serializer;
    private final Deserializer<T> deserializer;

    public StateSerde(Function<T, byte[]> store, Function<ByteBuffer, T> load, Deserializer<T> wire) {
        serializer = (topic, value) -> value == null ? null : RegistrySerde.concat(START, store.apply(value));
        deserializer = new Deserializer<>() {
            @Override
            public @Nullable T deserialize(String topic, byte[] bytes) {
                return isOwn(bytes) ? load.apply(body(bytes)) : wire.deserialize(topic, bytes);
            }

            @Override
            public @Nullable T deserialize(String topic, Headers headers, byte[] bytes) {
                return isOwn(bytes) ? load.apply(body(bytes)) : wire.deserialize(topic, headers, bytes);
            }
        };
    }

    @Override
    public Serializer<T> serializer() {
        return serializer;
    }

    @Override
    public Deserializer<T> deserializer() {
        return deserializer;
    }

    /** A body after the schema that it needs: the schema's length (big-endian int32), the schema, and the body. */
    public static byte[] withSchema(byte[] schema, byte[] body) {
        return ByteBuffer.allocate(Integer.BYTES + schema.length + body.length)
                .putInt(schema.length)
                .put(schema)
                .put(body)
                .array();
    }

    /** Takes the schema from the start of such bytes. Each byte is a char, which makes a quick key for a cache. */
    public static String takeSchema(ByteBuffer in) {
        int length = in.getInt();
        String schema = new String(in.array(), in.arrayOffset() + in.position(), length, StandardCharsets.ISO_8859_1);
        in.position(in.position() + length);
        return schema;
    }

    /** The bytes of what {@link #takeSchema} gave. */
    public static byte[] bytesOf(String schema) {
        return schema.getBytes(StandardCharsets.ISO_8859_1);
    }

    private static boolean isOwn(byte @Nullable [] bytes) {
        return bytes != null && bytes.length > MARK && Arrays.equals(bytes, 0, MARK, START, 0, MARK);
    }

    private static ByteBuffer body(byte[] bytes) {
        if (bytes[MARK] != START[MARK]) {
            throw new NewerFormatException("A stored key or value has schema state format " + bytes[MARK]
                    + ", but this release reads format 1. Upgrade Flux Streams.");
        }
        return ByteBuffer.wrap(bytes).position(START.length);
    }
}
