package io.fluxstreams.internal.selection;

import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a selection asks for. A null component sets no restriction. Keys are without windows.
 *
 * @param keys individual keys
 * @param prefix what keys begin with
 * @param from the lowest key, inclusive
 * @param to the highest key, exclusive
 * @param since the earliest start of a window, inclusive
 * @param until the latest start of a window, exclusive
 */
public record SelectionCriteria(
        @Nullable List<?> keys,
        @Nullable Object prefix,
        @Nullable Object from,
        @Nullable Object to,
        @Nullable Instant since,
        @Nullable Instant until) {
    private static volatile @Nullable Function<Object, SelectionCriteria> accessor;

    /** Called once, as {@code Selection} is initialized. This keeps the criteria out of its public signatures. */
    public static <T> void registerAccessor(Class<T> selection, Function<T, SelectionCriteria> criteria) {
        accessor = given -> criteria.apply(selection.cast(given));
    }

    public static SelectionCriteria of(Object selection) {
        Objects.requireNonNull(selection, "selection");
        return Objects.requireNonNull(accessor).apply(selection);
    }

    public boolean hasWindowBounds() {
        return since != null || until != null;
    }

    public long sinceMillis() {
        return since == null ? 0 : clampedMillis(since);
    }

    public long untilMillis() {
        return until == null ? Long.MAX_VALUE : clampedMillis(until);
    }

    private static long clampedMillis(Instant time) {
        Instant latest = Instant.ofEpochMilli(Long.MAX_VALUE);
        return time.isBefore(Instant.EPOCH) ? 0 : (time.isAfter(latest) ? latest : time).toEpochMilli();
    }
}
