package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.internal.value.Comparisons;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

final class ChoiceFunctions {
    private ChoiceFunctions() {}

    @SqlFunction(value = "The first argument that is not null.", examples = "COALESCE(NULL, 2, 3) gives 2")
    @SafeVarargs
    static <T> @Nullable T coalesce(@Nullable T first, @Nullable T... others) {
        T found = first;
        for (int i = 0; found == null && i < others.length; i++) {
            found = others[i];
        }
        return found;
    }

    @SqlFunction(value = "The value, or the alternative if it is null.", examples = "IFNULL(NULL, 'none') gives none")
    static <T> @Nullable T ifnull(@Nullable T value, @Nullable T alternative) {
        return value == null ? alternative : value;
    }

    @SqlFunction(
            value = "The value, or null if it equals the other.",
            examples = {"NULLIF(0, 0) gives null", "NULLIF(7, 0) gives 7"})
    static <T> @Nullable T nullif(T value, @Nullable T other) {
        return value.equals(other) ? null : value;
    }

    @SqlFunction(value = "A copy of a key column, to be kept in the record's value.", examples = "AS_VALUE(7) gives 7")
    static <T> T asValue(T key) {
        return key;
    }

    @SqlFunction(value = "The greatest argument that is not null.", examples = "GREATEST(2, NULL, 4.5) gives 4.5")
    @SafeVarargs
    static <T extends Comparable<T>> @Nullable T greatest(@Nullable T first, @Nullable T... others) {
        return Stream.concat(Stream.of(first), Arrays.stream(others))
                .filter(Objects::nonNull)
                .max(Comparisons.NATURAL)
                .orElse(null);
    }

    @SqlFunction(value = "The least argument that is not null.", examples = "LEAST('pear', 'fig') gives fig")
    @SafeVarargs
    static <T extends Comparable<T>> @Nullable T least(@Nullable T first, @Nullable T... others) {
        return Stream.concat(Stream.of(first), Arrays.stream(others))
                .filter(Objects::nonNull)
                .min(Comparisons.NATURAL)
                .orElse(null);
    }

    @SqlFunction(
            value = "The choice at a position, counted from 1, or null if there is none.",
            examples = "ELT(2, 'low', 'high') gives high")
    static @Nullable String elt(int position, @Nullable String... choices) {
        return position < 1 || position > choices.length ? null : choices[position - 1];
    }

    @SqlFunction(
            value = "The position of the text among the choices, or 0.",
            examples = "FIELD('high', 'low', 'high') gives 2")
    static int field(@Nullable String text, @Nullable String... choices) {
        return text == null ? 0 : Arrays.asList(choices).indexOf(text) + 1;
    }
}
