package io.fluxstreams.internal.format;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * The inside of a {@code SortOrder}: writes values as bytes that sort, unsigned, as the values do. No value's bytes begin
 * with those of another, so more may follow them, and inverting them reverses the order. Thread-safe.
 *
 * <p>{@link OrderedScalars} has the layouts of single values. A tuple is its elements in turn: {@code 0x01} and the
 * element, or for null {@code 0x00} (first) or {@code 0x02} (last).
 */
public final class OrderedCodec<T> {
    /** How much of a value is written. */
    public enum Extent {
        /** All of it, to be stored. */
        WHOLE,
        /** As much as is given, to select by. A tuple may lack its last elements. */
        LEADING,
        /** As {@link #LEADING}, and text or bytes at the end are left open. */
        PREFIX
    }

    /** Bytes that are being read. */
    static final class Input {
        private final ByteBuffer bytes;
        private int mask;

        private Input(ByteBuffer bytes) {
            this.bytes = bytes;
        }

        int next() {
            return (bytes.get() ^ mask) & 0xFF;
        }

        <T> T inverted(Function<Input, T> reader) {
            mask = ~mask;
            T value = reader.apply(this);
            mask = ~mask;
            return value;
        }
    }

    private static final int NULL_FIRST = 0;
    private static final int PRESENT = 1;
    private static final int NULL_LAST = 2;

    private static volatile @Nullable Function<Object, OrderedCodec<?>> accessor;

    private final String name;
    private final Class<?> type;
    private final List<OrderedCodec<?>> elements;
    private final boolean nullsLast;
    private final BiFunction<T, Extent, byte[]> writer;
    private final Function<Input, T> reader;

    private OrderedCodec(
            String name,
            Class<?> type,
            List<OrderedCodec<?>> elements,
            boolean nullsLast,
            BiFunction<T, Extent, byte[]> writer,
            Function<Input, T> reader) {
        this.name = name;
        this.type = type;
        this.elements = elements;
        this.nullsLast = nullsLast;
        this.writer = writer;
        this.reader = reader;
    }

    /** Called once, as {@code SortOrder} is initialized. This keeps the codec out of its public signatures. */
    public static <O> void registerAccessor(Class<O> order, Function<O, OrderedCodec<?>> unwrap) {
        accessor = given -> unwrap.apply(order.cast(given));
    }

    @SuppressWarnings("unchecked")
    public static <T> OrderedCodec<T> of(Object order) {
        Objects.requireNonNull(order, "order");
        return (OrderedCodec<T>) Objects.requireNonNull(accessor).apply(order);
    }

    static <T> OrderedCodec<T> scalar(
            String name, Class<T> type, BiFunction<T, Extent, byte[]> writer, Function<Input, T> reader) {
        return new OrderedCodec<>(name, type, List.of(), false, writer, reader);
    }

    public static OrderedCodec<List<?>> tuples(List<OrderedCodec<?>> elements) {
        String name = elements.stream().map(String::valueOf).collect(Collectors.joining(", ", "tuples(", ")"));
        return new OrderedCodec<>(
                name, List.class, elements, false, (tuple, extent) -> writeTuple(name, elements, tuple, extent), in -> {
                    List<@Nullable Object> tuple = new ArrayList<>(elements.size());
                    elements.forEach(element -> tuple.add(in.next() == PRESENT ? element.reader.apply(in) : null));
                    return Collections.unmodifiableList(tuple);
                });
    }

    public OrderedCodec<T> reversed() {
        return new OrderedCodec<>(
                name + " reversed",
                type,
                elements,
                nullsLast,
                (value, extent) -> invert(writer.apply(value, extent)),
                in -> in.inverted(reader));
    }

    public OrderedCodec<T> withNullsLast() {
        return new OrderedCodec<>(name + " nulls last", type, elements, true, writer, reader);
    }

    /** It keeps this one's name, since it has the same bytes. */
    public <U> OrderedCodec<U> as(
            Class<U> other, Function<? super U, ? extends T> to, Function<? super T, ? extends U> from) {
        return new OrderedCodec<>(
                name,
                other,
                List.of(),
                nullsLast,
                (value, extent) -> write(Objects.requireNonNull(to.apply(value), "A sort order gave null"), extent),
                in -> from.apply(reader.apply(in)));
    }

    public Class<?> type() {
        return type;
    }

    /** Empty unless the values are tuples. */
    public List<OrderedCodec<?>> elements() {
        return elements;
    }

    /** Null for null. */
    public byte @Nullable [] writeOrNull(@Nullable T value) {
        return value == null ? null : write(value, Extent.WHOLE);
    }

    @SuppressWarnings("unchecked")
    public byte[] write(Object value, Extent extent) {
        if (!type.isInstance(value)) {
            throw new IllegalArgumentException("The sort order " + name + " was given a "
                    + value.getClass().getName() + ". Give it a " + type.getName() + ".");
        }
        return writer.apply((T) value, extent);
    }

    /** Reads one value, and leaves the buffer after it. */
    public T read(ByteBuffer bytes) {
        return reader.apply(new Input(bytes));
    }

    public Serde<T> serde() {
        return SerdeTraits.ignoringTopic(
                (topic, value) -> writeOrNull(value),
                (topic, bytes) -> bytes == null ? null : read(ByteBuffer.wrap(bytes)));
    }

    /** Differs between codecs whose bytes do. A table is filled again when it changes. */
    @Override
    public String toString() {
        return name;
    }

    static byte[] invert(byte[] bytes) {
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) ~bytes[i];
        }
        return bytes;
    }

    private static byte[] writeTuple(String name, List<OrderedCodec<?>> elements, List<?> tuple, Extent extent) {
        if (tuple.size() > elements.size() || (tuple.size() < elements.size() && extent == Extent.WHOLE)) {
            throw new IllegalArgumentException("The sort order " + name + " was given a list of " + tuple.size()
                    + ". Give it one of " + elements.size() + ".");
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (int i = 0; i < tuple.size(); i++) {
            OrderedCodec<?> element = elements.get(i);
            Object value = tuple.get(i);
            if (value == null) {
                out.write(element.nullsLast ? NULL_LAST : NULL_FIRST);
            } else {
                out.write(PRESENT);
                out.writeBytes(element.write(value, i == tuple.size() - 1 ? extent : Extent.WHOLE));
            }
        }
        return out.toByteArray();
    }
}
