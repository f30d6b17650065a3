package io.fluxstreams.sql.function;

import org.jspecify.annotations.Nullable;

/**
 * An aggregate that also works on tables, where a changed or deleted row takes its old value back.
 *
 * @param <I> the aggregated value
 * @param <S> the state
 * @param <R> the result
 */
public interface TableAggregate<I extends @Nullable Object, S extends @Nullable Object, R> extends Aggregate<I, S, R> {
    /** The state without a value that was added earlier. */
    S subtract(S state, I value);
}
