package io.fluxstreams.internal.time;

import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.state.KeyRange;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A priority queue in a store, ordered by time and then by subject. Its first items are cached on the heap, so a long
 * queue costs one seek for each page, and a short one none.
 *
 * <p>An item's key is the queue's prefix (int8), the time (big-endian int64) and the subject: any bytes that tell the
 * owner what is due.
 */
public final class TimerQueue<V> {
    /** The value for an item that needs none. */
    public static final byte[] NO_VALUE = {};

    private static final int PAGE = 256;
    private static final int MAX_HEAD = 2 * PAGE;
    private static final int SUBJECT_AT = 1 + Long.BYTES;

    /** What is to be done at a time. */
    public static final class Item implements Comparable<Item> {
        private final byte[] key;
        private final long time;

        private Item(byte[] key) {
            this.key = key;
            this.time = ByteBuffer.wrap(key).getLong(1);
        }

        public long time() {
            return time;
        }

        public byte[] subject() {
            return Arrays.copyOfRange(key, SUBJECT_AT, key.length);
        }

        @Override
        public int compareTo(Item other) {
            return time != other.time ? Long.compare(time, other.time) : Arrays.compareUnsigned(key, other.key);
        }
    }

    private final CachedStore<V> store;
    private final byte prefix;
    private final LongUnaryOperator timestamp;

    /** The cached items: all that come before {@link #uncached}. */
    private final NavigableSet<Item> head = new TreeSet<>();

    /** The keys of the items that only the store has; null if there are none. */
    private @Nullable KeyRange uncached;

    public TimerQueue(CachedStore<V> store, int prefix) {
        this(store, prefix, LongUnaryOperator.identity());
    }

    /** The function gives the timestamp of the changelog record for an item of a given time. */
    public TimerQueue(CachedStore<V> store, int prefix, LongUnaryOperator timestamp) {
        this.timestamp = timestamp;
        this.store = store;
        this.prefix = (byte) prefix;
        this.uncached = all();
    }

    public void add(long time, byte[] subject, V value) {
        add(time, subject, value, timestamp.applyAsLong(time));
    }

    /** Adds an item, or replaces its value, with a given timestamp for its changelog record. */
    public void add(long time, byte[] subject, V value, long recordTimestamp) {
        Item item = item(time, subject);
        store.put(item.key, value, recordTimestamp);
        cache(item);
    }

    /** Adds an item that never reaches the changelog if it is removed in the same epoch. That may cost a read. */
    public void addTentatively(long time, byte[] subject, V value) {
        Item item = item(time, subject);
        store.update(store.entry(item.key), value, timestamp.applyAsLong(time));
        cache(item);
    }

    /** The time of the earliest item, or {@link EventClock#NEVER}. */
    public long firstTime() {
        Item first = first();
        return first == null ? EventClock.NEVER : first.time;
    }

    /** The earliest item, or null. */
    public @Nullable Item first() {
        if (head.isEmpty() && uncached != null) {
            List<StoredRow<V>> page = store.scan(uncached, PAGE);
            page.forEach(row -> head.add(new Item(row.key())));
            uncached = page.size() < PAGE
                    ? null
                    : uncached.after(page.get(PAGE - 1).key());
        }
        return head.isEmpty() ? null : head.first();
    }

    /** The time of the latest item, or -1. It always seeks. */
    public long lastTime() {
        List<StoredRow<V>> last = store.scan(all().reversed(), 1);
        return last.isEmpty() ? -1 : new Item(last.get(0).key()).time;
    }

    /** An item's value. Null if the store dropped it, as it does a row that is too large. */
    public @Nullable V value(Item item) {
        return store.read(store.entry(item.key));
    }

    public void remove(Item item) {
        head.remove(item);
        store.put(item.key, null, timestamp.applyAsLong(item.time));
    }

    /** Removes an item if there is one. */
    public void cancel(long time, byte[] subject) {
        Item item = item(time, subject);
        if (uncached != null && uncached.contains(item.key)) {
            CacheEntry<V> slot = store.entry(item.key);
            if (slot.exists()) {
                store.update(slot, null, timestamp.applyAsLong(time));
            }
        } else if (head.contains(item)) {
            remove(item);
        }
    }

    private void cache(Item item) {
        if (uncached == null || !uncached.contains(item.key)) {
            head.add(item);
            if (head.size() > MAX_HEAD) {
                uncached = all().intersect(KeyRange.range(head.pollLast().key, null));
            }
        }
    }

    private KeyRange all() {
        return KeyRange.prefix(new byte[] {prefix});
    }

    private Item item(long time, byte[] subject) {
        return new Item(ByteBuffer.allocate(SUBJECT_AT + subject.length)
                .put(prefix)
                .putLong(time)
                .put(subject)
                .array());
    }
}
