package io.fluxstreams.aggregate;

import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.format.CompositeSerdes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/** Ready-made aggregations. Sums of longs fail the record, rather than wrap round, when they overflow. */
public final class Aggregations {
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

    /** The sum of a double in each value. Its rounding depends on order, so it is never pre-aggregated. */
    public static <V> Aggregation<V, Double, Double> summingDouble(ToDoubleFunction<? super V> amount) {
        Objects.requireNonNull(amount, "amount");
        return Aggregation.<V, Double>of(() -> 0.0, (sum, value) -> sum + amount.applyAsDouble(value), Serdes.Double())
                .withMerge(Double::sum)
                .withSubtract((sum, value) -> sum - amount.applyAsDouble(value));
    }

    /** The mean of a whole number in each value; NaN for a group of a table that has emptied. */
    public static <V> Aggregation<V, ?, Double> averagingLong(ToLongFunction<? super V> amount) {
        return combining(
                Aggregations.<V>summingLong(amount), Aggregations.<V>counting(), (sum, count) -> (double) sum / count);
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
        return both.andThen(pair -> result.apply(
                pair.first() == null ? null : left.finish(pair.first()),
                pair.second() == null ? null : right.finish(pair.second())));
    }

    private record Pair<A, B>(@Nullable A first, @Nullable B second) {}
}
