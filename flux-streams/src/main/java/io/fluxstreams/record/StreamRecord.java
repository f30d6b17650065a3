package io.fluxstreams.record;

import java.time.Instant;
import java.util.Arrays;
import java.util.Objects;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/**
 * An immutable record of a stream. Two are equal when their keys, values and timestamps are.
 *
 * @param <K> the type of the key
 * @param <V> the type of the value
 */
public final class StreamRecord<K, V> {
    private static final Header[] NO_HEADERS = {};

    private final @Nullable K key;
    private final @Nullable V value;
    private final long timestamp;
    private final Header[] headers;
    private final @Nullable Origin origin;

    private StreamRecord(
            @Nullable K key, @Nullable V value, long timestamp, Header[] headers, @Nullable Origin origin) {
        this.key = key;
        this.value = value;
        this.timestamp = timestamp;
        this.headers = headers;
        this.origin = origin;
    }

    /** A record with no headers and no origin. The timestamp is in epoch milliseconds. */
    public static <K, V> StreamRecord<K, V> of(@Nullable K key, @Nullable V value, long timestamp) {
        return new StreamRecord<>(key, value, timestamp, NO_HEADERS, null);
    }

    /** As {@link #of(Object, Object, long)}. A timestamp keeps only whole milliseconds. */
    public static <K, V> StreamRecord<K, V> of(@Nullable K key, @Nullable V value, Instant time) {
        return of(key, value, time.toEpochMilli());
    }

    /** The key. */
    public @Nullable K key() {
        return key;
    }

    /** The value. In a table, null deletes the row. */
    public @Nullable V value() {
        return value;
    }

    /** The event time, in epoch milliseconds. */
    public long timestamp() {
        return timestamp;
    }

    /** The event time. */
    public Instant time() {
        return Instant.ofEpochMilli(timestamp);
    }

    /** Whether there are any headers. */
    public boolean hasHeaders() {
        return headers.length > 0;
    }

    /** A copy of the headers. To change them, pass it to {@link #withHeaders}. */
    public Headers headers() {
        return hasHeaders() ? new RecordHeaders(headers.clone()) : new RecordHeaders();
    }

    /** The input record that this one stems from; null if a timer or the closing of a window made it. */
    public @Nullable Origin origin() {
        return origin;
    }

    /** This record with another key and value. */
    public <K2, V2> StreamRecord<K2, V2> with(@Nullable K2 key, @Nullable V2 value) {
        return new StreamRecord<>(key, value, timestamp, headers, origin);
    }

    /** This record with another key. */
    public <K2> StreamRecord<K2, V> withKey(@Nullable K2 key) {
        return with(key, value);
    }

    /** This record with another value. */
    public <V2> StreamRecord<K, V2> withValue(@Nullable V2 value) {
        return with(key, value);
    }

    /** This record with another timestamp. */
    public StreamRecord<K, V> withTimestamp(long timestamp) {
        return new StreamRecord<>(key, value, timestamp, headers, origin);
    }

    /** This record with another event time, of which it keeps the whole milliseconds. */
    public StreamRecord<K, V> withTime(Instant time) {
        return withTimestamp(time.toEpochMilli());
    }

    /** This record with a copy of these headers in place of its own. */
    public StreamRecord<K, V> withHeaders(Headers headers) {
        return new StreamRecord<>(key, value, timestamp, headers.toArray(), origin);
    }

    /** This record with the origin of another, which is what the error policy reports should it fail. */
    public StreamRecord<K, V> withOrigin(@Nullable Origin origin) {
        return new StreamRecord<>(key, value, timestamp, headers, origin);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof StreamRecord<?, ?> that
                && timestamp == that.timestamp
                && Objects.deepEquals(key, that.key)
                && Objects.deepEquals(value, that.value);
    }

    @Override
    public int hashCode() {
        return Arrays.deepHashCode(new @Nullable Object[] {key, value, timestamp});
    }

    @Override
    public String toString() {
        return key + "=" + value + "@" + timestamp;
    }
}
