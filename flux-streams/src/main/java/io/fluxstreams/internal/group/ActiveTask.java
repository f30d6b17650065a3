package io.fluxstreams.internal.group;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.commit.Committer;
import io.fluxstreams.internal.engine.Engine.Written;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.kafka.GroupMember;
import io.fluxstreams.internal.kafka.OffsetGoneException;
import io.fluxstreams.internal.kafka.PartitionReader;
import io.fluxstreams.internal.kafka.Retries;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.restore.LocalStore;
import io.fluxstreams.internal.restore.StoreRestoration;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.store.StorePartition;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.task.Epoch;
import io.fluxstreams.internal.task.Task;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;

/**
 * One unbroken ownership of a task. It finds the committed offsets, then restores the stores, commits the offsets if
 * they are new, and runs. The order matters: once the offsets are stable, no earlier owner can add to the changelogs.
 *
 * <p>Dropping it is final and discards all that is uncommitted. To recover is to drop it and make another.
 */
public final class ActiveTask implements Committer.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(ActiveTask.class);

    /** Hears of a task, on any thread. */
    interface Listener {
        /** The stores are restored and the offsets committed, so the task can be {@linkplain #run run}. */
        void prepared(ActiveTask task);

        /** The task has dropped itself, and can start again from Kafka. */
        void interrupted(ActiveTask task, Throwable cause);

        /** The task has dropped itself because of its code or its input. */
        void failed(ActiveTask task, Throwable cause);
    }

    private final InstanceContext services;
    private final Committer committer;
    private final Plan plan;
    private final TaskId id;
    private final Listener listener;
    private final Map<StoreSpec<?>, LocalStore.Lease> leases = new HashMap<>();
    private final Map<StoreSpec<?>, ByteStore> stores = new HashMap<>();
    private final Disposable.Composite resources = Disposables.composite();
    private final Epochs epochs = new Epochs();
    private final TaskLag backlog = new TaskLag();

    /** One for the epochs that may still come, and one for each that is being committed. */
    private final AtomicInteger unfinished = new AtomicInteger(1);

    private final CompletableFuture<Void> finished = new CompletableFuture<>();
    private volatile PendingWatermarks inherited = PendingWatermarks.NONE;
    private volatile @Nullable Task task;
    private volatile boolean hasCommitted;

    /** Takes the task's stores and starts preparing. Call on the poll thread. */
    ActiveTask(InstanceContext services, Committer committer, Plan plan, TaskId id, Listener listener) {
        this.services = services;
        this.committer = committer;
        this.plan = plan;
        this.id = id;
        this.listener = listener;
        for (StoreSpec<?> spec : plan.stageOf(id).stores()) {
            LocalStore store = services.stores().get(new StorePartition(spec.name(), id.partition()));
            leases.put(spec, store.lease(spec.inMemory()));
        }
        resources.add(epochs);
        committer
                .settled()
                .thenApplyAsync(none -> locate(), services.threads().lookups)
                .thenCompose(start -> restore().thenRun(() -> commitStart(start)))
                .exceptionally(this::notPrepared);
    }

    TaskId id() {
        return id;
    }

    public List<TopicPartition> inputs() {
        return plan.stageOf(id).partitionsOf(id.partition());
    }

    List<StorePartition> shards() {
        return leases.keySet().stream()
                .map(spec -> new StorePartition(spec.name(), id.partition()))
                .toList();
    }

    public TaskLag lag() {
        return backlog;
    }

    /** The task, once it runs. */
    @Nullable
    Task task() {
        return task;
    }

    /** Whether an epoch of the task's own has gone all the way to the stores. */
    boolean hasCommitted() {
        return hasCommitted;
    }

    @Override
    public boolean isOwned() {
        return !resources.isDisposed();
    }

    /** Makes the task, for the caller to tell it the group's condition before {@link #run}. */
    Task create(Executor worker) {
        Task created =
                new Task(plan, id, services.environment(), spec -> Objects.requireNonNull(stores.get(spec)), worker);
        task = created;
        return created;
    }

    /** Call on the poll thread. */
    void run(GroupMember group) {
        Map<TopicPartition, Task.Input> inputs = new HashMap<>();
        backlog.committedOffsets().forEach((partition, offset) -> {
            PartitionReader feed = group.open(partition, offset);
            hold(feed::close);
            backlog.addReader(partition, feed);
            inputs.put(partition, new Task.Input(offset, batches(feed)));
        });
        Objects.requireNonNull(task).run(inputs, inherited).subscribe(epochs);
    }

    /**
     * Lets the task commit what it has, and then drops it.
     *
     * @param drain how long its calls may take before they are cancelled, with all that is not sealed
     * @param limit how long until it is dropped in any case
     */
    CompletableFuture<Void> retire(Duration drain, Duration limit) {
        Task running = task;
        if (running == null) {
            drop();
        } else if (isOwned()) {
            running.finish();
            hold(services.threads().timers.schedule(epochs::cancel, drain.toMillis(), TimeUnit.MILLISECONDS));
            hold(services.threads().timers.schedule(this::giveUp, limit.toMillis(), TimeUnit.MILLISECONDS));
        }
        return finished;
    }

    void drop() {
        resources.dispose();
        leases.values().forEach(LocalStore.Lease::end);
        finished.complete(null);
    }

    void condemnStores() {
        leases.values().forEach(LocalStore.Lease::markCorrupted);
    }

    @Override
    public void committed(Epoch epoch, List<Written> changelogEnds, long beganAt) {
        if (!isOwned()) {
            return;
        }
        try {
            for (int i = 0; i < changelogEnds.size(); i++) {
                write(epoch.changes().get(i), changelogEnds.get(i).offset(), beganAt);
            }
        } catch (RuntimeException e) {
            uncertain(e);
            return;
        }
        backlog.setCommittedOffsets(epoch.offsets());
        if (task == null) {
            listener.prepared(this);
        } else {
            hasCommitted = true;
            epochs.request(1);
            finishOne();
        }
    }

    @Override
    public void uncertain(Throwable cause) {
        if (isOwned()) {
            drop();
            listener.interrupted(this, cause);
        }
    }

    private StartingOffsets locate() {
        return Retries.retryWhile(
                this::isOwned,
                () -> StartingOffsets.find(
                        services.admin(), plan, id, services.config().offsetReset()));
    }

    private CompletableFuture<Void> restore() {
        List<CompletableFuture<Void>> loading = new ArrayList<>();
        leases.forEach((spec, lease) -> {
            StoreRestoration replay =
                    services.restorer().restore(spec, id.partition(), lease, StoreRestoration.Role.ACTIVE);
            hold(replay::cancel);
            loading.add(replay.caughtUp());
        });
        return CompletableFuture.allOf(loading.toArray(CompletableFuture<?>[]::new));
    }

    private void commitStart(StartingOffsets start) {
        leases.forEach((spec, lease) -> stores.put(spec, lease.store()));
        plan.globalTables()
                .forEach(table -> stores.put(table.store(), services.restorer().global(table.name())));
        backlog.setCommittedOffsets(start.offsets());
        inherited = start.unannounced();
        if (start.committed()) {
            listener.prepared(this);
        } else {
            committer.submit(this, new Epoch(id, List.of(), List.of(), start.offsets(), inherited, 0));
        }
    }

    private @Nullable Void notPrepared(Throwable failure) {
        fail(failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure);
        return null;
    }

    private Flux<RecordBatch> batches(PartitionReader feed) {
        String group = plan.applicationId();
        return feed.batches()
                .onErrorMap(
                        OffsetGoneException.class,
                        gone -> new FluxStreamsException(
                                gone.getMessage() + " That is where the application must read on, so input may be lost."
                                        + " To accept that, move the offset with kafka-consumer-groups --group " + group
                                        + " --reset-offsets. Otherwise reset the application.",
                                gone));
    }

    private void write(Epoch.Changes changes, long lastOffset, long beganAt) {
        if (lastOffset < 0) {
            throw new FluxStreamsException("The brokers did not say at which offset they wrote the changelog.");
        }
        LocalStore.Lease lease = Objects.requireNonNull(leases.get(changes.store()));
        Batch batch = new Batch();
        for (OutputRecord record : changes.records()) {
            RowLayout.apply(batch, Objects.requireNonNull(record.key()), record.value(), record.timestamp());
        }
        lease.write(
                batch, new Checkpoint(lease.checkpoint().topicId(), beganAt, Map.of(id.partition(), lastOffset + 1)));
    }

    private void hold(Disposable resource) {
        if (!resources.add(resource)) {
            resource.dispose();
        }
    }

    private void finishOne() {
        if (unfinished.decrementAndGet() == 0) {
            drop();
        }
    }

    private void giveUp() {
        drop();
        LOG.warn("Task {} could not commit in time. Its next owner repeats the uncommitted work.", id);
    }

    private void fail(Throwable cause) {
        if (isOwned()) {
            drop();
            listener.failed(this, cause);
        }
    }

    private final class Epochs extends BaseSubscriber<Epoch> {
        @Override
        protected void hookOnSubscribe(Subscription subscription) {
            request(1);
        }

        @Override
        protected void hookOnNext(Epoch epoch) {
            unfinished.incrementAndGet();
            committer.submit(ActiveTask.this, epoch);
        }

        @Override
        protected void hookOnError(Throwable failure) {
            fail(failure);
        }

        @Override
        protected void hookOnComplete() {
            finishOne();
        }

        @Override
        protected void hookOnCancel() {
            if (isOwned()) {
                finishOne();
            }
        }
    }
}
