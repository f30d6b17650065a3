package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Phase;
import io.fluxstreams.internal.plan.Repartition;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.TimestampExtractor;
import io.fluxstreams.record.Topic;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** Turns one input partition's bytes into records, and feeds them to the operators that follow its source. */
final class SourceReader {
    private final InputQueue queue;
    private final Node source;
    private final TopicCodec<Object> keys;
    private final TopicCodec<Object> values;
    private final @Nullable TimestampExtractor<Object, Object> extractor;
    private final boolean repartition;
    private final boolean accumulators;
    private final long maxFuture;
    private final Pipeline pipeline;
    private final Downstream<Object, Object> downstream;

    private @Nullable StreamRecord<Object, Object> head;
    private RepartitionFormat.@Nullable Marker headMarker;
    private long headTimestamp;

    @SuppressWarnings("unchecked")
    SourceReader(Stage.Input input, InputQueue queue, Pipeline pipeline, @Nullable Duration maxFuture) {
        this.queue = queue;
        this.source = input.source();
        this.repartition = input.repartition();
        this.accumulators = input.accumulators();
        this.pipeline = pipeline;
        this.downstream = pipeline.downstreamOf(source);
        this.maxFuture = maxFuture == null || repartition ? Long.MAX_VALUE : Times.millis(maxFuture);
        Topic<Object, Object> topic = (Topic<Object, Object>) source.source();
        if (topic == null) {
            Repartition spec = Objects.requireNonNull(source.repartition());
            topic = Topic.of(input.topic(), (Serde<Object>) Objects.requireNonNull(spec.keySerde()), (Serde<Object>)
                    Objects.requireNonNull(spec.valueSerde()));
        }
        this.keys = TopicCodec.forKeys(topic.keySerde(), input.topic());
        this.values = new TopicCodec<>(topic.valueSerde(), input.topic());
        this.extractor = topic.timestamps();
    }

    Node source() {
        return source;
    }

    InputQueue queue() {
        return queue;
    }

    /** Whether a record or marker is ready to be taken. */
    boolean hasHead() {
        return head != null || headMarker != null;
    }

    boolean headIsRecord() {
        return head != null;
    }

    long headTimestamp() {
        return headTimestamp;
    }

    /** Decodes the next record, if one is waiting; it becomes the head unless it fails and is passed over. */
    boolean readHead() {
        InputRecord record = queue.peek();
        if (record == null) {
            return false;
        }
        headTimestamp = record.timestamp();
        headMarker = repartition ? RepartitionFormat.marker(record) : null;
        if (headMarker == null) {
            head = decode(record, repartition ? RepartitionFormat.unwrap(record, accumulators) : record.value());
        }
        if (!hasHead()) {
            queue.advance();
        }
        return true;
    }

    /** Runs the head through the operators. */
    void take() {
        StreamRecord<Object, Object> record = head;
        RepartitionFormat.Marker marker = headMarker;
        head = null;
        headMarker = null;
        queue.advance();
        if (record != null) {
            downstream.forward(record);
        } else if (marker != null) {
            pipeline.onMarker(source, marker);
        }
    }

    private @Nullable StreamRecord<Object, Object> decode(InputRecord input, byte @Nullable [] valueBytes) {
        Phase phase = Phase.READING;
        try {
            // Deserializers get a copy: some remove headers, and a dead letter needs the original ones.
            Headers headers = input.headers() != null
                    ? new RecordHeaders(input.headers().toArray())
                    : keys.usesHeaders() || values.usesHeaders() ? new RecordHeaders() : null;
            Object key = keys.read(input.key(), headers);
            Object value = values.read(valueBytes, headers);
            phase = Phase.TIMESTAMP;
            headTimestamp =
                    checked(extractor == null ? input.timestamp() : extractor.extract(key, value, input.timestamp()));
            StreamRecord<Object, Object> record =
                    StreamRecord.of(key, value, headTimestamp).withOrigin(input);
            return headers == null ? record : record.withHeaders(headers);
        } catch (Exception e) {
            pipeline.errors().handle(source, input, phase, e);
            return null;
        }
    }

    private long checked(long timestamp) {
        if (timestamp < 0) {
            throw new IllegalArgumentException("The timestamp " + timestamp + " is negative");
        }
        if (maxFuture != Long.MAX_VALUE
                && timestamp > Times.plus(pipeline.timers().wallClock(), maxFuture)) {
            throw new IllegalArgumentException("The timestamp " + Instant.ofEpochMilli(timestamp)
                    + " lies further ahead than time.max.future.ms (" + maxFuture + ") allows");
        }
        return timestamp;
    }
}
