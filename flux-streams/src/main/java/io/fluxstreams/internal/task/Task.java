package io.fluxstreams.internal.task;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.format.ReplayRequest;
import io.fluxstreams.internal.lineage.GroupLineage;
import io.fluxstreams.internal.lineage.StoreChange;
import io.fluxstreams.internal.lineage.TaskLineage;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.store.MemoryBudget;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.time.EndOffsets;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.status.Health;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * One stage for one partition number: batches in, epochs out.
 *
 * <p>Every method may be called from any thread and returns at once. Each only leaves a note and wakes the task, whose
 * work is done in turns on the workers, one at a time, so that operators and caches need no locks.
 */
public final class Task {
    /**
     * An input partition.
     *
     * @param offset where the task starts
     * @param batchesFrom reads from an offset on. The task cancels one subscription before it makes the next
     */
    public record Input(long offset, LongFunction<Flux<RecordBatch>> batchesFrom) {
        Input at(long start) {
            return new Input(start, batchesFrom);
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(Task.class);

    private final Plan plan;
    private final TaskId id;
    private final TaskEnvironment environment;
    private final Function<StoreSpec<?>, ByteStore> stores;
    private final Executor worker;
    private final RetryState retries;
    private final TaskProbe probe;
    private final ReplayInbox replays = new ReplayInbox();

    private final AtomicInteger turnsWaiting = new AtomicInteger();
    private final AtomicLong demand = new AtomicLong();
    private final Queue<Runnable> mailbox = new ConcurrentLinkedQueue<>();
    private final Sinks.Empty<Void> closed = Sinks.empty();
    private volatile @Nullable Run run;
    private volatile List<Health.Watermark> watermarks = List.of();
    private volatile List<Health.Fill> fills = List.of();
    private volatile Set<String> incomplete = Set.of();
    private volatile @Nullable GroupLineage group;
    private volatile boolean ended;
    private volatile boolean cancelled;
    private volatile boolean finishing;
    private volatile boolean paused;
    private volatile int generation;
    private volatile long epochLimit = Long.MAX_VALUE;

    /**
     * Creates a task that has not started.
     *
     * @param stores the restored store of this partition for each of the stage's specs, and each global table's store;
     *     the task only reads them
     * @param worker runs the task's code in order, on one thread at a time, which may block on disk
     */
    public Task(
            Plan plan,
            TaskId id,
            TaskEnvironment environment,
            Function<StoreSpec<?>, ByteStore> stores,
            Executor worker) {
        this.plan = plan;
        this.id = id;
        this.environment = environment;
        this.stores = stores;
        this.worker = worker;
        AtomicLong waiting = TaskMeters.waitingTasks(environment.meters(), plan.applicationId());
        this.retries = new RetryState(id, environment.timers(), waits -> waiting.addAndGet(waits ? 1 : -1));
        this.probe = new TaskProbe(plan.stageOf(id), retries);
    }

    /**
     * Runs the task; subscribe once. Each input is asked for one batch at a time, and the task waits for an input until
     * a batch tells it that the lag is zero.
     *
     * <p>Request one epoch at a time. <b>A request also says that the previous epoch is committed and in the
     * stores.</b> Meanwhile the task works ahead on the next. A failed record arrives as an error. Cancelling discards
     * all unsealed work and cancels calls in flight.
     *
     * @param inherited what was committed with the inputs' offsets
     */
    public Flux<Epoch> run(Map<TopicPartition, Input> inputs, PendingWatermarks inherited) {
        return run(inputs, inherited, null);
    }

    /**
     * As {@link #run(Map, PendingWatermarks)}, but first fills what is not whole.
     *
     * @param lineage is the task's from now on. Without one, nothing is filled or recorded
     */
    public Flux<Epoch> run(
            Map<TopicPartition, Input> inputs, PendingWatermarks inherited, @Nullable TaskLineage lineage) {
        incomplete = lineage == null ? Set.of() : lineage.filling();
        return Flux.create(epochs -> {
            run = new Run(inputs, inherited, lineage, epochs);
            epochs.onCancel(() -> {
                cancelled = true;
                wake();
            });
            epochs.onRequest(count -> {
                demand.addAndGet(count);
                wake();
            });
            wake();
        });
    }

    /** Stops admitting input, seals what has been admitted once its calls are done, and completes the epochs. */
    public void finish() {
        finishing = true;
        wake();
    }

    /** Completes when the task has ended in any way and no longer touches its stores; at once if it never ran. */
    public Mono<Void> closed() {
        return Mono.defer(() -> run == null ? Mono.empty() : closed.asMono());
    }

    /** The failure that the task is waiting to retry; null if there is none. */
    public @Nullable String waitingFor() {
        return retries.waitingFor();
    }

    /**
     * Offers all of the application's unanswered requests to replay, of which the task answers its own. The replay topic
     * must have been read to its end since the task was created, or an earlier owner's answers could be missing.
     */
    public void offerReplays(List<ReplayRequest> requests) {
        if (!requests.isEmpty() || !replays.offered.isEmpty()) {
            replays.offered = requests;
            wake();
        }
    }

    /** Tells the task what the others have committed, so that it can join a fill that they have begun. */
    public void onLineage(GroupLineage latest) {
        group = latest;
        wake();
    }

    /** Whether a store of this task must not be read yet. */
    public boolean isFilling(String store) {
        return incomplete.contains(store);
    }

    /** The fills that the task had left at the end of its last turn. */
    public List<Health.Fill> fills() {
        return fills;
    }

    /** Stops or resumes admitting input and firing timers. */
    public void setPaused(boolean paused) {
        this.paused = paused;
        wake();
    }

    /** Tells the task that its {@link EndOffsets.Source} has a new answer. */
    public void onEndOffsets() {
        wake();
    }

    /** Tells the group's generation, before {@link #run} and after every rebalance. Proofs hold for one generation. */
    public void setGeneration(int generation) {
        this.generation = generation;
        wake();
    }

    /** Caps the bytes of output and changed rows in later epochs. An epoch always has room for one input record. */
    public void setEpochLimit(long bytes) {
        epochLimit = bytes;
        wake();
    }

    /** How far time had come at the end of the task's last turn. */
    public List<Health.Watermark> watermarks() {
        return watermarks;
    }

    /** Tells what the task is doing, or waiting for. */
    public TaskProbe probe() {
        return probe;
    }

    private void post(Runnable action) {
        if (!ended) {
            mailbox.add(action);
            wake();
        }
    }

    /**
     * Makes sure that a turn begins after this. A turn counts only once the worker has it, so nobody relies on a thread
     * that is still on its way there. At worst two threads each add one, which does no harm.
     */
    private void wake() {
        Run current = run;
        if (current != null && !ended && turnsWaiting.get() <= 0) {
            worker.execute(current);
            turnsWaiting.incrementAndGet();
        }
    }

    /** The part of the task that lives on the worker. */
    private final class Run implements Runnable {
        /** Where a pipeline starts: after the last sealed epoch. */
        private final Map<TopicPartition, Input> inputs;

        private final FluxSink<Epoch> epochs;
        private final MemoryBudget.Account buffers = environment.buffers().open();
        private PendingWatermarks inherited;
        private ProcessingTimers timers = newTimers();
        private int rewinds;
        private @Nullable Pipeline pipeline;
        private @Nullable Loop loop;
        private final @Nullable TaskLineage lineage;
        private @Nullable GroupLineage compared;

        /** A lineage with rounds that the task joins once it has sealed what it has. */
        private @Nullable GroupLineage ahead;

        Run(
                Map<TopicPartition, Input> inputs,
                PendingWatermarks inherited,
                @Nullable TaskLineage lineage,
                FluxSink<Epoch> epochs) {
            this.lineage = lineage;
            this.inputs = new HashMap<>(inputs);
            this.inherited = inherited;
            this.epochs = epochs;
        }

        @Override
        public void run() {
            turnsWaiting.decrementAndGet();
            probe.onTurnStart();
            try {
                if (!ended && turn()) {
                    wake();
                }
            } catch (Throwable e) {
                // Checked exceptions too: Kotlin and Lombok throw them undeclared.
                if (pipeline != null && pipeline.errors().mustRewind()) {
                    rewind();
                } else {
                    end(() -> epochs.error(e));
                }
            } finally {
                probe.onTurnEnd();
            }
        }

        private boolean turn() {
            if (cancelled) {
                end(() -> {});
                return false;
            }
            compareLineage();
            if (loop == null) {
                if (rewinds > 0 && !mayRestart()) {
                    return false;
                }
                loop = start();
            }
            for (Runnable action = mailbox.poll(); action != null; action = mailbox.poll()) {
                action.run();
            }
            Pipeline current = Objects.requireNonNull(pipeline);
            if (!current.isFilling()) {
                current.replays().refresh();
            }
            boolean ending = finishing;
            boolean sealing = ending || ahead != null;
            boolean more = loop.turn(new Loop.Conditions(demand.get() > 0, paused, sealing, generation));
            if (loop instanceof FillLoop fill) {
                fills = Objects.requireNonNull(lineage).incomplete().stream()
                        .map(fill::progress)
                        .toList();
            } else {
                watermarks = WatermarkReport.of(current);
            }
            if (!more) {
                probe.onIdle(current);
            }
            boolean sealed = sealing && (loop.isClean() || retries.isRetryingCall());
            if (sealed && ending) {
                end(epochs::complete);
            } else if (sealed || loop.isOver()) {
                rewind();
            }
            return more;
        }

        @SuppressWarnings("ReferenceEquality")
        private void compareLineage() {
            GroupLineage latest = group;
            if (lineage != null && latest != null && latest != compared) {
                compared = latest;
                ahead = lineage.isBehind(latest) ? latest : ahead;
            }
        }

        /** Brings the lineage up to date for a new pipeline. All that was sealed is in the stores by now. */
        private void updateLineage(TaskLineage own) {
            if (ahead != null) {
                own.catchUp(ahead);
                ahead = null;
            }
            for (StoreChange change : own.takeChanges()) {
                if (change.action() == StoreChange.Action.STARTED) {
                    LOG.warn("In task {}, {}", id, change.describe());
                } else {
                    LOG.info("In task {}, {}", id, change.describe());
                }
            }
            if (own.next() == null && !incomplete.isEmpty()) {
                LOG.info("Task {} has filled its stores, and reads on.", id);
                fills = List.of();
            }
            incomplete = own.filling();
        }

        /** Discards the open epoch. The next turn that may do so starts a new pipeline. */
        private void rewind() {
            rewinds++;
            closePipeline();
            timers = newTimers();
            wake();
        }

        /** A new pipeline reads the stores, which must first have the last sealed epoch. */
        private boolean mayRestart() {
            if (finishing && retries.waitingFor() != null) {
                end(epochs::complete);
                return false;
            }
            if (timers.now() < retries.restartAt()) {
                timers.wakeAt(retries.restartAt());
                return false;
            }
            return demand.get() > 0;
        }

        private Loop start() {
            if (lineage != null) {
                updateLineage(lineage);
            }
            retries.onStart();
            Pipeline created = new Pipeline(
                    plan, id, environment, stores, untilRewind(), timers, retries, replays, new Rounds(lineage), probe);
            pipeline = created;
            if (lineage != null && lineage.next() != null) {
                return new FillLoop(
                        created, lineage, inputs, this::open, inherited, buffers, () -> epochLimit, this::emit);
            }
            created.start(inputs, input -> offset -> open(input, offset), inherited);
            return new TaskLoop(created, buffers, () -> epochLimit, this::emit);
        }

        private void emit(Epoch epoch) {
            inputs.replaceAll((partition, input) -> input.at(epoch.offsets().getOrDefault(partition, input.offset())));
            inherited = epoch.unannounced();
            demand.decrementAndGet();
            epochs.next(lineage == null ? epoch : epoch.withLineage(lineage.toCommit()));
        }

        /** A mailbox for one pipeline, whose calls may still end after it has been discarded. */
        private Executor untilRewind() {
            int current = rewinds;
            return action -> post(() -> {
                if (rewinds == current) {
                    action.run();
                }
            });
        }

        private ProcessingTimers newTimers() {
            return new ProcessingTimers(environment.timers(), Task.this::wake);
        }

        private void closePipeline() {
            Pipeline closing = pipeline;
            pipeline = null;
            loop = null;
            timers.close();
            if (closing != null) {
                closing.close();
            }
        }

        private InputQueue open(Input input, long offset) {
            return input.batchesFrom()
                    .apply(offset)
                    .subscribeWith(new InputQueue(offset, Task.this::wake, this::inputFailed));
        }

        private void inputFailed(Throwable error) {
            post(() -> {
                throw error instanceof RuntimeException unchecked
                        ? unchecked
                        : new FluxStreamsException("Reading failed: " + error, error);
            });
        }

        private void end(Runnable lastSignal) {
            ended = true;
            try {
                retries.close();
                buffers.close();
                mailbox.clear();
                closePipeline();
            } finally {
                lastSignal.run();
                closed.tryEmitEmpty();
            }
        }
    }
}
