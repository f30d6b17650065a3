package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.task.FillStep.Result;
import io.fluxstreams.record.StreamRecord;

/** A step that reads one of the task's inputs, apart from its committed offset. */
abstract class ReadStep implements FillStep {
    final Pipeline pipeline;
    final InputQueue input;
    long taken;
    private final RecordDecoder decoder;
    private final Downstream<Object, Object> downstream;

    ReadStep(Pipeline pipeline, Stage.Input topic, Node read, InputQueue input) {
        this.pipeline = pipeline;
        this.input = input;
        this.decoder = new RecordDecoder(topic, read, pipeline);
        this.downstream = pipeline.downstreamOf(read);
        pipeline.closeWith(input);
    }

    /** Runs the input's next record through the operators, unless it has failed and must wait for its retry. */
    final Result take(InputRecord raw) {
        RetryState retries = pipeline.retries();
        if (!retries.mayTake(raw, pipeline.timers())) {
            return Result.WAITING;
        }
        StreamRecord<Object, Object> record = decoder.decode(raw);
        if (record == null && decoder.isToBeRetried()) {
            return Result.MOVED;
        }
        input.advance();
        taken++;
        retries.onTaken(raw);
        if (record != null) {
            downstream.forward(record);
        }
        return Result.MOVED;
    }
}
