package io.fluxstreams.internal.runtime;

import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.engine.Engine;
import io.fluxstreams.internal.engine.Lifecycle;
import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.group.InstanceContext;
import io.fluxstreams.internal.group.TaskManager;
import io.fluxstreams.internal.kafka.BrokerLiveness;
import io.fluxstreams.internal.kafka.KafkaWriter;
import io.fluxstreams.internal.kafka.RetriableWriteException;
import io.fluxstreams.internal.kafka.Retries;
import io.fluxstreams.internal.kafka.TransactionWriter;
import io.fluxstreams.internal.plan.LogicalPlan;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.resources.InstanceMeters;
import io.fluxstreams.internal.resources.ThreadPools;
import io.fluxstreams.internal.restore.LocalStores;
import io.fluxstreams.internal.restore.Restorer;
import io.fluxstreams.internal.restore.StateDirectory;
import io.fluxstreams.internal.store.CacheBudget;
import io.fluxstreams.internal.store.MemoryBudget;
import io.fluxstreams.internal.task.TaskEnvironment;
import io.fluxstreams.internal.topics.ClusterAdmin;
import io.fluxstreams.state.Stores;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.State;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Runs a topology on Kafka. One thread opens everything, waits for a stop or a failure, and closes everything in the
 * reverse order; it keeps the process alive meanwhile. A stop during the start interrupts it.
 */
public final class KafkaEngine implements Engine {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaEngine.class);

    private final LogicalPlan logicalPlan;
    private final EngineConfig config;
    private final TestHooks hooks;
    private final Lifecycle lifecycle;
    private final InstanceMeters meters;
    private final Sender sender;
    private final KafkaTables tables;
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private final Object interruption = new Object();
    private @Nullable Thread starting;
    private volatile @Nullable String address;
    private volatile @Nullable TaskManager taskManager;
    private volatile @Nullable Maintenance maintenance;

    public KafkaEngine(LogicalPlan logicalPlan, Settings settings) {
        this(logicalPlan, settings, TestHooks.NONE);
    }

    KafkaEngine(LogicalPlan logicalPlan, Settings settings, TestHooks hooks) {
        this.logicalPlan = logicalPlan;
        this.hooks = hooks;
        config = EngineConfig.of(settings);
        address = config.applicationServer();
        lifecycle = new Lifecycle(config.clientId());
        meters = new InstanceMeters(config.meters(), config.applicationId(), settings.meterRegistry() != null);
        sender = new Sender(config, meters::clients);
        tables = new KafkaTables(config);
        opened.push(meters);
        opened.push(sender);
    }

    @Override
    public Mono<Void> start() {
        lifecycle.warnIfNeverStarted();
        return Mono.defer(() -> {
            if (lifecycle.start()) {
                spawn(this::live);
            }
            return lifecycle.running();
        });
    }

    @Override
    public Mono<Void> stop() {
        return Mono.defer(() -> {
            if (lifecycle.stop()) {
                spawn(this::release);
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
        Maintenance now = maintenance;
        return now == null ? new Health(lifecycle.state(), false, 0, List.of()) : now.health();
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
    public Tables tables() {
        return tables;
    }

    /** The registry in the settings, or else this engine's own. */
    public MeterRegistry meters() {
        return config.meters();
    }

    private void spawn(Runnable work) {
        Thread thread = new Thread(work, config.clientId() + "-main");
        thread.setDaemon(false);
        thread.start();
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void live() {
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
        lifecycle.stopRequested().join();
        Thread.interrupted();
        release();
    }

    private void open() throws InterruptedException, ExecutionException {
        StateDirectory directory = keep(StateDirectory.lock(config.stateDir().resolve(config.applicationId())));
        ClusterAdmin admin = ClusterAdmin.connect(config);
        opened.push(admin);
        Plan plan = logicalPlan.plan(config.applicationId(), admin.topics());
        admin.prepare(plan);

        Stores rocks = keep(Stores.create(config.rocksDbBytes()));
        LocalStores stores =
                keep(new LocalStores(directory, path -> hooks.store().apply(rocks.open(path))));
        ThreadPools threads = keep(new ThreadPools(config.clientId(), config.threads()));
        Restorer restorer = keep(new Restorer(config, admin, threads, meters, stores, lifecycle::fail));
        restorer.describeChangelogs(plan);
        restorer.openLocalStores(plan);

        CacheBudget cache = new CacheBudget(config.cacheBytes());
        MemoryBudget buffers = new MemoryBudget(config.bufferBytes());
        TaskEnvironment environment = new TaskEnvironment(
                config.taskSettings(),
                cache,
                buffers,
                threads.timers,
                config.meters(), // An outage must not reach the error policy as the fault of a record.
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
                new BrokerLiveness(),
                environment);
        opened.push(tables);
        TaskManager member = coordinate(context, plan);
        opened.push(member::close);
        taskManager = member;
        tables.open(context, member);

        Maintenance clock = new Maintenance(context, logicalPlan, member, lifecycle);
        maintenance = clock;
        opened.push(() -> maintenance = null);
        meters.gauge("lag", () -> health().lag());
        meters.gauge("stalled", () -> health().stalled() ? 1 : 0);
        meters.gauge("tasks", () -> member.tasks().size());
        meters.gauge(
                "restore.remaining",
                () -> restorer.progress().stream()
                        .mapToLong(restore -> restore.total() - restore.done())
                        .sum());
        meters.gauge("cache.bytes", cache::used);

        meters.gauge("rocksdb.bytes", rocks::memoryUsed);

        clock.startMonitoring();
        restorer.loadGlobals(plan).get();
        member.join(plan);
        clock.startHousekeeping();
    }

    private TaskManager coordinate(InstanceContext context, Plan plan) {
        try {
            return new TaskManager(context, lifecycle, plan, this::openWriter);
        } catch (RetriableWriteException e) {
            throw new FluxStreamsException(
                    "Cannot start the producer (" + e.getMessage() + "). Check the producer's settings and that the"
                            + " brokers are up, and start the application again.",
                    e.getCause());
        }
    }

    private TransactionWriter openWriter(String transactionalId) {
        Map<String, Object> properties = config.producer();
        if (config.exactlyOnce()) {
            properties.put("transactional.id", transactionalId);
        }
        return hooks.writer().apply(KafkaWriter.open(properties, meters.clients()));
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
        synchronized (interruption) {
            starting = thread;
        }
    }

    private void interruptStart() {
        synchronized (interruption) {
            if (starting != null) {
                starting.interrupt();
            }
        }
    }
}
