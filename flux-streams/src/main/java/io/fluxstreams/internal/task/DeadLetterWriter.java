package io.fluxstreams.internal.task;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.DeadLetterHeaders;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.RecordCopy;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.ReplayPoint;
import io.fluxstreams.internal.format.ReplayRequest;
import io.fluxstreams.internal.format.SourceRecord;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.ReplayRoutes;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.record.StreamRecord;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Adds a task's dead letters to its open epoch. */
final class DeadLetterWriter {
    private static final Logger LOG = LoggerFactory.getLogger(DeadLetterWriter.class);

    /** Room for a replay point, and for what a request adds to the letter. */
    private static final int RESERVE = 768 + ReplayRequest.OVERHEAD;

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
            Stage.Input from = pipeline.replays().inputOf(input.topic());
            if (from != null && from.repartition() && RepartitionFormat.isAccumulator(input)) {
                DeadLetterHeaders.put(headers, "accumulator", true);
            }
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
        long room = (long) pipeline.output().maxRecordBytes() - OutputRecord.sizeOf(key, value, headers) - RESERVE;
        String refusal = room < 0
                ? "It is too large to be kept whole. Send the source record again, in a smaller form."
                : addReplayPoint(failure, headers, room);
        if (refusal != null) {
            DeadLetterHeaders.put(headers, ReplayPoint.REFUSAL_HEADER, refusal);
        }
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

    /** Notes in the headers where the record can resume. Returns the reason if it cannot. */
    private @Nullable String addReplayPoint(ErrorHandler.Failure failure, Headers headers, long room) {
        Node operator = failure.operator();
        InputRecord input = failure.input();
        StreamRecord<?, ?> record = failure.record();
        ReplayRoutes routes = pipeline.replays().routes();
        Stage.Input topic = input == null ? null : pipeline.replays().inputOf(input.topic());
        if (topic == null && record == null) {
            return "No single record is behind it, as when a timer fails or a stored table is written to a topic.";
        }
        if (record == null) {
            String refusal = routes.refusalAtSource(operator);
            if (refusal == null) {
                put(headers, ReplayPoint.Way.SOURCE, operator, 0);
            }
            return refusal;
        }
        Visits.Visit visit = Objects.requireNonNull(pipeline.visits().of(operator));
        String refusal = routes.refusalAt(operator, visit.parent());
        if (refusal != null) {
            return refusal;
        }
        if (failure.phase() != Phase.CALL && !visit.isUntouched(record)) {
            return "It had already made " + operator + " store or forward something, which a replay would repeat.";
        }
        Node parent = operator.parents().get(visit.parent());
        List<Node> mappings = topic == null ? null : routes.mappings(topic.source(), parent);
        // A copy is more faithful than to run functions again, which may give another result or have effects.
        byte[] copy =
                mappings != null && mappings.isEmpty() ? null : copy(record, parent, routes.fingerprint(operator));
        if (copy != null && copy.length <= room) {
            DeadLetterHeaders.put(headers, ReplayPoint.COPY_HEADER, copy);
            if (topic == null) {
                TaskId task = pipeline.id();
                DeadLetterHeaders.putTask(
                        headers,
                        pipeline.plan()
                                .stageOf(task)
                                .partitionsOf(task.partition())
                                .get(0));
            }
            put(headers, ReplayPoint.Way.COPY, operator, visit.parent());
            return null;
        }
        if (mappings != null) {
            put(headers, ReplayPoint.Way.INPUT, operator, visit.parent());
            return null;
        }
        return "The letter has no copy of what " + parent + " gave to " + operator + ": "
                + (parent.keySerde() == null || parent.valueSerde() == null
                        ? "its serdes are unknown. Call withKeySerde and withValueSerde between the two."
                        : "it is too large, or could not be serialized.");
    }

    private void put(Headers headers, ReplayPoint.Way way, Node operator, int parent) {
        String fingerprint = pipeline.replays().routes().fingerprint(operator);
        DeadLetterHeaders.put(headers, ReplayPoint.HEADER, new ReplayPoint(way, parent, fingerprint, operator.label()));
    }

    @SuppressWarnings("unchecked")
    private byte @Nullable [] copy(StreamRecord<?, ?> record, Node parent, String fingerprint) {
        Serde<Object> keys = (Serde<Object>) parent.keySerde();
        Serde<Object> values = (Serde<Object>) parent.valueSerde();
        if (keys == null || values == null) {
            return null;
        }
        try {
            return RecordCopy.write(
                    (StreamRecord<Object, Object>) record,
                    keys,
                    values,
                    pipeline.replays().copyTopic(fingerprint));
        } catch (Exception e) {
            // The letter is written all the same, and says if it cannot be replayed for want of the copy.
            LOG.debug("Cannot copy a record that {} gave into its dead letter.", parent, e);
            return null;
        }
    }
}
