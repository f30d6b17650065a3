package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.aggregation.NumberedAdder;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.operator.PagedScan;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.state.KeyRange;
import io.fluxstreams.window.Window;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Session windows. A key's open sessions are more than the gap apart, so a record joins at most two; a closed one is
 * never joined.
 *
 * <p>The index has each key's {@link LatestSession}, so the disk is searched only for a record that comes before that
 * session. It is stored under {@code 0x03} and the serialized key, as its fields (big-endian int64). The last is left out
 * if it is 0.
 */
final class SessionWindower<K, I, A, R> implements Windower<K, I> {
    private static final byte LATEST_SESSION = 3;
    private static final int FIRST_PAGE = 3;
    private static final int HINTS = 256;

    /**
     * The bounds of a key's latest session.
     *
     * @param floor no open session of the key starts before it
     * @param arrivals how many of the key's records a {@link NumberedAdder} has been given
     */
    private record LatestSession(long start, long end, long floor, long arrivals) {}

    private final long gap;
    private final Aggregator<?, A, R> aggregator;
    private final @Nullable NumberedAdder<A, I> numbered;
    private final WindowRows<K, I, A, R> rows;
    private final CachedStore<A> store;
    private final CachedStore<byte[]> index;
    private final WindowLifecycle lifecycle;

    /** By the hash of a key, the row key of the session that its last record joined. It may be gone, or another key's. */
    private final byte[][] lastJoined = new byte[HINTS][];

    @SuppressWarnings("unchecked") // The inputs of such an adder are its values.
    SessionWindower(
            long gap,
            Aggregator<?, A, R> aggregator,
            WindowRows<K, I, A, R> rows,
            CachedStore<byte[]> index,
            WindowLifecycle lifecycle) {
        this.gap = gap;
        this.aggregator = aggregator;
        this.numbered = aggregator.adder() instanceof NumberedAdder<?, ?> adder ? (NumberedAdder<A, I>) adder : null;
        this.rows = rows;
        this.store = rows.store();
        this.index = index;
        this.lifecycle = lifecycle;
    }

    @Override
    public Outcome add(StreamRecord<K, I> record, byte[] key) {
        long timestamp = record.timestamp();
        CacheEntry<byte[]> latestSlot = index.entry(latestSessionKey(key));
        LatestSession latest = read(latestSlot);
        List<CacheEntry<A>> joined = new ArrayList<>(2);
        long floor =
                latest == null || lifecycle.isClosed(latest.end()) ? timestamp : find(key, timestamp, latest, joined);
        long start = timestamp;
        long end = timestamp;
        for (CacheEntry<A> session : joined) {
            Window window = WindowKeys.window(session.key());
            start = Math.min(start, window.start());
            end = Math.max(end, window.end());
        }
        if (lifecycle.isClosed(end)) {
            return Outcome.NONE;
        }

        List<@Nullable R> before = new ArrayList<>(2);
        joined.forEach(session -> before.add(rows.valueForChildren(session)));
        long arrivals = numbered == null ? 0 : latest == null ? 1 : latest.arrivals() + 1;
        A accumulator = fold(merged(joined), record, arrivals);
        CacheEntry<A> slot = store.entry(WindowKeys.encode(key, start, end));
        boolean existed = slot.exists();
        lastJoined[hint(key)] = slot.key();
        rows.markNewSession(slot);
        rows.set(slot, accumulator, end, record);
        if (!existed) {
            lifecycle.onOpened(slot.key(), end);
        }
        floor = Math.min(floor, start);
        write(
                latestSlot,
                latest != null && latest.end() > end
                        ? new LatestSession(latest.start(), latest.end(), floor, arrivals)
                        : new LatestSession(start, end, floor, arrivals));
        for (int i = 0; i < joined.size() && !existed; i++) {
            CacheEntry<A> session = joined.get(i);
            rows.set(session, null, session.timestamp(), record);
            lifecycle.onMerged(session.key());
        }

        // As in Kafka Streams, a session gets a tombstone before its update even if its bounds stay the same, unless it
        // is a single instant.
        boolean retracted = start != end || joined.isEmpty();
        for (int i = 0; i < joined.size() && retracted; i++) {
            rows.forward(joined.get(i), before.get(i), null, record);
        }
        rows.forwardChange(slot, retracted ? null : before.get(0), record);
        return Outcome.ALL;
    }

    @Override
    public void expire(byte[] rowKey, long timestamp) {
        store.put(rowKey, null, timestamp);
        CacheEntry<byte[]> latestSlot = index.entry(latestSessionKey(WindowKeys.key(rowKey)));
        LatestSession latest = read(latestSlot);
        if (latest != null && latest.end() <= WindowKeys.window(rowKey).end()) {
            index.update(latestSlot, null, timestamp);
        }
    }

    /** Collects the open sessions within the gap of a timestamp, earliest first, and returns the key's new floor. */
    private long find(byte[] key, long timestamp, LatestSession latest, List<CacheEntry<A>> joined) {
        long from = timestamp - gap;
        long to = Times.plus(timestamp, gap);
        if (from > latest.end()) {
            return latest.floor();
        }
        CacheEntry<A> latestRow = store.entry(WindowKeys.encode(key, latest.start(), latest.end()));
        if (latestRow.exists() && (timestamp >= latest.start() || latest.floor() >= latest.start())) {
            if (to >= latest.start()) {
                joined.add(latestRow);
            }
            return latest.floor();
        }
        CacheEntry<A> around = lastJoinedAround(key, timestamp);
        if (around != null) {
            joined.add(around);
            return latest.floor();
        }
        // An open session can have grown backwards over closed ones, so those do not end the search.
        long earliestOpen = Math.max(latest.floor(), to);
        KeyRange range = WindowKeys.range(key, latest.floor(), to).reversed();
        for (PagedScan<A> scan = new PagedScan<>(store, range, FIRST_PAGE); scan.hasNext(); ) {
            byte[] rowKey = scan.next().key();
            Window window = WindowKeys.window(rowKey);
            if (!lifecycle.isClosed(window.end())) {
                if (window.end() < from) {
                    return latest.floor();
                }
                joined.add(0, store.entry(rowKey));
                earliestOpen = window.start();
            }
        }
        return earliestOpen;
    }

    /** A record within the bounds of an open session is too far from any other, so it needs no search. */
    private @Nullable CacheEntry<A> lastJoinedAround(byte[] key, long timestamp) {
        byte[] rowKey = lastJoined[hint(key)];
        if (rowKey == null) {
            return null;
        }
        Window window = WindowKeys.window(rowKey);
        if (timestamp < window.start() || timestamp > window.end() || lifecycle.isClosed(window.end())) {
            return null;
        }
        CacheEntry<A> row = Arrays.equals(WindowKeys.key(rowKey), key) ? store.entry(rowKey) : null;
        return row != null && row.exists() ? row : null;
    }

    private static int hint(byte[] key) {
        return Math.floorMod(Arrays.hashCode(key), HINTS);
    }

    private @Nullable A fold(@Nullable A accumulator, StreamRecord<K, I> record, long arrival) {
        if (numbered == null) {
            return rows.fold(accumulator, record);
        }
        A sofar = accumulator == null ? aggregator.create().get() : accumulator;
        return numbered.add(sofar, Objects.requireNonNull(record.value()), arrival);
    }

    /** Two sessions are merged from copies, so that a failure leaves both as they were. */
    private @Nullable A merged(List<CacheEntry<A>> sessions) {
        if (sessions.size() == 1) {
            return store.edit(sessions.get(0));
        }
        A merged = null;
        for (CacheEntry<A> session : sessions) {
            merged = aggregator.merge(merged, store.read(session));
        }
        return merged;
    }

    private @Nullable LatestSession read(CacheEntry<byte[]> slot) {
        byte[] bytes = index.read(slot);
        if (bytes == null) {
            return null;
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        return new LatestSession(in.getLong(), in.getLong(), in.getLong(), in.hasRemaining() ? in.getLong() : 0);
    }

    private void write(CacheEntry<byte[]> slot, LatestSession latest) {
        ByteBuffer out = ByteBuffer.allocate((latest.arrivals() == 0 ? 3 : 4) * Long.BYTES);
        out.putLong(latest.start()).putLong(latest.end()).putLong(latest.floor());
        if (out.hasRemaining()) {
            out.putLong(latest.arrivals());
        }
        index.update(slot, out.array(), lifecycle.timestamp());
    }

    private static byte[] latestSessionKey(byte[] key) {
        return ByteBuffer.allocate(1 + key.length).put(LATEST_SESSION).put(key).array();
    }
}
