package io.fluxstreams.view;

import java.time.Instant;

/**
 * One row of a table.
 *
 * @param key the key
 * @param value the value
 * @param timestamp the row's event time, in epoch milliseconds
 * @param stale whether it was read from a standby copy, which may be behind the owner
 * @param <K> the type of the key
 * @param <V> the type of the value
 */
public record Row<K, V>(K key, V value, long timestamp, boolean stale) {
    /** The row's event time. */
    public Instant time() {
        return Instant.ofEpochMilli(timestamp);
    }
}
