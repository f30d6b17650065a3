package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.lineage.DroppedTables;
import io.fluxstreams.internal.lineage.FillTargets;
import io.fluxstreams.internal.lineage.LineageCopy;
import io.fluxstreams.internal.plan.LogicalPlan;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Deletes some tables of a stopped application, with all that derives from them, so that nothing remains to say that
 * they ever were. The constructor plans that, and {@link #apply} carries it out.
 *
 * <p>The topics go first and their claims in the manifest last. In between, a topology that has the tables refuses to
 * start, because their topics are missing. So a drop that is cut short can be run again.
 */
public final class TableDrop {
    private final AdminCalls cluster;
    private final ClusterSnapshot snapshot;
    private final Plan plan;
    private final Set<String> topics = new TreeSet<>();

    /** Which entries of the lineage go, by their id. */
    private final Predicate<String> forgotten;

    /**
     * @param tables tables of the topology
     * @param abandoned whether to drop too what the application has and the topology lacks
     */
    public TableDrop(AdminCalls cluster, LogicalPlan topology, Collection<String> tables, boolean abandoned) {
        this.cluster = cluster;
        this.snapshot = new ClusterSnapshot(cluster);
        requireStopped(snapshot.group);
        if (snapshot.isResizing() || snapshot.manifest.containsKey(Manifest.topicOf(snapshot.applicationId))) {
            throw refusal("a resize or a reset was cut short. Run that again first.");
        }
        this.plan = topology.plan(
                snapshot.applicationId,
                new ClusterAdmin(cluster).partitionCounts(topology.sourceTopics(), topology.sourcePatterns()));
        requireStartedLast();
        DroppedTables dropped = new DroppedTables(
                new FillTargets(plan, cluster.config().taskSettings().fillOptions()), tables, abandoned);
        requireDrained(dropped);
        topics.addAll(dropped.topics());
        if (abandoned) {
            requireDeployed(dropped::isInTopology);
            Set<String> required = TopicSpec.of(plan).keySet();
            snapshot.manifest.keySet().stream()
                    .filter(this::isClaimed)
                    .filter(topic -> !required.contains(topic))
                    .forEach(topics::add);
        }
        this.forgotten = dropped::forgets;
        topics.removeIf(topic -> !isClaimed(topic));
        List<String> denied = ApplicationReset.deniedDelete(
                cluster, existing().stream().map(TopicDescription::name).toList());
        if (!denied.isEmpty()) {
            throw refusal(
                    "this user may not delete " + String.join(", ", denied) + ". Grant it Delete on those topics.");
        }
    }

    /** The topics that are deleted. */
    public List<String> topics() {
        return List.copyOf(topics);
    }

    public void apply() {
        if (topics.isEmpty()) {
            return;
        }
        // This waits for the transaction of a killed instance, which could still commit offsets.
        Map<TopicPartition, OffsetAndMetadata> committed = cluster.stableCommittedOffsets(snapshot.committed.keySet());
        requireStopped(GroupDescription.of(cluster));
        new OwnedTopics(cluster).delete(existing());
        Map<TopicPartition, OffsetAndMetadata> request = new HashMap<>();
        committed.forEach((partition, found) -> {
            CommittedOffset at = CommittedOffset.parse(partition, found.offset(), found.metadata());
            InputLineage lineage = at.lineage();
            if (lineage != null
                    && !topics.contains(partition.topic())
                    && !lineage.without(forgotten).equals(lineage)) {
                request.put(
                        partition,
                        new OffsetAndMetadata(
                                at.offset(),
                                at.withLineage(lineage.without(forgotten)).metadata()));
            }
        });
        if (!cluster.commit(request)) {
            throw refusal("an instance has started meanwhile. Stop it, and run this again.");
        }
        // The brokers delete a topic's offsets after a delay, and they must not pass to a new topic of its name.
        if (cluster.deadline().poll(this::hasOffsets, left -> !left)) {
            throw cluster.failure("delete the offsets of " + String.join(", ", topics), cluster.timeout());
        }
        Map<TopicPartition, InputLineage> copy =
                new HashMap<>(snapshot.lineage.without(forgotten).inputs());
        copy.keySet().removeIf(input -> topics.contains(input.topic()));
        LineageBackup.write(cluster, new LineageCopy(copy));
        Manifest.delete(cluster, topics());
    }

    private void requireDrained(DroppedTables dropped) {
        Map<TopicPartition, CommittedOffset> offsets = snapshot.offsets();
        for (String name : dropped.toFinish()) {
            if (CommittedOffset.hasUnfinished(name, offsets)) {
                throw refusal("a join is halfway through a record of topic " + name + ", whose results are on their"
                        + " way to an output or a call. Stop the input, and let the application finish.");
            }
        }
        for (String name : dropped.toDrain()) {
            TopicDescription topic = snapshot.candidates.get(name);
            if (topic != null && snapshot.hasUnread(topic, RepartitionCheck::isData)) {
                throw refusal("topic " + name + " has unread records on their way to an output or a call. Stop the"
                        + " input, and run the application until its lag is zero.");
            }
        }
    }

    /** Another topology would not show what derives from a table, nor which stores are still in use. */
    private void requireStartedLast() {
        Set<String> required = TopicSpec.of(plan).keySet();
        List<String> lacking = snapshot.shapes().shapes().keySet().stream()
                .filter(store -> snapshot.hasStore(store)
                        && !required.contains(StoreSpec.changelog(snapshot.applicationId, store)))
                .toList();
        if (!lacking.isEmpty()) {
            throw refusal("this is not the topology that was started last, which has the stores " + lacking
                    + ". Deploy it first, or give that one.");
        }
    }

    /** Given the wrong topology, everything would count as abandoned. */
    private void requireDeployed(Predicate<String> hasId) {
        Map<TopicPartition, CommittedOffset> offsets = snapshot.offsets();
        for (TopicPartition input : plan.sourcePartitions()) {
            InputLineage lineage =
                    offsets.containsKey(input) ? offsets.get(input).lineage() : null;
            if (lineage == null
                    || lineage.without(hasId).entries().values().stream()
                            .anyMatch(entry -> entry.stoppedAt() == InputLineage.FED)) {
                throw refusal(
                        "this is not the topology that has read " + input + " last. Deploy it first, and let it run.");
            }
        }
    }

    private boolean isClaimed(String topic) {
        Manifest.Entry entry = snapshot.manifest.get(topic);
        return entry != null && entry.role().isOwned() && snapshot.hasInternalName(topic);
    }

    private List<TopicDescription> existing() {
        return snapshot.candidates.values().stream()
                .filter(topic -> topics.contains(topic.name()) && snapshot.owns(topic))
                .toList();
    }

    private boolean hasOffsets() {
        return cluster.committedOffsets().keySet().stream().anyMatch(partition -> topics.contains(partition.topic()));
    }

    private void requireStopped(GroupDescription group) {
        if (group.isLive()) {
            throw refusal("its group is live: " + group.describeMembers() + ". Stop every instance. "
                    + GroupDescription.SESSION_TIMEOUT_HINT);
        }
    }

    private FluxStreamsException refusal(String reason) {
        return DroppedTables.refusal(snapshot.applicationId, reason);
    }
}
