package io.fluxstreams.internal.group;

import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.engine.Lifecycle;
import io.fluxstreams.internal.group.assignment.AssignmentInfo;
import io.fluxstreams.internal.kafka.GroupMember;
import io.fluxstreams.internal.kafka.GroupMember.MemberData;
import io.fluxstreams.internal.kafka.Membership;
import io.fluxstreams.internal.kafka.TransactionWriter;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.restore.Standbys;
import io.fluxstreams.internal.store.StorePartition;
import io.fluxstreams.status.State;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps this instance's tasks and standbys equal to what the group has given it. All that changes here does so on the
 * poll thread, where ownership changes too; other threads post to it.
 */
public final class TaskManager implements GroupMember.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(TaskManager.class);

    /** How long revoked tasks may wait for their calls. It is short, since no task gets input meanwhile. */
    private static final Duration REVOKE_DRAIN = Duration.ofMillis(500);

    private static final Duration STOP_DRAIN = Duration.ofSeconds(3);

    /**
     * A task moves in two rebalances, and its old owner asks for the second. A static member that restarts between the two
     * has nothing to revoke, and never asks. So any member asks after this long.
     */
    private static final Duration HANDOVER_TIMEOUT = Duration.ofSeconds(3);

    private enum Phase {
        /** In a rebalance, or waiting for the next. Tasks that run go on. */
        JOINING,
        MEMBER,
        /** Closing all tasks, to join with another plan. */
        REPLANNING,
        LEAVING
    }

    private final InstanceContext context;
    private final Lifecycle lifecycle;
    private final RebalanceProtocol protocol;
    private final GroupMember consumer;
    private final Lanes lanes;
    private final Standbys standbys;
    private final ActiveTasks tasks;
    private final CompletableFuture<Void> leaveAnnounced = new CompletableFuture<>();
    private volatile Plan plan;
    private volatile @Nullable AssignmentInfo assignment;
    private Phase phase = Phase.JOINING;
    private long assignedAt;
    private boolean awaitsHandover;

    /** Opens the producers, which blocks. The function is given a producer's properties. */
    public TaskManager(
            InstanceContext context,
            Lifecycle lifecycle,
            Plan plan,
            Function<Map<String, Object>, TransactionWriter> openWriter) {
        this.context = context;
        this.lifecycle = lifecycle;
        this.plan = plan;
        EngineConfig config = context.config();
        protocol = new RebalanceProtocol(context);
        standbys = new Standbys(context.stores(), context.restorer());
        consumer = new GroupMember(
                config.mainConsumer(),
                context.environment().buffers(),
                context.meters().clients(),
                this);
        lanes = new Lanes(context, plan, consumer, openWriter, lifecycle::fail);
        tasks = new ActiveTasks(context, lifecycle, consumer, lanes, this::updateState);
        consumer.start();
    }

    public Plan plan() {
        return plan;
    }

    @Nullable
    public AssignmentInfo assignment() {
        return assignment;
    }

    public Collection<ActiveTask> tasks() {
        return tasks.all();
    }

    /** Joins the group with a plan, in place of any earlier one. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void join(Plan next) {
        consumer.execute(() -> {
            if (phase != Phase.LEAVING) {
                phase = Phase.REPLANNING;
                tasks.stopRestarting();
                tasks.closeGracefully(tasks.all(), REVOKE_DRAIN).thenRun(() -> consumer.execute(() -> subscribe(next)));
            }
        });
    }

    /** Acts on whatever has changed outside the group: a pause, the contact with the brokers, a warm-up. */
    public void refresh() {
        consumer.execute(this::actOnChanges);
    }

    /** The periodic {@link #refresh}, for which an idle consumer is not woken. */
    public void refreshSoon() {
        consumer.executeSoon(this::actOnChanges);
    }

    private void actOnChanges() {
        tasks.refresh();
        AssignmentInfo current = assignment;
        if (phase == Phase.MEMBER
                && current != null
                && hasWarmedUp(current.own().warming())) {
            phase = Phase.JOINING;
            consumer.requestRebalance("a standby has caught up");
        } else if (awaitsHandover && System.nanoTime() - assignedAt > HANDOVER_TIMEOUT.toNanos()) {
            awaitsHandover = false;
            consumer.requestRebalance("a task is still between two owners");
        }
        updateState();
    }

    /** Ends every task, after a last commit unless the instance has failed, and leaves the group. Blocks. */
    public void close() {
        CompletableFuture<Void> tasksClosed = CompletableFuture.completedFuture(this)
                .thenComposeAsync(self -> announceLeave(), consumer::execute)
                .thenComposeAsync(
                        announced -> {
                            if (lifecycle.hasFailed()) {
                                tasks.all().forEach(ActiveTask::close);
                            }
                            return tasks.closeGracefully(tasks.all(), STOP_DRAIN);
                        },
                        consumer::execute);
        try {
            // The poll thread goes on meanwhile: a commit may need it to finish a rebalance.
            CompletableFuture.anyOf(tasksClosed, consumer.closed()).join();
        } finally {
            tasks.all().forEach(ActiveTask::close);
            try {
                lanes.close();
            } finally {
                consumer.close().join();
            }
        }
    }

    /**
     * The others learn of a departure only by their next heartbeat. So the tasks work on until then, and stop only once
     * the others are waiting in the rebalance that the departure will complete.
     */
    private CompletableFuture<Void> announceLeave() {
        Duration timeout = phase == Phase.MEMBER && !tasks.all().isEmpty() && !lifecycle.hasFailed()
                ? protocol.leaveNoticeTimeout(assignment)
                : null;
        phase = Phase.LEAVING;
        tasks.stopRestarting();
        if (timeout == null) {
            return CompletableFuture.completedFuture(null);
        }
        consumer.requestRebalance("this instance is stopping");
        return leaveAnnounced.completeOnTimeout(null, timeout.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public String assignorName() {
        return context.admin().assignorName();
    }

    @Override
    public byte[] onJoin() {
        if (lifecycle.hasFailed()) {
            // A static member that was replaced would otherwise take its place back, and end its successor too.
            throw new CancellationException("The instance has failed, and does not join again.");
        }
        awaitsHandover = false;
        if (phase == Phase.MEMBER) {
            phase = Phase.JOINING;
            updateState();
        }
        return protocol.subscription(plan, phase == Phase.LEAVING).encode();
    }

    @Override
    public Map<String, MemberData> assign(Map<String, MemberData> members) {
        return protocol.assign(members);
    }

    @Override
    public void onRevoked(Set<TopicPartition> revoked, Membership membership) {
        lanes.setMembership(membership);
        List<ActiveTask> leaving = tasks.all().stream()
                .filter(task -> !Collections.disjoint(task.inputs(), revoked))
                .toList();
        // After a failure there may be no committer to wait for.
        consumer.await(CompletableFuture.anyOf(tasks.closeGracefully(leaving, REVOKE_DRAIN), lifecycle.failed()));
        tasks.remove(leaving);
    }

    @Override
    public void onLost() {
        if (!tasks.all().isEmpty() && phase != Phase.LEAVING) {
            LOG.warn("The group went on without this instance. It discards its uncommitted work, and joins again.");
        }
        tasks.remove(tasks.all());
    }

    @Override
    public void onAssigned(MemberData member, Membership membership) {
        lanes.setMembership(membership);
        context.meters().rebalanced();
        tasks.setGeneration(membership.generation());
        if (tasks.all().isEmpty()) {
            // Only a member that has partitions is told when it has been outside the group.
            context.admin().expireAdmission();
        }
        if (phase == Phase.LEAVING) {
            leaveAnnounced.complete(null);
        }
        if (phase == Phase.REPLANNING || phase == Phase.LEAVING) {
            return;
        }
        AssignmentInfo next = AssignmentInfo.decode(member.data());
        if (next.own().fingerprint() != protocol.subscription(plan, false).fingerprint()) {
            // The plan changed during the rebalance, or a static member was handed its predecessor's assignment.
            consumer.requestRebalance("the assignment was made for another plan or instance");
            return;
        }
        protocol.fenceDeparted(plan, assignment, next);
        if (!next.settled() && (assignment == null || assignment.settled())) {
            // Only once. This can make a slow member miss its assignment, and it needs time to fetch the next.
            consumer.requestRebalance("a task is between two owners");
        }
        assignment = next;
        assignedAt = System.nanoTime();
        phase = next.settled() ? Phase.MEMBER : Phase.JOINING;
        awaitsHandover = !next.settled();
        reconcile(next.own(), member.partitions());
        LOG.info(
                "Generation {}: running tasks {}.",
                membership.generation(),
                tasks.all().stream().map(ActiveTask::id).sorted().toList());
    }

    @Override
    public void onFailure(Throwable cause) {
        lifecycle.fail(cause);
    }

    private void subscribe(Plan next) {
        if (phase == Phase.LEAVING) {
            return;
        }
        tasks.remove(tasks.all());
        plan = next;
        Set<String> topics = next.stages().stream()
                .flatMap(stage -> stage.inputs().stream())
                .map(Stage.Input::topic)
                .collect(Collectors.toSet());
        consumer.subscribe(topics);
        phase = topics.isEmpty() ? Phase.MEMBER : Phase.JOINING;
        tasks.refresh();
        if (topics.isEmpty()) {
            assignment = null;
            standbys.follow(next, Set.of());
            context.stores().releaseAllExcept(Set.of(), context.threads().disk);
        }
        updateState();
    }

    private void reconcile(AssignmentInfo.MemberStores assigned, Set<TopicPartition> partitions) {
        Set<StorePartition> standby = new HashSet<>(assigned.standby());
        standby.removeAll(assigned.active());
        standbys.follow(plan, standby);
        tasks.createAssigned(plan, partitions);
        Set<StorePartition> kept = new HashSet<>(standby);
        tasks.all().forEach(task -> kept.addAll(task.storePartitions()));
        context.stores().releaseAllExcept(kept, context.threads().disk);
        updateState();
    }

    private boolean hasWarmedUp(Set<StorePartition> warming) {
        long acceptable = context.config().acceptableRecoveryLag();
        // After a while the leader is asked anyway, since some warm-ups may be ready though not all are.
        boolean overdue = Duration.ofNanos(System.nanoTime() - assignedAt)
                        .compareTo(context.config().probingRebalanceInterval())
                > 0;
        return !warming.isEmpty()
                && (overdue
                        || warming.stream().allMatch(store -> context.stores().isCaughtUp(store, acceptable)));
    }

    private void updateState() {
        if (phase != Phase.MEMBER && assignment == null) {
            return;
        }
        List<ActiveTask> waiting =
                tasks.all().stream().filter(task -> task.task() == null).toList();
        if (waiting.stream().anyMatch(task -> !task.storePartitions().isEmpty())) {
            lifecycle.transitionTo(State.RESTORING);
        } else if (phase != Phase.MEMBER || !waiting.isEmpty()) {
            lifecycle.transitionTo(State.REBALANCING);
        } else {
            lifecycle.transitionTo(tasks.isPaused() ? State.PAUSED : State.RUNNING);
        }
    }
}
