package io.fluxstreams.internal.runtime;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.engine.Lifecycle;
import io.fluxstreams.internal.group.InstanceContext;
import io.fluxstreams.internal.group.TaskManager;
import io.fluxstreams.internal.group.assignment.StageLayout;
import io.fluxstreams.internal.kafka.Retries;
import io.fluxstreams.internal.lineage.GroupLineage;
import io.fluxstreams.internal.plan.LogicalPlan;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.resources.ThreadPools;
import io.fluxstreams.status.State;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A started instance's periodic jobs. No job overlaps itself, so a field that only one job uses needs no lock. */
final class Maintenance {
    private static final Logger LOG = LoggerFactory.getLogger(Maintenance.class);
    private static final Duration REFRESH_INTERVAL = Duration.ofSeconds(1);
    private static final Duration LAG_INTERVAL = Duration.ofSeconds(1);
    private static final Duration LINEAGE_INTERVAL = Duration.ofSeconds(2);
    private static final Duration QUIET_LINEAGE_INTERVAL = Duration.ofSeconds(10);
    private static final Duration CLEANUP_INTERVAL = Duration.ofMinutes(1);
    private static final Duration PATTERN_CHECK_INTERVAL = Duration.ofSeconds(5);
    private static final Duration TOPIC_CHECK_INTERVAL = Duration.ofSeconds(30);

    private final InstanceContext context;
    private final LogicalPlan logicalPlan;
    private final TaskManager taskManager;
    private final Lifecycle lifecycle;
    private final Map<TopicPartition, Long> purged = new HashMap<>();
    private final Set<String> repartitions;
    private List<StageLayout> layout;
    private boolean lastReplanFailed;

    Maintenance(InstanceContext context, LogicalPlan logicalPlan, TaskManager taskManager, Lifecycle lifecycle) {
        this.context = context;
        this.logicalPlan = logicalPlan;
        this.taskManager = taskManager;
        this.lifecycle = lifecycle;
        repartitions = repartitionsOf(taskManager.plan());
        layout = StageLayout.of(taskManager.plan());
    }

    /** Starts the jobs that must run while global tables are still loading. */
    void startMonitoring() {
        ThreadPools threads = context.threads();
        threads.tick(REFRESH_INTERVAL, taskManager::refreshSoon);
        threads.every(LAG_INTERVAL, "ask the brokers for the lag", this::updateLag);
        threads.every(LINEAGE_INTERVAL, "learn which tables are being filled", this::updateLineage);
    }

    void startHousekeeping() {
        ThreadPools threads = context.threads();
        Duration delay = context.config().stateCleanupDelay();
        threads.every(context.config().purgeInterval(), "purge repartition topics", this::purgeRepartitionTopics);
        threads.every(
                delay.compareTo(CLEANUP_INTERVAL) < 0 ? delay.plus(REFRESH_INTERVAL) : CLEANUP_INTERVAL,
                "clean the state directory",
                this::cleanStateDirectory);
        threads.every(topicCheckInterval(), "check the source topics", this::replan);
        if (!taskManager
                .plan()
                .deadLetterTopics(context.config().taskSettings().errorPolicy())
                .isEmpty()) {
            threads.every(
                    ReplayPoller.INTERVAL, "look for dead letters to replay", new ReplayPoller(context, taskManager));
        }
    }

    /** Tasks join each other's fills by this, and standbys learn from it when they may be read. */
    private void updateLineage() {
        GroupLineage last = context.lineage().latest();
        boolean urgent = last == null || last.targets().hasRounds() || last.isFilling();
        long since = System.nanoTime() - (urgent ? 0 : QUIET_LINEAGE_INTERVAL.toNanos());
        GroupLineage group = context.lineage().since(since, taskManager.plan());
        taskManager.tasks().stream()
                .flatMap(task -> Stream.ofNullable(task.task()))
                .forEach(task -> task.onLineage(group));
        context.admin().backUp(group);
    }

    private void updateLag() {
        Set<TopicPartition> partitions = new HashSet<>();
        taskManager.tasks().forEach(task -> partitions.addAll(task.inputs()));
        if (partitions.isEmpty()) {
            logicalPlan.sourceTopics().stream().limit(1).forEach(topic -> partitions.add(new TopicPartition(topic, 0)));
        }
        if (partitions.isEmpty()) {
            partitionCounts();
        } else {
            Map<TopicPartition, Long> ends = context.admin().endOffsets(partitions, IsolationLevel.READ_COMMITTED);
            taskManager.tasks().forEach(task -> task.lag().updateEndOffsets(ends));
        }
        context.liveness().made();
        context.restorer().confirmUpToDate();
    }

    private void purgeRepartitionTopics() {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        taskManager.tasks().forEach(task -> offsets.putAll(task.lag().committedOffsets()));
        offsets.entrySet()
                .removeIf(offset -> !repartitions.contains(offset.getKey().topic())
                        || offset.getValue() <= purged.getOrDefault(offset.getKey(), 0L));
        if (!offsets.isEmpty()) {
            context.admin().purge(offsets);
            purged.putAll(offsets);
        }
    }

    private void cleanStateDirectory() {
        State state = lifecycle.state();
        if (state == State.RUNNING || state == State.PAUSED) {
            context.stores().deleteUnused(context.config().stateCleanupDelay());
        }
    }

    private Map<String, Integer> partitionCounts() {
        return context.admin().partitionCounts(logicalPlan.sourceTopics(), logicalPlan.sourcePatterns());
    }

    /** Follows topics that come, go or grow. A change that the state cannot follow stops the instance. */
    private void replan() {
        Map<String, Integer> topics = partitionCounts();
        try {
            context.restorer().checkGlobalPartitions(topics);
            Plan next = logicalPlan.plan(context.config().applicationId(), topics);
            if (!StageLayout.of(next).equals(layout)) {
                requireSameRepartitions(next);
                context.admin().prepare(next);
                context.restorer().describeChangelogs(next);
                LOG.info("The source topics have changed, so the tasks start again under a new plan.");
                layout = StageLayout.of(next);
                taskManager.join(next);
            }
            context.restorer().checkChangelogIds();
            lastReplanFailed = false;
        } catch (FluxStreamsException e) {
            if (Retries.isRetriable(e) || lifecycle.stopRequested().isDone()) {
                throw e;
            }
            // One broker's metadata may be a moment behind, so only the second failure in a row counts.
            if (lastReplanFailed) {
                lifecycle.fail(e);
            }
            lastReplanFailed = true;
        }
    }

    /** Instances switch plans at different times, so some records would be repartitioned and others not. */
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
        Object given = context.config().mainConsumer().get("metadata.max.age.ms");
        if (given != null && given.toString().matches("\\d{1,18}")) {
            return Duration.ofMillis(Long.parseLong(given.toString()));
        }
        return logicalPlan.sourcePatterns().isEmpty() ? TOPIC_CHECK_INTERVAL : PATTERN_CHECK_INTERVAL;
    }
}
