package io.fluxstreams.internal.group;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.commit.Committer;
import io.fluxstreams.internal.engine.Engine.Written;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.kafka.ExpectedTopic;
import io.fluxstreams.internal.kafka.OffsetGoneException;
import io.fluxstreams.internal.kafka.PartitionReader;
import io.fluxstreams.internal.kafka.Poller;
import io.fluxstreams.internal.kafka.Retries;
import io.fluxstreams.internal.kafka.TopicRecreatedException;
import io.fluxstreams.internal.lineage.GroupLineage;
import io.fluxstreams.internal.lineage.StoreChange;
import io.fluxstreams.internal.lineage.TaskLineage;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.restore.LocalStore;
import io.fluxstreams.internal.restore.StoreRestoration;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.store.StorePartition;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.task.Epoch;
import io.fluxstreams.internal.task.Obstacle;
import io.fluxstreams.internal.task.Task;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.status.Health;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/**
 * One unbroken ownership of a task. It finds the committed offsets, then restores the stores, commits the offsets if
 * they are new, and runs. The order matters: once the offsets are stable, no earlier owner can add to the changelogs.
 *
 * <p>Closing it is final and discards all that is uncommitted. To restart a task is to close this and make another.
 *
 * <p>The methods are grouped by the thread that calls them. The threads coordinate through one atomic {@link State}.
 */
public final class ActiveTask implements Committer.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(ActiveTask.class);

    /** With so many records waiting, more epochs will follow at once, and the stores may write several as one. */
    private static final long MIN_BACKLOG = 1_000;

    /** Called on any thread. */
    interface Listener {
        /** The stores are restored and the offsets committed, so the task can be {@linkplain #start started}. */
        void onPrepared(ActiveTask task);

        /** The task has closed itself, and can start again from Kafka. */
        void onRestartNeeded(ActiveTask task, Throwable cause);

        /** The task has closed itself because of its code, its input or its disk. */
        void onFailed(ActiveTask task, Throwable cause);
    }

    /** Each method is an event, and gives the state after it. Closing leads from any state to {@link #CLOSED}. */
    private enum State {
        /** Finding the offsets, restoring the stores, or committing the starting offsets. */
        PREPARING,
        /** Processing, with no epoch at the committer. */
        RUNNING,
        /** Processing, while the committer has the previous epoch. */
        COMMITTING,
        /** No longer processing, while the committer has the last epoch. */
        COMMITTING_LAST,
        CLOSED;

        State started() {
            return this == PREPARING ? RUNNING : this;
        }

        State epochSealed() {
            return this == RUNNING ? COMMITTING : this;
        }

        State epochCommitted() {
            return this == COMMITTING ? RUNNING : this == COMMITTING_LAST ? CLOSED : this;
        }

        State processingEnded() {
            return this == COMMITTING ? COMMITTING_LAST : this == RUNNING ? CLOSED : this;
        }
    }

    /** What was committed with the rows that the stores hold. */
    private record Applied(Map<TopicPartition, Long> offsets, PendingWatermarks metadata) {}

    private final InstanceContext context;
    private final Lanes.Lane lane;
    private final Committer committer;
    private final Plan plan;
    private final TaskId id;
    private final Listener listener;
    private final Map<StoreSpec<?>, LocalStore.Lease> leases = new HashMap<>();
    private final Map<StoreSpec<?>, ByteStore> stores = new HashMap<>();
    private final Disposable.Composite resources = Disposables.composite();
    private final EpochSubscriber epochs = new EpochSubscriber();
    private final TaskLag lag = new TaskLag();
    private final long createdAt = System.nanoTime();
    private final AtomicReference<State> state = new AtomicReference<>(State.PREPARING);
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private volatile PendingWatermarks inherited = PendingWatermarks.NONE;
    private volatile Map<String, Uuid> topicIds = Map.of();
    private volatile @Nullable Task task;
    private volatile Applied applied = new Applied(Map.of(), PendingWatermarks.NONE);
    private volatile boolean hasCommitted;
    private volatile long sealedAt;
    private volatile @Nullable TaskLineage lineage;
    private volatile Set<String> incomplete = Set.of();

    // On the poll thread.

    /**
     * Takes the task's stores and starts preparing.
     *
     * @param earlierAttempts completes when no earlier owner on this instance can commit any more
     */
    ActiveTask(
            InstanceContext context,
            Lanes.Lane lane,
            CompletableFuture<Void> earlierAttempts,
            Plan plan,
            TaskId id,
            Listener listener) {
        this.context = context;
        this.lane = lane;
        this.committer = lane.committer();
        this.plan = plan;
        this.id = id;
        this.listener = listener;
        for (StoreSpec<?> spec : plan.stageOf(id).stores()) {
            LocalStore store = context.stores().get(new StorePartition(spec.name(), id.partition()));
            leases.put(spec, store.lease(spec.inMemory()));
        }
        resources.add(epochs);
        earlierAttempts
                .thenApplyAsync(none -> findStartingOffsets(), context.threads().lookups)
                .thenCompose(start -> restoreStores().thenRun(() -> commitStartingOffsets(start)))
                .exceptionally(this::onPrepareFailed);
    }

    /** @param configure is given the task before it runs */
    void start(Executor worker, Consumer<Task> configure) {
        if (transition(State::started) != State.RUNNING) {
            return;
        }
        Task created =
                new Task(plan, id, context.environment(), spec -> Objects.requireNonNull(stores.get(spec)), worker);
        created.setEpochLimit(committer.epochLimit(id));
        configure.accept(created);
        Map<TopicPartition, Task.Input> inputs = new HashMap<>();
        lag.committedOffsets().forEach((partition, offset) -> {
            Disposable.Swap open = Disposables.swap();
            disposeOnClose(open);
            inputs.put(partition, new Task.Input(offset, from -> read(partition, from, open)));
        });
        Flux<Epoch> running = created.run(inputs, inherited, lineage);
        task = created;
        running.subscribe(epochs);
    }

    /**
     * Lets the task commit what it has, and then closes it.
     *
     * @param drain how long its calls may take before they are cancelled, with all that is not sealed
     * @param timeout how long until it is closed in any case
     */
    CompletableFuture<Void> closeGracefully(Duration drain, Duration timeout) {
        Task running = task;
        if (running == null) {
            close();
        } else if (isOwned()) {
            running.finish();
            Scheduler timers = context.threads().timers;
            disposeOnClose(timers.schedule(epochs::cancel, drain.toMillis(), TimeUnit.MILLISECONDS));
            disposeOnClose(timers.schedule(this::onCloseTimeout, timeout.toMillis(), TimeUnit.MILLISECONDS));
        }
        return closed;
    }

    void markStoresCorrupted() {
        leases.values().forEach(LocalStore.Lease::markCorrupted);
    }

    /** Opens the reader on its consumer's thread, where a closed task cannot take a partition from its successor. */
    private Flux<RecordBatch> read(TopicPartition partition, long offset, Disposable.Swap open) {
        Poller consumer = lane.consumer();
        String topic = partition.topic();
        ExpectedTopic expected =
                new ExpectedTopic(topic, topicId(topic), context.admin().topicIds());
        return Mono.<PartitionReader>create(opened -> consumer.execute(() -> {
                    if (isOwned()) {
                        PartitionReader reader = consumer.open(partition, offset, expected);
                        open.update(reader::close);
                        lag.addReader(partition, reader);
                        opened.success(reader);
                    }
                }))
                .flatMapMany(this::batches)
                .onErrorMap(TopicRecreatedException.class, cause -> StartingOffsets.explain(plan, topic, cause));
    }

    private Flux<RecordBatch> batches(PartitionReader reader) {
        String group = plan.applicationId();
        return reader.batches()
                .onErrorMap(
                        OffsetGoneException.class,
                        gone -> new FluxStreamsException(
                                gone.getMessage() + " That is where the application must read on, so input may be lost."
                                        + " To accept that, move the offset with kafka-consumer-groups --group " + group
                                        + " --reset-offsets. Otherwise reset the application.",
                                gone));
    }

    // While preparing: on a lookup thread, and then on the thread that finishes the last restore.

    private StartingOffsets findStartingOffsets() {
        return Retries.retryWhile(this::isOwned, () -> {
            context.admin().requireAdmission();
            StartingOffsets start = StartingOffsets.find(
                    context.admin(), plan, id, context.config().offsetReset());
            TaskLineage found = findLineage(start);
            incomplete = found.filling();
            lineage = found;
            return start;
        });
    }

    private TaskLineage findLineage(StartingOffsets start) {
        GroupLineage group = context.lineage().since(createdAt, plan);
        TaskLineage found = new TaskLineage(group, id, start.found(), Map.of());
        if (found.next() != null) {
            // Only a fill needs to know where the topics start.
            found = new TaskLineage(group, id, start.found(), context.admin().startOffsets(inputs()));
            found.learnCompactionLags(context.admin()::compactionLag);
        }
        StoreChange.requireNoneRefused(found.changes());
        if (!found.isRecorded()) {
            LOG.warn("Task {} feeds too many stores to record them. A table that is added to it will be refused.", id);
        }
        return found;
    }

    private CompletableFuture<Void> restoreStores() {
        List<CompletableFuture<Void>> restorations = new ArrayList<>();
        leases.forEach((spec, lease) -> {
            StoreRestoration restoration =
                    context.restorer().restore(spec, id.partition(), lease, StoreRestoration.Role.ACTIVE);
            disposeOnClose(restoration::cancel);
            restorations.add(restoration.caughtUp());
        });
        return CompletableFuture.allOf(restorations.toArray(CompletableFuture<?>[]::new));
    }

    private void commitStartingOffsets(StartingOffsets start) {
        leases.forEach((spec, lease) -> stores.put(spec, lease.store()));
        plan.globalTables()
                .forEach(table -> stores.put(table.store(), context.restorer().global(table.name())));
        lag.setCommittedOffsets(start.offsets());
        applied = new Applied(start.offsets(), start.unannounced());
        inherited = start.unannounced();
        topicIds = start.topicIds();
        Map<TopicPartition, InputLineage> fed = Objects.requireNonNull(lineage).toCommit();
        if (start.isCommittedWith(fed)) {
            listener.onPrepared(this);
        } else {
            committer.submit(this, new Epoch(id, List.of(), List.of(), start.offsets(), inherited, 0, fed));
        }
    }

    private @Nullable Void onPrepareFailed(Throwable failure) {
        fail(failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure);
        return null;
    }

    // On the task's worker, except that any thread may cancel.

    private final class EpochSubscriber extends BaseSubscriber<Epoch> {
        @Override
        protected void hookOnSubscribe(Subscription subscription) {
            request(1);
        }

        @Override
        protected void hookOnNext(Epoch epoch) {
            sealedAt = System.nanoTime();
            if (transition(State::epochSealed) == State.COMMITTING) {
                committer.submit(ActiveTask.this, epoch);
            }
        }

        @Override
        protected void hookOnError(Throwable failure) {
            fail(failure);
        }

        @Override
        protected void hookOnComplete() {
            transition(State::processingEnded);
        }

        @Override
        protected void hookOnCancel() {
            transition(State::processingEnded);
        }
    }

    // On the commit thread, or a store thread that it waits for.

    @Override
    public void onCommitted(Epoch epoch, List<Written> changelogEnds, long beganAt) {
        if (!isOwned()) {
            return;
        }
        boolean backlog = lag.records() - (sum(epoch.offsets()) - sum(lag.committedOffsets())) >= MIN_BACKLOG;
        try {
            for (int i = 0; i < changelogEnds.size(); i++) {
                writeStore(epoch.changes().get(i), changelogEnds.get(i).offset(), beganAt, backlog);
            }
        } catch (RuntimeException e) {
            restart(e);
            return;
        }
        lag.setCommittedOffsets(epoch.offsets());
        applied = new Applied(epoch.offsets(), epoch.unannounced());
        if (epoch.offsets().keySet().stream()
                .anyMatch(input -> epoch.unannounced().isMergedAhead(input.topic()))) {
            // A merge can get far while one waiting record keeps its offset where it is.
            lag.resetStallTimer();
        }
        Task running = task;
        if (running == null) {
            listener.onPrepared(this);
        } else if (transition(State::epochCommitted) == State.RUNNING) {
            hasCommitted = true;
            running.setEpochLimit(committer.epochLimit(id));
            epochs.request(1);
        }
    }

    @Override
    public void restart(Throwable cause) {
        if (close()) {
            listener.onRestartNeeded(this, cause);
        }
    }

    private static long sum(Map<TopicPartition, Long> offsets) {
        return offsets.values().stream().mapToLong(Long::longValue).sum();
    }

    private void writeStore(Epoch.Changes changes, long lastOffset, long beganAt, boolean backlog) {
        if (lastOffset < 0) {
            throw new FluxStreamsException("The brokers did not say at which offset they wrote the changelog.");
        }
        LocalStore.Lease lease = Objects.requireNonNull(leases.get(changes.store()));
        Batch batch = new Batch();
        for (OutputRecord record : changes.records()) {
            RowLayout.apply(batch, Objects.requireNonNull(record.key()), record.value(), record.timestamp());
        }
        Checkpoint next = new Checkpoint(lease.checkpoint().topicId(), beganAt, Map.of(id.partition(), lastOffset + 1));
        if (backlog) {
            lease.writeDeferred(batch, next);
        } else {
            lease.write(batch, next);
        }
    }

    // On any thread.

    public TaskId id() {
        return id;
    }

    Lanes.Lane lane() {
        return lane;
    }

    public List<TopicPartition> inputs() {
        return plan.stageOf(id).partitionsOf(id.partition());
    }

    List<StorePartition> storePartitions() {
        return leases.keySet().stream()
                .map(spec -> new StorePartition(spec.name(), id.partition()))
                .toList();
    }

    public void onEndOffsets() {
        Optional.ofNullable(task).ifPresent(Task::onEndOffsets);
    }

    public List<Health.Watermark> watermarks() {
        Task running = task;
        return running == null ? List.of() : running.watermarks();
    }

    /** The failure that the task is waiting to retry, if any. */
    public Optional<String> waitingFor() {
        return Optional.ofNullable(task).map(Task::waitingFor);
    }

    /** Whether the task is filling, and so leaves its input alone. It may be waiting for a deployment to go on. */
    boolean isFilling() {
        Task running = task;
        return running != null && !running.fills().isEmpty();
    }

    /** Whether this task has a partition of a store that is not whole yet. */
    public boolean isFilling(String store, int partition) {
        Task running = task;
        return partition == id.partition() && (running == null ? incomplete.contains(store) : running.isFilling(store));
    }

    /** If this task holds the store, the input offsets below which every record's effect is in it. Otherwise none. */
    public Map<TopicPartition, Long> appliedOffsets(String store, int partition) {
        Applied now = applied;
        boolean holds = id.partition() == partition
                && isOwned()
                && leases.keySet().stream().anyMatch(spec -> spec.name().equals(store));
        return holds ? now.metadata().progress(now.offsets()) : Map.of();
    }

    /** Why the task's last epoch has not committed, if that was sealed this long ago; otherwise null. */
    public @Nullable Obstacle commitObstacle(Duration age) {
        boolean overdue = state.get() == State.COMMITTING && System.nanoTime() - sealedAt >= age.toNanos();
        return overdue ? committer.obstacles().of(id) : null;
    }

    public TaskLag lag() {
        return lag;
    }

    /** The task, once it has started. */
    public @Nullable Task task() {
        return task;
    }

    /** Whether an epoch of the task's own has gone all the way to the stores. */
    boolean hasCommitted() {
        return hasCommitted;
    }

    @Override
    public Uuid topicId(String topic) {
        return topicIds.getOrDefault(topic, Uuid.ZERO_UUID);
    }

    @Override
    public boolean isOwned() {
        return state.get() != State.CLOSED;
    }

    /** Returns false if the task was closed already. Either way, its stores have been released on return. */
    boolean close() {
        boolean wasOpen = state.getAndSet(State.CLOSED) != State.CLOSED;
        resources.dispose();
        leases.values().forEach(LocalStore.Lease::end);
        closed.complete(null);
        return wasOpen;
    }

    private State transition(UnaryOperator<State> event) {
        State next = state.updateAndGet(event);
        if (next == State.CLOSED) {
            close();
        }
        return next;
    }

    private void fail(Throwable cause) {
        if (close()) {
            listener.onFailed(this, cause);
        }
    }

    private void onCloseTimeout() {
        if (close()) {
            LOG.warn("Task {} could not commit in time. Its next owner repeats the uncommitted work.", id);
        }
    }

    private void disposeOnClose(Disposable resource) {
        if (!resources.add(resource)) {
            resource.dispose();
        }
    }
}
