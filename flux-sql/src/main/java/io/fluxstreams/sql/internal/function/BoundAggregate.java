package io.fluxstreams.sql.internal.function;

import io.fluxstreams.sql.type.SqlType;
import org.jspecify.annotations.Nullable;

/**
 * A call of an aggregate function. Its state is an immutable SQL value, possibly null, so the states of a query's
 * aggregates can be the columns of one row. The arguments are passed as to an {@link Invoker}, constants included.
 */
public interface BoundAggregate {
    SqlType type();

    SqlType stateType();

    @Nullable
    Object initial();

    @Nullable
    Object add(@Nullable Object state, @Nullable Object[] arguments);

    /** Adds to a session, with the number that a {@link NumberedAggregate} needs. */
    default @Nullable Object add(@Nullable Object state, @Nullable Object[] arguments, long arrival) {
        return add(state, arguments);
    }

    /** The state of the values of both, where those of the first came earlier. */
    @Nullable
    Object merge(@Nullable Object first, @Nullable Object second);

    /** Whether the order of the values can change the result. If so, merge only where there is no choice: in sessions. */
    boolean dependsOnOrder();

    /** Whether {@link #subtract} works, and so whether this can aggregate a table. */
    boolean canSubtract();

    @Nullable
    Object subtract(@Nullable Object state, @Nullable Object[] arguments);

    @Nullable
    Object result(@Nullable Object state);
}
