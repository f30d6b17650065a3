package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windows;
import java.util.Arrays;

/** Tumbling, hopping and calendar windows, whose bounds follow from the timestamp alone. */
final class FixedWindower<K, I, A, R> implements Windower<K, I> {
    private static final int HASH_BITS = 14;

    private final WindowSpec windowSpec;
    private final WindowRows<K, I, A, R> rows;
    private final CachedStore<A> store;
    private final WindowLifecycle lifecycle;

    /**
     * For each hash of a key, an upper bound of its windows' ends. A window that ends later is new, so no read is
     * needed.
     */
    private final long[] greatestEnds = new long[1 << HASH_BITS];

    FixedWindower(WindowSpec windowSpec, WindowRows<K, I, A, R> rows, WindowLifecycle lifecycle) {
        this.windowSpec = windowSpec;
        this.rows = rows;
        this.store = rows.store();
        this.lifecycle = lifecycle;
        Arrays.fill(greatestEnds, lifecycle.greatestEnd());
    }

    @Override
    public Outcome add(StreamRecord<K, I> record, byte[] key) {
        long timestamp = record.timestamp();
        int hash = (Arrays.hashCode(key) * 0x9E3779B9) >>> (Integer.SIZE - HASH_BITS);
        if (windowSpec.kind() == Windows.Kind.CALENDAR) {
            Window window = windowSpec.windowAt(timestamp);
            boolean open = addTo(window.start(), window.end(), record, key, hash);
            return Outcome.of(open, !open);
        }
        boolean accepted = false;
        boolean anyClosed = false;
        for (long start = windowSpec.firstStartEndingAfter(timestamp); ; start += windowSpec.advance()) {
            if (addTo(Math.max(0, start), Times.plus(start, windowSpec.size()), record, key, hash)) {
                accepted = true;
            } else {
                anyClosed = true;
            }
            if (timestamp - windowSpec.advance() < start) {
                return Outcome.of(accepted, anyClosed);
            }
        }
    }

    @Override
    public void expire(byte[] rowKey, long timestamp) {
        store.put(rowKey, null, timestamp);
    }

    /** False if the window has closed. */
    private boolean addTo(long start, long end, StreamRecord<K, I> record, byte[] key, int hash) {
        if (lifecycle.isClosed(end)) {
            return false;
        }
        byte[] rowKey = WindowKeys.encode(key, start, end);
        if (end > greatestEnds[hash]) {
            greatestEnds[hash] = end;
            create(rowKey, end, record);
        } else {
            update(store.entry(rowKey), end, record);
        }
        return true;
    }

    private void create(byte[] rowKey, long end, StreamRecord<K, I> record) {
        A accumulator = rows.fold(null, record);
        store.put(rowKey, accumulator, record.timestamp());
        CacheEntry<A> slot = store.entry(rowKey);
        slot.causedBy(record);
        if (accumulator != null) {
            lifecycle.onOpened(rowKey, end);
        }
        rows.forwardChange(slot, null, record);
    }

    private void update(CacheEntry<A> slot, long end, StreamRecord<K, I> record) {
        boolean existed = slot.exists();
        R before = rows.valueForChildren(slot);
        long timestamp = existed ? Math.max(slot.timestamp(), record.timestamp()) : record.timestamp();
        rows.set(slot, rows.fold(store.edit(slot), record), timestamp, record);
        if (!existed && slot.exists()) {
            lifecycle.onOpened(slot.key(), end);
        }
        rows.forwardChange(slot, before, record);
    }
}
