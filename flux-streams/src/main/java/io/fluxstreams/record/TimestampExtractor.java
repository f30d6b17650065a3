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
     * Gives the event time in epoch milliseconds. A negative result goes to the error policy. Records with a null
     * value are not passed here: they keep Kafka's timestamp.
     */
    long extract(@Nullable K key, V value, long kafkaTimestamp);
}
