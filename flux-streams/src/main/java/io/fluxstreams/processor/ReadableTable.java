package io.fluxstreams.processor;

/**
 * A table or global table, as a processor reads it with {@link ProcessorContext#lookup}. Only Flux Streams implements it.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public interface ReadableTable<K, V> extends Attachment {}
