package io.fluxstreams.internal.config.catalog;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.error.Phase;
import java.util.Locale;
import java.util.Objects;

/** Reads the setting {@code error.retry.on}. */
public final class RetryRules {
    private RetryRules() {}

    /** Adds a rule that retries for each phase or exception class in a list with commas. */
    public static ErrorPolicy addTo(ErrorPolicy policy, String failures) {
        ErrorPolicy result = policy;
        for (String word : failures.strip().split("\\s*,\\s*", -1)) {
            result = word.contains(".")
                    ? result.when(exceptionClass(word), ErrorPolicy.retry())
                    : result.when(Phase.valueOf(word.toUpperCase(Locale.ROOT)), ErrorPolicy.retry());
        }
        return result;
    }

    private static Class<? extends Exception> exceptionClass(String name) {
        ClassLoader loader = Objects.requireNonNullElse(
                Thread.currentThread().getContextClassLoader(), RetryRules.class.getClassLoader());
        try {
            return Class.forName(name, false, loader).asSubclass(Exception.class);
        } catch (ClassNotFoundException | ClassCastException e) {
            throw new IllegalArgumentException("There is no exception class " + name, e);
        }
    }
}
