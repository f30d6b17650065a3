package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.kafka.GroupAssignor;
import io.fluxstreams.internal.lineage.GroupLineage;
import io.fluxstreams.internal.plan.LogicalPlan;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.replay.TopicAccess;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.FenceProducersOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.AuthorizationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the runtime asks of the brokers, other than records. Thread-safe. Methods block, interruptibly, unless they say
 * otherwise, and throw a {@link FluxStreamsException} whose cause is Kafka's exception, if there was one.
 */
public final class ClusterAdmin implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterAdmin.class);

    /** Records may be routed to missing topics all the time. Waiting for each in case it is new would stall them all. */
    private static final Duration TOPIC_WAIT_INTERVAL = Duration.ofMinutes(1);

    private final AdminCalls cluster;
    private final TopicIdLookup topicIds;
    private final Map<String, Integer> partitionCounts = new ConcurrentHashMap<>();
    private final AtomicBoolean purgeRefused = new AtomicBoolean();
    private volatile Deadline nextWaitForTopic = Deadline.after(Duration.ZERO);
    private volatile Map<String, Manifest.Entry> manifest = Map.of();
    private volatile @Nullable LineageBackup backup;
    private volatile @Nullable KeyLayoutBackup keys;
    private volatile @Nullable Admission admission;
    private volatile boolean closed;

    ClusterAdmin(AdminCalls cluster) {
        this.cluster = cluster;
        this.topicIds = new TopicIdLookup(cluster);
    }

    /** Shares this admin's connection, and so is not to be closed. */
    public TopicAccess topicAccess() {
        return new KafkaTopicAccess(cluster);
    }

    /** Connects, and checks that the cluster can give the guarantee. */
    public static ClusterAdmin connect(EngineConfig config) {
        return connect(config, new AdminClients(config.clientId()));
    }

    public static ClusterAdmin connect(EngineConfig config, AdminClients clients) {
        AdminCalls cluster = ConnectionCheck.connect(config, clients);
        try {
            ConnectionCheck.requireCoordinators(cluster);
            return new ClusterAdmin(cluster);
        } catch (RuntimeException e) {
            cluster.close();
            throw e;
        }
    }

    /**
     * The partition counts of the topics that are named or match, if they exist. It also describes the topics of {@link
     * #partitionCount}, and lists the cluster's topics only if there is a pattern. It waits briefly for a named topic
     * that is missing.
     */
    public Map<String, Integer> partitionCounts(Set<String> names, List<Pattern> patterns) {
        Set<String> wanted = new HashSet<>(names);
        wanted.addAll(partitionCounts.keySet());
        if (!patterns.isEmpty()) {
            cluster.topicNames().stream()
                    .filter(topic -> patterns.stream()
                            .anyMatch(pattern -> pattern.matcher(topic).matches()))
                    .forEach(wanted::add);
        }
        wanted.removeIf(Manifest::isManifest);
        Map<String, Integer> counts = new TreeMap<>();
        cluster.describe(wanted, names.stream().filter(wanted::contains).toList())
                .forEach((name, topic) -> counts.put(name, topic.partitions().size()));
        partitionCounts.replaceAll(counts::getOrDefault);
        return counts;
    }

    /** Creates the plan's internal topics, or refuses it and changes nothing. Call it before joining the group. */
    public void prepare(Plan plan) {
        TopicSetup.Prepared prepared = TopicSetup.prepare(cluster, plan);
        manifest = prepared.manifest();
        backup = prepared.backup();
        keys = prepared.keys();
        admission = prepared.admission();
        plan.internalTopics().forEach(topic -> partitionCounts.put(topic.name(), topic.partitions()));
    }

    /** The name under which the plan that was prepared joins the group. Does not block. */
    public String assignorName() {
        Admission current = admission;
        return current == null ? GroupAssignor.NAME : current.assignor();
    }

    /** Throws unless what {@link #prepare} found still holds. Call it as a member of the group, before a task runs. */
    public void requireAdmission() {
        Optional.ofNullable(admission).ifPresent(Admission::require);
    }

    /** Notes that the instance may have been outside the group. Does not block. */
    public void expireAdmission() {
        Optional.ofNullable(admission).ifPresent(Admission::expire);
    }

    /** Keeps a copy of the lineage where Kafka's tools do not erase it, and the layouts of keys once they are known. */
    public void backUp(GroupLineage latest) {
        LineageBackup current = backup;
        if (current != null) {
            current.update(latest);
        }
        KeyLayoutBackup layouts = keys;
        if (layouts != null) {
            layouts.update();
        }
    }

    /** A compacted topic's {@code min.compaction.lag.ms}. Empty for any other. */
    public Optional<Long> compactionLag(String topic) {
        return cluster.topicConfig(topic).compactionLag();
    }

    /** The id under which the application knew a source before {@link #prepare}; zero if that is not recorded. */
    public Uuid earlierIdOf(String source) {
        Manifest.Entry entry = manifest.get(source);
        return entry == null ? Uuid.ZERO_UUID : entry.id();
    }

    /** What {@link #prepare} would find for a topology's plan. Changes nothing. */
    public Findings check(LogicalPlan topology) {
        Map<String, Integer> counts = partitionCounts(topology.sourceTopics(), topology.sourcePatterns());
        Plan plan;
        try {
            plan = topology.plan(cluster.config().applicationId(), counts);
        } catch (FluxStreamsException e) {
            return new Findings(List.of(), List.of(String.valueOf(e.getMessage())), List.of(), List.of());
        }
        return TopicSetup.check(cluster, plan);
    }

    public Tables.TopicInfo describe(String topic) {
        TopicDescription description = cluster.describe(topic);
        List<TopicPartition> partitions = AdminCalls.partitionsOf(description);
        return new Tables.TopicInfo(
                description.topicId(),
                cluster.topicConfig(topic).deleteRetention(),
                inOrder(startOffsets(partitions)),
                inOrder(endOffsets(partitions, IsolationLevel.READ_COMMITTED)));
    }

    public TopicIdLookup topicIds() {
        return topicIds;
    }

    public Map<TopicPartition, Long> startOffsets(Collection<TopicPartition> partitions) {
        return cluster.startOffsets(partitions);
    }

    public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions, IsolationLevel isolation) {
        return cluster.offsets(partitions, OffsetSpec.latest(), isolation);
    }

    /** The group's offsets for those of the partitions that have one, once no open transaction holds any of them. */
    public Map<TopicPartition, CommittedOffset> committed(Collection<TopicPartition> partitions) {
        Map<TopicPartition, CommittedOffset> offsets = new HashMap<>();
        cluster.stableCommittedOffsets(partitions)
                .forEach((partition, at) ->
                        offsets.put(partition, CommittedOffset.parse(partition, at.offset(), at.metadata())));
        return offsets;
    }

    /** All the group's offsets as they are now, without waiting for open transactions. */
    public Map<TopicPartition, CommittedOffset> committed() {
        Map<TopicPartition, CommittedOffset> offsets = new HashMap<>();
        cluster.committedOffsets()
                .forEach((partition, at) ->
                        offsets.put(partition, CommittedOffset.parse(partition, at.offset(), at.metadata())));
        return offsets;
    }

    /** Asks the brokers the first time. After that it is as of the last call of {@link #partitionCounts}. */
    public int partitionCount(String topic) {
        Integer known = partitionCounts.get(topic);
        if (known != null) {
            return known;
        }
        boolean wait = nextWaitForTopic.hasPassed();
        TopicDescription found = cluster.describe(List.of(topic), wait ? List.of(topic) : List.of())
                .get(topic);
        if (found == null) {
            if (wait) {
                nextWaitForTopic = Deadline.after(TOPIC_WAIT_INTERVAL);
            }
            throw missing(topic);
        }
        partitionCounts.put(topic, found.partitions().size());
        return found.partitions().size();
    }

    /** Deletes the records below the offsets. Does not wait, and only logs a failure. */
    public void purge(Map<TopicPartition, Long> offsets) {
        Map<TopicPartition, RecordsToDelete> request = new HashMap<>();
        offsets.forEach((partition, offset) -> request.put(partition, RecordsToDelete.beforeOffset(offset)));
        var unused = cluster.admin().deleteRecords(request).all().whenComplete((done, failure) -> {
            if (!(failure instanceof AuthorizationException)) {
                logFailure("purge " + offsets.keySet(), failure);
            } else if (!purgeRefused.getAndSet(true)) {
                LOG.warn(
                        "Processed records cannot be deleted from the repartition topics, which will keep growing."
                                + " Grant this user Delete on the topics that begin with {}-.",
                        cluster.config().applicationId());
            }
        });
    }

    /** Aborts the open transactions of departed instances. Does not wait, and only logs a failure. */
    public void fence(Collection<String> transactionalIds) {
        if (!transactionalIds.isEmpty()) {
            var unused = cluster.admin()
                    .fenceProducers(transactionalIds)
                    .all()
                    .whenComplete((done, failure) -> logFailure("fence " + transactionalIds, failure));
        }
    }

    /** Ends the open transaction of an id, if any. Returns false if the brokers did not manage that in time. */
    public boolean tryFence(String transactionalId, Duration timeout) {
        FenceProducersOptions options = new FenceProducersOptions().timeoutMs((int) timeout.toMillis());
        try {
            cluster.await(
                    "fence " + transactionalId,
                    cluster.admin()
                            .fenceProducers(List.of(transactionalId), options)
                            .all());
            return true;
        } catch (FluxStreamsException e) {
            return false;
        }
    }

    /** Asks which partitions can take writes, and brings {@link #partitionCount} up to date with the answer. */
    public Map<String, TopicStatus> topicStatus(Collection<String> topics, Duration timeout)
            throws InterruptedException {
        Map<String, TopicStatus> statuses = TopicStatus.describe(cluster.admin(), topics, timeout);
        statuses.forEach((topic, status) ->
                partitionCounts.compute(topic, (name, old) -> status.partitions() == 0 ? null : status.partitions()));
        return statuses;
    }

    @Override
    public void close() {
        closed = true;
        cluster.close();
    }

    static FluxStreamsException missing(String topic) {
        return new FluxStreamsException("Topic " + topic + " does not exist. Create it before writing to it.");
    }

    private void logFailure(String what, @Nullable Throwable failure) {
        if (failure != null && !closed) {
            LOG.warn("Could not {}: {}", what, failure.toString());
        }
    }

    private static List<Long> inOrder(Map<TopicPartition, Long> offsets) {
        Map<Integer, Long> sorted = new TreeMap<>();
        offsets.forEach((partition, offset) -> sorted.put(partition.partition(), offset));
        return List.copyOf(sorted.values());
    }
}
