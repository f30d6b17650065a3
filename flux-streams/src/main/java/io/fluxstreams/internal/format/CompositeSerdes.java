package io.fluxstreams.internal.format;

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

/** Serdes for pairs and lists. A value is a {@link ValueFormat#COMPOSITE} of {@link LengthPrefixed} parts. */
public final class CompositeSerdes {
    private CompositeSerdes() {}

    /** A serde for a type with two parts, either of which may be null. */
    public static <T, A, B> Serde<T> pairOf(
            Serde<A> first,
            Serde<B> second,
            BiFunction<A, B, T> create,
            Function<T, A> getFirst,
            Function<T, B> getSecond) {
        return Serdes.serdeFrom(
                (topic, pair) -> concat(Arrays.asList(
                        write(first, topic, getFirst.apply(pair)), write(second, topic, getSecond.apply(pair)))),
                (topic, bytes) -> {
                    List<byte @Nullable []> parts = split(topic, bytes);
                    return create.apply(read(first, topic, parts.get(0)), read(second, topic, parts.get(1)));
                });
    }

    /** A serde for lists, which it reads as mutable ones. */
    public static <E> Serde<List<E>> listOf(Serde<E> element) {
        return Serdes.serdeFrom(
                (topic, list) -> concat(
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

    private static byte[] concat(List<byte @Nullable []> parts) {
        int size = ValueFormat.HEADER_BYTES;
        for (byte[] part : parts) {
            size += LengthPrefixed.size(part);
        }
        ByteBuffer out = ByteBuffer.allocate(size);
        ValueFormat.COMPOSITE.begin(out);
        for (byte[] part : parts) {
            LengthPrefixed.put(out, part);
        }
        return out.array();
    }

    private static List<byte @Nullable []> split(String topic, byte[] bytes) {
        List<byte @Nullable []> parts = new ArrayList<>(2);
        for (ByteBuffer in = ValueFormat.COMPOSITE.open(topic, bytes); in.hasRemaining(); ) {
            parts.add(LengthPrefixed.get(in));
        }
        return parts;
    }
}
