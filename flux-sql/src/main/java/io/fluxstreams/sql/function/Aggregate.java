package io.fluxstreams.sql.function;

import io.fluxstreams.sql.type.SqlType;
import org.jspecify.annotations.Nullable;

/**
 * Folds the values of a group into a result. States are stored, so they have SQL's types or are Java records of them.
 * No method may change a state that it is given.
 *
 * @param <I> the aggregated value, or a Java record whose components are several arguments. Rows with a null in it are
 *     left out, unless the type or the component is marked {@code Nullable}
 * @param <S> the state
 * @param <R> the result
 */
public interface Aggregate<I extends @Nullable Object, S extends @Nullable Object, R> {
    /** The state of an empty group. */
    S initial();

    /** The state with one more value. */
    S add(S state, I value);

    /** The state of the values of both. Sessions are merged in the order of their times. */
    S merge(S first, S second);

    /** The result for a state. If this throws, the result is null, and the failure is counted and logged. */
    @Nullable
    R result(S state);

    /** Whether the order of the values can change the result. If not, parts of a group may be aggregated apart and merged. */
    default boolean dependsOnOrder() {
        return true;
    }

    /** The type of the state, or null to derive it from {@code S}. Give it if that holds a {@code BigDecimal} or a {@code Row}. */
    default @Nullable SqlType stateType() {
        return null;
    }
}
