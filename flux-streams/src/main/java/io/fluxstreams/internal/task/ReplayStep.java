package io.fluxstreams.internal.task;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.InputLineage.Cursor;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.lineage.FillTarget;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.task.FillStep.Result;
import org.jspecify.annotations.Nullable;

/** Reads a source partition again, up to the committed offset. */
final class ReplayStep extends ReadStep {
    private final long start;
    private final long end;
    private final FillTarget target;
    private final @Nullable Long compactionLag;

    /** @param compactionLag if it is given, the first unread record must still be younger than this at the end */
    ReplayStep(
            Pipeline pipeline, FillTarget target, Node read, InputQueue input, long end, @Nullable Long compactionLag) {
        super(pipeline, target.inputs().get(0), read, input);
        this.target = target;
        this.compactionLag = compactionLag;
        this.start = Math.min(input.offset(), end);
        this.end = end;
    }

    @Override
    public Result advance() {
        // Rows that expire meanwhile must go before the next record comes.
        if (pipeline.stepDeferred()) {
            return Result.MOVED;
        }
        InputRecord record = input.peek();
        if ((record == null ? input.offset() : record.offset()) >= end) {
            return compactionLag != null && mayLackRows()
                    ? finishAheadOfCompaction(record, compactionLag)
                    : Result.FINISHED;
        }
        return record == null ? Result.WAITING : take(record);
    }

    @Override
    public Cursor cursor(int step) {
        return new Cursor(step, Math.min(input.offset(), end), "");
    }

    @Override
    public long done() {
        return Math.min(input.offset(), end) - start;
    }

    /** Compaction removes a record for the sake of a later one, which may lie beyond the committed offset. */
    @Override
    public boolean mayLackRows() {
        return taken < end && (input.peek() != null || input.lags());
    }

    @Override
    public long total() {
        return end - start;
    }

    /** The brokers compact neither a segment with a record younger than the lag, nor for the sake of a later one. */
    private Result finishAheadOfCompaction(@Nullable InputRecord firstUnread, long lag) {
        if (firstUnread == null) {
            return Result.WAITING;
        }
        if (pipeline.timers().wallClock() - firstUnread.timestamp() >= lag) {
            throw new FluxStreamsException("Table '" + target.name() + "' has been filled, but the unread records of "
                    + firstUnread.topicPartition() + " are older than its min.compaction.lag.ms of " + lag
                    + ", so compaction may have removed rows whose changes the topics and streams further down would miss."
                    + " Raise that setting, and run the earlier version until it has caught up. To accept the risk, set"
                    + " table.accept.gap=" + target.name() + ".");
        }
        return Result.FINISHED;
    }
}
