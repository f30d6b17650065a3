package io.fluxstreams.internal.store;

import io.fluxstreams.record.StreamRecord;
import org.jspecify.annotations.Nullable;

/**
 * The cache's entry for one key, whether or not the row exists. It stays valid until the task turns to its next record.
 * A row is held as an object, as bytes, or as both when they agree.
 */
public final class CacheEntry<S> extends ByteMap.Entry {
    /** Stands for the {@code Long} whose value is in {@link #number}. */
    private static final Object NUMBER = new Object();

    private @Nullable Object object;

    /** A boxed count would be one more cache miss for each update, and one more survivor for the garbage collector. */
    private long number;

    byte @Nullable [] bytes;
    long timestamp = -1;
    int weight;

    /** Changed in the open epoch. */
    boolean dirty;

    /** Part of the epoch that is committing. */
    boolean inFlight;

    /** Accessed since the last eviction sweep passed it. */
    boolean referenced;

    /** False only if the changelog is known to have no value for the key. */
    boolean inChangelog;

    /** Whether the object is what the bytes decode to, and the {@link ValueCopier} can copy it. */
    boolean copyable;

    /** How often the present bytes have been decoded. It may wrap around. */
    short decodes;

    /** The last update, while the entry is dirty and only if it had headers. */
    @Nullable
    StreamRecord<?, ?> cause;

    CacheEntry(byte[] key) {
        super(key);
    }

    public boolean exists() {
        return object != null || bytes != null;
    }

    @SuppressWarnings("unchecked")
    @Nullable
    S object() {
        return (S) (object == NUMBER ? (Object) number : object);
    }

    /** Stores no reference that is there already, since each store makes the garbage collector look at the entry. */
    @SuppressWarnings("ReferenceEquality")
    void setObject(@Nullable S value) {
        Object held = value;
        if (value instanceof Long whole) {
            number = whole;
            held = NUMBER;
        }
        if (object != held) {
            object = held;
        }
    }

    /** Any test of an object makes the processor load it. */
    @Override
    protected int touch() {
        byte[] serialized = bytes;
        return super.touch()
                + (object instanceof String text ? text.length() : 0)
                + (serialized == null ? 0 : serialized.length);
    }

    /** The row's timestamp; -1 if it does not exist and did not in this epoch. */
    public long timestamp() {
        return timestamp;
    }

    /** Remembers the record behind a change, so that its headers can travel with the row's conflated update. */
    public void causedBy(StreamRecord<?, ?> record) {
        if (record.hasHeaders()) {
            cause = record.with(null, null).withOrigin(null);
        } else if (cause != null) {
            cause = null;
        }
    }

    /** A record for this row's latest change. */
    public <K, V> StreamRecord<K, V> toRecord(K key, @Nullable V value) {
        return cause == null
                ? StreamRecord.of(key, value, timestamp)
                : cause.with(key, value).withTimestamp(timestamp);
    }
}
