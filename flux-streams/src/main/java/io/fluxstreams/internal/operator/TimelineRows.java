package io.fluxstreams.internal.operator;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.internal.time.TimerQueue;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Each key's timestamped entries, with a queue by which they expire.
 *
 * <p>Values are in the format {@link ValueFormat#TIMELINE}. An entry has a {@link WindowKeys} key, whose start is its
 * timestamp and whose end is a sequence number, and the bytes of its value. The {@link TimerQueue} {@code 0x01} has each
 * such key by the time from which its expiry counts. The key {@code 0x00} has the owner's definition, and then as int64
 * the latest of those times that has expired and the next sequence number.
 */
public final class TimelineRows {
    private static final byte[] HEADER = {0};
    private static final int BY_EXPIRY = 1;
    private static final int PROGRESS_BYTES = 2 * Long.BYTES;
    private static final int FIRST_PAGE = 32;

    private final CachedStore<byte[]> store;
    private final TimerQueue<byte[]> byExpiry;
    private final byte[] definition;
    private long expired = -1;
    private long sequence;
    private boolean changed;

    /** @param definition says what the entries are kept for. A store that has another is refused */
    public TimelineRows(CachedStore<byte[]> store, byte[] definition) {
        this.store = store;
        this.byExpiry = new TimerQueue<>(store, BY_EXPIRY, time -> OutputRecord.NO_TIMESTAMP);
        this.definition = definition;
        byte[] header = store.read(store.entry(HEADER));
        if (header != null) {
            requireDefinition(store.spec().name(), definition, header);
            ByteBuffer progress = ByteBuffer.wrap(header).position(definition.length);
            expired = progress.getLong();
            sequence = progress.getLong();
        }
    }

    /** Lets a start refuse another definition before any task does. */
    public static StoreSpec.RowCheck rowCheck(String store, byte[] definition) {
        return new StoreSpec.RowCheck(
                HEADER,
                (topic, stored) -> requireDefinition(store, definition, ValueFormat.TIMELINE.unwrap(topic, stored)));
    }

    public static long timestampOf(StoredRow<byte[]> entry) {
        return WindowKeys.window(entry.key()).start();
    }

    public void add(byte[] key, long timestamp, byte[] value, long expiryTime) {
        byte[] rowKey = WindowKeys.encode(key, timestamp, sequence);
        store.put(rowKey, value, OutputRecord.NO_TIMESTAMP);
        byExpiry.add(expiryTime, rowKey, TimerQueue.NO_VALUE);
        sequence++;
        changed = true;
    }

    /** A key's entries from one timestamp to another, both inclusive. */
    public PagedScan<byte[]> scan(byte[] key, long first, long last) {
        return scan(key, first, last, FIRST_PAGE);
    }

    /** For a caller that expects to stop after so many entries. */
    public PagedScan<byte[]> scan(byte[] key, long first, long last, int expected) {
        return new PagedScan<>(store, WindowKeys.range(key, first, last), expected);
    }

    /** The last that {@link #scan} would give. */
    public @Nullable StoredRow<byte[]> last(byte[] key, long first, long last) {
        List<StoredRow<byte[]>> rows =
                store.scan(WindowKeys.range(key, first, last).reversed(), 1);
        return rows.isEmpty() ? null : rows.get(0);
    }

    public void delete(StoredRow<byte[]> entry, long expiryTime) {
        store.put(entry.key(), null, OutputRecord.NO_TIMESTAMP);
        byExpiry.cancel(expiryTime, entry.key());
    }

    /** The earliest expiry time, or {@link EventClock#NEVER}. */
    public long firstExpiryTime() {
        return byExpiry.firstTime();
    }

    /** The row key of the entry that has that time. */
    public byte[] firstToExpire() {
        return Objects.requireNonNull(byExpiry.first()).subject();
    }

    public void expireFirst() {
        TimerQueue.Item first = Objects.requireNonNull(byExpiry.first());
        byExpiry.remove(first);
        store.put(first.subject(), null, OutputRecord.NO_TIMESTAMP);
        expired = Math.max(expired, first.time());
        changed = true;
    }

    /** The latest expiry time of any entry that has expired, or -1. */
    public long expired() {
        return expired;
    }

    /** Call as an epoch is sealed. */
    public void flush() {
        if (changed) {
            ByteBuffer header = ByteBuffer.allocate(definition.length + PROGRESS_BYTES);
            store.put(
                    HEADER,
                    header.put(definition).putLong(expired).putLong(sequence).array(),
                    OutputRecord.NO_TIMESTAMP);
            changed = false;
        }
    }

    private static void requireDefinition(String store, byte[] definition, byte[] header) {
        if (!Arrays.equals(header, 0, header.length - PROGRESS_BYTES, definition, 0, definition.length)) {
            throw new FluxStreamsException(
                    "The entries of store '" + store + "' were kept for other windows, or by another"
                            + " kind of operator. Only grace and retention can change. Give it a new name.");
        }
    }
}
