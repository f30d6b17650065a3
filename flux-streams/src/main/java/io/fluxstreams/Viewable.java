package io.fluxstreams;

/**
 * A table of any kind, as {@link FluxStreams#view(Viewable)} takes it. More kinds may come.
 *
 * @param <K> the type of the keys in a view
 * @param <V> the type of the values
 */
public sealed interface Viewable<K, V> permits KTable, WindowedTable, GlobalKTable, TableIndex {}
