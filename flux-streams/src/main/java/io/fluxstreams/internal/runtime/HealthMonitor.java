package io.fluxstreams.internal.runtime;

import io.fluxstreams.config.Readiness;
import io.fluxstreams.internal.engine.Lifecycle;
import io.fluxstreams.internal.group.ActiveTask;
import io.fluxstreams.internal.group.InstanceContext;
import io.fluxstreams.internal.group.TaskManager;
import io.fluxstreams.internal.resources.ThreadPools;
import io.fluxstreams.internal.restore.LocalStoreFiles;
import io.fluxstreams.internal.restore.StateDirectory;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.State;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gathers a started instance's health, and shows it in the gauges and the log. */
final class HealthMonitor {
    private static final Logger LOG = LoggerFactory.getLogger(HealthMonitor.class);
    private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);
    private static final Duration LOG_INTERVAL = Duration.ofSeconds(10);
    private static final Duration SIZE_INTERVAL = Duration.ofSeconds(10);
    private static final int MAX_STALLS_LOGGED = 10;

    private final InstanceContext context;
    private final TaskManager taskManager;
    private final Lifecycle lifecycle;
    private final Readiness readiness;
    private final StallDiagnosis diagnosis;

    // Only the ticker uses these.
    private boolean wasStalled;
    private long loggedAt;

    HealthMonitor(InstanceContext context, TaskManager taskManager, Lifecycle lifecycle) {
        this.context = context;
        this.taskManager = taskManager;
        this.lifecycle = lifecycle;
        this.readiness = context.config().readiness();
        this.diagnosis = new StallDiagnosis(
                context.liveness(),
                context.config().stallTimeout(),
                context.config().threads());
    }

    void start(StateDirectory directory) {
        ThreadPools threads = context.threads();
        Runnable measure = () -> context.meters().setStoreSizes(LocalStoreFiles.sizes(directory));
        measure.run();
        threads.tick(CHECK_INTERVAL, this::check);
        threads.every(LOG_INTERVAL, "report progress", this::logProgress);
        threads.every(SIZE_INTERVAL, "measure the stores", measure);
    }

    /** Does not block, on any thread. */
    Health health() {
        State state = lifecycle.state();
        List<ActiveTask> tasks = List.copyOf(taskManager.tasks());
        List<Health.Lag> lags = tasks.stream()
                .flatMap(task -> task.lag().byPartition().stream())
                .sorted(Comparator.comparing(Health.Lag::topic).thenComparingInt(Health.Lag::partition))
                .toList();
        List<Health.Stall> stalls = diagnosis.stalls(tasks);
        boolean stalled = !stalls.isEmpty() || diagnosis.isCutOff();
        boolean ready = switch (readiness) {
            case RUNNING -> (state == State.RUNNING || state == State.PAUSED) && !stalled;
            case STARTED -> lifecycle.hasRun() && !lifecycle.stopRequested().isDone();
        };
        return new Health(
                state,
                stalled,
                lags.stream().mapToLong(Health.Lag::lag).sum(),
                context.restorer().progress(),
                tasks.stream()
                        .flatMap(task -> task.watermarks().stream())
                        .sorted(Comparator.comparing(Health.Watermark::operator)
                                .thenComparingInt(Health.Watermark::partition))
                        .toList(),
                tasks.stream().flatMap(task -> task.waitingFor().stream()).toList(),
                tasks.stream()
                        .flatMap(task -> Stream.ofNullable(task.task()))
                        .flatMap(task -> task.fills().stream())
                        .toList(),
                lags,
                stalls,
                !context.liveness().isFresh(),
                lifecycle.failure(),
                ready);
    }

    private void check() {
        Health health = health();
        context.meters().setHealth(health);
        if (health.state() == State.STOPPING) {
            // Its tasks are leaving, which is no recovery from a stall.
            return;
        }
        long now = System.nanoTime();
        if (health.stalled() != wasStalled || (wasStalled && now - loggedAt >= LOG_INTERVAL.toNanos())) {
            wasStalled = health.stalled();
            loggedAt = now;
            // The ticker must not block, and in an outage all the periodic jobs' threads may be waiting for the
            // brokers.
            context.threads().disk.execute(() -> logStalls(health));
        }
    }

    private void logStalls(Health health) {
        String instance = context.config().clientId();
        if (!health.stalled()) {
            LOG.info("{} is no longer stalled.", instance);
        } else if (health.disconnected()) {
            LOG.warn("{} is stalled ({}). {}", instance, Health.StallCause.BROKERS, diagnosis.silence());
        } else {
            health.stalls().stream().limit(MAX_STALLS_LOGGED).forEach(stall -> LOG.warn("{}: {}", instance, stall));
            if (health.stalls().size() > MAX_STALLS_LOGGED) {
                LOG.warn(
                        "{} has {} stalled tasks in all. Its health lists them.",
                        instance,
                        health.stalls().size());
            }
        }
    }

    private void logProgress() {
        Health health = health();
        for (Health.Restore restore : health.restores()) {
            LOG.info(
                    "Restoring {} partition {}: {} of {} offsets.",
                    restore.store(),
                    restore.partition(),
                    restore.done(),
                    restore.total());
        }
        for (Health.Fill fill : health.fills()) {
            LOG.info(
                    "Filling {} in partition {}: {} {}.",
                    fill.store(),
                    fill.partition(),
                    fill.done(),
                    fill.total() < 0 ? "rows" : "of " + fill.total() + " offsets");
        }
    }
}
