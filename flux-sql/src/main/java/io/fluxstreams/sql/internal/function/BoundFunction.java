package io.fluxstreams.sql.internal.function;

import io.fluxstreams.sql.type.SqlType;

/**
 * A call of a scalar or a table function.
 *
 * @param type the type of the result, or for a table function that of each of its rows
 * @param invoker gives the result. For a table function that is a {@code List}, never null, with a value for each row.
 *     For an asynchronous one it is a {@code Mono}, or null
 */
public record BoundFunction(SqlType type, Invoker invoker) {}
