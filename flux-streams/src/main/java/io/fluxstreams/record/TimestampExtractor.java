package io.fluxstreams.record;

import org.jspecify.annotations.Nullable;

/**
 * Finds a record's event time.
 *
 * @param <K> the type of the key
 * @param <V> the type of the value
 */
@FunctionalInterface
public interface TimestampExtractor<K, V> {
    /**
     * Gives the event time in epoch milliseconds. A negative result goes to the error policy. The value is null
     * for a deletion, whose time is yours to choose too.
     */
    long extract(@Nullable K key, @Nullable V value, long kafkaTimestamp);
}
