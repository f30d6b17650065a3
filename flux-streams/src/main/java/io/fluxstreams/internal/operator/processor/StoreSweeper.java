package io.fluxstreams.internal.operator.processor;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.operator.PagedScan;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.PagedSweep;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.time.TimeStoreSerde;
import io.fluxstreams.state.KeyRange;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Visits each row of a processor's store, with a cursor that commits along with what the visits did.
 *
 * <p>While a sweep is unfinished, the processor's time store has the cursor under {@code sweep:} and the store's name
 * (UTF-8). It is a list of int64: the sweep's time, the length of the lowest key that may still be unvisited, and that
 * key, padded with zero bytes.
 */
final class StoreSweeper<V> {
    private final OperatorContext context;
    private final CachedStore<V> store;
    private final CachedStore<long[]> cursors;
    private final byte[] cursorKey;
    private final ObjLongConsumer<StoredRow<V>> action;
    private final PagedSweep sweep;

    /** Null between sweeps. */
    private @Nullable PagedScan<V> scan;

    private long time;

    /** Resumes the sweep that the task's last owner left unfinished, if there is one. */
    StoreSweeper(
            OperatorContext context,
            CachedStore<V> store,
            CachedStore<long[]> cursors,
            ObjLongConsumer<StoredRow<V>> action) {
        this.context = context;
        this.store = store;
        this.cursors = cursors;
        this.cursorKey = ("sweep:" + store.spec().name()).getBytes(StandardCharsets.UTF_8);
        this.action = action;
        this.sweep = new PagedSweep(context, this::visitOne);
        long[] cursor = cursors.read(cursors.entry(cursorKey));
        if (cursor != null) {
            sweepFrom(TimeStoreSerde.unpack(cursor), cursor[0]);
        }
    }

    /** Starts a sweep, unless one is unfinished. */
    void start(long time) {
        if (scan == null) {
            sweepFrom(new byte[0], time);
            saveCursor(new byte[0]);
        }
    }

    private void sweepFrom(byte[] key, long time) {
        this.time = time;
        scan = new PagedScan<>(store, KeyRange.range(key, null), PagedScan.MAX_PAGE);
        sweep.runLater();
    }

    private boolean visitOne() {
        byte[] key = nextKey();
        if (key == null) {
            scan = null;
            cursors.update(cursors.entry(cursorKey), null, OutputRecord.NO_TIMESTAMP);
            return false;
        }
        // A key with a zero byte added is the next one that there can be.
        saveCursor(Arrays.copyOf(key, key.length + 1));
        try {
            // Read again, because the row may have changed since its page was read.
            StoredRow<V> row = store.get(key);
            if (row != null) {
                action.accept(row, time);
            }
        } catch (Exception e) {
            context.fail(null, Phase.PROCESSING, e);
        }
        return true;
    }

    /** Null at the end, and also if a page cannot be read and the error policy lets the task go on. */
    private byte @Nullable [] nextKey() {
        try {
            return scan != null && scan.hasNext() ? scan.next().key() : null;
        } catch (RuntimeException e) {
            context.fail(null, Phase.PROCESSING, e);
            return null;
        }
    }

    private void saveCursor(byte[] key) {
        cursors.update(cursors.entry(cursorKey), TimeStoreSerde.pack(time, key), OutputRecord.NO_TIMESTAMP);
    }
}
