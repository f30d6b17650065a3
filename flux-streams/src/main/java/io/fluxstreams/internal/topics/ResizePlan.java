package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.KeyPlacement;
import io.fluxstreams.internal.lineage.StoreChange;
import io.fluxstreams.internal.plan.LogicalPlan;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.resize.KeyLocator;
import io.fluxstreams.internal.resize.ResizedOffsets;
import io.fluxstreams.internal.resize.StoreUse;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.record.Topic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;

/** What a resize has to do, and every reason why it cannot that shows without reading the state. Changes nothing. */
final class ResizePlan {
    private static final Set<StoreChange.Action> NOTHING_PENDING = Set.of(
            StoreChange.Action.KEPT,
            StoreChange.Action.STARTED,
            StoreChange.Action.ABANDONED,
            StoreChange.Action.REFUSED);

    final ClusterSnapshot snapshot;
    final Plan plan;

    /** The sources and repartition topics that are to gain partitions, with the count of each. */
    final Map<String, Integer> growing = new TreeMap<>();

    final List<StoreUse> moving = new ArrayList<>();

    private final AdminCalls cluster;
    private final Map<String, TopicDescription> topics = new TreeMap<>();
    private final Set<String> problems = new LinkedHashSet<>();

    /** @param wanted the count that each of these source topics is to have */
    ResizePlan(AdminCalls cluster, LogicalPlan topology, Map<String, Integer> wanted) {
        this.cluster = cluster;
        snapshot = new ClusterSnapshot(cluster);
        Map<String, Integer> counts =
                new ClusterAdmin(cluster).partitionCounts(topology.sourceTopics(), topology.sourcePatterns());
        wanted.forEach((topic, count) -> {
            if (counts.replace(topic, count) == null) {
                throw new FluxStreamsException(
                        "The topology reads no topic " + topic + ", or it does not exist. Correct its name.");
            }
        });
        plan = topology.plan(snapshot.applicationId, counts);
        topics.putAll(cluster.describe(counts.keySet()));
        topics.putAll(snapshot.candidates);
        inputs().forEach(input -> counts.put(input.topic(), input.partitions()));
        counts.forEach((topic, count) -> {
            if (differs(topic, count)) {
                growing.put(topic, count);
            }
        });
        for (StoreUse use : StoreUse.of(plan)) {
            if (topics.containsKey(use.changelog()) && use.movesWith(this::differs)) {
                moving.add(use);
            }
        }
    }

    List<Stage.Input> inputs() {
        return plan.stages().stream().flatMap(stage -> stage.inputs().stream()).toList();
    }

    TopicDescription topic(String name) {
        return Objects.requireNonNull(topics.get(name), name);
    }

    boolean exists(String topic) {
        return topics.containsKey(topic);
    }

    int partitions(String topic) {
        return topic(topic).partitions().size();
    }

    void requireStopped() {
        if (snapshot.group.isLive()) {
            throw new FluxStreamsException(
                    "Application " + snapshot.applicationId + " cannot be resized while its group"
                            + " is live: " + snapshot.group.describeMembers() + ". Stop every instance. "
                            + GroupDescription.SESSION_TIMEOUT_HINT);
        }
    }

    /** @param keyedByRecord the processors' stores that the user says have the keys of the records */
    Set<String> problems(Collection<String> keyedByRecord) {
        Findings findings =
                new CompatibilityCheck(cluster, plan, TopicSpec.of(plan), snapshot, offsetsAfter()).findings();
        problems.addAll(findings.problems());
        if (snapshot.manifest.isEmpty()) {
            problems.add("The application has recorded no state on the brokers. If it has none, add the partitions with"
                    + " kafka-topics --alter. If it takes over from Kafka Streams, start it once first.");
        }
        for (StoreChange change : findings.stores()) {
            if (!NOTHING_PENDING.contains(change.action())) {
                problems.add("Store " + change.describe() + " Run this topology with the present partition counts until"
                        + " that is done.");
            }
        }
        growing.forEach(this::requireGrowth);
        for (StoreUse use : moving) {
            requireGrowth(use.changelog(), use.stage().partitions());
            requireKnownPartitioner(use);
            if (use.isProcessors()
                    && use.namedFor() == use.store()
                    && !keyedByRecord.contains(use.store().name())) {
                problems.add(
                        "Store '" + use.store().name() + "' cannot be moved: a processor may key it by anything. If"
                                + " each row has the key of the records that use it, say so with --keyed-by-record "
                                + use.store().name() + ". Otherwise reset the application instead.");
            }
        }
        ApplicationReset.deniedDelete(
                        cluster, moving.stream().map(StoreUse::changelog).toList())
                .forEach(topic ->
                        problems.add("This user may not delete " + topic + ". Grant it Delete on that topic."));
        problems.addAll(unreadProblems());
        return problems;
    }

    /** A record that was placed by the old count would no longer meet its key's state. */
    Set<String> unreadProblems() {
        Set<String> found = new LinkedHashSet<>();
        for (Stage.Input input : inputs()) {
            if (!exists(input.topic())) {
                continue;
            }
            String name = input.topic();
            boolean feedsMoved = meetsMovedState(input);
            KeyPlacement placement = KeyLocator.placementOf(input);
            if (input.repartition() || (feedsMoved && growing.containsKey(name))) {
                if (snapshot.hasUnread(
                        topic(name), record -> !input.repartition() || RepartitionCheck.isData(record))) {
                    found.add("Topic " + name + " has unread records. Stop the input, run the application until its lag"
                            + " is zero, and stop it again.");
                }
            } else if (feedsMoved
                    && snapshot.hasUnread(
                            topic(name),
                            record -> record.key() != null
                                    && placement.partitionOf(record.key(), input.partitions()) != record.partition())) {
                found.add(
                        "Topic " + name + " has unread records that were written before it grew, and so lie apart from"
                                + " their keys' state. Move the group's offsets past them with kafka-consumer-groups"
                                + " --reset-offsets, and send them again after the resize.");
            }
        }
        return found;
    }

    /** Whether an input's records change a store whose keys move, or look one up. */
    private boolean meetsMovedState(Stage.Input input) {
        return moving.stream()
                .filter(use -> differs(use.store()))
                .flatMap(use -> use.keyInputs().stream())
                .anyMatch(other -> other.equals(input)
                        || (input.group() != null && input.group().equals(other.group())));
    }

    /** The group's offsets, and one for each partition that the state has yet to reach. */
    private Map<TopicPartition, CommittedOffset> offsetsAfter() {
        Map<TopicPartition, CommittedOffset> offsets = snapshot.offsets();
        for (Stage stage : plan.stages()) {
            int firstNew = stage.stores().stream()
                    .map(store -> store.changelog(snapshot.applicationId))
                    .filter(this::exists)
                    .mapToInt(this::partitions)
                    .max()
                    .orElse(0);
            for (Stage.Input input : stage.inputs()) {
                CommittedOffset first = offsets.get(new TopicPartition(input.topic(), 0));
                for (int partition = firstNew; first != null && partition < input.partitions(); partition++) {
                    offsets.putIfAbsent(
                            new TopicPartition(input.topic(), partition), ResizedOffsets.of(input, first, null, 0));
                }
            }
        }
        return offsets;
    }

    /** With more partitions, the places of the stored keys show whether the assumed partitioner is the right one. */
    private void requireKnownPartitioner(StoreUse use) {
        for (Stage.Input input : use.keyInputs()) {
            Topic<?, ?> source = input.source().source();
            if (source != null
                    && source.keyPartitioner() == null
                    && partitions(use.changelog()) == 1
                    && differs(use.store())) {
                problems.add("The state of topic " + input.topic() + " has one partition, so nothing shows how its"
                        + " producers will place the keys. Declare that with Topic.partitionedBy. For Kafka's Java"
                        + " producer it is KeyPartitioner.KAFKA.");
            }
        }
    }

    private void requireGrowth(String topic, int count) {
        if (partitions(topic) > count) {
            problems.add("Topic " + topic + " has " + partitions(topic) + " partitions, and cannot shrink to " + count
                    + ". Keep its count, or reset the application.");
        }
    }

    private boolean differs(StoreSpec<?> store) {
        return differs(
                store.changelog(snapshot.applicationId),
                Objects.requireNonNull(plan.stageOf(store)).partitions());
    }

    private boolean differs(String topic, int count) {
        return exists(topic) && partitions(topic) != count;
    }
}
