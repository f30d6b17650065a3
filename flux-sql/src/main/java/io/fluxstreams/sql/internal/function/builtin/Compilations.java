package io.fluxstreams.sql.internal.function.builtin;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Remembers what patterns were compiled to. Patterns can come from records, so it forgets everything when it is full. */
final class Compilations<T> {
    private static final int MOST_PATTERNS = 1000;
    private static final int LONGEST_PATTERN = 10_000;

    private final Map<String, T> compiled = new ConcurrentHashMap<>();
    private final Function<String, T> compiler;

    Compilations(Function<String, T> compiler) {
        this.compiler = compiler;
    }

    T get(String pattern) {
        T result = compiled.get(pattern);
        if (result == null) {
            if (pattern.length() > LONGEST_PATTERN) {
                throw new IllegalArgumentException(
                        "The pattern is longer than the limit of " + LONGEST_PATTERN + " characters.");
            }
            result = compiler.apply(pattern);
            if (compiled.size() >= MOST_PATTERNS) {
                compiled.clear();
            }
            compiled.put(pattern, result);
        }
        return result;
    }
}
