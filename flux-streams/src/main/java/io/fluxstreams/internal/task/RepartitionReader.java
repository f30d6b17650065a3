package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import org.jspecify.annotations.Nullable;

/** Reads a partition of a repartition topic in the order of its log, and takes its bundles apart. */
final class RepartitionReader implements InputPartition {
    private final InputQueue log;
    private final BundleCursor cursor;

    RepartitionReader(InputQueue log, int taken) {
        this.log = log;
        this.cursor = new BundleCursor(log.offset(), taken);
    }

    @Override
    public @Nullable InputRecord peek() {
        InputRecord first = log.peek();
        return first == null ? null : cursor.peek(first);
    }

    @Override
    public void advance() {
        if (cursor.advance()) {
            log.advance();
        }
    }

    @Override
    public long frontier() {
        return log.frontier();
    }

    @Override
    public long offset() {
        // Transaction markers may lie between the log's offset and the bundle.
        return cursor.isWithinBundle() ? cursor.offset() : log.offset();
    }

    @Override
    public boolean lags() {
        return log.lags();
    }

    @Override
    public PendingWatermarks save(String topic, PendingWatermarks metadata) {
        int taken = cursor.takenAt(offset());
        return taken == 0 ? metadata : metadata.withTaken(topic, offset(), taken);
    }

    @Override
    public void close() {
        log.close();
    }
}
