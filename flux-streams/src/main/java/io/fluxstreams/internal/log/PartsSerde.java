package io.fluxstreams.internal.log;

import io.fluxstreams.error.FluxStreamsException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/**
 * Serdes for values that are made of other values.
 *
 * <p>Layout: the mark {@code 0xF6}, version 1 (int8), and then each part as its length (big-endian int32; -1 for null)
 * and its bytes.
 */
public final class PartsSerde {
    private static final byte MARK = (byte) 0xF6;
    private static final byte VERSION = 1;

    private PartsSerde() {}

    /** A serde for a type with two parts, either of which may be null. */
    public static <T, A, B> Serde<T> pairOf(
            Serde<A> first,
            Serde<B> second,
            BiFunction<A, B, T> create,
            Function<T, A> getFirst,
            Function<T, B> getSecond) {
        return Serdes.serdeFrom(
                (topic, pair) -> join(Arrays.asList(
                        write(first, topic, getFirst.apply(pair)), write(second, topic, getSecond.apply(pair)))),
                (topic, bytes) -> {
                    List<byte @Nullable []> parts = split(topic, bytes);
                    return create.apply(read(first, topic, parts.get(0)), read(second, topic, parts.get(1)));
                });
    }

    /** A serde for lists, which it reads as mutable ones. */
    public static <E> Serde<List<E>> listOf(Serde<E> element) {
        return Serdes.serdeFrom(
                (topic, list) -> join(
                        list.stream().map(value -> write(element, topic, value)).toList()),
                (topic, bytes) -> split(topic, bytes).stream()
                        .map(part -> read(element, topic, part))
                        .collect(Collectors.toCollection(ArrayList::new)));
    }

    private static <T> byte @Nullable [] write(Serde<T> serde, String topic, @Nullable T value) {
        return value == null ? null : serde.serializer().serialize(topic, value);
    }

    private static <T> @Nullable T read(Serde<T> serde, String topic, byte @Nullable [] bytes) {
        return bytes == null ? null : serde.deserializer().deserialize(topic, bytes);
    }

    private static byte[] join(List<byte @Nullable []> parts) {
        int size = 2;
        for (byte[] part : parts) {
            size += Integer.BYTES + (part == null ? 0 : part.length);
        }
        ByteBuffer out = ByteBuffer.allocate(size).put(MARK).put(VERSION);
        for (byte[] part : parts) {
            if (part == null) {
                out.putInt(-1);
            } else {
                out.putInt(part.length).put(part);
            }
        }
        return out.array();
    }

    private static List<byte @Nullable []> split(String topic, byte[] bytes) {
        if (bytes.length < 2 || bytes[0] != MARK || bytes[1] != VERSION) {
            throw new FluxStreamsException(
                    "A value of " + topic + " is not in parts format " + VERSION
                            + ", the one that this release reads. Upgrade Flux Streams, or give a changed operator a new name.");
        }
        List<byte @Nullable []> parts = new ArrayList<>(2);
        ByteBuffer in = ByteBuffer.wrap(bytes, 2, bytes.length - 2);
        while (in.hasRemaining()) {
            int length = in.getInt();
            parts.add(length < 0 ? null : Arrays.copyOfRange(bytes, in.position(), in.position() + length));
            in.position(in.position() + Math.max(0, length));
        }
        return parts;
    }
}
