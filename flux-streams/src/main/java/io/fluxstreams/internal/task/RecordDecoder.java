package io.fluxstreams.internal.task;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.Node;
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

/** Deserializes one input's records, and gives each its timestamp. */
final class RecordDecoder {
    private final Stage.Input input;
    private final Node read;
    private final TopicCodec<Object> keys;
    private final TopicCodec<Object> values;
    private final Repartition.@Nullable OtherKind<Object> otherKind;
    private final @Nullable TimestampExtractor<Object, Object> extractor;
    private final long maxFuture;
    private final Pipeline pipeline;
    private boolean extractingTimestamp;
    private boolean toBeRetried;

    /** @param read one of the input's reads */
    @SuppressWarnings("unchecked")
    RecordDecoder(Stage.Input input, Node read, Pipeline pipeline) {
        this.read = read;
        this.input = input;
        this.pipeline = pipeline;
        Duration limit = pipeline.environment().settings().maxFuture();
        this.maxFuture = limit == null || input.repartition() ? Long.MAX_VALUE : Times.millis(limit);
        Topic<Object, Object> topic = (Topic<Object, Object>) read.source();
        if (topic == null) {
            Repartition spec = Objects.requireNonNull(input.source().repartition());
            topic = Topic.of(input.topic(), (Serde<Object>) Objects.requireNonNull(spec.keySerde()), (Serde<Object>)
                    Objects.requireNonNull(spec.valueSerde()));
        }
        this.keys = input.repartition()
                ? TopicCodec.forKeys(topic.keySerde(), input.topic())
                : TopicCodec.forUserKeys(topic.keySerde(), input.topic());
        this.values = input.repartition()
                ? new TopicCodec<>(topic.valueSerde(), input.topic())
                : TopicCodec.forUserValues(topic.valueSerde(), input.topic());
        this.otherKind = (Repartition.OtherKind<Object>) input.otherKind();
        this.extractor = topic.timestamps();
    }

    /** Gives null for a record that has failed, if the error policy lets the task go on. */
    @Nullable
    StreamRecord<Object, Object> decode(InputRecord raw) {
        byte[] valueBytes = valueOf(raw);
        try {
            return decode(raw, valueBytes);
        } catch (Exception e) {
            toBeRetried = pipeline.errors()
                    .handleUndecoded(read, raw, extractingTimestamp ? Phase.TIMESTAMP : Phase.READING, e);
            return null;
        }
    }

    /** As {@link #decode}, for a record that the task has already taken. To retry it, the task rewinds. */
    @Nullable
    StreamRecord<Object, Object> decodeTaken(InputRecord raw) {
        try {
            return decodeOrThrow(raw);
        } catch (Exception e) {
            pipeline.errors().handleTaken(read, raw, extractingTimestamp ? Phase.TIMESTAMP : Phase.READING, e);
            return null;
        }
    }

    /** Leaves a failure to the caller. */
    StreamRecord<Object, Object> decodeOrThrow(InputRecord raw) {
        return decode(raw, valueOf(raw));
    }

    private byte @Nullable [] valueOf(InputRecord raw) {
        if (otherKind != null) {
            return RepartitionFormat.unwrap(raw);
        }
        return input.repartition() ? RepartitionFormat.unwrap(raw, input.accumulators()) : raw.value();
    }

    private StreamRecord<Object, Object> decode(InputRecord raw, byte @Nullable [] valueBytes) {
        extractingTimestamp = false;
        Repartition.OtherKind<Object> other =
                otherKind != null && RepartitionFormat.isAccumulator(raw) != input.accumulators() ? otherKind : null;
        TopicCodec<Object> codec = other == null ? values : new TopicCodec<>(other.serde(), input.topic());
        // Deserializers get a copy: some remove headers, and a dead letter needs the original ones.
        Headers headers = raw.headers() != null
                ? new RecordHeaders(raw.headers().toArray())
                : keys.usesHeaders() || codec.usesHeaders() ? new RecordHeaders() : null;
        Object key = keys.read(raw.key(), headers);
        Object value = codec.read(valueBytes, headers);
        if (other != null) {
            value = other.convert().apply(value);
        }
        extractingTimestamp = true;
        long timestamp = checked(extractor == null ? raw.timestamp() : extractor.extract(key, value, raw.timestamp()));
        StreamRecord<Object, Object> record =
                StreamRecord.of(key, value, timestamp).withOrigin(raw);
        return headers == null ? record : record.withHeaders(headers);
    }

    boolean hasUtf8Keys() {
        return keys.isUtf8();
    }

    /** Whether the record that failed last is to be tried again, rather than passed over. */
    boolean isToBeRetried() {
        return toBeRetried;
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
