package io.fluxstreams.record;

import org.jspecify.annotations.Nullable;

/**
 * A key and a value.
 *
 * @param key the key
 * @param value the value
 * @param <K> the type of the key
 * @param <V> the type of the value
 */
public record KeyValue<K, V>(@Nullable K key, @Nullable V value) {}
