package io.fluxstreams.processor;

import io.fluxstreams.record.StreamRecord;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One task's part of a {@link Timeline}. A range includes its lower end and excludes its upper one, and null leaves an
 * end open. Values go in and come out as copies. Only Flux Streams implements it, and may add methods.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public interface TimelineStore<K, V> {
    /**
     * Adds an entry, beside any others with the same key and time.
     *
     * @return false if it is already past the retention. It is then not kept, and is counted as {@code beyond-retention}
     */
    boolean add(K key, V value, Instant time);

    /**
     * A key's entries by time, and in the order that they were added where times are equal. They are read in pages;
     * there is nothing to close, and the store may be changed meanwhile.
     */
    Iterable<StreamRecord<K, V>> range(K key, @Nullable Instant since, @Nullable Instant until);

    /** The last of a key's entries before a time, or null. */
    @Nullable
    StreamRecord<K, V> last(K key, @Nullable Instant until);

    /** Deletes the entries that {@link #range} gives. */
    void delete(K key, @Nullable Instant since, @Nullable Instant until);
}
