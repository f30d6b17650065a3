package io.fluxstreams.internal.format;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * Serdes for pairs and lists. A value is a {@link ValueFormat#COMPOSITE} of {@link LengthPrefixed} parts. Each part is
 * as a store would keep it, and so has its own headers.
 *
 * <p>A schema registry may allow one schema for each topic. So where a pair has two serdes that could use one, they are
 * given the topic's name with {@code -1} and {@code -2}, and the value is a {@link ValueFormat#NAMED_PAIR}.
 */
public final class CompositeSerdes {
    private CompositeSerdes() {}

    /** A serde for a type with two parts, either of which may be null. */
    @SuppressWarnings("ReferenceEquality") // Serdes have no equality but identity.
    public static <T, A, B> Serde<T> pairOf(
            Serde<A> first,
            Serde<B> second,
            BiFunction<A, B, T> create,
            Function<T, A> getFirst,
            Function<T, B> getSecond) {
        Part<A> left = new Part<>(first);
        Part<B> right = new Part<>(second);
        boolean named = first != second && !left.ignoresTopic && !right.ignoresTopic;
        return serde(
                left.ignoresTopic && right.ignoresTopic,
                (topic, pair) -> concat(
                        named ? ValueFormat.NAMED_PAIR : ValueFormat.COMPOSITE,
                        Arrays.asList(
                                left.write(named ? topic + "-1" : topic, getFirst.apply(pair)),
                                right.write(named ? topic + "-2" : topic, getSecond.apply(pair)))),
                (topic, bytes) -> {
                    boolean wasNamed = ValueFormat.NAMED_PAIR.marks(bytes);
                    List<byte @Nullable []> parts =
                            split(wasNamed ? ValueFormat.NAMED_PAIR : ValueFormat.COMPOSITE, topic, bytes);
                    return create.apply(
                            left.read(wasNamed ? topic + "-1" : topic, parts.get(0)),
                            right.read(wasNamed ? topic + "-2" : topic, parts.get(1)));
                });
    }

    /** A serde for lists, which it reads as mutable ones. */
    public static <E> Serde<List<E>> listOf(Serde<E> serde) {
        Part<E> element = new Part<>(serde);
        return serde(
                element.ignoresTopic,
                (topic, list) -> concat(
                        ValueFormat.COMPOSITE,
                        list.stream().map(value -> element.write(topic, value)).toList()),
                (topic, bytes) -> split(ValueFormat.COMPOSITE, topic, bytes).stream()
                        .map(part -> element.read(topic, part))
                        .collect(Collectors.toCollection(ArrayList::new)));
    }

    private static <T> Serde<T> serde(boolean ignoresTopic, Serializer<T> serializer, Deserializer<T> deserializer) {
        return ignoresTopic
                ? SerdeTraits.ignoringTopic(serializer, deserializer)
                : Serdes.serdeFrom(serializer, deserializer);
    }

    private static byte[] concat(ValueFormat format, List<byte @Nullable []> parts) {
        int size = ValueFormat.HEADER_BYTES;
        for (byte[] part : parts) {
            size += LengthPrefixed.size(part);
        }
        ByteBuffer out = format.begin(ByteBuffer.allocate(size));
        for (byte[] part : parts) {
            LengthPrefixed.put(out, part);
        }
        return out.array();
    }

    private static List<byte @Nullable []> split(ValueFormat format, String topic, byte[] bytes) {
        List<byte @Nullable []> parts = new ArrayList<>(2);
        for (ByteBuffer in = format.open(topic, bytes); in.hasRemaining(); ) {
            parts.add(LengthPrefixed.get(in));
        }
        return parts;
    }

    private static final class Part<T> {
        private final Serde<T> serde;
        private final boolean ignoresTopic;
        private final boolean usesHeaders;

        Part(Serde<T> serde) {
            this.serde = SerdeTraits.forState(serde);
            this.ignoresTopic = SerdeTraits.ignoresTopic(serde);
            this.usesHeaders = SerdeTraits.usesHeaders(serde);
        }

        byte @Nullable [] write(String topic, @Nullable T value) {
            if (value == null) {
                return null;
            }
            return usesHeaders
                    ? new TopicCodec<>(serde, topic).writeOrNull(value)
                    : serde.serializer().serialize(topic, value);
        }

        @Nullable
        T read(String topic, byte @Nullable [] bytes) {
            if (bytes == null) {
                return null;
            }
            return usesHeaders
                    ? new TopicCodec<>(serde, topic).read(bytes)
                    : serde.deserializer().deserialize(topic, bytes);
        }
    }
}
