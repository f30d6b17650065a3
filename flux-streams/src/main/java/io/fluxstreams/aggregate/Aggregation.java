package io.fluxstreams.aggregate;

import io.fluxstreams.internal.aggregation.Aggregator;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.serialization.Serde;

/**
 * How values are folded into an accumulator, and the accumulator into a result. Immutable.
 *
 * <p>The functions may change the accumulator in place and return it. Returning null deletes the row. They may keep
 * the values that they are given, so other operators must not change those in place.
 *
 * <p>In a chain of calls the compiler cannot infer the type of the values, so give the types of the first lambda:
 *
 * <pre>{@code
 * Aggregation.of(() -> 0L, (Long sum, Order order) -> sum + order.cents(), Serdes.Long()).withMerge(Long::sum)
 * }</pre>
 *
 * @param <V> the type of the values
 * @param <A> the type of the accumulator, which is what is stored
 * @param <R> the type of the result, which is the table's value
 */
public final class Aggregation<V, A, R> {
    static {
        Aggregator.registerAccessor(Aggregation.class, aggregation -> aggregation.inside);
    }

    private final Aggregator<V, A, R> inside;

    Aggregation(Aggregator<V, A, R> inside) {
        this.inside = inside;
    }

    /** An aggregation whose result is its accumulator. */
    public static <V, A> Aggregation<V, A, A> of(Supplier<A> create, BiFunction<A, V, A> add, Serde<A> serde) {
        Objects.requireNonNull(create, "create");
        Objects.requireNonNull(add, "add");
        Objects.requireNonNull(serde, "serde");
        return new Aggregation<>(new Aggregator<>(
                create, add, null, false, null, Function.identity(), serde, serde, null, List.of(), ""));
    }

    /** Adds a way to merge an earlier accumulator with a later one, which session windows need. */
    public Aggregation<V, A, R> withMerge(BinaryOperator<A> merge) {
        Objects.requireNonNull(merge, "merge");
        return new Aggregation<>(inside.merging(merge, false));
    }

    /**
     * Adds a merge for which neither the order nor the grouping of values matters, and a new accumulator counts for
     * nothing. Values are then aggregated before a repartition as well as after it, so that far fewer cross it.
     * Such an aggregation must not delete rows by returning null.
     */
    public Aggregation<V, A, R> withCommutativeMerge(BinaryOperator<A> merge) {
        Objects.requireNonNull(merge, "merge");
        return new Aggregation<>(inside.merging(merge, true));
    }

    /** Adds a way to take a value out again, which aggregating a table needs. */
    public Aggregation<V, A, R> withSubtract(BiFunction<A, V, A> subtract) {
        Objects.requireNonNull(subtract, "subtract");
        return new Aggregation<>(inside.subtracting(subtract));
    }

    /** Turns the result into another. The function runs whenever a row is read, and must not change its argument. */
    public <R2> Aggregation<V, A, R2> andThen(Function<? super R, ? extends R2> next) {
        return new Aggregation<>(inside.andThen(next));
    }
}
