package io.fluxstreams.sql.internal.function;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The functions by name, in any letter case. Instances are immutable, and {@code BuiltIns.registry()} has the built-in
 * ones. Resolving a call throws an {@code IllegalArgumentException} whose message is for the user if nothing fits.
 */
@SuppressWarnings("DoNotCallSuggester") // It holds no functions yet, so every call is refused.
public final class FunctionRegistry {
    /** One form of a function, for DESCRIBE FUNCTION and the reference. Each example is an expression, " gives ", and text. */
    public record Description(String signature, String text, List<String> examples) {}

    /** A registry without functions. */
    public FunctionRegistry() {}

    /** These functions, and the methods marked {@code SqlFunction} of an object, or the static ones of a class. */
    public FunctionRegistry with(Object functions) {
        throw new UnsupportedOperationException("Functions cannot be registered yet.");
    }

    /** The names, sorted and in upper case. */
    public Set<String> names() {
        return Set.of();
    }

    /** The kind of the function of this name, if there is one. */
    public Optional<FunctionKind> kind(String name) {
        return Optional.empty();
    }

    /** The forms of a function. */
    public List<Description> describe(String name) {
        throw unknown(name);
    }

    /** Resolves a call of a scalar or a table function. The settings are those of SET. */
    public BoundFunction function(String name, List<Argument> arguments, Map<String, ?> settings) {
        throw unknown(name);
    }

    /** Resolves a call of an aggregate function. {@code COUNT(*)} has no arguments. */
    public BoundAggregate aggregate(String name, List<Argument> arguments, Map<String, ?> settings) {
        throw unknown(name);
    }

    private static IllegalArgumentException unknown(String name) {
        return new IllegalArgumentException("There is no function " + name + ".");
    }
}
