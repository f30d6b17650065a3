package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.internal.function.FunctionRegistry;

/** The registry of the built-in functions. */
public final class BuiltIns {
    private static final FunctionRegistry REGISTRY = new FunctionRegistry();

    private BuiltIns() {}

    public static FunctionRegistry registry() {
        return REGISTRY;
    }
}
