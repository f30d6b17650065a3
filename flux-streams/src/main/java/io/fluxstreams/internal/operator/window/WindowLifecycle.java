package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.PagedSweep;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.window.Windows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;

/**
 * Closes and expires windows as time passes, a page at a time.
 *
 * <p>Expiry uses the event time of the last seal, not the current one. So a row is never changed and expired in one
 * epoch, and its last value reaches the changelog, subscribers and output topics however short the retention.
 */
final class WindowLifecycle implements EventClock.Listener {
    private static final int BLOCK_BYTES = 8 << 10;

    private static final class Block {
        final List<byte[]> rowKeys = new ArrayList<>();
        int bytes;
    }

    private final WindowSpec windowSpec;
    private final Consumer<byte[]> close;
    private final ObjLongConsumer<byte[]> expire;
    private final EventClock clock;
    private final WindowMetadata metadata;
    private final WindowEndIndex toClose;
    private final WindowEndIndex toExpire;
    private final PagedSweep closeSweep;
    private final PagedSweep expirySweep;

    /** Rows that are not yet written to the expiry index, by their window's end. */
    private final Map<Long, Block> blocks = new HashMap<>();

    private long time = EventClock.UNKNOWN;
    private long closedEnd = -1;
    private long sealedTime;

    /** The actions get the key of a row, which may have been deleted since. Rows are closed only for final results. */
    WindowLifecycle(
            OperatorContext context,
            WindowedStore<?, ?, ?> spec,
            Consumer<byte[]> close,
            ObjLongConsumer<byte[]> expire) {
        CachedStore<byte[]> index = context.store(spec.index());
        this.closeSweep = new PagedSweep(context, this::closeOne);
        this.expirySweep = new PagedSweep(context, this::expireOne);
        this.windowSpec = WindowSpec.of(spec.windows());
        this.close = close;
        this.expire = expire;
        this.toClose = new WindowEndIndex(index, WindowEndIndex.CLOSING, this::timestamp);
        this.toExpire = new WindowEndIndex(index, WindowEndIndex.EXPIRY, this::timestamp);
        this.clock = context.clock(this);
        this.metadata = new WindowMetadata(index, spec.table().name(), spec.windows(), clock.now());
    }

    /** Resumes any closing or expiry that the task's last owner left unfinished. */
    void start() {
        moveTo(clock.now());
        if (isClosed(toClose.firstEnd())) {
            closeSweep.runLater();
        }
        expireLater();
    }

    /** Advances event time to a record's timestamp, which may close windows. */
    void observe(long timestamp) {
        long now = clock.observe(timestamp);
        if (now != time) {
            onEventTime(now);
        }
    }

    /** Whether a window with this end takes no more records. */
    boolean isClosed(long end) {
        return end <= closedEnd;
    }

    /** No window ends after this. */
    long greatestEnd() {
        return metadata.greatestEnd();
    }

    /** A timestamp for rows of the index. */
    long timestamp() {
        return Math.max(0, time);
    }

    /** Schedules a new row to be closed and expired. */
    void onOpened(byte[] rowKey, long end) {
        metadata.observeEnd(end);
        if (windowSpec.finalResults()) {
            toClose.add(rowKey);
        } else if (windowSpec.kind() == Windows.Kind.SESSION) {
            toExpire.add(rowKey);
        } else {
            scheduleExpiry(rowKey, end);
        }
    }

    /** Cancels the schedule of a session that was merged into another. */
    void onMerged(byte[] rowKey) {
        (windowSpec.finalResults() ? toClose : toExpire).remove(rowKey);
    }

    void flush() {
        blocks.forEach(this::write);
        blocks.clear();
        metadata.save(timestamp());
        expireLater();
    }

    @Override
    public void onEventTime(long now) {
        moveTo(now);
        if (windowSpec.finalResults()) {
            closeSweep.run();
        }
    }

    @Override
    public boolean holdsWatermark() {
        return windowSpec.finalResults();
    }

    @Override
    public long watermarkHold() {
        // An open window that has no row yet may get one, and its result must not be late either.
        return !toClose.isEmpty()
                ? windowSpec.lowestTimestampEndingAfter(Math.min(toClose.firstEnd() - 1, closedEnd))
                : EventClock.NEVER;
    }

    @Override
    public long deadline() {
        return windowSpec.finalResults() ? Times.plus(toClose.firstEnd(), windowSpec.closeDelay()) : EventClock.NEVER;
    }

    private void moveTo(long now) {
        time = now;
        closedEnd = Math.max(metadata.closedBefore(), WindowSpec.lastEndPassed(now, windowSpec.closeDelay()));
    }

    private boolean closeOne() {
        long end = toClose.firstEnd();
        if (!isClosed(end)) {
            return false;
        }
        for (byte[] rowKey : toClose.take()) {
            scheduleExpiry(rowKey, end);
            close.accept(rowKey);
        }
        return true;
    }

    private void expireLater() {
        sealedTime = time;
        if (expiryDue()) {
            expirySweep.runLater();
        }
    }

    private boolean expireOne() {
        if (!expiryDue()) {
            return false;
        }
        toExpire.take().forEach(rowKey -> expire.accept(rowKey, sealedTime));
        return true;
    }

    private boolean expiryDue() {
        return toExpire.firstEnd() <= windowSpec.lastEndExpired(sealedTime);
    }

    private void scheduleExpiry(byte[] rowKey, long end) {
        Block block = blocks.computeIfAbsent(end, unused -> new Block());
        if (block.bytes > 0 && block.bytes + rowKey.length > BLOCK_BYTES) {
            write(end, block);
            block.rowKeys.clear();
            block.bytes = 0;
        }
        block.rowKeys.add(rowKey);
        block.bytes += Integer.BYTES + rowKey.length;
    }

    private void write(long end, Block block) {
        toExpire.addBlock(end, metadata.nextBlock(), block.rowKeys);
    }
}
