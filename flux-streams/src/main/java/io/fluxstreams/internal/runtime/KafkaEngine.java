package io.fluxstreams.internal.runtime;

import io.fluxstreams.config.Settings;
import io.fluxstreams.error.DeadLetter;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.engine.Engine;
import io.fluxstreams.internal.engine.Lifecycle;
import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.group.InstanceContext;
import io.fluxstreams.internal.group.LineageSource;
import io.fluxstreams.internal.group.TaskManager;
import io.fluxstreams.internal.kafka.BrokerLiveness;
import io.fluxstreams.internal.kafka.ClientMeters;
import io.fluxstreams.internal.kafka.KafkaWriter;
import io.fluxstreams.internal.kafka.RetriableWriteException;
import io.fluxstreams.internal.kafka.Retries;
import io.fluxstreams.internal.kafka.TransactionWriter;
import io.fluxstreams.internal.plan.LogicalPlan;
import io.fluxstreams.internal.plan.Ordering;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.replay.DeadLetterScan;
import io.fluxstreams.internal.resources.InstanceMeters;
import io.fluxstreams.internal.resources.ResourcePool;
import io.fluxstreams.internal.resources.ThreadPools;
import io.fluxstreams.internal.restore.LocalStores;
import io.fluxstreams.internal.restore.Restorer;
import io.fluxstreams.internal.restore.Snapshots;
import io.fluxstreams.internal.restore.StateDirectory;
import io.fluxstreams.internal.task.TaskEnvironment;
import io.fluxstreams.internal.topics.ClusterAdmin;
import io.fluxstreams.internal.topics.KafkaTopicAccess;
import io.fluxstreams.state.Stores;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.State;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Runs a topology on Kafka. A thread opens everything, and a stop or a failure meanwhile interrupts it. Another thread
 * later closes everything in the reverse order. In between the instance needs neither.
 */
public final class KafkaEngine implements Engine {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaEngine.class);

    private final LogicalPlan logicalPlan;
    private final EngineConfig config;
    private final TestHooks hooks;
    private final Lifecycle lifecycle;
    private final ResourcePool resources;
    private final Sender sender;
    private final KafkaTables tables;
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private final Object startingLock = new Object();
    private @Nullable Thread starting;
    private volatile @Nullable String address;
    private volatile @Nullable TaskManager taskManager;
    private volatile @Nullable HealthMonitor monitor;

    /** @param shared null if the instance is to have resources of its own */
    public KafkaEngine(LogicalPlan logicalPlan, Settings settings, @Nullable ResourcePool shared) {
        this(logicalPlan, settings, shared, TestHooks.NONE);
    }

    KafkaEngine(LogicalPlan logicalPlan, Settings settings, @Nullable ResourcePool shared, TestHooks hooks) {
        this.logicalPlan = logicalPlan;
        this.hooks = hooks;
        config = shared == null ? EngineConfig.of(settings) : EngineConfig.of(settings, shared.limits);
        resources = shared == null ? ResourcePool.exclusive(config) : shared;
        address = config.applicationServer();
        lifecycle = new Lifecycle(config.clientId());
        sender = new Sender(config, resources.adminClients);
        tables = new KafkaTables(config);
        opened.push(sender);
    }

    @Override
    public Mono<Void> start() {
        lifecycle.warnIfNeverStarted();
        return Mono.defer(() -> {
            if (lifecycle.start()) {
                newThread("start", this::startUp).start();
            }
            return lifecycle.running();
        });
    }

    @Override
    public Mono<Void> stop() {
        return Mono.defer(() -> {
            if (lifecycle.stop()) {
                newThread("stop", this::release).start();
            }
            return lifecycle.terminated().onErrorComplete();
        });
    }

    @Override
    public Mono<Void> terminated() {
        return lifecycle.terminated();
    }

    @Override
    public Flux<State> states() {
        return lifecycle.states();
    }

    @Override
    public Health health() {
        HealthMonitor now = monitor;
        return now == null ? lifecycle.health() : now.health();
    }

    @Override
    public void setPaused(boolean paused) {
        lifecycle.setPaused(paused);
        TaskManager now = taskManager;
        if (now != null) {
            now.refresh();
        }
    }

    @Override
    public void advertise(String hostAndPort) {
        if (lifecycle.state() != State.CREATED) {
            throw new IllegalStateException(
                    "The application has started with its address. Call advertise before start.");
        }
        address = hostAndPort;
    }

    @Override
    public Mono<Void> requireTopic(String topic) {
        return sender.require(topic);
    }

    @Override
    public Flux<Written> send(Flux<OutputRecord> records) {
        return sender.send(records);
    }

    @Override
    public Flux<DeadLetter> deadLetters(String topic, @Nullable Predicate<? super DeadLetter> replay) {
        return DeadLetterScan.of(() -> KafkaTopicAccess.connect(config), config.applicationId(), topic, replay)
                .subscribeOn(Schedulers.boundedElastic());
    }

    @Override
    public Tables tables() {
        return tables;
    }

    /** The registry in the settings, or else this engine's own. */
    public MeterRegistry meters() {
        return config.meters();
    }

    private Thread newThread(String role, Runnable work) {
        Thread thread = new Thread(work, config.clientId() + "-" + role);
        thread.setDaemon(false);
        return thread;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void startUp() {
        // Created now, because the reason to stop may be that the heap is full.
        Thread stopper = newThread("stop", this::release);
        setStarting(Thread.currentThread());
        lifecycle.stopRequested().thenRun(this::interruptStart);
        try {
            open();
        } catch (InterruptedException | ExecutionException | RuntimeException | Error e) {
            if (!lifecycle.stopRequested().isDone()) {
                lifecycle.fail(e);
            }
        }
        setStarting(null);
        lifecycle.stopRequested().thenRun(stopper::start);
    }

    private void open() throws InterruptedException, ExecutionException {
        opened.push(resources.join(config));
        InstanceMeters meters = keep(
                new InstanceMeters(config.meters(), config.applicationId(), new ClientMeters(config.userMeters())));
        StateDirectory directory = keep(StateDirectory.lock(config.stateDir().resolve(config.applicationId())));
        ClusterAdmin admin = keep(ClusterAdmin.connect(config, resources.adminClients));
        Plan plan = logicalPlan.plan(
                config.applicationId(),
                admin.partitionCounts(logicalPlan.sourceTopics(), logicalPlan.sourcePatterns()));
        admin.prepare(plan);
        new Ordering(plan, config.taskSettings().time().ordered()).warnings().forEach(LOG::warn);

        Stores rocks = resources.rocksDb();
        LocalStores stores =
                keep(new LocalStores(directory, path -> hooks.store().apply(rocks.open(path))));
        ThreadPools threads = keep(resources.newThreadPools(config));
        Snapshots snapshots = config.snapshotDir()
                .map(root -> new Snapshots(root.resolve(config.applicationId()), directory, stores))
                .orElse(null);
        Restorer restorer = keep(new Restorer(
                config, resources.restoreConsumers, admin, threads, meters, stores, snapshots, lifecycle::fail));
        restorer.describeChangelogs(plan);
        restorer.openLocalStores(plan);

        EndOffsetsProbe probe = new EndOffsetsProbe(admin, config.taskSettings().time());
        TaskEnvironment environment = new TaskEnvironment(
                config.taskSettings(),
                resources.cache,
                resources.buffers,
                threads.timers,
                probe,
                config.meters(),
                // An outage must not reach the error policy as the fault of a record.
                topic -> Retries.retryWhile(() -> true, () -> admin.partitionCount(topic)));
        InstanceContext context = new InstanceContext(
                config,
                directory.instanceId(),
                address,
                admin,
                threads,
                meters,
                stores,
                restorer,
                new LineageSource(admin, config.taskSettings().fillOptions()),
                new BrokerLiveness(),
                environment);
        opened.push(tables);
        TaskManager member = newTaskManager(context, plan);
        opened.push(member::close);
        taskManager = member;
        tables.open(context, member);

        Maintenance jobs = new Maintenance(context, logicalPlan, member, lifecycle);
        HealthMonitor watching = new HealthMonitor(context, member, lifecycle);
        monitor = watching;
        opened.push(() -> monitor = null);
        meters.gauge("lag", () -> health().lag());
        meters.gauge("stalled", () -> health().stalled() ? 1 : 0);
        meters.gauge("tasks", () -> member.tasks().size());
        meters.gauge(
                "restore.remaining",
                () -> restorer.progress().stream()
                        .mapToLong(restore -> restore.total() - restore.done())
                        .sum());
        meters.gauge("cache.bytes", resources.cache::used);
        meters.gauge("rocksdb.bytes", rocks::memoryUsed);

        jobs.startMonitoring();
        watching.start(directory);
        probe.start(threads, member, !logicalPlan.sourcePatterns().isEmpty());
        restorer.loadGlobals(plan).get();
        member.join(plan);
        jobs.startHousekeeping();
        if (snapshots != null) {
            threads.every(config.snapshotInterval(), "write snapshots", snapshots::writeAll);
        }
    }

    private TaskManager newTaskManager(InstanceContext context, Plan plan) {
        try {
            return new TaskManager(context, lifecycle, plan, this::openWriter);
        } catch (RetriableWriteException e) {
            throw new FluxStreamsException(
                    "Cannot start the producer (" + e.getMessage() + "). Check the producer's settings and that the"
                            + " brokers are up, and start the application again.",
                    e.getCause());
        }
    }

    private TransactionWriter openWriter(Map<String, Object> properties) {
        return hooks.writer().apply(KafkaWriter.open(properties, new ClientMeters(config.userMeters())));
    }

    private <T extends AutoCloseable> T keep(T resource) {
        opened.push(resource);
        return resource;
    }

    private void release() {
        for (AutoCloseable resource = opened.poll(); resource != null; resource = opened.poll()) {
            try {
                resource.close();
            } catch (Exception | Error e) {
                LOG.warn("Something did not close cleanly.", e);
            }
        }
        lifecycle.terminate();
    }

    private void setStarting(@Nullable Thread thread) {
        synchronized (startingLock) {
            starting = thread;
        }
    }

    private void interruptStart() {
        synchronized (startingLock) {
            if (starting != null) {
                starting.interrupt();
            }
        }
    }
}
