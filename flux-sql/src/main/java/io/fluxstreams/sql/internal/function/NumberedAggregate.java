package io.fluxstreams.sql.internal.function;

import io.fluxstreams.sql.function.Aggregate;
import org.jspecify.annotations.Nullable;

/** An aggregate that merges sessions in the order in which their values arrived, and not in that of their times. */
public interface NumberedAggregate<I extends @Nullable Object, S extends @Nullable Object, R>
        extends Aggregate<I, S, R> {
    /** Adds a value to a session. Its number is greater than those in any state that this one may be merged with. */
    S add(S state, I value, long arrival);
}
