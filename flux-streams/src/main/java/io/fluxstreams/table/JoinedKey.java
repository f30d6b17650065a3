package io.fluxstreams.table;

import org.jspecify.annotations.Nullable;

/**
 * The key of a row of a many-to-many join: the keys of the two rows that it is made from.
 *
 * @param left the left row's key; null for a right row that an outer join keeps without a match
 * @param right the right row's key; null for a left row that is kept without a match
 * @param <L> the type of the left table's keys
 * @param <R> the type of the right table's keys
 */
public record JoinedKey<L, R>(@Nullable L left, @Nullable R right) {}
