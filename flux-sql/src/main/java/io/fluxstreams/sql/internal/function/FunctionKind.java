package io.fluxstreams.sql.internal.function;

/** What a function does with rows. All functions of one name are of one kind. */
public enum FunctionKind {
    SCALAR,
    AGGREGATE,
    TABLE,
    /** A scalar function that returns a {@code Mono}. */
    ASYNCHRONOUS
}
