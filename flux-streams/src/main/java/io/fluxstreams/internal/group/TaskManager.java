package io.fluxstreams.internal.group;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.commit.Committer;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.engine.Lifecycle;
import io.fluxstreams.internal.group.assignment.AssignmentInfo;
import io.fluxstreams.internal.kafka.Causes;
import io.fluxstreams.internal.kafka.GroupMember;
import io.fluxstreams.internal.kafka.GroupMember.Share;
import io.fluxstreams.internal.kafka.Membership;
import io.fluxstreams.internal.kafka.TransactionWriter;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.restore.Standbys;
import io.fluxstreams.internal.store.StorePartition;
import io.fluxstreams.internal.task.Task;
import io.fluxstreams.internal.task.TaskSettings;
import io.fluxstreams.state.StoreException;
import io.fluxstreams.status.State;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps this instance's tasks and standbys equal to what the group has given it. All that changes here does so on the
 * poll thread, where ownership changes too; other threads post to it.
 */
public final class TaskManager implements GroupMember.Listener, ActiveTask.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(TaskManager.class);

    /** While tasks are being revoked the others get no new input, so their calls are not waited for long. */
    private static final Duration REVOKE_DRAIN = Duration.ofMillis(500);

    private static final Duration STOP_DRAIN = Duration.ofSeconds(3);
    private static final Duration RETIRE_LIMIT = Duration.ofSeconds(8);

    /**
     * How long to wait for the rebalance that a task's last owner asks for when it has let go. A static member that
     * restarts before then is handed the same assignment, has nothing to let go, and so would never ask.
     */
    private static final Duration HANDOVER_PATIENCE = Duration.ofSeconds(3);

    /** A stop waits for the pause between commits, so it stays short whatever the settings. */
    private static final Duration MAX_COMMIT_PAUSE = Duration.ofMillis(50);

    /** How often in a row a task's disk may fail it. */
    private static final int MAX_DISK_FAILURES = 5;

    private enum Phase {
        /** In a rebalance, or waiting for the next. Tasks that run go on. */
        JOINING,
        MEMBER,
        /** Retiring all tasks, to join with another plan. */
        REPLANNING,
        LEAVING
    }

    private final InstanceContext services;
    private final Lifecycle lifecycle;
    private final RebalanceProtocol peers;
    private final GroupMember group;
    private final Committer committer;
    private final Standbys standbys;
    private final Map<TaskId, ActiveTask> tasks = new ConcurrentHashMap<>();
    private final Map<TaskId, Integer> diskFailures = new HashMap<>();
    private final CompletableFuture<Void> noticeHeard = new CompletableFuture<>();
    private volatile Plan plan;
    private volatile @Nullable AssignmentInfo roster;
    private Phase phase = Phase.JOINING;
    private Set<TopicPartition> partitions = Set.of();
    private int generation;
    private long assignedAt;
    private boolean awaitsHandover;
    private boolean paused;
    private boolean connected = true;

    /** Opens the producer, which blocks. */
    public TaskManager(InstanceContext services, Lifecycle lifecycle, Plan plan, Supplier<TransactionWriter> writers) {
        this.services = services;
        this.lifecycle = lifecycle;
        this.plan = plan;
        EngineConfig config = services.config();
        peers = new RebalanceProtocol(services);
        standbys = new Standbys(services.stores(), services.restorer());
        group = new GroupMember(
                config.mainConsumer(),
                config.bufferBytes() / 4,
                services.meters().clients(),
                this);
        committer = new Committer(
                writers,
                config.exactlyOnce() ? null : group,
                pause(config.taskSettings()),
                services.meters(),
                services.threads(),
                lifecycle::fail);
        group.start();
    }

    private static Duration pause(TaskSettings settings) {
        return Collections.min(List.of(settings.commitSpacing(), settings.commitInterval(), MAX_COMMIT_PAUSE));
    }

    public Plan plan() {
        return plan;
    }

    @Nullable
    public AssignmentInfo assignment() {
        return roster;
    }

    public Collection<ActiveTask> tasks() {
        return tasks.values();
    }

    /** Joins the group with a plan, in place of any earlier one. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void join(Plan next) {
        group.execute(() -> {
            if (phase != Phase.LEAVING) {
                phase = Phase.REPLANNING;
                retire(List.copyOf(tasks.values()), REVOKE_DRAIN).thenRun(() -> group.execute(() -> adopt(next)));
            }
        });
    }

    /** Acts on whatever has changed outside the group: a pause, the contact with the brokers, a warm-up. */
    public void refresh() {
        group.execute(() -> {
            boolean fresh = services.liveness().isFresh();
            if (paused != lifecycle.isPaused() || connected != fresh) {
                paused = lifecycle.isPaused();
                connected = fresh;
                tasks.values().forEach(this::inform);
            }
            tasks.values().stream()
                    .filter(task ->
                            paused || task.task() == null || task.lag().records() == 0)
                    .forEach(task -> task.lag().resetStallTimer());
            AssignmentInfo current = roster;
            if (phase == Phase.MEMBER
                    && current != null
                    && hasWarmedUp(current.own().warming())) {
                phase = Phase.JOINING;
                group.rebalance("a standby has caught up");
            } else if (awaitsHandover && System.nanoTime() - assignedAt > HANDOVER_PATIENCE.toNanos()) {
                awaitsHandover = false;
                group.rebalance("a task is still between two owners");
            }
            report();
        });
    }

    /** Ends every task, after a last commit unless the instance has failed, and leaves the group. Blocks. */
    public void close() throws InterruptedException {
        CompletableFuture<Void> retired = CompletableFuture.completedFuture(this)
                .thenComposeAsync(self -> giveNotice(), group::execute)
                .thenComposeAsync(
                        heard -> {
                            if (lifecycle.hasFailed()) {
                                tasks.values().forEach(ActiveTask::drop);
                            }
                            return retire(List.copyOf(tasks.values()), STOP_DRAIN);
                        },
                        group::execute);
        try {
            // The poll thread goes on meanwhile: a commit may need it to finish a rebalance.
            CompletableFuture.anyOf(retired, group.closed()).join();
        } finally {
            tasks.values().forEach(ActiveTask::drop);
            try {
                committer.close();
            } finally {
                group.close().join();
            }
        }
    }

    /**
     * The others learn of a departure only by their next heartbeat. So the tasks work on until then, and stop only once
     * the others are waiting in the rebalance that the departure will complete.
     */
    private CompletableFuture<Void> giveNotice() {
        Duration period =
                phase == Phase.MEMBER && !tasks.isEmpty() && !lifecycle.hasFailed() ? peers.noticePeriod(roster) : null;
        phase = Phase.LEAVING;
        if (period == null) {
            return CompletableFuture.completedFuture(null);
        }
        group.rebalance("this instance is stopping");
        return noticeHeard.completeOnTimeout(null, period.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public byte[] joining() {
        if (lifecycle.hasFailed()) {
            // A static member that was replaced would otherwise take its place back, and end its successor too.
            throw new CancellationException("The instance has failed, and does not join again.");
        }
        awaitsHandover = false;
        if (phase == Phase.MEMBER) {
            phase = Phase.JOINING;
            report();
        }
        return peers.offer(plan, phase == Phase.LEAVING).encode();
    }

    @Override
    public Map<String, Share> lead(Map<String, Share> members) {
        return peers.lead(members);
    }

    @Override
    public void revoked(Set<TopicPartition> gone, Membership membership) {
        committer.setMembership(membership);
        partitions = partitions.stream().filter(next -> !gone.contains(next)).collect(Collectors.toSet());
        List<ActiveTask> leaving = tasks.values().stream()
                .filter(task -> !Collections.disjoint(task.inputs(), gone))
                .toList();
        // After a failure there may be no committer to wait for.
        group.await(CompletableFuture.anyOf(retire(leaving, REVOKE_DRAIN), lifecycle.failed()));
        leaving.forEach(this::remove);
    }

    @Override
    public void lost() {
        if (!tasks.isEmpty() && phase != Phase.LEAVING) {
            LOG.warn("The group went on without this instance. It discards its uncommitted work, and joins again.");
        }
        partitions = Set.of();
        List.copyOf(tasks.values()).forEach(this::remove);
    }

    @Override
    public void assigned(Share share, Membership membership) {
        committer.setMembership(membership);
        generation = membership.generation();
        services.meters().rebalanced();
        tasks.values().forEach(this::inform);
        if (phase == Phase.LEAVING) {
            noticeHeard.complete(null);
        }
        if (phase == Phase.REPLANNING || phase == Phase.LEAVING) {
            return;
        }
        AssignmentInfo next = AssignmentInfo.decode(share.data());
        if (next.own().fingerprint() != peers.offer(plan, false).fingerprint()) {
            // The plan changed during the rebalance, or a static member was handed its predecessor's assignment.
            group.rebalance("the assignment was made for another plan or instance");
            return;
        }
        peers.fenceDeparted(roster, next);
        if (!next.settled() && (roster == null || roster.settled())) {
            // Only once: a slow member that misses its assignment by this must get the time to fetch the next.
            group.rebalance("a task is between two owners");
        }
        roster = next;
        assignedAt = System.nanoTime();
        partitions = share.partitions();
        phase = next.settled() ? Phase.MEMBER : Phase.JOINING;
        awaitsHandover = !next.settled();
        reconcile(next.own());
        LOG.info(
                "Generation {}: running tasks {}.",
                generation,
                tasks.keySet().stream().sorted().toList());
    }

    @Override
    public void failed(Throwable cause) {
        lifecycle.fail(cause);
    }

    @Override
    public void prepared(ActiveTask task) {
        group.execute(() -> {
            if (task.isOwned()) {
                task.create(services.threads().assignWorker(task.id()));
                inform(task);
                task.run(group);
                report();
            }
        });
    }

    @Override
    public void interrupted(ActiveTask task, Throwable cause) {
        group.execute(() -> recover(task, cause));
    }

    @Override
    public void failed(ActiveTask task, Throwable cause) {
        if (Causes.find(cause, StoreException.class) != null) {
            interrupted(task, cause);
        } else {
            lifecycle.fail(cause);
        }
    }

    private void recover(ActiveTask task, Throwable cause) {
        StoreException disk = Causes.find(cause, StoreException.class);
        boolean damaged = disk != null && disk.reason() == StoreException.Reason.DAMAGED;
        if (damaged) {
            task.condemnStores();
        }
        if (task.hasCommitted()) {
            diskFailures.remove(task.id());
        }
        if (disk != null && diskFailures.merge(task.id(), 1, Integer::sum) >= MAX_DISK_FAILURES) {
            if (damaged) {
                // Its own stores were new each time, so the damage is in one that it shares.
                services.stores().markGlobalsCorrupted();
            }
            lifecycle.fail(new FluxStreamsException(
                    "Task " + task.id() + " keeps failing on its state: " + disk.getMessage(), cause));
        } else if (tasks.get(task.id()) == task && (phase == Phase.MEMBER || phase == Phase.JOINING)) {
            LOG.warn("Task {} starts again from what Kafka has committed, after {}", task.id(), Causes.describe(cause));
            services.meters().recovered();
            remove(task);
            activate(task.id());
            report();
        }
    }

    private void adopt(Plan next) {
        if (phase == Phase.LEAVING) {
            return;
        }
        List.copyOf(tasks.values()).forEach(this::remove);
        plan = next;
        Set<String> topics = next.stages().stream()
                .flatMap(stage -> stage.inputs().stream())
                .map(Stage.Input::topic)
                .collect(Collectors.toSet());
        group.subscribe(topics);
        phase = topics.isEmpty() ? Phase.MEMBER : Phase.JOINING;
        paused = lifecycle.isPaused();
        if (topics.isEmpty()) {
            roster = null;
            standbys.follow(next, Set.of());
            services.stores().releaseAllExcept(Set.of(), services.threads().disk);
        }
        report();
    }

    private void reconcile(AssignmentInfo.MemberStores seat) {
        Set<StorePartition> standby = new HashSet<>(seat.standby());
        standby.removeAll(seat.active());
        standbys.follow(plan, standby);
        for (TaskId id : plan.tasks()) {
            List<TopicPartition> inputs = plan.stageOf(id).partitionsOf(id.partition());
            if (!tasks.containsKey(id) && !inputs.isEmpty() && partitions.containsAll(inputs)) {
                activate(id);
            }
        }
        Set<StorePartition> kept = new HashSet<>(standby);
        tasks.values().forEach(task -> kept.addAll(task.shards()));
        services.stores().releaseAllExcept(kept, services.threads().disk);
        report();
    }

    private void activate(TaskId id) {
        tasks.put(id, new ActiveTask(services, committer, plan, id, this));
    }

    private void remove(ActiveTask task) {
        task.drop();
        if (tasks.remove(task.id(), task)) {
            services.threads().releaseWorker(task.id());
        }
    }

    private static CompletableFuture<Void> retire(List<ActiveTask> leaving, Duration drain) {
        return CompletableFuture.allOf(
                leaving.stream().map(task -> task.retire(drain, RETIRE_LIMIT)).toArray(CompletableFuture<?>[]::new));
    }

    private void inform(ActiveTask active) {
        Task task = active.task();
        if (task != null) {
            task.setGeneration(generation);
            task.setPaused(paused);
            task.setConnected(connected);
        }
    }

    private boolean hasWarmedUp(Set<StorePartition> warming) {
        long acceptable = services.config().acceptableRecoveryLag();
        // The leader may find a task ready, though others of this instance's warm-ups are not.
        boolean overdue = Duration.ofNanos(System.nanoTime() - assignedAt)
                        .compareTo(services.config().probingRebalanceInterval())
                > 0;
        return !warming.isEmpty()
                && (overdue
                        || warming.stream().allMatch(shard -> services.stores().isCaughtUp(shard, acceptable)));
    }

    private void report() {
        if (phase != Phase.MEMBER && roster == null) {
            return;
        }
        List<ActiveTask> waiting =
                tasks.values().stream().filter(task -> task.task() == null).toList();
        if (waiting.stream().anyMatch(task -> !task.shards().isEmpty())) {
            lifecycle.transitionTo(State.RESTORING);
        } else if (phase != Phase.MEMBER || !waiting.isEmpty()) {
            lifecycle.transitionTo(State.REBALANCING);
        } else {
            lifecycle.transitionTo(paused ? State.PAUSED : State.RUNNING);
        }
    }
}
