package io.fluxstreams.internal.memory;

import io.fluxstreams.error.DeadLetter;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.engine.Engine;
import io.fluxstreams.internal.engine.Lifecycle;
import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.ReplayRequest;
import io.fluxstreams.internal.lineage.FillTargets;
import io.fluxstreams.internal.lineage.GroupLineage;
import io.fluxstreams.internal.lineage.TaskLineage;
import io.fluxstreams.internal.plan.LogicalPlan;
import io.fluxstreams.internal.plan.Ordering;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.replay.DeadLetterScan;
import io.fluxstreams.internal.replay.ReplayLog;
import io.fluxstreams.internal.replay.TopicAccess;
import io.fluxstreams.internal.store.CacheBudget;
import io.fluxstreams.internal.store.MemoryBudget;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.task.Epoch;
import io.fluxstreams.internal.task.Task;
import io.fluxstreams.internal.task.TaskEnvironment;
import io.fluxstreams.internal.task.TaskSettings;
import io.fluxstreams.internal.time.EndOffsets;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.State;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.Exceptions;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;

/** One instance that owns every task, on a log in memory. Commits can be held back, and the instance can crash. */
public final class MemoryEngine implements Engine {
    /**
     * What the engine is made with.
     *
     * @param partitions the partition count for a topic that has to be created
     */
    public record Setup(
            String applicationId,
            TaskSettings settings,
            long cacheBytes,
            long bufferBytes,
            Scheduler timers,
            MeterRegistry meters,
            ToIntFunction<String> partitions) {}

    private volatile LogicalPlan logicalPlan;
    private final Setup setup;
    private final MemoryLog log = new MemoryLog();
    private final EventLoop loop = log.loop();
    private final TopicAccess topics = new MemoryTopicAccess(log, this::now, this::onReplaysRequested);
    private final ReplayLog replays;
    private final MemoryTables tables;
    private final TaskEnvironment environment;
    private final Deployments deployments;
    private final Map<TopicPartition, CommittedOffset> committed = new ConcurrentHashMap<>();
    private final List<Running> running = new CopyOnWriteArrayList<>();
    private final Queue<Runnable> heldCommits = new ArrayDeque<>();
    private final Sinks.Many<State> states = Sinks.many().replay().latestOrDefault(State.CREATED);
    private final Sinks.Empty<Void> terminated = Sinks.empty();
    private volatile State state = State.CREATED;
    private volatile @Nullable Throwable failure;
    private boolean holding;
    private int generation;
    private List<TopicPartition> sources = List.of();
    private boolean needsProofs;
    private long date;

    public MemoryEngine(LogicalPlan logicalPlan, Setup setup) {
        this.logicalPlan = logicalPlan;
        this.setup = setup;
        this.deployments = new Deployments(setup.settings().fillOptions());
        this.replays = new ReplayLog(topics, setup.applicationId());
        this.tables = new MemoryTables(setup.applicationId(), log, setup.timers(), this::isFilling, committed);
        this.environment = new TaskEnvironment(
                setup.settings(),
                new CacheBudget(setup.cacheBytes()),
                new MemoryBudget(setup.bufferBytes()),
                setup.timers(),
                new LogEnds(),
                setup.meters(),
                this::partitions);
    }

    @Override
    public Mono<Void> start() {
        return Mono.defer(() -> {
            loop.execute(() -> {
                if (state == State.CREATED) {
                    logicalPlan.sourceTopics().forEach(this::partitions);
                    enter(State.RUNNING);
                    restart(false);
                }
            });
            return failure == null ? Mono.empty() : Mono.error(failure);
        });
    }

    @Override
    public Mono<Void> stop() {
        return Mono.fromRunnable(() -> {
            commit();
            loop.execute(() -> end(null));
        });
    }

    @Override
    public Mono<Void> terminated() {
        return terminated.asMono();
    }

    @Override
    public Flux<State> states() {
        return Flux.defer(() -> alive() ? states.asFlux() : Flux.just(state));
    }

    @Override
    public Health health() {
        synchronized (loop) {
            List<Health.Lag> lags = committed.entrySet().stream()
                    .map(at -> new Health.Lag(
                            at.getKey().topic(),
                            at.getKey().partition(),
                            log.partition(at.getKey()).size() - at.getValue().offset()))
                    .sorted(Comparator.comparing(Health.Lag::topic).thenComparingInt(Health.Lag::partition))
                    .toList();
            return new Health(
                    state,
                    false,
                    lags.stream().mapToLong(Health.Lag::lag).sum(),
                    List.of(),
                    running.stream()
                            .flatMap(task -> task.task.watermarks().stream())
                            .toList(),
                    running.stream()
                            .flatMap(task -> Stream.ofNullable(task.task.waitingFor()))
                            .toList(),
                    running.stream().flatMap(task -> task.task.fills().stream()).toList(),
                    lags,
                    List.of(),
                    false,
                    Lifecycle.describe(failure),
                    state == State.RUNNING || state == State.PAUSED);
        }
    }

    @Override
    public void setPaused(boolean paused) {
        loop.execute(() -> {
            if (state == (paused ? State.RUNNING : State.PAUSED)) {
                enter(paused ? State.PAUSED : State.RUNNING);
                running.forEach(task -> task.task.setPaused(paused));
            }
        });
    }

    @Override
    public Flux<Written> send(Flux<OutputRecord> records) {
        return records.map(this::append);
    }

    @Override
    public long now() {
        return setup.timers().now(TimeUnit.MILLISECONDS);
    }

    @Override
    public Flux<DeadLetter> deadLetters(String topic, @Nullable Predicate<? super DeadLetter> replay) {
        return Flux.defer(() -> {
            partitions(topic);
            return DeadLetterScan.of(() -> topics, setup.applicationId(), topic, replay);
        });
    }

    @Override
    public Tables tables() {
        return tables;
    }

    /** The partition count of a topic, which is created if need be. */
    public int partitions(String topic) {
        synchronized (loop) {
            if (!log.has(topic)) {
                log.create(topic, setup.partitions().applyAsInt(topic));
                if (!logicalPlan.sourcePatterns().isEmpty() && tables.plan() != null) {
                    loop.execute(this::replanIfChanged);
                }
            }
            return log.partitions(topic);
        }
    }

    /** Writes a record and lets the tasks work on it. Throws if the application has ended, before or because of it. */
    public Written append(OutputRecord record) {
        synchronized (loop) {
            partitions(record.topic());
            requireAlive();
            InputRecord appended = log.append(record);
            loop.execute(() -> {
                tables.followGlobals(this::alive);
                wakeIfSourcesMoved();
            });
            requireAlive();
            return new Written(appended.topicPartition(), appended.offset());
        }
    }

    /** A topic's committed records, past and future. It ends as the application does. */
    public Flux<InputRecord> follow(String topic) {
        partitions(topic);
        return log.readAll(topic);
    }

    /** A topic's committed records so far. */
    public List<InputRecord> records(String topic) {
        synchronized (loop) {
            partitions(topic);
            return List.copyOf(log.all(topic));
        }
    }

    public void holdCommits(boolean hold) {
        loop.execute(() -> holding = hold);
        if (!hold) {
            commit();
        }
    }

    /** Commits all that is held back, and all that follows from it. */
    public void commit() {
        synchronized (loop) {
            boolean before = holding;
            holding = false;
            loop.execute(() -> {
                for (Runnable held = heldCommits.poll(); held != null; held = heldCommits.poll()) {
                    held.run();
                }
            });
            holding = before;
        }
    }

    /** Loses everything uncommitted, and starts again. */
    public void crash(boolean loseStores) {
        loop.execute(() -> restart(loseStores));
        requireAlive();
    }

    /** Loses everything uncommitted, and goes on with another topology. If that is refused, this one runs on. */
    public void redeploy(LogicalPlan next) {
        synchronized (loop) {
            requireAlive();
            next.sourceTopics().forEach(this::partitions);
            Plan plan = next.plan(setup.applicationId(), log.partitionCounts());
            deployments.replace(Objects.requireNonNull(tables.plan()), plan, committed, this::hasRows);
            loop.execute(() -> {
                logicalPlan = next;
                restart(true);
            });
        }
    }

    /** The same, after a tool has had the log and the offsets of the stopped application. */
    void redeploy(LogicalPlan next, BiConsumer<MemoryLog, Map<TopicPartition, CommittedOffset>> tool) {
        synchronized (loop) {
            loop.execute(this::cancelTasks);
            tool.accept(log, committed);
            redeploy(next);
        }
    }

    /** Commits the epoch that has been held back longest. Returns false if there is none. */
    boolean commitOne() {
        synchronized (loop) {
            Runnable held = heldCommits.poll();
            if (held != null) {
                loop.execute(held);
            }
            return held != null;
        }
    }

    public void requireAlive() {
        Throwable error = failure;
        if (error != null) {
            throw Exceptions.propagate(error);
        }
        if (!alive()) {
            throw new IllegalStateException("The test driver is closed");
        }
    }

    private boolean hasRows(String store) {
        String changelog = StoreSpec.changelog(setup.applicationId(), store);
        return log.has(changelog) && !log.all(changelog).isEmpty();
    }

    private void replanIfChanged() {
        try {
            if (!logicalPlan.plan(setup.applicationId(), log.partitionCounts()).equals(tables.plan())) {
                restart(false);
            }
        } catch (RuntimeException e) {
            end(e);
        }
    }

    private void restart(boolean loseStores) {
        if (!alive()) {
            return;
        }
        cancelTasks();
        if (loseStores) {
            tables.wipe();
        }
        try {
            Plan plan = logicalPlan.plan(setup.applicationId(), log.partitionCounts());
            for (Plan.InternalTopic topic : plan.internalTopics()) {
                log.create(topic.name(), topic.partitions());
                if (log.partitions(topic.name()) != topic.partitions()) {
                    throw new FluxStreamsException("Topic " + topic.name() + " has " + log.partitions(topic.name())
                            + " partitions, but now needs " + topic.partitions());
                }
            }
            tables.use(plan);
            generation++;
            sources = plan.sourcePartitions();
            needsProofs = new Ordering(plan, setup.settings().time().ordered()).needsProofs();
            GroupLineage group =
                    new GroupLineage(new FillTargets(plan, setup.settings().fillOptions()), committed);
            plan.tasks().forEach(id -> running.add(new Running(plan, id, group)));
            offerReplays();
        } catch (RuntimeException e) {
            end(e);
        }
    }

    private void onReplaysRequested() {
        loop.execute(this::offerReplays);
        requireAlive();
    }

    private void offerReplays() {
        List<ReplayRequest> requests = replays.openRequests();
        running.forEach(task -> task.task.offerReplays(requests));
    }

    private boolean isFilling(String store, int partition) {
        // A task of an earlier stage sends its records to every partition.
        return running.stream()
                .anyMatch(task -> task.task.isFilling(store)
                        && (task.id.partition() == partition
                                || task.stage.stores().stream()
                                        .noneMatch(own -> own.name().equals(store))));
    }

    private void cancelTasks() {
        running.forEach(Running::dispose);
        running.clear();
        heldCommits.clear();
    }

    private void end(@Nullable Throwable error) {
        if (!alive()) {
            return;
        }
        failure = error;
        cancelTasks();
        log.end(error);
        enter(error == null ? State.STOPPED : State.FAILED);
        states.tryEmitComplete();
        if (error == null) {
            terminated.tryEmitEmpty();
        } else {
            terminated.tryEmitError(error);
        }
    }

    private boolean alive() {
        return state != State.STOPPED && state != State.FAILED;
    }

    private void enter(State next) {
        state = next;
        states.tryEmitNext(next);
    }

    /** Lets tasks without input of their own renew their proofs. */
    private void wakeIfSourcesMoved() {
        long now = needsProofs ? EndOffsets.dateOf(sourceEnds()) : date;
        if (now != date) {
            date = now;
            wakeAll();
        }
    }

    private void wakeAll() {
        loop.execute(() -> running.forEach(task -> task.task.onEndOffsets()));
    }

    private Map<TopicPartition, Long> sourceEnds() {
        return sources.stream().collect(Collectors.toMap(source -> source, source ->
                (long) log.partition(source).size()));
    }

    /** A log in memory answers at once, and is never out of reach. */
    private final class LogEnds implements EndOffsets.Source {
        @Override
        public EndOffsets latest() {
            Map<TopicPartition, Long> ends = sourceEnds();
            long now = Math.floorDiv(setup.timers().now(TimeUnit.NANOSECONDS), 1_000_000);
            return new EndOffsets(ends, now, EndOffsets.dateOf(ends), EndOffsets.dateOf(ends), Long.MIN_VALUE);
        }

        @Override
        public void refreshSoon() {
            wakeAll();
        }

        @Override
        public boolean readsCanStall() {
            return false;
        }
    }

    /** A task, and the committer of its epochs. */
    private final class Running extends BaseSubscriber<Epoch> {
        private final TaskId id;
        private final Stage stage;
        private final FillTargets targets;
        private final Task task;

        Running(Plan plan, TaskId id, GroupLineage group) {
            this.id = id;
            this.targets = group.targets();
            this.stage = plan.stageOf(id);
            Map<TopicPartition, Task.Input> inputs = new HashMap<>();
            List<CommittedOffset> starts = new ArrayList<>();
            for (TopicPartition partition : plan.stageOf(id).partitionsOf(id.partition())) {
                CommittedOffset start =
                        committed.computeIfAbsent(partition, unused -> new CommittedOffset(0, PendingWatermarks.NONE));
                starts.add(start);
                inputs.put(partition, new Task.Input(start.offset(), from -> log.read(partition, from)));
            }
            task = new Task(plan, id, environment, store -> tables.store(store, id.partition()), loop);
            task.setGeneration(generation);
            task.setPaused(state == State.PAUSED);
            TaskLineage lineage = new TaskLineage(group, id, Map.copyOf(committed), Map.of());
            lineage.toCommit()
                    .forEach((input, fed) -> committed.computeIfPresent(input, (unused, at) -> at.withLineage(fed)));
            task.run(inputs, PendingWatermarks.latestOf(starts), lineage).subscribe(this);
        }

        @Override
        protected void hookOnSubscribe(Subscription subscription) {
            request(1);
        }

        @Override
        protected void hookOnNext(Epoch epoch) {
            loop.execute(() -> {
                if (holding) {
                    heldCommits.add(() -> commit(epoch));
                } else {
                    commit(epoch);
                }
            });
        }

        @Override
        protected void hookOnError(Throwable error) {
            loop.execute(() -> end(error));
        }

        private void commit(Epoch epoch) {
            if (!running.contains(this)) {
                return;
            }
            for (OutputRecord record : epoch.output()) {
                partitions(record.topic());
                log.append(record);
            }
            for (Epoch.Changes changes : epoch.changes()) {
                changes.records().forEach(log::append);
                tables.catchUp(changes.store(), epoch.task().partition());
            }
            boolean newRound = epoch.lineage().entrySet().stream()
                    .anyMatch(fed -> fed.getValue()
                            .hasOtherRoundsThan(Objects.requireNonNull(committed.get(fed.getKey()))
                                    .lineage()));
            committed.putAll(epoch.toCommit());
            if (newRound) {
                GroupLineage group = new GroupLineage(targets, committed);
                running.forEach(other -> other.task.onLineage(group));
            }
            tables.followGlobals(MemoryEngine.this::alive);
            wakeIfSourcesMoved();
            request(1);
        }
    }
}
