package io.fluxstreams.aggregate;

import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.aggregation.Multiset;
import io.fluxstreams.internal.format.CompositeSerdes;
import io.fluxstreams.internal.format.OrderedCodec;
import io.fluxstreams.internal.format.SerdeTraits;
import io.fluxstreams.table.SortOrder;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/** Ready-made aggregations. Sums of longs fail the record, rather than wrap round, when they overflow. */
public final class Aggregations {
    /** Two's complement, in at least eight bytes. So a number that fits a long has a long's bytes. */
    private static final Serde<BigInteger> WIDE_LONGS = SerdeTraits.ignoringTopic(
            (topic, number) -> number.bitLength() < Long.SIZE
                    ? ByteBuffer.allocate(Long.BYTES)
                            .putLong(number.longValue())
                            .array()
                    : number.toByteArray(),
            (topic, bytes) -> new BigInteger(bytes));

    private Aggregations() {}

    /** The number of values. */
    public static <V> Aggregation<V, Long, Long> counting() {
        return summingLong(value -> 1);
    }

    /** The sum of a whole number in each value. */
    public static <V> Aggregation<V, Long, Long> summingLong(ToLongFunction<? super V> amount) {
        Objects.requireNonNull(amount, "amount");
        return Aggregation.<V, Long>of(
                        () -> 0L, (sum, value) -> Math.addExact(sum, amount.applyAsLong(value)), Serdes.Long())
                .withCommutativeMerge(Math::addExact)
                .withSubtract((sum, value) -> Math.subtractExact(sum, amount.applyAsLong(value)));
    }

    /**
     * The sum of a double in each value. On a stream its rounding depends on order, so it is never pre-aggregated. On a
     * table it is the exact sum of the present rows, rounded once: a row that has changed leaves no trace, even if it
     * was NaN or infinite.
     */
    public static <V> Aggregation<V, Double, Double> summingDouble(ToDoubleFunction<? super V> amount) {
        Objects.requireNonNull(amount, "amount");
        Aggregator<V, Double, Double> rounding = Aggregator.of(
                Aggregation.<V, Double>of(() -> 0.0, (sum, value) -> sum + amount.applyAsDouble(value), Serdes.Double())
                        .withMerge(Double::sum)
                        .withSubtract((sum, value) -> sum - amount.applyAsDouble(value)));
        Aggregator<V, ExactSum, Double> exact = Aggregator.of(Aggregation.<V, ExactSum>of(
                        () -> ExactSum.ZERO, (sum, value) -> sum.plus(amount.applyAsDouble(value)), ExactSum.SERDE)
                .withSubtract((sum, value) -> sum.minus(amount.applyAsDouble(value)))
                .andThen(ExactSum::value));
        return new Aggregation<>(rounding.retractingWith(exact));
    }

    /** The mean of a whole number in each value, which cannot overflow; NaN for a group of a table that has emptied. */
    public static <V> Aggregation<V, ?, Double> averagingLong(ToLongFunction<? super V> amount) {
        Objects.requireNonNull(amount, "amount");
        Aggregation<V, BigInteger, BigInteger> total = Aggregation.<V, BigInteger>of(
                        () -> BigInteger.ZERO,
                        (sum, value) -> sum.add(BigInteger.valueOf(amount.applyAsLong(value))),
                        WIDE_LONGS)
                .withCommutativeMerge(BigInteger::add)
                .withSubtract((sum, value) -> sum.subtract(BigInteger.valueOf(amount.applyAsLong(value))));
        return combining(total, Aggregations.<V>counting(), (sum, count) -> sum.doubleValue() / count);
    }

    /** The mean of a double in each value. */
    public static <V> Aggregation<V, ?, Double> averagingDouble(ToDoubleFunction<? super V> amount) {
        return combining(
                Aggregations.<V>summingDouble(amount),
                Aggregations.<V>counting(),
                (sum, count) -> count == 0 ? Double.NaN : sum / count);
    }

    /** Combines the values in order, starting from the first. Null values are passed over. */
    public static <V> Aggregation<V, V, V> reducing(BinaryOperator<V> reducer, Serde<V> serde) {
        Objects.requireNonNull(reducer, "reducer");
        return Aggregation.<V, V>of(
                        () -> null,
                        (sofar, value) -> value == null ? sofar : sofar == null ? value : reducer.apply(sofar, value),
                        serde)
                .withMerge(reducer);
    }

    /** The least value; of equal ones, the first. It cannot subtract. */
    public static <V> Aggregation<V, V, V> min(Comparator<? super V> order, Serde<V> serde) {
        return reducing(BinaryOperator.minBy(order), serde);
    }

    /** The greatest value; of equal ones, the first. It cannot subtract. */
    public static <V> Aggregation<V, V, V> max(Comparator<? super V> order, Serde<V> serde) {
        return reducing(BinaryOperator.maxBy(order), serde);
    }

    /**
     * The least of what a function gives for the values. Null is passed over, and a group with nothing else gives null.
     * It also aggregates a table, where it follows deletions at the cost of one seek.
     */
    public static <V, T> Aggregation<V, ?, T> minOf(
            Function<? super V, ? extends @Nullable T> value, SortOrder<T> order) {
        return OrderedAggregations.<V, T>first(value, OrderedCodec.of(order));
    }

    /** As {@link #minOf}, for the greatest. */
    public static <V, T> Aggregation<V, ?, T> maxOf(
            Function<? super V, ? extends @Nullable T> value, SortOrder<T> order) {
        return minOf(value, order.reversed());
    }

    /**
     * The exact number of different results, other than null, that a function gives for the values. Over a table it follows
     * deletions, and a group may have any size. Over a stream a group's different results must fit into one record.
     */
    public static <V, T> Aggregation<V, ?, Long> countingDistinct(
            Function<? super V, ? extends @Nullable T> value, SortOrder<T> order) {
        return OrderedAggregations.<V, T>distinct(value, OrderedCodec.of(order));
    }

    /** The {@code n} greatest values, greatest first; of equal ones, the earlier first. It cannot subtract. */
    public static <V> Aggregation<V, List<V>, List<V>> top(int n, Comparator<? super V> order, Serde<V> serde) {
        Objects.requireNonNull(order, "order");
        Objects.requireNonNull(serde, "serde");
        if (n < 1) {
            throw new IllegalArgumentException("top needs n of 1 or more, not " + n);
        }
        BiFunction<List<V>, V, List<V>> insert = (best, value) -> {
            int place = value == null ? n : best.size();
            while (value != null && place > 0 && order.compare(best.get(place - 1), value) < 0) {
                place--;
            }
            if (place < n) {
                best.add(place, value);
                best.subList(Math.min(n, best.size()), best.size()).clear();
            }
            return best;
        };
        return Aggregation.<V, List<V>>of(ArrayList::new, insert, CompositeSerdes.listOf(serde))
                .withMerge((earlier, later) -> {
                    later.forEach(value -> Objects.requireNonNull(insert.apply(earlier, value)));
                    return earlier;
                });
    }

    /**
     * Two aggregations of the same values in one row. Nest it for more. It merges and subtracts if both do. A part with
     * no accumulator, such as the maximum of nothing, gives the function null.
     */
    public static <V, A, B, R1, R2, R> Aggregation<V, ?, R> combining(
            Aggregation<V, A, R1> first,
            Aggregation<V, B, R2> second,
            BiFunction<? super R1, ? super R2, ? extends R> result) {
        Objects.requireNonNull(result, "result");
        Aggregator<V, A, R1> left = Aggregator.of(first);
        Aggregator<V, B, R2> right = Aggregator.of(second);
        Aggregator<V, ?, R> both = combine(left, right, result);
        if (left.retracting() == null && right.retracting() == null) {
            return new Aggregation<>(both);
        }
        Aggregator<V, ?, R> exact = combine(left.forTables(), right.forTables(), result);
        return new Aggregation<>(both.retractingWith(exact));
    }

    private static <V, A, B, R1, R2, R> Aggregator<V, ?, R> combine(
            Aggregator<V, A, R1> left,
            Aggregator<V, B, R2> right,
            BiFunction<? super R1, ? super R2, ? extends R> result) {
        Aggregation<V, Pair<A, B>, Pair<A, B>> both = Aggregation.of(
                () -> new Pair<>(null, null),
                (pair, value) -> new Pair<>(left.add(pair.first(), value), right.add(pair.second(), value)),
                CompositeSerdes.pairOf(left.serde(), right.serde(), Pair::new, Pair::first, Pair::second));
        if (left.canMerge() && right.canMerge()) {
            BinaryOperator<Pair<A, B>> merge =
                    (x, y) -> new Pair<>(left.merge(x.first(), y.first()), right.merge(x.second(), y.second()));
            both = left.commutes() && right.commutes() ? both.withCommutativeMerge(merge) : both.withMerge(merge);
        }
        if (left.canSubtract() && right.canSubtract()) {
            both = both.withSubtract((pair, value) -> new Pair<>(
                    pair.first() == null ? null : left.subtract(pair.first(), value),
                    pair.second() == null ? null : right.subtract(pair.second(), value)));
        }
        List<Multiset<V, Pair<A, B>>> sets = new ArrayList<>();
        left.multisets().forEach(set -> sets.add(set.within(Pair::first, (pair, a) -> new Pair<>(a, pair.second()))));
        right.multisets().forEach(set -> sets.add(set.within(Pair::second, (pair, b) -> new Pair<>(pair.first(), b))));
        Aggregator<V, Pair<A, B>, R> combined = Aggregator.of(both.andThen(pair -> result.apply(
                pair.first() == null ? null : left.finish(pair.first()),
                pair.second() == null ? null : right.finish(pair.second()))));
        return combined.keeping(List.copyOf(sets)).pairing(left, right);
    }

    private record Pair<A, B>(@Nullable A first, @Nullable B second) {}
}
