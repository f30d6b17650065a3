package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.KeyPlacement;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.SourceRecord;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.time.WatermarkEmitter;
import io.fluxstreams.record.Origin;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** The writing end of a repartition topic: records go to the partition of their key, and watermarks to all. */
final class ShuffleWriter implements OperatorContext.Shuffle {
    private final Stage.Input topic;
    private final Pipeline pipeline;
    private final KeyPlacement placement;
    private final int partition;
    private final int round;
    private final boolean ordered;
    private final boolean carriesSources;
    private final boolean canBeLate;
    private final @Nullable WatermarkEmitter emitter;
    private final @Nullable Bundler bundler;
    private Runnable beforeWatermarks = () -> {};

    ShuffleWriter(Node node, Pipeline pipeline) {
        this.topic = Objects.requireNonNull(pipeline.plan().inputOf(node), "the node's topic");
        this.pipeline = pipeline;
        this.placement = topic.placement();
        this.partition = pipeline.id().partition();
        this.ordered = pipeline.ordering().isOrdered(topic);
        this.carriesSources = node.anyDescendant(pipeline.errors()::writesDeadLetters);
        this.canBeLate = node.anyDescendant(Node::hasClock);
        this.round = pipeline.rounds().toWrite(topic);
        this.emitter = !pipeline.isFilling() && pipeline.ordering().hasWatermarks(topic)
                ? pipeline.time().addEmitter(node.id(), target(node))
                : null;
        boolean bundles = (node.isBundled() || (ordered && !topic.accumulators()))
                && !pipeline.isFilling()
                && node.mayShareOffsets();
        this.bundler = bundles ? new Bundler(pipeline.output(), topic.partitions(), partition, round) : null;
    }

    @Override
    public String topic() {
        return topic.topic();
    }

    @Override
    public @Nullable SourceRecord sourceOf(@Nullable Origin origin) {
        long replay = canBeLate ? pipeline.replays().tagOf(origin) : 0;
        SourceRecord source = carriesSources || replay != 0 ? pipeline.errors().sourceOf(origin) : null;
        return source == null || replay == 0 ? source : source.withReplay(replay);
    }

    @Override
    public void send(
            byte @Nullable [] key,
            byte @Nullable [] value,
            long timestamp,
            @Nullable Headers headers,
            @Nullable SourceRecord source) {
        int target = key == null ? partition % topic.partitions() : placement.partitionOf(key, topic.partitions());
        sendTo(target, key, value, timestamp, headers, source);
    }

    @Override
    public void sendTo(
            int target,
            byte @Nullable [] key,
            byte @Nullable [] value,
            long timestamp,
            @Nullable Headers headers,
            @Nullable SourceRecord source) {
        byte[] wrapped = ordered
                ? RepartitionFormat.wrap(value, topic.accumulators(), partition, positionAt(timestamp), timestamp)
                : RepartitionFormat.wrap(value, topic.accumulators());
        write(
                target,
                key,
                source == null ? wrapped : RepartitionFormat.withSource(wrapped, source),
                timestamp,
                headers);
        holdBack(timestamp);
    }

    @Override
    public boolean isOrdered() {
        return ordered;
    }

    @Override
    public void beforeWatermarks(Runnable flush) {
        beforeWatermarks = flush;
    }

    @Override
    public void holdBack(long timestamp) {
        if (emitter != null) {
            emitter.observe(timestamp);
        }
    }

    @Override
    public void sendSeveral(byte[] key, byte[] accumulator, int count, long timestamp, @Nullable Headers headers) {
        int target = placement.partitionOf(key, topic.partitions());
        write(target, key, RepartitionFormat.wrapSeveral(accumulator, count), timestamp, headers);
    }

    private void write(int target, byte @Nullable [] key, byte[] value, long timestamp, @Nullable Headers headers) {
        byte[] wrapped = round == 0 ? value : RepartitionFormat.withRound(value, round, pipeline.isFilling());
        OutputRecord record =
                pipeline.traced(new OutputRecord(topic.topic(), target, timestamp, key, wrapped, headers));
        if (bundler == null) {
            pipeline.output().add(record);
        } else {
            bundler.add(record, positionAt(timestamp));
        }
    }

    private long positionAt(long timestamp) {
        return pipeline.position() == Watermark.UNKNOWN ? timestamp : pipeline.position();
    }

    private WatermarkEmitter.Target target(Node node) {
        Set<Node> sources = pipeline.plan().stageOf(pipeline.id()).sources();
        Set<Node> upstream = node.ancestors(sources::contains);
        return new WatermarkEmitter.Target(
                topic.topic(),
                partition,
                topic.partitions(),
                ordered,
                upstream.stream().allMatch(Node::keepsTimestamps),
                () -> pipeline.inputs().progress(upstream::contains),
                this::broadcast);
    }

    private void broadcast(Watermark watermark) {
        beforeWatermarks.run();
        if (bundler != null) {
            bundler.flush();
        }
        byte[] value = RepartitionFormat.encode(watermark);
        for (int target = 0; target < topic.partitions(); target++) {
            pipeline.output()
                    .add(new OutputRecord(
                            topic.topic(), target, pipeline.timers().wallClock(), null, value, null));
        }
    }
}
