package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.operator.PagedSweep;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.window.Windows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Closes and expires windows as time passes, a page at a time.
 *
 * <p>Expiry goes by the time of the last seal. A row is so never changed and deleted in one epoch, and its last value
 * reaches the changelog, the subscribers and the output topics however short the retention.
 */
final class WindowLifecycle implements EventClock.Listener {
    private static final int BLOCK_BYTES = 8 << 10;

    /** What is done to a row when its time comes. The row may have been deleted since. */
    interface Actions {
        /** Called for final results only. */
        void close(byte[] rowKey);

        void expire(byte[] rowKey, long timestamp);
    }

    private static final class Block {
        final List<byte[]> rowKeys = new ArrayList<>();
        int bytes;
    }

    private final WindowSpec shape;
    private final Actions actions;
    private final EventClock clock;
    private final WindowMetadata ledger;
    private final WindowEndIndex closings;
    private final WindowEndIndex expiries;
    private final PagedSweep closeSweep;
    private final PagedSweep expirySweep;

    /** By end, the rows that are yet to be entered for expiry. */
    private final Map<Long, Block> blocks = new HashMap<>();

    private long time = EventClock.UNKNOWN;
    private long closedEnd = -1;
    private long sealedTime;

    WindowLifecycle(OperatorContext context, WindowedStore<?, ?, ?> spec, Actions actions) {
        CachedStore<byte[]> index = context.store(spec.index());
        this.closeSweep = new PagedSweep(context, this::closeOne);
        this.expirySweep = new PagedSweep(context, this::expireOne);
        this.shape = WindowSpec.of(spec.windows());
        this.actions = actions;
        this.closings = new WindowEndIndex(index, WindowEndIndex.CLOSING, this::timestamp);
        this.expiries = new WindowEndIndex(index, WindowEndIndex.EXPIRY, this::timestamp);
        this.clock = context.clock(this);
        this.ledger = new WindowMetadata(index, spec.table().name(), spec.windows(), clock.now());
    }

    /** Takes up whatever a crash has interrupted. */
    void start() {
        moveTo(clock.now());
        if (isClosed(closings.firstEnd())) {
            closeSweep.runLater();
        }
        expireLater();
    }

    /** Takes note of a record, which may close windows. */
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
        return ledger.greatestEnd();
    }

    /** A timestamp for rows of the index. */
    long timestamp() {
        return Math.max(0, time);
    }

    /** Takes charge of a new row. */
    void opened(byte[] rowKey, long end) {
        ledger.noteEnd(end);
        if (shape.finalResults()) {
            closings.add(rowKey);
        } else if (shape.kind() == Windows.Kind.SESSION) {
            expiries.add(rowKey);
        } else {
            enterForExpiry(rowKey, end);
        }
    }

    /** Forgets a session that has become part of another. */
    void absorbed(byte[] rowKey) {
        (shape.finalResults() ? closings : expiries).remove(rowKey);
    }

    void flush() {
        blocks.forEach(this::write);
        blocks.clear();
        ledger.save(timestamp());
        expireLater();
    }

    @Override
    public void onEventTime(long now) {
        moveTo(now);
        if (shape.finalResults()) {
            closeSweep.run();
        }
    }

    @Override
    public boolean holdsWatermark() {
        return shape.finalResults();
    }

    @Override
    public long watermarkHold() {
        // An open window that has no row yet may get one, and its result must not be late either.
        return !closings.isEmpty()
                ? shape.lowestTimestampEndingAfter(Math.min(closings.firstEnd() - 1, closedEnd))
                : EventClock.NEVER;
    }

    @Override
    public long deadline() {
        return shape.finalResults() ? Times.plus(closings.firstEnd(), shape.closeDelay()) : EventClock.NEVER;
    }

    private void moveTo(long now) {
        time = now;
        closedEnd = Math.max(ledger.closedBefore(), WindowSpec.endBehind(now, shape.closeDelay()));
    }

    private boolean closeOne() {
        long end = closings.firstEnd();
        if (!isClosed(end)) {
            return false;
        }
        for (byte[] rowKey : closings.take()) {
            enterForExpiry(rowKey, end);
            actions.close(rowKey);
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
        expiries.take().forEach(rowKey -> actions.expire(rowKey, sealedTime));
        return true;
    }

    private boolean expiryDue() {
        return expiries.firstEnd() <= WindowSpec.endBehind(sealedTime, shape.expiryDelay());
    }

    private void enterForExpiry(byte[] rowKey, long end) {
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
        expiries.addBlock(end, ledger.nextBlock(), block.rowKeys);
    }
}
