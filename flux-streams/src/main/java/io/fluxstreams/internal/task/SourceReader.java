package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.CurrentKey;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.time.EndOffsets;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.internal.time.InputProgress;
import io.fluxstreams.internal.time.InputWatermarks;
import io.fluxstreams.internal.time.OperatorClock;
import io.fluxstreams.internal.time.SourceWatermark;
import io.fluxstreams.record.StreamRecord;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Turns one input partition's bytes into records, and feeds them to the operators that follow its source. */
final class SourceReader {
    private final Stage.Input topic;
    private final TopicPartition partition;
    private final InputPartition input;
    private final @Nullable InputWatermarks watermarks;

    /** Null for a repartition topic. */
    private final @Nullable SourceWatermark source;

    private final boolean ordered;
    private final RecordDecoder decoder;
    private final Prefetcher prefetcher;

    /** Null unless the topic is read more than once. */
    private final @Nullable SharedReads shared;

    /** Null unless this input's keys can serve the stores as they were read. */
    private final @Nullable CurrentKey currentKey;

    private final @Nullable PartitioningCheck partitioning;
    private final Pipeline pipeline;
    private final Downstream<Object, Object> downstream;

    private @Nullable StreamRecord<Object, Object> head;
    private @Nullable Watermark headWatermark;
    private boolean waiting;
    private long position = Watermark.UNKNOWN;
    private long furthestTaken = Watermark.UNKNOWN;
    private boolean taking;

    /**
     * The greatest position since the input last caught up. A record that is out of order is taken right after the one
     * before it, and passes this position on so that it keeps that place downstream.
     */
    private long runningPosition = Watermark.UNKNOWN;

    SourceReader(Stage.Input topic, InputPartition input, @Nullable InputWatermarks watermarks, Pipeline pipeline) {
        this.topic = topic;
        this.partition = new TopicPartition(topic.topic(), pipeline.id().partition());
        this.input = input;
        this.watermarks = watermarks;
        this.source = topic.repartition() ? null : pipeline.time().addSource(partition);
        this.ordered = pipeline.ordering().isOrdered(topic);
        this.decoder = new RecordDecoder(topic, topic.source(), pipeline);
        this.prefetcher = new Prefetcher(input, pipeline.stores().all());
        this.shared = topic.reads().size() > 1 ? new SharedReads(topic, pipeline) : null;
        this.currentKey =
                shared == null && decoder.hasUtf8Keys() ? pipeline.stores().currentKey() : null;
        this.partitioning =
                PartitioningCheck.of(topic, partition, input, pipeline.plan().applicationId());
        this.pipeline = pipeline;
        this.downstream = TaskTracer.reading(
                pipeline.tracer(),
                topic,
                shared != null ? shared::forward : pipeline.rounds().downstreamOf(topic, pipeline));
    }

    Stage.Input topic() {
        return topic;
    }

    TopicPartition partition() {
        return partition;
    }

    InputPartition input() {
        return input;
    }

    boolean isOrdered() {
        return ordered;
    }

    /** Whether a record or watermark is ready to be taken. */
    boolean hasHead() {
        return head != null || headWatermark != null;
    }

    /** The position of the head, by which the task's inputs are merged. */
    long headPosition() {
        return position;
    }

    /** The lowest position that is still to come, as far as is known. */
    long frontier() {
        return hasHead() || input.peek() != null ? position : input.frontier();
    }

    /** The greatest position that has been taken. */
    long furthestTaken() {
        return furthestTaken;
    }

    /** Decodes the next record, if one is waiting. It becomes the head, unless it fails and is passed over. */
    boolean readHead() {
        InputRecord record = input.peek();
        waiting = record != null && !pipeline.retries().mayDecode(record, pipeline.timers());
        if (record == null || waiting) {
            return false;
        }
        prefetcher.beforeRecord();
        headWatermark = topic.repartition() ? RepartitionFormat.watermark(record) : null;
        head = headWatermark != null ? null : shared == null ? decoder.decode(record) : shared.decode(record);
        if (head != null && partitioning != null && (shared == null || shared.hasKey())) {
            partitioning.check(record, head.key());
        }
        if (hasHead()) {
            position = ordered ? RepartitionFormat.position(record) : eventTimeOfHead();
            runningPosition = Math.max(runningPosition, Math.min(position, EventClock.NEVER - 1));
        } else if (decoder.isToBeRetried()) {
            // Asking starts the wait.
            waiting = !pipeline.retries().mayDecode(record, pipeline.timers());
            return !waiting;
        } else {
            pipeline.retries().onTaken(record);
            input.advance();
        }
        return true;
    }

    /** By its time, a watermark waits for the earlier records of the task's other inputs. */
    private long eventTimeOfHead() {
        return head != null
                ? head.timestamp()
                : Math.max(0, Objects.requireNonNull(headWatermark).time());
    }

    /** Whether the next record could not be decoded, and is waiting to be tried again. */
    boolean isWaiting() {
        return waiting;
    }

    /** False while the head, or a replayed record before it, has failed and has to wait. */
    boolean mayTake() {
        if (pipeline.replays().isWaiting()) {
            return false;
        }
        return head == null
                || !(head.origin() instanceof InputRecord raw)
                || pipeline.retries().mayTake(raw, pipeline.timers());
    }

    /** Runs the head through the operators. Returns false if it was a watermark. */
    boolean take() {
        StreamRecord<Object, Object> record = head;
        Watermark watermark = headWatermark;
        head = null;
        headWatermark = null;
        if (watermark != null && watermarks != null) {
            watermarks.accept(watermark);
        }
        input.advance();
        pipeline.setPosition(runningPosition);
        furthestTaken = Math.max(furthestTaken, position);
        if (record == null) {
            pipeline.time().advance();
            return false;
        }
        if (source != null) {
            source.observe(position);
        }
        InputRecord raw = (InputRecord) Objects.requireNonNull(record.origin());
        pipeline.retries().onTaken(raw);
        if (currentKey != null) {
            currentKey.set(record.key(), raw.key());
        }
        pipeline.rememberPosition(record);
        taking = true;
        downstream.forward(record);
        taking = false;
        return true;
    }

    boolean caughtUp() {
        return input.peek() == null && input.frontier() == EventClock.NEVER;
    }

    InputProgress progress(@Nullable EndOffsets ends) {
        long next = input.peek() != null ? runningPosition : input.frontier();
        if (next == EventClock.NEVER) {
            runningPosition = Watermark.UNKNOWN;
        } else if (next == Watermark.UNKNOWN) {
            next = runningPosition;
        }
        long furthest = Math.max(hasHead() ? position : Watermark.UNKNOWN, input.furthestPosition());
        boolean behind = hasHead() || input.lags();
        if (source != null) {
            source.update(
                    input.offset(),
                    ends,
                    pipeline.timers().now(),
                    pipeline.timers().wallClock());
            return source.progress(next, furthest, behind);
        }
        if (watermarks == null) {
            return new InputProgress(
                    next, position, furthest, EventClock.NEVER, Watermark.UNKNOWN, EventClock.NEVER, behind);
        }
        for (int i = 0; !ordered && i < watermarks.count(); i++) {
            next = Math.min(next, Math.max(watermarks.position(i), watermarks.releasedPosition(i)));
        }
        return new InputProgress(
                next,
                position,
                furthest,
                EventClock.NEVER,
                watermarks.date(),
                EventClock.NEVER,
                behind || !watermarks.allCaughtUp());
    }

    /** The lowest timestamp that upstream tasks may still send. */
    long upstreamBound() {
        return watermarks == null ? EventClock.NEVER : watermarks.bound();
    }

    /** Ties a clock to this input. A source topic limits it only if it has other inputs too. */
    void feeds(OperatorClock clock, boolean amongOthers) {
        if (watermarks != null) {
            clock.follows(watermarks);
        } else if (source != null && amongOthers) {
            pipeline.time()
                    .limit(
                            clock,
                            partition,
                            () -> Math.max(source.bound(), hasHead() || taking ? position : Watermark.UNKNOWN));
        }
    }
}
