package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.PagedSweep;
import io.fluxstreams.internal.plan.ReplacedRows;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.internal.time.TimerQueue;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The versions of a table's rows, other than the current ones, which stay in the table's own store.
 *
 * <p>Values are in the format {@link ValueFormat#HISTORY}. A version's key is a {@link WindowKeys} key whose start is the
 * time that the version was <em>replaced</em> and whose end is 0. A deletion that nothing has replaced has the start
 * {@code Long.MAX_VALUE} and the end 1. The value is the version's own time (big-endian int64), 1 for a row or 0 for a
 * deletion (int8), and the row. The {@link TimerQueue} {@code 0x01} has each version's key under the time that it stops
 * mattering, and the key {@code 0x00} has the horizon (int64): the earliest time that the history is complete for.
 */
public final class VersionHistory<S> {
    private static final byte[] HORIZON = {0};
    private static final int PRUNING = 1;
    private static final int ROW_AT = Long.BYTES + 1;

    public record Spec(StoreSpec<byte[]> store, long retention) {}

    /** A row, or with a null value its deletion, and the time from which it holds. */
    record Version<S>(@Nullable S value, long validFrom) {}

    private final OperatorContext context;
    private final CachedStore<byte[]> store;
    private final TopicCodec<S> rows;
    private final long retention;
    private final EventClock clock;
    private final @Nullable ReplacedRows<S> lagging;
    private final TimerQueue<byte[]> pruning;
    private final PagedSweep sweep;
    private long horizon;

    VersionHistory(
            OperatorContext context,
            Spec spec,
            TopicCodec<S> rows,
            EventClock clock,
            @Nullable ReplacedRows<S> lagging) {
        this.lagging = lagging;
        this.context = context;
        this.store = context.store(spec.store());
        this.rows = rows;
        this.retention = spec.retention();
        this.clock = clock;
        this.pruning = new TimerQueue<>(store, PRUNING);
        this.sweep = new PagedSweep(context, this::pruneOne);
        this.horizon = horizonOf(store);
    }

    /** Whether a history is complete as far back as a time. */
    static boolean covers(CachedStore<byte[]> store, long timestamp) {
        return timestamp >= horizonOf(store);
    }

    /** A key's row as of a time, for when the current row is newer than that or is deleted. */
    static <S> TableLookup.@Nullable Found<S> find(
            CachedStore<byte[]> store, TopicCodec<S> rows, byte[] key, long timestamp) {
        StoredRow<byte[]> next = firstReplacedAfter(store, key, timestamp);
        if (next == null || time(next.value()) > timestamp || next.value()[Long.BYTES] == 0) {
            return null;
        }
        byte[] version = next.value();
        byte[] row = Arrays.copyOfRange(version, ROW_AT, version.length);
        return new TableLookup.Found<>(store.decode(rows, row, key), time(version));
    }

    /** Advances time to an update's timestamp, and returns whether the history still covers that timestamp. */
    boolean observe(long timestamp) {
        // The horizon never moves back: raising the retention does not bring pruned versions back.
        long oldest = Times.minus(clock.observe(timestamp), retention);
        // It also waits for lookups that a single task would have made by now.
        long reach = Math.min(oldest, context.lookupHold());
        if (lagging != null) {
            reach = Math.min(reach, Times.minus(lagging.frontier(), retention));
        }
        if (reach > horizon) {
            horizon = reach;
            store.put(HORIZON, ByteBuffer.allocate(Long.BYTES).putLong(horizon).array(), OutputRecord.NO_TIMESTAMP);
        }
        sweep.run();
        return timestamp >= Math.max(oldest, horizon);
    }

    /** A key's latest version, given its row in the table: that row, or else its deletion, or else null. */
    @Nullable
    Version<S> latest(CacheEntry<S> row, @Nullable S value) {
        if (value != null) {
            return new Version<>(value, row.timestamp());
        }
        byte[] deletion = store.read(store.entry(deletionKey(row.key())));
        return deletion == null ? null : new Version<>(null, time(deletion));
    }

    /** Archives the old version of a row that has just changed. */
    void replaced(CacheEntry<S> row, @Nullable Version<S> old) {
        if (old != null && old.validFrom() < row.timestamp()) {
            archive(row.key(), version(old.validFrom(), old.value()), row.timestamp());
        }
        if (old != null && old.value() == null) {
            byte[] deletionKey = deletionKey(row.key());
            pruning.cancel(old.validFrom(), deletionKey);
            store.put(deletionKey, null, old.validFrom());
        }
        if (!row.exists()) {
            byte[] deletionKey = deletionKey(row.key());
            store.put(deletionKey, version(row.timestamp(), null), row.timestamp());
            pruning.add(row.timestamp(), deletionKey, TimerQueue.NO_VALUE);
        }
    }

    /** Inserts an out-of-order version: one that is older than the key's latest. */
    void insert(byte[] key, @Nullable S value, long timestamp, long latest) {
        byte[] version = version(timestamp, value);
        StoredRow<byte[]> next = firstReplacedAfter(store, key, timestamp);
        long nextValidFrom = next == null ? latest : time(next.value());
        if (next == null || nextValidFrom > timestamp) {
            archive(key, version, nextValidFrom);
            return;
        }
        if (nextValidFrom < timestamp) {
            archive(key, next.value(), timestamp);
        }
        store.put(next.key(), version, timestamp);
    }

    private void archive(byte[] key, byte[] version, long replacedAt) {
        byte[] rowKey = WindowKeys.encode(key, replacedAt, 0);
        store.put(rowKey, version, replacedAt);
        pruning.add(replacedAt, rowKey, TimerQueue.NO_VALUE);
    }

    private boolean pruneOne() {
        TimerQueue.Item item = pruning.first();
        if (item == null || item.time() > horizon) {
            return false;
        }
        pruning.remove(item);
        store.put(item.subject(), null, item.time());
        return true;
    }

    private byte[] version(long validFrom, @Nullable S value) {
        byte[] row = value == null ? new byte[0] : rows.write(value);
        return ByteBuffer.allocate(ROW_AT + row.length)
                .putLong(validFrom)
                .put((byte) (value == null ? 0 : 1))
                .put(row)
                .array();
    }

    private static @Nullable StoredRow<byte[]> firstReplacedAfter(CachedStore<byte[]> store, byte[] key, long time) {
        List<StoredRow<byte[]>> found =
                time == Long.MAX_VALUE ? List.of() : store.scan(WindowKeys.range(key, time + 1, Long.MAX_VALUE), 1);
        return found.isEmpty() ? null : found.get(0);
    }

    private static long horizonOf(CachedStore<byte[]> store) {
        byte[] stored = store.read(store.entry(HORIZON));
        return stored == null ? Long.MIN_VALUE : time(stored);
    }

    private static byte[] deletionKey(byte[] key) {
        return WindowKeys.encode(key, Long.MAX_VALUE, 1);
    }

    private static long time(byte[] value) {
        return ByteBuffer.wrap(value).getLong();
    }
}
