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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * The recent records of one side of a stream-stream join.
 *
 * <p>Values are in the format {@link ValueFormat#JOIN_WINDOW}. Each row of {@link BufferedRecordCodec} is under a
 * {@link WindowKeys} key whose start is the record's timestamp and whose end is its sequence number. That key is the
 * subject of an item in up to three {@link TimerQueue}s. Queue {@code 0x01} has every record, and {@code 0x02} those
 * that are neither matched nor released, both by timestamp. Queue {@code 0x03} has those whose matching is unfinished,
 * by the number of records that both sides had stored before them; an item's value is the last key of the other side
 * that has been read, or empty.
 *
 * <p>In a window without bounds nothing expires. Queue {@code 0x01} then has one item for all records, at the latest time
 * and without a subject.
 *
 * <p>Release 0.1.0 does not know the third queue. So while it has items, the sequence number is written in version 2, which
 * stops that release as its task starts.
 */
public final class JoinWindowBuffer<K, V> {
    /** The serde of its store. */
    public static final Serde<byte[]> SERDE = ValueFormat.JOIN_WINDOW.serde(
            (topic, row) -> BufferedRecordCodec.isGuard(row)
                    ? ValueFormat.JOIN_WINDOW.wrapAsLatest(row)
                    : ValueFormat.JOIN_WINDOW.wrap(row),
            ValueFormat.JOIN_WINDOW::unwrap);

    /** The most matches that one step forwards. */
    static final int PAGE = 256;

    private static final int ALL = 1;
    private static final int UNMATCHED = 2;
    private static final int PENDING = 3;

    private static final int BUCKETS = 1 << 13;

    /**
     * The configuration of one side.
     *
     * @param behind how much earlier than one of its records a match may be
     * @param ahead how much later
     * @param emitsUnmatched whether a record without a match gives a result
     */
    public record Spec<K, V>(
            StoreSpec<byte[]> store,
            Serde<K> keys,
            Serde<V> values,
            long behind,
            long ahead,
            long grace,
            boolean emitsUnmatched) {}

    private final Spec<K, V> spec;
    private final CachedStore<byte[]> store;
    private final BufferedRecordCodec<K, V> records;
    private final TimerQueue<byte[]> all;
    private final TimerQueue<byte[]> unmatched;
    private final TimerQueue<byte[]> pending;

    /**
     * For each hash of a key, an upper bound of its records' timestamps. It avoids most seeks that would find nothing.
     */
    private final long[] maxTimestamps = new long[BUCKETS];

    /** Only in a window without bounds, where every record of a key has the same matches. */
    private final @Nullable RecentKeys<V> recent;

    /** Likewise, since nothing is deleted there, and {@link #maxTimestamps} soon rules nothing out. */
    private final UncommittedKeys uncommitted = new UncommittedKeys();

    private boolean queuedForEver;

    JoinWindowBuffer(OperatorContext context, Spec<K, V> spec) {
        this.spec = spec;
        this.store = context.store(spec.store());
        this.records = new BufferedRecordCodec<>(store, spec.keys(), spec.values());
        this.all = new TimerQueue<>(store, ALL);
        this.unmatched = new TimerQueue<>(store, UNMATCHED);
        this.pending = new TimerQueue<>(store, PENDING, arrival -> 0);
        this.recent = Math.min(spec.behind(), spec.ahead()) == Long.MAX_VALUE ? new RecentKeys<>() : null;
        Arrays.fill(maxTimestamps, all.lastTime());
    }

    Spec<K, V> spec() {
        return spec;
    }

    /** The first stream time at which the window of a record of this side is closed. */
    long closesAt(long timestamp) {
        return Times.plus(lastOpenTime(timestamp), 1);
    }

    boolean isClosed(long timestamp, long now) {
        return lastOpenTime(timestamp) < now;
    }

    /** Keeps a record, and gives the key of its row. */
    byte[] add(byte[] keyBytes, StreamRecord<K, V> record) {
        byte[] rowKey = WindowKeys.encode(keyBytes, record.timestamp(), records.nextSequence());
        store.put(rowKey, records.row(record), record.timestamp());
        if (recent == null) {
            all.add(record.timestamp(), rowKey, TimerQueue.NO_VALUE);
        } else {
            recent.forget(keyBytes);
            uncommitted.add(keyBytes);
            if (!queuedForEver) {
                all.add(Long.MAX_VALUE, TimerQueue.NO_VALUE, TimerQueue.NO_VALUE, record.timestamp());
                queuedForEver = true;
            }
        }
        int bucket = bucket(keyBytes);
        maxTimestamps[bucket] = Math.max(maxTimestamps[bucket], record.timestamp());
        return rowKey;
    }

    /** Notes that a record that was just added has no match yet. */
    void awaitMatch(byte[] rowKey, long timestamp) {
        if (spec.emitsUnmatched()) {
            unmatched.add(timestamp, rowKey, TimerQueue.NO_VALUE);
        }
    }

    /** Ends a record's wait for a match, if it is waiting. */
    void markMatched(byte[] rowKey, long timestamp) {
        if (spec.emitsUnmatched()) {
            unmatched.cancel(timestamp, rowKey);
        }
    }

    /** A page of a key's rows between two times, inclusive. It starts after the given row key, unless that is empty. */
    List<BufferedRow<V>> page(byte[] key, long from, long to, byte[] after) {
        if (maxTimestamps[bucket(key)] < Math.max(0, from)) {
            return List.of();
        }
        RecentKeys<V> cache = after.length == 0 ? recent : null;
        List<BufferedRow<V>> rows = cache == null ? null : cache.get(key);
        if (rows == null) {
            KeyRange range = WindowKeys.range(key, from, to);
            range = after.length == 0 ? range : range.after(after);
            List<StoredRow<byte[]>> stored = recent == null || uncommitted.contains(key)
                    ? store.scan(range, PAGE)
                    : store.scanUnchanged(range, PAGE);
            rows = new ArrayList<>(stored.size());
            for (StoredRow<byte[]> row : stored) {
                rows.add(new BufferedRow<>(row));
            }
            if (cache != null) {
                cache.put(key, rows);
            }
        }
        return rows;
    }

    /** The records whose matching is unfinished. */
    TimerQueue<byte[]> pending() {
        return pending;
    }

    void onSeal() {
        uncommitted.onSeal();
        records.setGuarded(pending.first() != null);
    }

    /** The sequence number that the next record will get. */
    long nextSequence() {
        return records.sequence();
    }

    byte[] serialize(K key) {
        return records.key(key);
    }

    /** A stored record. Null if its row was too large to keep, which has been reported. */
    @Nullable
    StreamRecord<K, V> record(byte[] rowKey) {
        byte[] row = store.read(store.entry(rowKey));
        return row == null
                ? null
                : records.record(
                        WindowKeys.key(rowKey), row, WindowKeys.window(rowKey).start());
    }

    V value(BufferedRow<V> row) {
        return row.value(records);
    }

    /** The timestamp of the earliest record that waits for a match, or {@link EventClock#NEVER}. */
    long firstUnmatched() {
        return unmatched.firstTime();
    }

    /**
     * Removes and returns the earliest unmatched record. Null if its row was too large to store, which has been
     * reported.
     */
    @Nullable
    StreamRecord<K, V> releaseFirst() {
        TimerQueue.Item first = unmatched.first();
        if (first == null) {
            return null;
        }
        unmatched.remove(first);
        return record(first.subject());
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

    private long lastOpenTime(long timestamp) {
        return Times.plus(Times.plus(timestamp, spec.ahead()), spec.grace());
    }

    private static int bucket(byte[] key) {
        return (Arrays.hashCode(key) * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(BUCKETS - 1);
    }
}
