package io.fluxstreams.internal.operator.window;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.window.Windows;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Locale;

/**
 * What a windowed aggregation remembers about itself as a whole.
 *
 * <p>Stored in the index under the key {@code 0x00}: the head of {@link ValueFormat#WINDOW_INDEX}, which covers the whole
 * index; the kind (ASCII {@code T}, {@code H}, {@code L} for sliding, or {@code S}); 1 for final results, else 0; and as
 * big-endian int64 the size, the advance, the close delay, the latest end that was closed under an earlier delay, the
 * greatest end of any window, and the number of blocks written.
 */
final class WindowMetadata {
    private static final byte[] KEY = {0};
    private static final int DEFINITION = ValueFormat.HEADER_BYTES + 2 + 2 * Long.BYTES;

    private final CachedStore<byte[]> index;
    private final WindowSpec shape;
    private long closedBefore = -1;
    private long greatestEnd = -1;
    private long blocks;
    private boolean changed;

    /** Refuses stored rows that another definition made. */
    WindowMetadata(CachedStore<byte[]> index, String table, Windows windows, long now) {
        this.index = index;
        this.shape = WindowSpec.of(windows);
        StoredRow<byte[]> stored = index.get(KEY);
        if (stored == null) {
            return;
        }
        byte[] bytes = stored.value();
        ValueFormat.WINDOW_INDEX.check(index.spec().name(), bytes);
        if (!Arrays.equals(bytes, 0, DEFINITION, encode(), 0, DEFINITION)) {
            throw new FluxStreamsException(String.format(
                    Locale.ROOT,
                    "Table '%s' now has %s, but its stored rows have windows of another kind, size or advance, or differ"
                            + " in final results. Only grace and retention can change. Give the table a new name.",
                    table,
                    windows));
        }
        ByteBuffer in = ByteBuffer.wrap(bytes).position(DEFINITION);
        long closeDelay = in.getLong();
        closedBefore = in.getLong();
        greatestEnd = in.getLong();
        blocks = in.getLong();
        if (closeDelay != shape.closeDelay()) {
            closedBefore = Math.max(closedBefore, WindowSpec.endBehind(now, closeDelay));
            changed = true;
        }
    }

    /** The latest end that was closed before the grace last changed, so that a longer one reopens nothing. */
    long closedBefore() {
        return closedBefore;
    }

    long greatestEnd() {
        return greatestEnd;
    }

    void noteEnd(long end) {
        if (end > greatestEnd) {
            greatestEnd = end;
            changed = true;
        }
    }

    long nextBlock() {
        changed = true;
        return blocks++;
    }

    void save(long timestamp) {
        if (changed) {
            index.put(KEY, encode(), timestamp);
            changed = false;
        }
    }

    private byte[] encode() {
        char kind = switch (shape.kind()) {
            case TUMBLING -> 'T';
            case HOPPING -> 'H';
            case SLIDING -> 'L';
            case SESSION -> 'S';
        };
        return ValueFormat.WINDOW_INDEX
                .begin(ByteBuffer.allocate(DEFINITION + 4 * Long.BYTES))
                .put((byte) kind)
                .put((byte) (shape.finalResults() ? 1 : 0))
                .putLong(shape.size())
                .putLong(shape.advance())
                .putLong(shape.closeDelay())
                .putLong(closedBefore)
                .putLong(greatestEnd)
                .putLong(blocks)
                .array();
    }
}
