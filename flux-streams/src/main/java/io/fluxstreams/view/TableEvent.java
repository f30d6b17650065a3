package io.fluxstreams.view;

import java.util.Map;

/**
 * One step of a subscription to a table. A later release may add kinds of event, which it will be safe to ignore: give
 * a {@code switch} over them a {@code default}.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public sealed interface TableEvent<K, V> {
    /** Applies this event to a copy of the table. */
    default void applyTo(Map<K, V> rows) {
        if (this instanceof Upsert<K, V> upsert) {
            rows.put(upsert.key(), upsert.value());
        } else if (this instanceof Delete<K, V> delete) {
            rows.remove(delete.key());
        } else if (this instanceof Reset) {
            rows.clear();
        }
    }

    /**
     * Forget all rows, and any resume token: a snapshot follows. It opens every snapshot, the first too.
     *
     * @param reason {@code initial}; {@code malformed-token}, {@code newer-token}, {@code foreign-token} or {@code
     *     expired-token}; {@code too-slow}; {@code filled}, when a deployment rebuilds the table; or {@code busy}, when no reader was free to catch up with. It is
     *     for logs and metrics, and more may come
     */
    record Reset<K, V>(String reason) implements TableEvent<K, V> {}

    /**
     * A row's current value.
     *
     * @param key the key
     * @param value the value
     * @param timestamp the row's event time, in epoch milliseconds
     */
    record Upsert<K, V>(K key, V value, long timestamp) implements TableEvent<K, V> {}

    /**
     * A row is gone. The subscriber need not have seen it.
     *
     * @param key the key
     */
    record Delete<K, V>(K key) implements TableEvent<K, V> {}

    /** The snapshot, or the catch-up after a resume, is complete. */
    record Ready<K, V>() implements TableEvent<K, V> {}

    /**
     * How far the events before this one reach. Only a {@linkplain Watch#resumeFrom resumable} subscription has these:
     * after each run of changes, and at least every 15 seconds.
     *
     * @param token resumes from here on any instance; empty until the snapshot is complete
     */
    record Progress<K, V>(String token) implements TableEvent<K, V> {}
}
