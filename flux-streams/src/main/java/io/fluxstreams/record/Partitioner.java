package io.fluxstreams.record;

import org.jspecify.annotations.Nullable;

/**
 * Chooses the partition that a record is written to.
 *
 * @param <K> the type of the key
 * @param <V> the type of the value
 */
@FunctionalInterface
public interface Partitioner<K, V> {
    /** Gives a partition from zero to {@code partitions - 1}. Anything else goes to the error policy. */
    int partition(@Nullable K key, @Nullable V value, int partitions);
}
