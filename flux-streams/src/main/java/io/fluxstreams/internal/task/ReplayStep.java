package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputLineage.Cursor;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.task.FillStep.Result;

/** Reads a source partition again, up to the committed offset. */
final class ReplayStep extends ReadStep {
    private final long start;
    private final long end;

    ReplayStep(Pipeline pipeline, Stage.Input topic, Node read, InputQueue input, long end) {
        super(pipeline, topic, read, input);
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
            return Result.FINISHED;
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
}
