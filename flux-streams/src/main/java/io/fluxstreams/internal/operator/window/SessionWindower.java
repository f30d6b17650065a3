package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.aggregation.Aggregator;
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
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Session windows. A key's open sessions are more than the gap apart, so a record joins at most two; a closed one is
 * never joined.
 *
 * <p>A note on each key spares searching the disk unless a record comes before the key's latest session. It is stored in
 * the index under {@code 0x03} and the serialized key, as the three fields of {@link Note} (big-endian int64).
 */
final class SessionWindower<K, I, A, R> implements Windower<K, I> {
    private static final byte NOTE = 3;
    private static final int FIRST_PAGE = 3;

    /** The bounds of a key's latest session, and a time before which none of its open sessions starts. */
    private record Note(long start, long end, long floor) {}

    private final long gap;
    private final Aggregator<?, A, R> aggregator;
    private final WindowRows<K, I, A, R> rows;
    private final CachedStore<A> store;
    private final CachedStore<byte[]> index;
    private final WindowLifecycle lifecycle;

    SessionWindower(
            long gap,
            Aggregator<?, A, R> aggregator,
            WindowRows<K, I, A, R> rows,
            CachedStore<byte[]> index,
            WindowLifecycle lifecycle) {
        this.gap = gap;
        this.aggregator = aggregator;
        this.rows = rows;
        this.store = rows.store();
        this.index = index;
        this.lifecycle = lifecycle;
    }

    @Override
    public Outcome add(StreamRecord<K, I> record, byte[] key) {
        long timestamp = record.timestamp();
        CacheEntry<byte[]> noted = index.slot(noteKey(key));
        Note note = read(noted);
        List<CacheEntry<A>> joined = new ArrayList<>(2);
        long floor = note == null || lifecycle.isClosed(note.end()) ? timestamp : find(key, timestamp, note, joined);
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
        joined.forEach(session -> before.add(rows.visible(session)));
        A accumulator = rows.fold(merged(joined), record);
        CacheEntry<A> slot = store.slot(WindowKeys.encode(key, start, end));
        boolean existed = slot.exists();
        rows.mayVanish(slot);
        rows.set(slot, accumulator, end, record);
        if (!existed) {
            lifecycle.opened(slot.key(), end);
        }
        floor = Math.min(floor, start);
        write(
                noted,
                note != null && note.end() > end
                        ? new Note(note.start(), note.end(), floor)
                        : new Note(start, end, floor));
        for (int i = 0; i < joined.size() && !existed; i++) {
            CacheEntry<A> session = joined.get(i);
            rows.set(session, null, session.timestamp(), record);
            lifecycle.absorbed(session.key());
        }

        // As in Kafka Streams, a session that is not a single instant is withdrawn even if it keeps its bounds.
        boolean withdrawn = start != end || joined.isEmpty();
        for (int i = 0; i < joined.size() && withdrawn; i++) {
            rows.announce(joined.get(i), before.get(i), null, record);
        }
        rows.changed(slot, withdrawn ? null : before.get(0), record);
        return Outcome.ALL;
    }

    @Override
    public void expire(byte[] rowKey, long timestamp) {
        store.put(rowKey, null, timestamp);
        CacheEntry<byte[]> noted = index.slot(noteKey(WindowKeys.key(rowKey)));
        Note note = read(noted);
        if (note != null && note.end() <= WindowKeys.window(rowKey).end()) {
            index.update(noted, null, timestamp);
        }
    }

    /** Collects the open sessions within the gap of a timestamp, earliest first, and gives the note's new floor. */
    private long find(byte[] key, long timestamp, Note note, List<CacheEntry<A>> joined) {
        long from = timestamp - gap;
        long to = Times.plus(timestamp, gap);
        if (from > note.end()) {
            return note.floor();
        }
        CacheEntry<A> latest = store.slot(WindowKeys.encode(key, note.start(), note.end()));
        if (latest.exists() && (timestamp >= note.start() || note.floor() >= note.start())) {
            if (to >= note.start()) {
                joined.add(latest);
            }
            return note.floor();
        }
        // An open session can have grown backwards over closed ones, so those do not end the search.
        long earliestOpen = Math.max(note.floor(), to);
        KeyRange range = WindowKeys.range(key, note.floor(), to).reversed();
        for (PagedScan<A> scan = new PagedScan<>(store, range, FIRST_PAGE); scan.hasNext(); ) {
            byte[] rowKey = scan.next().key();
            Window window = WindowKeys.window(rowKey);
            if (!lifecycle.isClosed(window.end())) {
                if (window.end() < from) {
                    return note.floor();
                }
                joined.add(0, store.slot(rowKey));
                earliestOpen = window.start();
            }
        }
        return earliestOpen;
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

    private @Nullable Note read(CacheEntry<byte[]> slot) {
        byte[] bytes = index.read(slot);
        if (bytes == null) {
            return null;
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        return new Note(in.getLong(), in.getLong(), in.getLong());
    }

    private void write(CacheEntry<byte[]> slot, Note note) {
        ByteBuffer out = ByteBuffer.allocate(3 * Long.BYTES);
        index.update(
                slot,
                out.putLong(note.start())
                        .putLong(note.end())
                        .putLong(note.floor())
                        .array(),
                lifecycle.timestamp());
    }

    private static byte[] noteKey(byte[] key) {
        return ByteBuffer.allocate(1 + key.length).put(NOTE).put(key).array();
    }
}
