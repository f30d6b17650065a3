package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.DeadLetterHeaders;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.SourceRecord;
import org.apache.kafka.common.header.Headers;

/** Adds a task's dead letters to its open epoch. */
final class DeadLetterWriter {
    private final Pipeline pipeline;

    DeadLetterWriter(Pipeline pipeline) {
        this.pipeline = pipeline;
    }

    void write(String topic, ErrorHandler.Failure failure) {
        InputRecord input = failure.input();
        Headers headers = DeadLetterHeaders.others(input == null ? null : input.headers());
        byte[] key = null;
        byte[] value = null;
        if (input != null) {
            key = input.key();
            value = pipeline.errors().isRepartitioned(input) ? RepartitionFormat.unwrap(input) : input.value();
            DeadLetterHeaders.putInput(headers, input);
        }
        SourceRecord source = pipeline.errors().sourceOf(input);
        if (source != null) {
            DeadLetterHeaders.putSource(headers, source);
        }
        Throwable cause = failure.cause();
        DeadLetterHeaders.put(headers, "application", pipeline.plan().applicationId());
        DeadLetterHeaders.put(headers, "operator", failure.operator());
        DeadLetterHeaders.put(headers, "phase", failure.phase());
        DeadLetterHeaders.put(headers, "exception", cause.getClass().getName());
        DeadLetterHeaders.put(headers, "message", ErrorHandler.oneLine(String.valueOf(cause.getMessage())));
        if (OutputRecord.sizeOf(key, value, headers) > pipeline.output().maxRecordBytes()) {
            // The headers still say where the original is.
            key = null;
            value = null;
            headers = DeadLetterHeaders.own(headers);
            DeadLetterHeaders.put(headers, "truncated", true);
        }
        long now = pipeline.timers().wallClock();
        pipeline.output().add(new OutputRecord(topic, OutputRecord.ANY_PARTITION, now, key, value, headers));
    }
}
