package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.record.StreamRecord;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Sliding windows. A record goes into the windows that cover it, and can bring up to three new ones about: the one that
 * ends with it, the one that starts just after the record before it, and the one that starts just after itself.
 *
 * <p>No record is kept. A window's content changes only where a record enters or leaves it, and there is a window at each
 * such place, so a new window starts as a copy of the nearest earlier one. Updates come in Kafka Streams' order.
 */
final class SlidingWindower<K, I, A, R> implements Windower<K, I> {
    private static final long NONE = -1;

    private final long difference;
    private final WindowRows<K, I, A, R> rows;
    private final CachedStore<A> store;
    private final WindowStarts starts;
    private final WindowLifecycle lifecycle;

    SlidingWindower(
            long difference, WindowRows<K, I, A, R> rows, CachedStore<byte[]> index, WindowLifecycle lifecycle) {
        this.difference = difference;
        this.rows = rows;
        this.store = rows.store();
        this.starts = new WindowStarts(index, difference);
        this.lifecycle = lifecycle;
    }

    @Override
    public Outcome add(StreamRecord<K, I> record, byte[] key) {
        if (lifecycle.isClosed(endOf(record.timestamp()))) {
            return Outcome.NONE;
        }
        Arrival arrival = new Arrival(record, key);
        if (record.timestamp() < difference) {
            arrival.addNearEpoch();
        } else {
            arrival.add();
        }
        return Outcome.of(arrival.taken, arrival.missed);
    }

    @Override
    public void expire(byte[] rowKey, long timestamp) {
        store.put(rowKey, null, timestamp);
        starts.expire(WindowKeys.key(rowKey), WindowKeys.window(rowKey).start(), timestamp);
    }

    private long endOf(long start) {
        return Times.plus(start, difference);
    }

    /** One record among the windows of its key. */
    private final class Arrival {
        private final StreamRecord<K, I> record;
        private final byte[] key;
        private final long time;

        /** The start of the window that ends with the record, or of the first there can be. */
        private final long own;

        /** By start, the windows that existed before the record and bear on it. */
        private final NavigableMap<Long, CacheEntry<A>> near = new TreeMap<>();

        /** The content of the window that starts just after the record, if that is to be made. */
        private @Nullable A later;

        private long laterTimestamp;
        private boolean taken;
        private boolean missed;

        Arrival(StreamRecord<K, I> record, byte[] key) {
            this.record = record;
            this.key = key;
            this.time = record.timestamp();
            this.own = Math.max(0, time - difference);
            long[] found = starts.between(key, Math.max(0, own - difference), Times.plus(time, 1));
            for (int i = found.length - 1; i >= 0 && (near.isEmpty() || near.firstKey() >= own); i--) {
                // Those that may have expired by now are left out, so that results do not depend on commits.
                if (!lifecycle.isClosed(Times.plus(endOf(endOf(found[i])), 1))) {
                    CacheEntry<A> slot = slot(found[i]);
                    if (slot.exists()) {
                        near.put(found[i], slot);
                    }
                }
            }
        }

        void add() {
            CacheEntry<A> ending = near.get(own);
            Map.Entry<Long, CacheEntry<A>> earlier = near.lowerEntry(own);
            boolean repeatsTimestamp = ending != null && ending.timestamp() == time;
            long previous =
                    earlier != null ? earlier.getValue().timestamp() : ending != null ? ending.timestamp() : NONE;
            copyLater(near.subMap(own, false, time, true).lastEntry());

            near.subMap(own, true, time, true).descendingKeySet().forEach(this::addTo);
            if (repeatsTimestamp) {
                return;
            }
            openAfter(previous);
            if (ending == null) {
                open(own, earlier != null && previous >= own ? store.read(earlier.getValue()) : null);
            }
            openLater();
        }

        /** No window starts before the epoch, so the first one stands for all that would. */
        void addNearEpoch() {
            CacheEntry<A> first = near.get(0L);
            long previous = first != null && first.timestamp() < time ? first.timestamp() : NONE;
            copyLater(near.floorEntry(time));

            near.subMap(0L, false, time, true).keySet().forEach(this::addTo);
            openLater();
            openAfter(previous);
            if (first == null) {
                open(0, null);
            } else {
                addTo(0);
            }
        }

        private void copyLater(Map.@Nullable Entry<Long, CacheEntry<A>> nearest) {
            if (nearest != null && nearest.getValue().timestamp() > time && !near.containsKey(time + 1)) {
                later = store.read(nearest.getValue());
                laterTimestamp = nearest.getValue().timestamp();
            }
        }

        private void openLater() {
            if (later != null) {
                create(time + 1, later, laterTimestamp);
            }
        }

        private void openAfter(long previous) {
            if (previous != NONE && previous + 1 >= own && !near.containsKey(previous + 1)) {
                open(previous + 1, null);
            }
        }

        private void open(long start, @Nullable A content) {
            if (admits(start)) {
                create(start, rows.fold(content, record), time);
            }
        }

        private void create(long start, @Nullable A accumulator, long timestamp) {
            CacheEntry<A> slot = slot(start);
            boolean existed = slot.exists();
            R before = rows.visible(slot);
            rows.set(slot, accumulator, timestamp, record);
            if (!existed && accumulator != null) {
                starts.add(key, start, lifecycle.timestamp());
                lifecycle.opened(slot.key(), endOf(start));
            }
            rows.changed(slot, before, record);
        }

        private void addTo(long start) {
            CacheEntry<A> slot = near.get(start);
            if (slot != null && admits(start)) {
                R before = rows.visible(slot);
                rows.set(slot, rows.fold(store.edit(slot), record), Math.max(time, slot.timestamp()), record);
                rows.changed(slot, before, record);
            }
        }

        private boolean admits(long start) {
            boolean open = !lifecycle.isClosed(endOf(start));
            taken |= open;
            missed |= !open;
            return open;
        }

        private CacheEntry<A> slot(long start) {
            return store.slot(WindowKeys.encode(key, start, endOf(start)));
        }
    }
}
