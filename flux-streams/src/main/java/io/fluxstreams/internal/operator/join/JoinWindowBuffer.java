package io.fluxstreams.internal.operator.join;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.internal.time.TimerQueue;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.state.KeyRange;
import java.util.Arrays;
import java.util.List;
import java.util.function.ObjLongConsumer;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * The recent records of one side of a stream-stream join.
 *
 * <p>Values are in the format {@link ValueFormat#JOIN_WINDOW}. Each row of {@link BufferedRecordCodec} is under a {@link WindowKeys}
 * key whose start is the record's timestamp and whose end is its sequence number. That key is the subject of an item in
 * the {@link TimerQueue} {@code 0x01}, and until the record is matched or released of one in the agenda {@code 0x02}.
 */
public final class JoinWindowBuffer<K, V> {
    private static final int ALL = 1;
    private static final int UNMATCHED = 2;
    private static final int PAGE = 256;
    private static final int BUCKETS = 1 << 13;

    /**
     * What a side is made with.
     *
     * @param behind how much earlier than one of its records a match may be
     * @param ahead how much later
     * @param kept whether a record without a match gives a result
     */
    public record Spec<K, V>(
            StoreSpec<byte[]> store,
            Serde<K> keys,
            Serde<V> values,
            long behind,
            long ahead,
            long grace,
            boolean kept) {}

    private final Spec<K, V> spec;
    private final CachedStore<byte[]> store;
    private final BufferedRecordCodec<K, V> records;
    private final TimerQueue<byte[]> all;
    private final TimerQueue<byte[]> unmatched;

    /** By the hash of a key, a time that none of its records is after. It spares most seeks that would find nothing. */
    private final long[] newest = new long[BUCKETS];

    JoinWindowBuffer(OperatorContext context, Spec<K, V> spec) {
        this.spec = spec;
        this.store = context.store(spec.store());
        this.records = new BufferedRecordCodec<>(store, spec.keys(), spec.values());
        this.all = new TimerQueue<>(store, ALL);
        this.unmatched = new TimerQueue<>(store, UNMATCHED);
        Arrays.fill(newest, all.lastTime());
    }

    Spec<K, V> spec() {
        return spec;
    }

    /** The first stream time at which the window of a record of this side is closed. */
    long closesAt(long timestamp) {
        return Times.plus(lastOpen(timestamp), 1);
    }

    boolean isClosed(long timestamp, long now) {
        return lastOpen(timestamp) < now;
    }

    /** Keeps a record, and gives the key of its row. */
    byte[] add(K key, StreamRecord<K, V> record) {
        byte[] keyBytes = records.key(key);
        byte[] rowKey = WindowKeys.encode(keyBytes, record.timestamp(), records.nextSequence());
        store.put(rowKey, records.row(record), record.timestamp());
        all.add(record.timestamp(), rowKey, TimerQueue.NO_VALUE);
        int bucket = bucket(keyBytes);
        newest[bucket] = Math.max(newest[bucket], record.timestamp());
        return rowKey;
    }

    /** Notes that a record that was just added has no match yet. */
    void awaitMatch(byte[] rowKey, long timestamp) {
        if (spec.kept()) {
            unmatched.add(timestamp, rowKey, TimerQueue.NO_VALUE);
        }
    }

    /** Gives out the rows of a key between two times, inclusive, which then count as matched. False if there are none. */
    boolean match(K key, long from, long to, ObjLongConsumer<byte[]> action) {
        byte[] keyBytes = records.key(key);
        if (newest[bucket(keyBytes)] < Math.max(0, from)) {
            return false;
        }
        KeyRange range = WindowKeys.range(keyBytes, from, to);
        for (boolean any = false; ; any = true) {
            List<StoredRow<byte[]>> page = store.scan(range, PAGE);
            for (StoredRow<byte[]> row : page) {
                if (spec.kept()) {
                    unmatched.cancel(row.timestamp(), row.key());
                }
                action.accept(row.value(), row.timestamp());
            }
            if (page.size() < PAGE) {
                return any || !page.isEmpty();
            }
            range = range.after(page.get(PAGE - 1).key());
        }
    }

    V value(byte[] row) {
        return records.value(row);
    }

    /** The timestamp of the earliest record that waits for a match, or {@link EventClock#NEVER}. */
    long firstUnmatched() {
        return unmatched.firstTime();
    }

    /** Ends the wait of that record. Null if its row was too large to keep, which has been reported. */
    @Nullable
    StreamRecord<K, V> releaseFirst() {
        TimerQueue.Item first = unmatched.first();
        if (first == null) {
            return null;
        }
        unmatched.remove(first);
        byte[] rowKey = first.subject();
        byte[] row = store.read(store.slot(rowKey));
        return row == null ? null : records.record(WindowKeys.key(rowKey), row, first.time());
    }

    /** Deletes the earliest record if only late ones could still match it; false if there is no such record. */
    boolean expireOne(long now) {
        TimerQueue.Item first = all.first();
        if (first == null || !isClosed(Times.plus(first.time(), spec.behind()), now)) {
            return false;
        }
        all.remove(first);
        store.put(first.subject(), null, first.time());
        return true;
    }

    private long lastOpen(long timestamp) {
        return Times.plus(Times.plus(timestamp, spec.ahead()), spec.grace());
    }

    private static int bucket(byte[] key) {
        return (Arrays.hashCode(key) * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(BUCKETS - 1);
    }
}
