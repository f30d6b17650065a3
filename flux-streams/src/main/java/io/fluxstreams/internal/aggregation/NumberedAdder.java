package io.fluxstreams.internal.aggregation;

import java.util.function.BiFunction;

/**
 * An aggregation's function that must know the order in which the values of two sessions arrived, when those merge.
 * Session windows call {@link #add} in place of {@link #apply}. The accumulators must be immutable. The values must not
 * be null, and need a serde, so that they cross a repartition as values.
 */
public interface NumberedAdder<A, V> extends BiFunction<A, V, A> {
    /** The number is greater than that of every earlier value in the key's open sessions. */
    A add(A accumulator, V value, long arrival);
}
