package io.fluxstreams.table;

/**
 * The key of a row in a secondary index.
 *
 * @param index what the index's function gave for the row
 * @param key the row's key in its table
 * @param <I> the type of the indexed values
 * @param <K> the type of the table's keys
 */
public record Indexed<I, K>(I index, K key) {}
