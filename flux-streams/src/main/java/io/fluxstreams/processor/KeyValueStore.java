package io.fluxstreams.processor;

import io.fluxstreams.record.KeyValue;
import org.jspecify.annotations.Nullable;

/**
 * One task's part of a {@link Store}. Changes commit with the task's output and offsets. Values go in and come out as
 * copies, so a changed value must be put again. Only Flux Streams implements it, and may add methods.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public interface KeyValueStore<K, V> {
    /** The value of a key, or null. */
    @Nullable
    V get(K key);

    /** Sets a key's value; null deletes it. */
    void put(K key, @Nullable V value);

    /** Deletes a key. */
    void delete(K key);

    /**
     * The rows from one key, inclusive, to another, exclusive, in the order of the serialized keys. Null is an open
     * end. Rows are read in pages; there is nothing to close, and the store may be changed meanwhile.
     *
     * All that one call of a processor forwards and changes must fit in one commit. To forward or change many rows, use
     * {@link ProcessorContext#sweeper}.
     */
    Iterable<KeyValue<K, V>> range(@Nullable K from, @Nullable K to);

    /** The rows whose serialized keys begin with the serialized prefix, as in {@link #range}. */
    Iterable<KeyValue<K, V>> prefix(K prefix);

    /** All rows, as in {@link #range}. */
    default Iterable<KeyValue<K, V>> all() {
        return range(null, null);
    }
}
