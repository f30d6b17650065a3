package io.fluxstreams.internal.operator.window;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.window.Windows;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Locale;

/**
 * A windowed aggregation's definition and progress, stored once for each task.
 *
 * <p>Stored in the index under the key {@code 0x00}: the head of {@link ValueFormat#WINDOW_INDEX}, which covers the
 * whole index; the kind (ASCII {@code T}, {@code H}, {@code L} for sliding, or {@code S}); 1 for final results, else 0;
 * and as big-endian int64 the size, the advance, the close delay, the latest end that was closed under an earlier
 * delay, the greatest end of any window, and the number of blocks written.
 *
 * <p>The kind is {@code C} for calendar windows, and {@code O} for tumbling or hopping ones with an offset, which makes
 * release 0.1.0 refuse them. Their row goes on with the offset (int64), and for a calendar the text of its period, a space
 * and its zone's id.
 */
final class WindowMetadata {
    private static final byte[] KEY = {0};
    private static final int DEFINITION = ValueFormat.HEADER_BYTES + 2 + 2 * Long.BYTES;
    private static final int ALIGNMENT_AT = DEFINITION + 4 * Long.BYTES;

    private final CachedStore<byte[]> index;
    private final WindowSpec windowSpec;
    private long closedBefore = -1;
    private long greatestEnd = -1;
    private long blocks;
    private boolean dirty;

    /** Loads the metadata, and throws if the stored rows were made with different windows. */
    WindowMetadata(CachedStore<byte[]> index, String table, Windows windows, long now) {
        this.index = index;
        this.windowSpec = WindowSpec.of(windows);
        StoredRow<byte[]> stored = index.get(KEY);
        if (stored == null) {
            return;
        }
        byte[] bytes = stored.value();
        requireSameWindows(index.spec().name(), table, windows, bytes);
        ByteBuffer in = ByteBuffer.wrap(bytes).position(DEFINITION);
        long closeDelay = in.getLong();
        closedBefore = in.getLong();
        greatestEnd = in.getLong();
        blocks = in.getLong();
        if (closeDelay != windowSpec.closeDelay()) {
            closedBefore = Math.max(closedBefore, WindowSpec.lastEndPassed(now, closeDelay));
            dirty = true;
        }
    }

    /**
     * The latest end that was closed when the grace period last changed. A longer grace must not reopen those windows.
     */
    long closedBefore() {
        return closedBefore;
    }

    long greatestEnd() {
        return greatestEnd;
    }

    void observeEnd(long end) {
        if (end > greatestEnd) {
            greatestEnd = end;
            dirty = true;
        }
    }

    long nextBlock() {
        dirty = true;
        return blocks++;
    }

    void save(long timestamp) {
        if (dirty) {
            index.put(KEY, encode(), timestamp);
            dirty = false;
        }
    }

    /** Lets a start refuse changed windows before any task does. */
    static StoreSpec.RowCheck rowCheck(String table, Windows windows) {
        return new StoreSpec.RowCheck(KEY, (topic, stored) -> requireSameWindows(topic, table, windows, stored));
    }

    private static void requireSameWindows(String index, String table, Windows windows, byte[] stored) {
        ValueFormat.WINDOW_INDEX.check(index, stored);
        byte[] wanted = begin(WindowSpec.of(windows)).array();
        if (!Arrays.equals(stored, 0, DEFINITION, wanted, 0, DEFINITION)
                || !Arrays.equals(stored, ALIGNMENT_AT, stored.length, wanted, ALIGNMENT_AT, wanted.length)) {
            throw new FluxStreamsException(String.format(
                    Locale.ROOT,
                    "Table '%s' now has %s, but its stored rows have windows of another kind, size or advance, or differ"
                            + " in offset, time zone or final results. Only grace and retention can change. Give the table a new name.",
                    table,
                    windows));
        }
    }

    private byte[] encode() {
        return begin(windowSpec)
                .putLong(windowSpec.closeDelay())
                .putLong(closedBefore)
                .putLong(greatestEnd)
                .putLong(blocks)
                .array();
    }

    /** A row's buffer, with all but the progress filled in, and positioned at that. */
    private static ByteBuffer begin(WindowSpec windowSpec) {
        byte[] alignment = alignment(windowSpec);
        char kind = switch (windowSpec.kind()) {
            case TUMBLING -> windowSpec.offset() == 0 ? 'T' : 'O';
            case HOPPING -> windowSpec.offset() == 0 ? 'H' : 'O';
            case CALENDAR -> 'C';
            case SLIDING -> 'L';
            case SESSION -> 'S';
        };
        return ValueFormat.WINDOW_INDEX
                .begin(ByteBuffer.allocate(ALIGNMENT_AT + alignment.length).put(ALIGNMENT_AT, alignment))
                .put((byte) kind)
                .put((byte) (windowSpec.finalResults() ? 1 : 0))
                .putLong(windowSpec.size())
                .putLong(windowSpec.advance());
    }

    /** The bytes of the definition alone, which are equal for windows that cut time alike. */
    static byte[] definition(WindowSpec windowSpec) {
        return begin(windowSpec).array();
    }

    /** The offset, period and zone. Empty for windows that have none. */
    static byte[] alignment(WindowSpec windowSpec) {
        Windows windows = windowSpec.windows();
        ZoneId zone = windows.zone();
        byte[] calendar = (zone == null
                        ? ""
                        : windows.period() + " " + zone.normalized().getId())
                .getBytes(StandardCharsets.UTF_8);
        return windowSpec.offset() == 0 && zone == null
                ? new byte[0]
                : ByteBuffer.allocate(Long.BYTES + calendar.length)
                        .putLong(windowSpec.offset())
                        .put(calendar)
                        .array();
    }
}
