package io.fluxstreams.table;

import org.jspecify.annotations.Nullable;

/**
 * A change of one row of a table. At least one of the two values is there.
 *
 * @param before the value that the row had; null if it is inserted
 * @param after the value that it has now; null if it is deleted
 * @param <V> the type of the values
 */
public record Change<V>(@Nullable V before, @Nullable V after) {}
