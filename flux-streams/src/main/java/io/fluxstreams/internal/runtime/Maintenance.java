package io.fluxstreams.internal.runtime;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.engine.Lifecycle;
import io.fluxstreams.internal.group.InstanceContext;
import io.fluxstreams.internal.group.TaskManager;
import io.fluxstreams.internal.group.assignment.StageLayout;
import io.fluxstreams.internal.kafka.Retries;
import io.fluxstreams.internal.plan.LogicalPlan;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.resources.ThreadPools;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.State;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a started instance does by the clock. No chore overlaps itself, so each has its fields to itself. */
final class Maintenance {
    private static final Logger LOG = LoggerFactory.getLogger(Maintenance.class);
    private static final Duration REVIEW = Duration.ofSeconds(1);
    private static final Duration PROBE = Duration.ofSeconds(1);
    private static final Duration REPORT = Duration.ofSeconds(10);
    private static final Duration CLEAN = Duration.ofMinutes(1);
    private static final Duration FIND_MATCHES = Duration.ofSeconds(5);
    private static final Duration CHECK_TOPICS = Duration.ofSeconds(30);

    private final InstanceContext services;
    private final LogicalPlan blueprint;
    private final TaskManager coordinator;
    private final Lifecycle lifecycle;
    private final Map<TopicPartition, Long> purged = new HashMap<>();
    private final Set<String> repartitions;
    private List<StageLayout> layout;
    private boolean refusedLastTime;

    Maintenance(InstanceContext services, LogicalPlan blueprint, TaskManager coordinator, Lifecycle lifecycle) {
        this.services = services;
        this.blueprint = blueprint;
        this.coordinator = coordinator;
        this.lifecycle = lifecycle;
        repartitions = repartitionsOf(coordinator.plan());
        layout = StageLayout.of(coordinator.plan());
    }

    /** Starts what is needed while global tables load, too. */
    void startWatching() {
        ThreadPools threads = services.threads();
        threads.timers.schedulePeriodically(
                coordinator::refresh, REVIEW.toMillis(), REVIEW.toMillis(), TimeUnit.MILLISECONDS);
        threads.every(PROBE, "ask the brokers for the lag", this::probe);
        threads.every(REPORT, "report progress", this::report);
    }

    void startTending() {
        ThreadPools threads = services.threads();
        Duration delay = services.config().stateCleanupDelay();
        threads.every(services.config().purgeInterval(), "purge repartition topics", this::purge);
        threads.every(
                delay.compareTo(CLEAN) < 0 ? delay.plus(REVIEW) : CLEAN, "clean the state directory", this::clean);
        threads.every(topicCheckInterval(), "check the source topics", this::replan);
    }

    Health health() {
        Duration patience = services.config().stallTimeout();
        State state = lifecycle.state();
        long lag = coordinator.tasks().stream()
                .mapToLong(task -> task.lag().records())
                .sum();
        boolean cutOff =
                !services.liveness().isFresh() && services.liveness().silence().compareTo(patience) > 0;
        boolean stalled = cutOff
                || coordinator.tasks().stream().anyMatch(task -> task.lag().isStalledFor(patience));
        return new Health(state, stalled, lag, services.restorer().progress());
    }

    private void probe() {
        Set<TopicPartition> partitions = new HashSet<>();
        coordinator.tasks().forEach(task -> partitions.addAll(task.inputs()));
        if (partitions.isEmpty()) {
            blueprint.sourceTopics().stream().limit(1).forEach(topic -> partitions.add(new TopicPartition(topic, 0)));
        }
        if (partitions.isEmpty()) {
            services.admin().topics();
        } else {
            Map<TopicPartition, Long> ends = services.admin().endOffsets(partitions, IsolationLevel.READ_COMMITTED);
            coordinator.tasks().forEach(task -> task.lag().updateEndOffsets(ends));
        }
        services.liveness().made();
        services.restorer().inContact();
    }

    private void report() {
        Health health = health();
        for (Health.Restore restore : health.restores()) {
            LOG.info(
                    "Restoring {} partition {}: {} of {} offsets.",
                    restore.store(),
                    restore.partition(),
                    restore.done(),
                    restore.total());
        }
        if (health.stalled()) {
            LOG.warn(
                    "No progress, with a lag of {} and the brokers last heard {} s ago. Check the brokers, and any"
                            + " calls or user code that may be stuck.",
                    health.lag(),
                    services.liveness().silence().toSeconds());
        }
    }

    private void purge() {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        coordinator.tasks().forEach(task -> offsets.putAll(task.lag().committedOffsets()));
        offsets.entrySet()
                .removeIf(offset -> !repartitions.contains(offset.getKey().topic())
                        || offset.getValue() <= purged.getOrDefault(offset.getKey(), 0L));
        if (!offsets.isEmpty()) {
            services.admin().purge(offsets);
            purged.putAll(offsets);
        }
    }

    private void clean() {
        State state = lifecycle.state();
        if (state == State.RUNNING || state == State.PAUSED) {
            services.stores().clean(services.config().stateCleanupDelay());
        }
    }

    /** Follows topics that come, go or grow. A change that the state cannot follow stops the instance. */
    private void replan() {
        Map<String, Integer> topics = services.admin().topics();
        try {
            services.restorer().requireGlobalsWhole(topics);
            Plan next = blueprint.plan(services.config().applicationId(), topics);
            if (!StageLayout.of(next).equals(layout)) {
                requireSameRepartitions(next);
                services.admin().prepare(next);
                services.restorer().prepare(next);
                LOG.info("The source topics have changed, so the tasks start again under a new plan.");
                layout = StageLayout.of(next);
                coordinator.join(next);
            }
            refusedLastTime = false;
        } catch (FluxStreamsException e) {
            if (Retries.isRetriable(e) || lifecycle.stopRequested().isDone()) {
                throw e;
            }
            // One broker's view may be a moment behind.
            if (refusedLastTime) {
                lifecycle.fail(e);
            }
            refusedLastTime = true;
        }
    }

    /** Tasks here and elsewhere keep to the old plan until the last moment, so records would take both ways. */
    private void requireSameRepartitions(Plan next) {
        Set<String> after = repartitionsOf(next);
        if (!after.equals(repartitions)) {
            throw new FluxStreamsException(
                    "The sources or their partition counts have changed, so the topology needs the"
                            + " repartition topics " + after + " rather than " + repartitions
                            + ". Start the application again"
                            + " once every instance has stopped.");
        }
    }

    private static Set<String> repartitionsOf(Plan plan) {
        return plan.internalTopics().stream()
                .filter(topic -> !topic.changelog())
                .map(Plan.InternalTopic::name)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private Duration topicCheckInterval() {
        Object given = services.config().mainConsumer().get("metadata.max.age.ms");
        if (given != null && given.toString().matches("\\d{1,18}")) {
            return Duration.ofMillis(Long.parseLong(given.toString()));
        }
        return blueprint.hasPatterns() ? FIND_MATCHES : CHECK_TOPICS;
    }
}
