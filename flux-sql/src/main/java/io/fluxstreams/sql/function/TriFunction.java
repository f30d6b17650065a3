package io.fluxstreams.sql.function;

/**
 * A lambda of three variables, as a parameter of a {@link SqlFunction}.
 *
 * @param <A> the first variable's type
 * @param <B> the second variable's type
 * @param <C> the third variable's type
 * @param <R> the result's type
 */
@FunctionalInterface
public interface TriFunction<A, B, C, R> {
    /** Evaluates the lambda. */
    R apply(A first, B second, C third);
}
