package io.fluxstreams.internal.task;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.FillMark;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.plan.AsyncOperator;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Feedback;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.Ordering;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.time.InputWatermarks;
import io.fluxstreams.internal.time.TaskTime;
import io.fluxstreams.record.Origin;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.state.ByteStore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A stage's operators for one partition, wired together, with everything that they share. Used on the task's thread. */
final class Pipeline {
    /** Enough output that the fixed cost of its commit no longer shows. */
    private static final long AMPLE_OUTPUT_BYTES = 4 << 20;

    private static final long OUTPUT_PER_CONFLATING_BYTE = 8;

    private static final Logger LOG = LoggerFactory.getLogger(Pipeline.class);

    private record Deferred(int node, long sequence, BooleanSupplier step) {}

    private final Plan plan;
    private final TaskId id;
    private final TaskEnvironment environment;
    private final Executor mailbox;
    private final ProcessingTimers timers;
    private final TaskStores stores;
    private final OutputBuffer output;
    private final TaskMeters meters;
    private final ErrorHandler errors;
    private final RetryState retries;
    private final Replayer replays;
    private final Visits visits = new Visits(this);
    private final StepLimit stepLimit;
    private final TaskTime time;
    private final TaskProbe probe;
    private final @Nullable TaskTracer tracer;

    private final NavigableMap<Node, Operator<?, ?>> operators = new TreeMap<>(Comparator.comparingInt(Node::id));
    private final List<AsyncOperator<?, ?>> async = new ArrayList<>();
    private final List<AsyncOperator<?, ?>> asyncUpstreamOfMerges = new ArrayList<>();

    /** Downstream work first, as it would be if the work were done in one go. */
    private final Queue<Deferred> deferred = new PriorityQueue<>(
            Comparator.comparingInt(Deferred::node).reversed().thenComparingLong(Deferred::sequence));

    private final LateRecordLog lateRecords = new LateRecordLog();
    private final IdentityHashMap<@Nullable Origin, Long> raisedPositions = new IdentityHashMap<>();
    private final Ordering ordering;
    private final Rounds rounds;
    private final List<InputPartition> partitions = new ArrayList<>();
    private @Nullable InputMerger inputs;
    private @Nullable ClockWiring wiring;
    private @Nullable LaggingJoins laggingJoins;
    private FinishedOffsets finished = new FinishedOffsets(Map.of(), PendingWatermarks.NONE);

    /** Null if the task has no clock. */
    private @Nullable TimedOffsets timed;

    private long deferrals;
    private boolean filling;

    /** The position of the input that is being processed, which records take along across a repartition. */
    private long position = Watermark.UNKNOWN;

    Pipeline(
            Plan plan,
            TaskId id,
            TaskEnvironment environment,
            Function<StoreSpec<?>, ByteStore> disks,
            Executor mailbox,
            ProcessingTimers timers,
            RetryState retries,
            ReplayInbox inbox,
            Rounds rounds,
            TaskProbe probe) {
        this.probe = probe;
        this.tracer = TaskTracer.of(environment.settings(), id);
        this.rounds = rounds;
        this.plan = plan;
        this.id = id;
        this.environment = environment;
        this.mailbox = mailbox;
        this.timers = timers;
        this.retries = retries;
        this.stores = new TaskStores(disks);
        this.output = new OutputBuffer(environment.settings().maxRecordBytes());
        this.meters = new TaskMeters(environment.meters(), plan.applicationId(), id.stage());
        this.replays = new Replayer(this, inbox);
        this.errors = new ErrorHandler(this);
        this.stepLimit = new StepLimit(environment.buffers().bytes(), this::epochBytes, errors);
        this.ordering = new Ordering(plan, environment.settings().time().ordered());
        this.time = new TaskTime(
                environment.settings().time(), plan.maxPartitions(), environment.endOffsets(), this::atRest);
    }

    /** Creates the operators, downstream first so that each can hold on to its children, and starts them. */
    void start(
            Map<TopicPartition, Task.Input> starts,
            Function<Task.Input, LongFunction<InputQueue>> open,
            PendingWatermarks inherited) {
        Stage stage = plan.stageOf(id);
        openStores();
        List<Feedback.LaggingJoin> lagging = ordering.feedback(stage).laggingJoins();
        laggingJoins = lagging.isEmpty() ? null : new LaggingJoins(this, lagging);
        createOperators(stage.nodes());
        Set<Node> upstreamOfMerges = stage.upstreamOfMerges();
        operators.forEach((node, operator) -> {
            if (operator instanceof AsyncOperator<?, ?> later) {
                async.add(later);
                if (upstreamOfMerges.contains(node)) {
                    asyncUpstreamOfMerges.add(later);
                }
            }
        });
        List<SourceReader> readers = new ArrayList<>();
        for (Stage.Input input : stage.inputs()) {
            Task.Input start = starts.get(new TopicPartition(input.topic(), id.partition()));
            if (start != null) {
                if (inherited.isMergedAhead(input.topic()) && input.source().timeStore() == null) {
                    throw new FluxStreamsException(
                            "Repartition topic " + input.topic() + " was being merged in order for a"
                                    + " join that the topology no longer has, so some of its records would be processed twice."
                                    + " Run the earlier topology until it has caught up, and then start this one.");
                }
                int taken = inherited.taken(input.topic(), start.offset());
                readers.add(newReader(input, start.offset(), taken, open.apply(rounds.changesOnly(input, start))));
            }
        }
        inputs = new InputMerger(this, readers);
        finished = new FinishedOffsets(inputs.offsets(), inherited);
        wiring = new ClockWiring(time, stage.sources(), readers, operators);
        stage.nodes().forEach(wiring::wire);
        operators.values().forEach(Operator::start);
        // Only now do the operators know what they hold back.
        time.start(
                inherited,
                environment.settings().exactlyOnce(),
                plan.internalTopics().size());
        if (time.hasClocks()) {
            timed = new TimedOffsets(inputs.offsets(), inherited, () -> time.goal(timers.wallClock()));
        }
    }

    /** In place of {@link #start}, creates only these operators. Their other children get nothing. */
    void startFill(List<Node> path) {
        filling = true;
        openStores();
        createOperators(path);
        operators.values().forEach(operator -> {
            if (operator instanceof AsyncOperator<?, ?> calls) {
                async.add(calls);
            }
        });
        wiring = new ClockWiring(time, plan.stageOf(id).sources(), List.of(), Map.of());
        operators.values().forEach(Operator::start);
    }

    private void openStores() {
        for (StoreSpec<?> spec : plan.stageOf(id).stores()) {
            stores.open(spec, plan.applicationId(), environment.cache(), mailbox);
            stores.get(spec).checkUpdates(output.maxRecordBytes(), retries.checkedKeys(spec));
        }
    }

    private void createOperators(List<Node> upstreamFirst) {
        for (int i = upstreamFirst.size() - 1; i >= 0; i--) {
            Node node = upstreamFirst.get(i);
            operators.put(
                    node,
                    plan.leavesOut(node)
                            ? downstreamOf(node)::forward
                            : node.factory().create(new NodeContext(node, this)));
        }
    }

    private SourceReader newReader(Stage.Input input, long offset, int taken, LongFunction<InputQueue> open) {
        StoreSpec<long[]> spec = input.source().timeStore();
        InputWatermarks watermarks = null;
        InputPartition partition = null;
        if (spec != null) {
            CachedStore<long[]> store = stores.get(spec);
            watermarks = time.addInput(
                    input.source().parents().get(0).topicUpstream(plan.applicationId()),
                    store,
                    plan.writerOf(input).partitions(),
                    ordering.isFeedback(input));
            boolean ordered = ordering.isOrdered(input);
            if (ordered || UpstreamMerger.hasStoredOffsets(store)) {
                partition = new UpstreamMerger(
                        offset,
                        taken,
                        open,
                        watermarks,
                        store,
                        environment.buffers().open(),
                        ordered);
            }
        }
        if (partition == null) {
            InputQueue log = open.apply(offset);
            partition = input.repartition() ? new RepartitionReader(log, taken) : log;
        }
        partitions.add(partition);
        return new SourceReader(input, partition, ordering.hasWatermarks(input) ? watermarks : null, this);
    }

    <K, V> Downstream<K, V> downstreamOf(Node node) {
        return edges(node, node.receivers());
    }

    <K, V> Downstream<K, V> edges(Node from, List<Node> children) {
        List<Downstream<K, V>> edges = new ArrayList<>();
        for (Node child : children) {
            for (int parent = 0; parent < child.parents().size(); parent++) {
                if (child.parents().get(parent) == from && (!filling || operators.containsKey(child))) {
                    edges.add(edge(from, child, parent));
                }
            }
        }
        if (edges.size() == 1) {
            return edges.get(0);
        }
        return record -> {
            for (int i = 0; i < edges.size(); i++) {
                edges.get(i).forward(record);
            }
        };
    }

    @SuppressWarnings("unchecked")
    <K, V> Downstream<K, V> edge(Node from, Node child, int parent) {
        Operator<K, V> operator =
                (Operator<K, V>) Objects.requireNonNull(operators.get(child)).input(parent);
        Phase phase = child.kind().equals("sink") || plan.inputOf(child) != null ? Phase.WRITING : Phase.PROCESSING;
        StepLimit.Meter meter = stepLimit.meter(from);
        TaskProbe running = probe;
        int node = child.id();
        return visits.track(from, child, parent, record -> {
            meter.count(record.origin());
            int outer = running.enter(node);
            try {
                operator.accept(record);
            } catch (Exception e) {
                errors.handle(child, record, phase, e);
            }
            running.leave(outer);
        });
    }

    void defer(Node node, BooleanSupplier step) {
        deferred.add(new Deferred(node.id(), deferrals++, step));
    }

    /** Takes one step of deferred work, or else replays a dead letter; false if there is none. */
    boolean stepDeferred() {
        time.advanceIfHeld();
        Deferred work = deferred.poll();
        if (work != null && step(work)) {
            deferred.add(work);
        } else if (work == null && finished.isBehind() && !busy()) {
            finished.onRest();
        }
        return work != null || replays.step();
    }

    private boolean step(Deferred work) {
        int outer = probe.enter(work.node());
        boolean more = work.step().getAsBoolean();
        probe.leave(outer);
        return more;
    }

    /** Whether an operator wants no more input for now. */
    boolean full() {
        for (int i = 0; i < async.size(); i++) {
            if (async.get(i).full()) {
                return true;
            }
        }
        return false;
    }

    /** Whether an admitted record is unfinished. */
    boolean busy() {
        return !async.isEmpty() && async.stream().anyMatch(AsyncOperator::busy);
    }

    /** Whether no record is on its way anywhere. */
    boolean atRest() {
        return deferred.isEmpty() && !busy();
    }

    /** Drains the asynchronous operators; true once none is busy. */
    boolean drain() {
        return drain(async);
    }

    /** Drains those whose results another input's records could overtake; true once none of them is busy. */
    boolean drainUpstreamOfMerges() {
        return drain(asyncUpstreamOfMerges);
    }

    private static boolean drain(List<AsyncOperator<?, ?>> upstreamFirst) {
        for (int i = 0; i < upstreamFirst.size(); i++) {
            upstreamFirst.get(i).drain();
            if (upstreamFirst.get(i).busy()) {
                return false;
            }
        }
        return true;
    }

    /** Roughly the heap that the open epoch holds; zero if it has nothing to write. */
    long epochBytes() {
        return output.bytes() + output.retainedBytes() + stores.changedBytes();
    }

    /**
     * Whether the open epoch has reached a limit, or gains nothing by growing. Changed rows and retained updates conflate
     * while they wait, but finished output only outlives young collections.
     */
    boolean epochFull(long limit) {
        long conflating = output.retainedBytes() + stores.changedBytes();
        return retries.epochFull()
                || output.bytes()
                        >= Math.min(limit - conflating, AMPLE_OUTPUT_BYTES + OUTPUT_PER_CONFLATING_BYTE * conflating);
    }

    Epoch seal() {
        // What a flush defers is housekeeping, and no record's effect.
        boolean wasAtRest = atRest();
        long bytes = epochBytes();
        operators.values().forEach(Operator::flush);
        stepLimit.onSeal();
        raisedPositions.clear();
        PendingWatermarks unannounced = time.seal(timers.now());
        for (SourceReader reader : inputs().readers()) {
            unannounced = reader.input().save(reader.topic().topic(), unannounced);
        }
        Map<TopicPartition, Long> offsets = inputs().seal();
        if (timed != null) {
            unannounced = timed.seal(offsets, unannounced, wasAtRest);
        }
        return sealStores(offsets, finished.seal(offsets, unannounced, wasAtRest), bytes);
    }

    /** Whether the work that the last epoch left is done, which readers learn only from another commit. */
    boolean hasFinishedLeftWork() {
        return atRest() && (finished.isBehind() || (timed != null && timed.canAdvance()));
    }

    /** Seals an epoch of a fill, which leaves the task's offsets and what is committed with them as they are. */
    Epoch sealFill(Map<TopicPartition, Long> offsets, PendingWatermarks unannounced) {
        long bytes = epochBytes();
        operators.values().forEach(Operator::flush);
        stepLimit.onSeal();
        time.seal(timers.now());
        return sealStores(offsets, unannounced, bytes);
    }

    private Epoch sealStores(Map<TopicPartition, Long> offsets, PendingWatermarks unannounced, long bytes) {
        List<Epoch.Changes> changes = stores.seal(id.partition(), output.maxRecordBytes(), errors);
        if (filling) {
            changes.replaceAll(own -> new Epoch.Changes(
                    own.store(), own.records().stream().map(FillMark::on).toList()));
        }
        errors.rethrowFatal();
        retries.onSealed();
        replays.onSealed();
        return new Epoch(id, output.seal(), changes, offsets, unannounced, bytes);
    }

    void close() {
        partitions.forEach(InputPartition::close);
        operators.forEach((node, operator) -> {
            try {
                operator.close();
            } catch (Exception e) {
                LOG.warn("Closing {} of task {} failed", node, id, e);
            }
        });
        stores.close();
    }

    /** Closes an input when the pipeline closes. */
    void closeWith(InputPartition input) {
        partitions.add(input);
    }

    boolean isFilling() {
        return filling;
    }

    Operator<?, ?> operator(Node node) {
        return Objects.requireNonNull(operators.get(node));
    }

    TaskProbe probe() {
        return probe;
    }

    /** Null if tracing is off. */
    @Nullable
    TaskTracer tracer() {
        return tracer;
    }

    /** The record, with the headers of the current trace if there is one. */
    OutputRecord traced(OutputRecord record) {
        return tracer == null ? record : tracer.sending(record);
    }

    void onFailure(Node operator, Throwable cause) {
        probe.onFailure(operator, cause);
        if (tracer != null) {
            tracer.onFailure(cause);
        }
    }

    Map<Node, Operator<?, ?>> operators() {
        return operators;
    }

    Rounds rounds() {
        return rounds;
    }

    long position() {
        return position;
    }

    /** Keeps the position of a record that is out of order, for the results of its asynchronous calls. */
    void rememberPosition(StreamRecord<?, ?> record) {
        if (position != record.timestamp() && !async.isEmpty()) {
            raisedPositions.put(record.origin(), position);
        }
    }

    /** The position of the input that a call's result stems from. */
    long positionOf(StreamRecord<?, ?> result) {
        return raisedPositions.isEmpty()
                ? result.timestamp()
                : raisedPositions.getOrDefault(result.origin(), result.timestamp());
    }

    void setPosition(long current) {
        position = current;
    }

    InputMerger inputs() {
        return Objects.requireNonNull(inputs);
    }

    LateRecordLog lateRecords() {
        return lateRecords;
    }

    ClockWiring wiring() {
        return Objects.requireNonNull(wiring);
    }

    /** Null if the stage has none. */
    @Nullable
    LaggingJoins laggingJoins() {
        return laggingJoins;
    }

    Ordering ordering() {
        return ordering;
    }

    Plan plan() {
        return plan;
    }

    TaskId id() {
        return id;
    }

    TaskEnvironment environment() {
        return environment;
    }

    Executor mailbox() {
        return mailbox;
    }

    ProcessingTimers timers() {
        return timers;
    }

    TaskStores stores() {
        return stores;
    }

    OutputBuffer output() {
        return output;
    }

    TaskMeters meters() {
        return meters;
    }

    ErrorHandler errors() {
        return errors;
    }

    Replayer replays() {
        return replays;
    }

    Visits visits() {
        return visits;
    }

    RetryState retries() {
        return retries;
    }

    StepLimit stepLimit() {
        return stepLimit;
    }

    TaskTime time() {
        return time;
    }
}
