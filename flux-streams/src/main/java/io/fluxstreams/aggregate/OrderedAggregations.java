package io.fluxstreams.aggregate;

import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.aggregation.Multiset;
import io.fluxstreams.internal.format.CompositeSerdes;
import io.fluxstreams.internal.format.OrderedCodec;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/** The aggregations that a table can subtract from only with the help of a {@link Multiset}. */
final class OrderedAggregations {
    /** The accumulator of a group without values. No value is written as no bytes. */
    private static final byte[] NONE = {};

    private OrderedAggregations() {}

    /** The first value in an order. The accumulator is that value's bytes. */
    static <V, T> Aggregation<V, ?, T> first(Function<? super V, ? extends @Nullable T> value, OrderedCodec<T> order) {
        Function<V, byte @Nullable []> element = elements(value, order);
        Aggregator<V, byte[], T> stream = new Aggregator<>(
                () -> NONE,
                (first, row) -> earlier(first, Objects.requireNonNullElse(element.apply(row), NONE)),
                OrderedAggregations::earlier,
                true,
                null,
                first -> first.length == 0 ? null : order.read(ByteBuffer.wrap(first)),
                Serdes.ByteArray(),
                order.serde(),
                null,
                List.of(),
                "first of " + order);
        Multiset<V, byte[]> set = new Multiset<>(
                stream.definition(),
                element,
                (first, outcome) -> Arrays.equals(first, outcome.lost())
                        ? Objects.requireNonNullElse(outcome.successor().get(), NONE)
                        : first);
        return new Aggregation<>(
                stream.retractingWith(stream.subtracting(checking(element)).keeping(List.of(set))));
    }

    /** Over a stream the accumulator is the list of the values' bytes, and over a table their number. */
    static <V, T> Aggregation<V, ?, Long> distinct(
            Function<? super V, ? extends @Nullable T> value, OrderedCodec<T> order) {
        Function<V, byte @Nullable []> element = elements(value, order);
        Aggregator<V, List<byte[]>, Long> stream = new Aggregator<>(
                ArrayList::new,
                (seen, row) -> insert(seen, element.apply(row)),
                (seen, others) -> {
                    others.forEach(other -> insert(seen, other));
                    return seen;
                },
                true,
                null,
                seen -> (long) seen.size(),
                CompositeSerdes.listOf(Serdes.ByteArray()),
                Serdes.Long(),
                null,
                List.of(),
                "distinct " + order);
        Multiset<V, Long> set = new Multiset<>(
                stream.definition(),
                element,
                (count, outcome) -> count + (outcome.gained() ? 1 : 0) - (outcome.lost() != null ? 1 : 0));
        Aggregator<V, Long, Long> table =
                Aggregator.of(Aggregation.<V, Long>of(() -> 0L, checking(element), Serdes.Long())
                        .withSubtract(checking(element)));
        return new Aggregation<>(stream.retractingWith(table.keeping(List.of(set))));
    }

    private static <V, T> Function<V, byte @Nullable []> elements(
            Function<? super V, ? extends @Nullable T> value, OrderedCodec<T> order) {
        Objects.requireNonNull(value, "value");
        return row -> row == null ? null : order.writeOrNull(value.apply(row));
    }

    /** Leaves the accumulator to the set's update, but fails on a row that the set could not take. */
    private static <V, A> BiFunction<A, V, A> checking(Function<V, byte @Nullable []> element) {
        return (accumulator, row) -> {
            var unused = element.apply(row);
            return accumulator;
        };
    }

    private static byte[] earlier(byte[] a, byte[] b) {
        return a.length == 0 || (b.length > 0 && Arrays.compareUnsigned(b, a) < 0) ? b : a;
    }

    private static List<byte[]> insert(List<byte[]> sorted, byte @Nullable [] element) {
        int at = element == null ? 0 : Collections.binarySearch(sorted, element, Arrays::compareUnsigned);
        if (at < 0) {
            sorted.add(-at - 1, element);
        }
        return sorted;
    }
}
