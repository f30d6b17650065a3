package io.fluxstreams.internal.selection;

import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a selection asks for. Null leaves a term open. Keys are without windows.
 *
 * @param keys the only keys
 * @param prefix what keys begin with
 * @param from the lowest key
 * @param to the key to stop before
 * @param since the earliest start of a window
 * @param until the start of a window to stop before
 */
public record SelectionCriteria(
        @Nullable List<?> keys,
        @Nullable Object prefix,
        @Nullable Object from,
        @Nullable Object to,
        @Nullable Instant since,
        @Nullable Instant until) {
    private static volatile @Nullable Function<Object, SelectionCriteria> access;

    /** Called once, as the selection's class is initialized. It keeps this type out of that class's signatures. */
    public static <T> void lend(Class<T> selection, Function<T, SelectionCriteria> terms) {
        access = given -> terms.apply(selection.cast(given));
    }

    public static SelectionCriteria of(Object selection) {
        Objects.requireNonNull(selection, "selection");
        return Objects.requireNonNull(access).apply(selection);
    }
}
