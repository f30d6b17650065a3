package io.fluxstreams.table;

import io.fluxstreams.internal.format.OrderedCodec;
import io.fluxstreams.internal.format.OrderedScalars;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * An order that a store can keep values in. It stands where a {@code Comparator} would, in rankings, indexes and the
 * aggregations that need one. Each is ascending until it is {@linkplain #reversed reversed}. Immutable.
 *
 * <pre>{@code
 * SortOrder.longs().reversed();
 * SortOrder.tuples(SortOrder.strings(), SortOrder.instants().reversed());
 * SortOrder.longs().as(LocalDate.class, LocalDate::toEpochDay, LocalDate::ofEpochDay);
 * }</pre>
 *
 * @param <T> the type of the values
 */
public final class SortOrder<T> {
    static {
        OrderedCodec.registerAccessor(SortOrder.class, order -> order.codec);
    }

    private final OrderedCodec<T> codec;

    private SortOrder(OrderedCodec<T> codec) {
        this.codec = codec;
    }

    /** Text, by its Unicode code points. */
    public static SortOrder<String> strings() {
        return new SortOrder<>(OrderedScalars.STRINGS);
    }

    /** Byte arrays, by their unsigned bytes. */
    public static SortOrder<byte[]> bytes() {
        return new SortOrder<>(OrderedScalars.BYTES);
    }

    /** 64-bit integers. */
    public static SortOrder<Long> longs() {
        return new SortOrder<>(OrderedScalars.LONGS);
    }

    /** 32-bit integers. */
    public static SortOrder<Integer> integers() {
        return new SortOrder<>(OrderedScalars.INTEGERS);
    }

    /** Doubles, as {@link Double#compare} has them: -0.0 is before 0.0, and NaN is last. */
    public static SortOrder<Double> doubles() {
        return new SortOrder<>(OrderedScalars.DOUBLES);
    }

    /** Decimals, by value alone. So 1.50 and 1.5 are one value, which is read back as 1.5. */
    public static SortOrder<BigDecimal> decimals() {
        return new SortOrder<>(OrderedScalars.DECIMALS);
    }

    /** False, and then true. */
    public static SortOrder<Boolean> booleans() {
        return new SortOrder<>(OrderedScalars.BOOLEANS);
    }

    /** Instants, to the nanosecond. */
    public static SortOrder<Instant> instants() {
        return new SortOrder<>(OrderedScalars.INSTANTS);
    }

    /**
     * Lists with one element for each of these orders, by the first element that differs. An element may be null, and
     * then comes first unless its order says {@link #nullsLast}.
     */
    public static SortOrder<List<?>> tuples(SortOrder<?>... elements) {
        if (elements.length == 0) {
            throw new IllegalArgumentException("A tuple needs an element. Give tuples(..) one order or more.");
        }
        return new SortOrder<>(OrderedCodec.tuples(
                Stream.of(elements).<OrderedCodec<?>>map(order -> order.codec).toList()));
    }

    /** The opposite order. As an element of a tuple, it has null where this one has. */
    public SortOrder<T> reversed() {
        return new SortOrder<>(codec.reversed());
    }

    /** This order with null after every value, for an element of a tuple. */
    public SortOrder<T> nullsLast() {
        return new SortOrder<>(codec.withNullsLast());
    }

    /**
     * An order of another type, by way of this one. The two functions must undo each other.
     *
     * @param type is what the HTTP API reads a value's JSON as
     */
    public <U> SortOrder<U> as(
            Class<U> type, Function<? super U, ? extends T> to, Function<? super T, ? extends U> from) {
        Objects.requireNonNull(to, "to");
        Objects.requireNonNull(from, "from");
        return new SortOrder<>(codec.as(Objects.requireNonNull(type, "type"), to, from));
    }

    @Override
    public String toString() {
        return codec.toString();
    }
}
