package io.fluxstreams.sql.internal.function;

import io.fluxstreams.sql.type.SqlType;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What is known of an argument when the statement is made. */
public sealed interface Argument {
    /** An expression that depends on the row. */
    record Value(SqlType type) implements Argument {}

    /** A literal, with or without a sign. The literal NULL has the type {@code SqlType.NULL}. */
    record Constant(SqlType type, @Nullable Object value) implements Argument {}

    /** A bare unit, such as DAYS. The invoker is given the {@code TimeUnit} in its place. */
    record Unit(TimeUnit unit) implements Argument {}

    /**
     * A lambda. The invoker is given a {@link Invoker} in its place, which evaluates the body for its parameters' values.
     *
     * @param arity the number of its parameters
     * @param body compiles the body for the parameters' types and gives its type. It may be called more than once, and
     *     the last call counts. What it throws passes through the registry
     */
    record Lambda(int arity, Function<List<SqlType>, SqlType> body) implements Argument {}
}
