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
 * Sliding windows. A record is added to the windows that cover it, and can create up to three: the one that ends at the
 * record, the one that starts just after the previous record, and the one that starts just after this record.
 *
 * <p>No record is kept. A window's content changes only where a record enters or leaves it, and there is a window at
 * each such place, so a new window starts as a copy of the nearest earlier one. Updates come in Kafka Streams' order.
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
        Insertion insertion = new Insertion(record, key);
        if (record.timestamp() < difference) {
            insertion.addEarly();
        } else {
            insertion.add();
        }
        return Outcome.of(insertion.accepted, insertion.anyClosed);
    }

    @Override
    public void expire(byte[] rowKey, long timestamp) {
        store.put(rowKey, null, timestamp);
        starts.expire(WindowKeys.key(rowKey), WindowKeys.window(rowKey).start(), timestamp);
    }

    private long endOf(long start) {
        return Times.plus(start, difference);
    }

    /** Adds one record to the windows of its key. */
    private final class Insertion {
        private final StreamRecord<K, I> record;
        private final byte[] key;
        private final long time;

        /** The start of the window that ends at the record, or 0 if that would be negative. */
        private final long leftStart;

        /** By their start, the existing windows that cover the record or that a new window may be copied from. */
        private final NavigableMap<Long, CacheEntry<A>> nearby = new TreeMap<>();

        /**
         * The accumulator for the window that starts just after the record; null if that window need not be created.
         */
        private @Nullable A rightAccumulator;

        private long rightTimestamp;
        private boolean accepted;
        private boolean anyClosed;

        Insertion(StreamRecord<K, I> record, byte[] key) {
            this.record = record;
            this.key = key;
            this.time = record.timestamp();
            this.leftStart = Math.max(0, time - difference);
            long[] found = starts.between(key, Math.max(0, leftStart - difference), Times.plus(time, 1));
            for (int i = found.length - 1; i >= 0 && (nearby.isEmpty() || nearby.firstKey() >= leftStart); i--) {
                // Skip windows that are old enough to expire. Whether they are gone yet depends on commits, and results
                // must not.
                if (!lifecycle.isClosed(Times.plus(endOf(endOf(found[i])), 1))) {
                    CacheEntry<A> slot = entry(found[i]);
                    if (slot.exists()) {
                        nearby.put(found[i], slot);
                    }
                }
            }
        }

        void add() {
            CacheEntry<A> ending = nearby.get(leftStart);
            Map.Entry<Long, CacheEntry<A>> earlier = nearby.lowerEntry(leftStart);
            boolean repeatsTimestamp = ending != null && ending.timestamp() == time;
            long previous =
                    earlier != null ? earlier.getValue().timestamp() : ending != null ? ending.timestamp() : NONE;
            prepareRightWindow(nearby.subMap(leftStart, false, time, true).lastEntry());

            nearby.subMap(leftStart, true, time, true).descendingKeySet().forEach(this::addTo);
            if (repeatsTimestamp) {
                return;
            }
            openPreviousRightWindow(previous);
            if (ending == null) {
                open(leftStart, earlier != null && previous >= leftStart ? store.read(earlier.getValue()) : null);
            }
            openRightWindow();
        }

        /**
         * For a record less than one window after time 0. No window starts before 0, so the one at 0 stands in for
         * those.
         */
        void addEarly() {
            CacheEntry<A> first = nearby.get(0L);
            long previous = first != null && first.timestamp() < time ? first.timestamp() : NONE;
            prepareRightWindow(nearby.floorEntry(time));

            nearby.subMap(0L, false, time, true).keySet().forEach(this::addTo);
            openRightWindow();
            openPreviousRightWindow(previous);
            if (first == null) {
                open(0, null);
            } else {
                addTo(0);
            }
        }

        private void prepareRightWindow(Map.@Nullable Entry<Long, CacheEntry<A>> nearest) {
            if (nearest != null && nearest.getValue().timestamp() > time && !nearby.containsKey(time + 1)) {
                rightAccumulator = store.read(nearest.getValue());
                rightTimestamp = nearest.getValue().timestamp();
            }
        }

        private void openRightWindow() {
            if (rightAccumulator != null) {
                create(time + 1, rightAccumulator, rightTimestamp);
            }
        }

        private void openPreviousRightWindow(long previous) {
            if (previous != NONE && previous + 1 >= leftStart && !nearby.containsKey(previous + 1)) {
                open(previous + 1, null);
            }
        }

        private void open(long start, @Nullable A content) {
            if (checkOpen(start)) {
                create(start, rows.fold(content, record), time);
            }
        }

        private void create(long start, @Nullable A accumulator, long timestamp) {
            CacheEntry<A> slot = entry(start);
            boolean existed = slot.exists();
            R before = rows.valueForChildren(slot);
            rows.set(slot, accumulator, timestamp, record);
            if (!existed && accumulator != null) {
                starts.add(key, start, lifecycle.timestamp());
                lifecycle.onOpened(slot.key(), endOf(start));
            }
            rows.forwardChange(slot, before, record);
        }

        private void addTo(long start) {
            CacheEntry<A> slot = nearby.get(start);
            if (slot != null && checkOpen(start)) {
                R before = rows.valueForChildren(slot);
                rows.set(slot, rows.fold(store.edit(slot), record), Math.max(time, slot.timestamp()), record);
                rows.forwardChange(slot, before, record);
            }
        }

        private boolean checkOpen(long start) {
            boolean open = !lifecycle.isClosed(endOf(start));
            accepted |= open;
            anyClosed |= !open;
            return open;
        }

        private CacheEntry<A> entry(long start) {
            return store.entry(WindowKeys.encode(key, start, endOf(start)));
        }
    }
}
