package io.fluxstreams.internal.task;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.plan.CallObserver;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.ReplacedRows;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.record.Origin;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.state.ByteReader;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.scheduler.Scheduler;

/** One operator's window on its task. */
final class NodeContext implements OperatorContext {
    private final Node node;
    private final Pipeline pipeline;
    private final StepLimit.Meter writes;
    private final Visits.@Nullable Visit visit;
    private final @Nullable Downstream<Object, Object> capture;
    private @Nullable LongSupplier lookupHold;

    NodeContext(Node node, Pipeline pipeline) {
        this(node, pipeline, null);
    }

    /** @param capture if given, takes the operator's results in place of its children */
    NodeContext(Node node, Pipeline pipeline, @Nullable Downstream<Object, Object> capture) {
        this.capture = capture;
        this.visit = pipeline.visits().of(node);
        this.node = node;
        this.pipeline = pipeline;
        this.writes = pipeline.stepLimit().meter(node);
    }

    @Override
    public String applicationId() {
        return pipeline.plan().applicationId();
    }

    @Override
    public int partition() {
        return pipeline.id().partition();
    }

    @Override
    @SuppressWarnings("unchecked")
    public <K, V> Downstream<K, V> downstream() {
        return capture != null ? (Downstream<K, V>) capture : pipeline.downstreamOf(node);
    }

    @Override
    public <K, V> Downstream<K, V> delayedDownstream() {
        Downstream<K, V> children = downstream();
        return record -> {
            long current = pipeline.position();
            pipeline.setPosition(pipeline.positionOf(record));
            children.forward(record);
            pipeline.setPosition(current);
        };
    }

    @Override
    public int fillCount(String name) {
        return pipeline.rounds().fillCount(name);
    }

    @Override
    public boolean isFilling() {
        return pipeline.isFilling();
    }

    @Override
    public boolean hasChildren() {
        return !node.children().isEmpty();
    }

    @Override
    public <K, V> Downstream<K, V> downstream(Node child) {
        return pipeline.edges(node, List.of(child));
    }

    @Override
    public <S> CachedStore<S> store(StoreSpec<S> spec) {
        return pipeline.stores().get(spec);
    }

    @Override
    public <S> @Nullable ReplacedRows<S> replacedRows(StoreSpec<S> table) {
        LaggingJoins joins = pipeline.laggingJoins();
        return joins == null ? null : joins.of(node, table);
    }

    @Override
    public ByteReader globalStore(TableSpec<?, ?, ?> table) {
        return pipeline.stores().global(table);
    }

    @Override
    public EventClock clock(EventClock.Listener listener) {
        return pipeline.time()
                .addClock(
                        node.id(), listener, store(Objects.requireNonNull(node.timeStore(), "the node's time store")));
    }

    @Override
    public long lookupHold() {
        if (lookupHold == null) {
            lookupHold = pipeline.wiring().lookupHold(node);
        }
        return lookupHold.getAsLong();
    }

    @Override
    public Shuffle shuffle() {
        return new ShuffleWriter(node, pipeline);
    }

    @Override
    public void write(OutputRecord record) {
        pipeline.output().add(pipeline.traced(record));
    }

    @Override
    public int partitionCount(String topic) {
        try {
            return pipeline.environment().partitionCounts().applyAsInt(topic);
        } catch (RuntimeException e) {
            throw isOutage(e) ? pipeline.errors().abort(e) : e;
        }
    }

    @Override
    public void countWrite(@Nullable Origin origin) {
        writes.count(origin);
    }

    @Override
    public void retain(long bytes) {
        pipeline.output().retain(bytes);
    }

    @Override
    public void fail(@Nullable StreamRecord<?, ?> record, Phase phase, Throwable cause) {
        pipeline.errors().handle(node, record, phase, cause);
    }

    @Override
    public RuntimeException abort(RuntimeException cause) {
        return pipeline.errors().abort(cause);
    }

    @Override
    public void failOldRow(@Nullable StreamRecord<?, ?> record, Throwable cause) {
        pipeline.errors().handleOldRow(node, record, cause);
    }

    @Override
    public @Nullable Duration failCall(StreamRecord<?, ?> record, Throwable cause) {
        return pipeline.errors().handleCall(node, record, cause);
    }

    @Override
    public void beginEffects() {
        if (visit != null) {
            visit.beginEffects();
        }
    }

    @Override
    public void isolateRecord() {
        if (pipeline.retries().halveEpoch()) {
            throw pipeline.errors().abort(new RewindException());
        }
    }

    @Override
    public void drop(String reason) {
        pipeline.meters().dropped(reason);
    }

    @Override
    public void dropLate(StreamRecord<?, ?> record) {
        dropLate(
                record,
                Objects.requireNonNull(pipeline.time().clockOf(node.id())).now());
    }

    @Override
    public void dropLate(StreamRecord<?, ?> record, long time) {
        drop("late");
        pipeline.replays().onLate(node, record);
        pipeline.lateRecords().add(node, record, time, pipeline.timers().now());
    }

    @Override
    public void callsInFlight(int change) {
        pipeline.meters().callsInFlight(change);
    }

    @Override
    public CallObserver callObserver() {
        return new ObservedCalls(node, pipeline);
    }

    @Override
    public void defer(BooleanSupplier step) {
        pipeline.defer(node, step);
    }

    @Override
    public Disposable schedule(Duration delay, Runnable action) {
        return pipeline.timers().schedule(delay, pipeline.probe().within(node, action));
    }

    @Override
    public long wallClock() {
        return pipeline.timers().wallClock();
    }

    @Override
    public void execute(Runnable action) {
        pipeline.mailbox().execute(pipeline.probe().within(node, action));
    }

    @Override
    public Scheduler timers() {
        return pipeline.timers().scheduler();
    }

    /** Brokers that do not answer, or refuse the login, are no fault of a record, so no policy may skip one. */
    private static boolean isOutage(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof AuthenticationException) {
                return true;
            }
            if (cause instanceof RetriableException) {
                return !(cause instanceof UnknownTopicOrPartitionException);
            }
        }
        return false;
    }
}
