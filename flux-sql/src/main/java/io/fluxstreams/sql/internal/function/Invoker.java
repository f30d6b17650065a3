package io.fluxstreams.sql.internal.function;

import org.jspecify.annotations.Nullable;

/** A function or a lambda, bound to types. Any thread may call it. */
@FunctionalInterface
public interface Invoker {
    /**
     * Takes one value for each argument, nulls included, in the type that was given for it; the invoker widens them. It
     * may overwrite the array, and does not keep it. A {@code RuntimeException} means that this call gives null and is
     * logged; the expression around it goes on, so that COALESCE can replace it.
     */
    @Nullable
    Object invoke(@Nullable Object[] arguments);
}
