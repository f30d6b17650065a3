package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputLineage.Cursor;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.lineage.FillTarget;
import io.fluxstreams.internal.lineage.TaskLineage;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.Objects;

/**
 * Takes one round's rows from a repartition, until every writer has sent its end mark. The changes among them stay
 * beyond the committed offset, and are processed in the usual way once the store is whole.
 */
final class ReceiveStep extends ReadStep {
    private final TaskLineage lineage;
    private final FillTarget target;
    private final int round;
    private final int writers;
    private final BitSet finished;

    ReceiveStep(Pipeline pipeline, TaskLineage lineage, FillTarget target, InputQueue input, Cursor cursor) {
        super(
                pipeline,
                Objects.requireNonNull(target.topic()),
                Objects.requireNonNull(target.topic()).source(),
                input);
        this.lineage = lineage;
        this.target = target;
        this.round = lineage.entry(target).round();
        this.writers = lineage.writersOf(target);
        this.finished = BitSet.valueOf(HexFormat.of().parseHex(cursor.key()));
    }

    @Override
    public Result advance() {
        if (finished.nextClearBit(0) >= writers) {
            return Result.FINISHED;
        }
        InputRecord record = input.peek();
        if (record == null) {
            return Result.WAITING;
        }
        int itsRound = RepartitionFormat.round(record);
        if (itsRound > round) {
            lineage.restart(target, itsRound);
            return Result.SUPERSEDED;
        }
        if (itsRound == round && RepartitionFormat.isFill(record)) {
            if (record.key() != null) {
                return take(record);
            }
            finished.set(RepartitionFormat.upstream(record));
        }
        input.advance();
        return Result.MOVED;
    }

    @Override
    public Cursor cursor(int step) {
        return new Cursor(step, input.offset(), HexFormat.of().formatHex(finished.toByteArray()));
    }

    @Override
    public long done() {
        return taken;
    }
}
