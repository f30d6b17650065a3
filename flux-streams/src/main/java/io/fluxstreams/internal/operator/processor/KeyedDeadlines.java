package io.fluxstreams.internal.operator.processor;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.time.TimerQueue;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.ObjLongConsumer;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * At most one deadline for each key, in a store of their own.
 *
 * <p>Values are a time (int64) in the format {@link ValueFormat#TIMERS}. Under {@code 0x01} and a key is that key's
 * deadline. The {@link TimerQueue} {@code 0x02} has an item for each deadline, at that time or before it, with the key as
 * its subject. For an expiring store, a row under {@code 0x00} says that every row has been given a deadline.
 */
public final class KeyedDeadlines {
    /** The serde of the store. */
    public static final Serde<Long> SERDE = ValueFormat.TIMERS.serde(
            (topic, time) -> ValueFormat.TIMERS
                    .begin(ByteBuffer.allocate(ValueFormat.HEADER_BYTES + Long.BYTES))
                    .putLong(time)
                    .array(),
            (topic, bytes) -> ValueFormat.TIMERS.open(topic, bytes).getLong());

    private static final byte[] COMPLETE = {0};
    private static final byte BY_KEY = 1;
    private static final byte BY_TIME = 2;

    private final CachedStore<Long> store;
    private final TimerQueue<Long> queue;

    KeyedDeadlines(CachedStore<Long> store) {
        this.store = store;
        // Brokers refuse a record whose timestamp lies far ahead, as a deadline may.
        this.queue = new TimerQueue<>(store, BY_TIME, time -> OutputRecord.NO_TIMESTAMP);
    }

    @Nullable
    Long get(byte[] key) {
        return store.read(entry(key));
    }

    void set(byte[] key, long time) {
        cancel(key);
        // The longer key goes first, so that one which is too large leaves no deadline without an item.
        queue.add(time, key, time);
        store.update(entry(key), time, OutputRecord.NO_TIMESTAMP);
    }

    /** As {@link #set}, but never to an earlier time. The item moves only when it is taken, so a busy key is cheap. */
    void postpone(byte[] key, long time) {
        CacheEntry<Long> entry = entry(key);
        Long previous = store.read(entry);
        if (previous == null) {
            set(key, time);
        } else if (previous < time) {
            store.update(entry, time, OutputRecord.NO_TIMESTAMP);
        }
    }

    boolean cancel(byte[] key) {
        CacheEntry<Long> entry = entry(key);
        Long previous = store.read(entry);
        if (previous != null) {
            store.update(entry, null, OutputRecord.NO_TIMESTAMP);
            queue.cancel(previous, key);
        }
        return previous != null;
    }

    /** No deadline is earlier. */
    long firstTime() {
        return queue.firstTime();
    }

    /** The key of the first item, if there is one. */
    byte @Nullable [] firstKey() {
        TimerQueue.Item first = queue.first();
        return first == null ? null : first.subject();
    }

    /** Takes the first item. Unless its deadline has been postponed or cancelled, removes that and hands it over. */
    void takeFirst(ObjLongConsumer<byte[]> due) {
        TimerQueue.Item first = Objects.requireNonNull(queue.first());
        byte[] key = first.subject();
        queue.remove(first);
        CacheEntry<Long> entry = entry(key);
        Long deadline = store.read(entry);
        if (deadline != null && deadline > first.time()) {
            queue.add(deadline, key, deadline);
        } else if (deadline != null) {
            store.update(entry, null, OutputRecord.NO_TIMESTAMP);
            due.accept(key, deadline);
        }
    }

    boolean isComplete() {
        return store.get(COMPLETE) != null;
    }

    void markComplete() {
        store.put(COMPLETE, 0L, OutputRecord.NO_TIMESTAMP);
    }

    private CacheEntry<Long> entry(byte[] key) {
        return store.entry(
                ByteBuffer.allocate(1 + key.length).put(BY_KEY).put(key).array());
    }
}
