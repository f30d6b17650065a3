package io.fluxstreams.internal.group;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.engine.Lifecycle;
import io.fluxstreams.internal.kafka.Causes;
import io.fluxstreams.internal.kafka.GroupMember;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.task.Task;
import io.fluxstreams.state.StoreException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The tasks that this instance runs. It starts each once it is prepared, and restarts one that has lost an epoch or a
 * store. Used on the poll thread, to which the tasks' callbacks are posted; {@link #all} is for any thread.
 */
final class ActiveTasks implements ActiveTask.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(ActiveTasks.class);
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(8);

    /** How often in a row a task's disk may fail it. */
    private static final int MAX_DISK_FAILURES = 5;

    private final InstanceContext context;
    private final Lifecycle lifecycle;
    private final GroupMember consumer;
    private final Lanes lanes;
    private final Runnable onChange;
    private final Map<TaskId, ActiveTask> tasks = new ConcurrentHashMap<>();
    private final Map<TaskId, Integer> diskFailures = new HashMap<>();

    /** The plan to restart tasks with. Null while all of them are being closed. */
    private @Nullable Plan plan;

    private int generation;
    private boolean paused;

    /** @param onChange runs when a task has started or restarted */
    ActiveTasks(InstanceContext context, Lifecycle lifecycle, GroupMember consumer, Lanes lanes, Runnable onChange) {
        this.context = context;
        this.lifecycle = lifecycle;
        this.consumer = consumer;
        this.lanes = lanes;
        this.onChange = onChange;
    }

    Collection<ActiveTask> all() {
        return tasks.values();
    }

    boolean isPaused() {
        return paused;
    }

    /** Creates each task that is not here yet, and whose inputs are all among the partitions. */
    void createAssigned(Plan current, Set<TopicPartition> partitions) {
        plan = current;
        for (TaskId id : current.tasks()) {
            List<TopicPartition> inputs = current.stageOf(id).partitionsOf(id.partition());
            if (!tasks.containsKey(id) && !inputs.isEmpty() && partitions.containsAll(inputs)) {
                create(current, id, lanes.leastBusy(id, all()));
            }
        }
    }

    /** No task is restarted until the next assignment. */
    void stopRestarting() {
        plan = null;
    }

    /** Lets tasks commit what they have, after waiting at most {@code drain} for their calls. They stay until removed. */
    CompletableFuture<Void> closeGracefully(Collection<ActiveTask> closing, Duration drain) {
        return CompletableFuture.allOf(
                closing.stream().map(task -> closeGracefully(task, drain)).toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<Void> closeGracefully(ActiveTask task, Duration drain) {
        // Waiting for an epoch that cannot commit would only keep input from the other tasks.
        var unused = task.lane().committer().whenHeldBack(task).thenRun(() -> {
            if (task.close()) {
                LOG.warn("Task {} cannot commit now. Its next owner repeats the uncommitted work.", task.id());
            }
        });
        return task.closeGracefully(drain, CLOSE_TIMEOUT);
    }

    /** Closes tasks at once, and forgets them. */
    void remove(Collection<ActiveTask> removed) {
        for (ActiveTask task : List.copyOf(removed)) {
            task.close();
            tasks.remove(task.id(), task);
        }
    }

    void setGeneration(int current) {
        generation = current;
        configureAll();
    }

    /** Passes on a pause, and keeps tasks that have nothing to do from counting as stalled. */
    void refresh() {
        if (paused != lifecycle.isPaused()) {
            paused = lifecycle.isPaused();
            configureAll();
        }
        all().stream()
                .filter(task -> paused
                        || task.task() == null
                        || task.isFilling()
                        || task.lag().records() == 0)
                .forEach(task -> task.lag().resetStallTimer());
    }

    @Override
    public void onPrepared(ActiveTask task) {
        consumer.execute(() -> {
            if (task.isOwned()) {
                task.start(context.threads().newTaskQueue(), this::configure);
                onChange.run();
            }
        });
    }

    @Override
    public void onRestartNeeded(ActiveTask task, Throwable cause) {
        consumer.execute(() -> restart(task, cause));
    }

    @Override
    public void onFailed(ActiveTask task, Throwable cause) {
        if (Causes.find(cause, StoreException.class) != null) {
            onRestartNeeded(task, cause);
        } else {
            lifecycle.fail(cause);
        }
    }

    private void restart(ActiveTask task, Throwable cause) {
        StoreException disk = Causes.find(cause, StoreException.class);
        boolean damaged = disk != null && disk.reason() == StoreException.Reason.DAMAGED;
        if (damaged) {
            task.markStoresCorrupted();
        }
        if (task.hasCommitted()) {
            diskFailures.remove(task.id());
        }
        Plan current = plan;
        if (disk != null && diskFailures.merge(task.id(), 1, Integer::sum) >= MAX_DISK_FAILURES) {
            if (damaged) {
                // Its own stores were new each time, so the damage is in one that it shares.
                context.stores().markGlobalsCorrupted();
            }
            lifecycle.fail(new FluxStreamsException(
                    "Task " + task.id() + " keeps failing on its state: " + disk.getMessage(), cause));
        } else if (tasks.get(task.id()) == task && current != null) {
            LOG.warn("Task {} starts again from what Kafka has committed, after {}", task.id(), Causes.describe(cause));
            context.meters().recovered();
            remove(List.of(task));
            // Its committer remembers what went wrong.
            create(current, task.id(), task.lane());
            onChange.run();
        }
    }

    private void create(Plan current, TaskId id, Lanes.Lane lane) {
        tasks.put(id, new ActiveTask(context, lane, lanes.currentAttempts(), current, id, this));
    }

    private void configureAll() {
        all().stream().flatMap(active -> Stream.ofNullable(active.task())).forEach(this::configure);
    }

    private void configure(Task task) {
        task.setGeneration(generation);
        task.setPaused(paused);
    }
}
