package io.fluxstreams.internal.aggregation;

import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * An aggregation's functions, and the way that they are called. Null stands for no accumulator.
 *
 * @param commutes whether there is a merge for which neither order nor grouping matters
 * @param serde for the accumulator
 * @param resultSerde known only where the result is the accumulator
 * @param retracting gives the same results with an accumulator from which values can be taken out exactly; null if this
 *     one's own is such
 * @param definition differs between built-in aggregations whose accumulators look alike but do not mean the same
 */
public record Aggregator<V, A, R>(
        Supplier<A> create,
        BiFunction<A, V, A> adder,
        @Nullable BinaryOperator<A> merger,
        boolean commutes,
        @Nullable BiFunction<A, V, A> subtractor,
        Function<A, R> finisher,
        Serde<A> serde,
        @Nullable Serde<R> resultSerde,
        @Nullable Aggregator<V, ?, R> retracting,
        List<Multiset<V, A>> multisets,
        String definition) {
    private static volatile @Nullable Function<Object, Aggregator<?, ?, ?>> accessor;

    /**
     * Called once by {@code Aggregation}'s static initializer. It lets other packages unwrap an aggregation without
     * this internal type appearing in a public signature.
     */
    public static <T> void registerAccessor(Class<T> aggregation, Function<T, Aggregator<?, ?, ?>> unwrap) {
        accessor = given -> unwrap.apply(aggregation.cast(given));
    }

    /** Unwraps an {@code Aggregation<? super V, A, R>}. */
    @SuppressWarnings("unchecked")
    public static <V, A, R> Aggregator<V, A, R> of(Object aggregation) {
        Objects.requireNonNull(aggregation, "aggregation");
        return (Aggregator<V, A, R>) Objects.requireNonNull(accessor).apply(aggregation);
    }

    public Aggregator<V, A, R> merging(BinaryOperator<A> merge, boolean commutative) {
        return new Aggregator<>(
                create,
                adder,
                merge,
                commutative,
                subtractor,
                finisher,
                serde,
                resultSerde,
                retracting,
                multisets,
                definition);
    }

    public Aggregator<V, A, R> subtracting(BiFunction<A, V, A> subtract) {
        return new Aggregator<>(
                create, adder, merger, commutes, subtract, finisher, serde, resultSerde, null, List.of(), definition);
    }

    public <R2> Aggregator<V, A, R2> andThen(Function<? super R, ? extends R2> next) {
        Aggregator<V, ?, R2> exact = retracting == null ? null : retracting.<R2>andThen(next);
        return new Aggregator<>(
                create,
                adder,
                merger,
                commutes,
                subtractor,
                finisher.andThen(next),
                serde,
                null,
                exact,
                multisets,
                definition);
    }

    /** A copy that leaves tables to another aggregator, whose results have the same serde. */
    public <B> Aggregator<V, A, R> retractingWith(Aggregator<V, B, R> exact) {
        Aggregator<V, B, R> other = new Aggregator<>(
                exact.create,
                exact.adder,
                null,
                false,
                exact.subtractor,
                exact.finisher,
                exact.serde,
                resultSerde,
                null,
                exact.multisets,
                exact.definition);
        return new Aggregator<>(
                create,
                adder,
                merger,
                commutes,
                subtractor,
                finisher,
                serde,
                resultSerde,
                other,
                multisets,
                definition);
    }

    /** The aggregator to use for the rows of a table. */
    public Aggregator<V, ?, R> forTables() {
        return retracting != null ? retracting : this;
    }

    /** A copy that adds values of another type. It cannot subtract them. */
    public <V2> Aggregator<V2, A, R> adding(BiFunction<A, V2, A> add) {
        return new Aggregator<>(
                create, add, merger, commutes, null, finisher, serde, resultSerde, null, List.of(), definition);
    }

    /** This one, with the sets that a table must keep for it. */
    public Aggregator<V, A, R> keeping(List<Multiset<V, A>> sets) {
        return new Aggregator<>(
                create,
                adder,
                merger,
                commutes,
                subtractor,
                finisher,
                serde,
                resultSerde,
                retracting,
                sets,
                definition);
    }

    /** This one, whose accumulator is a pair of those of two others. */
    public Aggregator<V, A, R> pairing(Aggregator<?, ?, ?> first, Aggregator<?, ?, ?> second) {
        String both = first.definition.isEmpty() && second.definition.isEmpty()
                ? ""
                : "(" + first.definition + "; " + second.definition + ")";
        return new Aggregator<>(
                create, adder, merger, commutes, subtractor, finisher, serde, resultSerde, retracting, multisets, both);
    }

    public @Nullable A add(@Nullable A accumulator, @Nullable V value) {
        return adder.apply(accumulator == null ? create.get() : accumulator, value);
    }

    public @Nullable A merge(@Nullable A earlier, @Nullable A later) {
        return earlier == null
                ? later
                : later == null ? earlier : Objects.requireNonNull(merger).apply(earlier, later);
    }

    public @Nullable A subtract(A accumulator, V value) {
        return Objects.requireNonNull(subtractor).apply(accumulator, value);
    }

    public R finish(A accumulator) {
        return finisher.apply(accumulator);
    }

    public boolean canMerge() {
        return merger != null;
    }

    public boolean canSubtract() {
        return subtractor != null;
    }
}
