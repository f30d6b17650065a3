package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.topics.Manifest.Role;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.jspecify.annotations.Nullable;

/**
 * Resets one application. The constructor plans the reset, and {@link #apply} carries it out.
 *
 * <p>Running with rewound offsets and old state would count input twice. So the reset first sets a flag in the
 * manifest, which keeps instances from starting, and clears it last. An interrupted reset can be run again. The
 * manifest's input topics are kept, because the next reset must still know which of them are tables.
 */
public final class ApplicationReset {
    private final AdminCalls cluster;
    private final ClusterSnapshot snapshot;
    private final String manifestTopic;
    private final List<TopicDescription> owned;
    private final List<String> unclaimed;
    private final Map<TopicPartition, Long> offsets;
    private final MisplacedRecords misplaced;

    /**
     * @param from the time to rewind streams to, or null for their earliest offsets
     * @param acceptedMisplaced the topics whose {@link MisplacedRecords} may be read again
     */
    public ApplicationReset(AdminCalls cluster, @Nullable Instant from, Set<String> acceptedMisplaced) {
        this.cluster = cluster;
        snapshot = new ClusterSnapshot(cluster);
        manifestTopic = Manifest.topicOf(snapshot.applicationId);
        if (snapshot.group.isLive()) {
            throw groupIsLive(snapshot.group);
        }
        owned = snapshot.candidates.values().stream().filter(snapshot::owns).toList();
        unclaimed = snapshot.unclaimed().stream().map(TopicDescription::name).toList();
        if (snapshot.ranWithoutManifest() && !unclaimed.isEmpty()) {
            throw new FluxStreamsException("Application " + snapshot.applicationId
                    + " cannot be reset: it seems to keep"
                    + " state in " + String.join(", ", unclaimed) + ", but has no manifest to say so. Reset a Kafka"
                    + " Streams application with kafka-streams-application-reset, or delete those topics first.");
        }
        requireRightToDelete();
        offsets = targetOffsets(from);
        // Without state, it does not matter which task reads a record.
        Collection<TopicDescription> sources = snapshot.manifest.isEmpty()
                ? List.of()
                : cluster.describe(offsets.keySet().stream()
                                .map(TopicPartition::topic)
                                .collect(Collectors.toSet()))
                        .values();
        misplaced = MisplacedRecords.find(cluster, snapshot, sources);
        requireNoneMisplaced(sources.stream()
                .filter(topic -> !acceptedMisplaced.contains(topic.name()))
                .toList());
    }

    /** The topics that are deleted. */
    public List<String> topics() {
        return owned.stream().map(TopicDescription::name).toList();
    }

    /** The topics that are named like the application's own, but are not known to be. */
    public List<String> unclaimed() {
        return unclaimed;
    }

    /** Where each input will start. */
    public Map<TopicPartition, Long> offsets() {
        return offsets;
    }

    public void apply() {
        // Wait for open transactions: that of a killed instance could still overwrite the new offsets.
        cluster.stableCommittedOffsets(offsets.keySet());
        boolean stateful = !snapshot.manifest.isEmpty();
        if (stateful) {
            Manifest.write(
                    cluster,
                    misplaced.equals(snapshot.misplaced())
                            ? List.of()
                            : List.of(Manifest.toRecord(
                                    snapshot.applicationId, Manifest.Note.MISPLACED, misplaced.text())),
                    Map.of(manifestTopic, new Manifest.Entry(Role.RESETTING)));
        }
        // Set the offsets before deleting anything: this fails if an instance has joined since the snapshot.
        if (!cluster.commitOffsets(offsets)) {
            if (stateful && !snapshot.manifest.containsKey(manifestTopic)) {
                Manifest.delete(cluster, List.of(manifestTopic));
            }
            throw groupIsLive(GroupDescription.of(cluster));
        }
        if (stateful) {
            deleteInternalOffsets();
            new OwnedTopics(cluster).delete(owned);
            awaitGone(
                    "delete the offsets of " + String.join(", ", topics()),
                    () -> internalPartitionsOf(cluster.committedOffsets().keySet()));
            Manifest.recordReset(cluster);
            Stream<String> claims = snapshot.manifest.entrySet().stream()
                    .filter(entry -> entry.getValue().role().isOwned())
                    .map(Map.Entry::getKey);
            Manifest.delete(
                    cluster, Stream.concat(claims, Stream.of(manifestTopic)).toList());
        }
    }

    private void requireNoneMisplaced(List<TopicDescription> sources) {
        List<String> problems = new ArrayList<>();
        for (TopicDescription topic : sources) {
            List<String> ranges = new ArrayList<>();
            for (TopicPartition partition : AdminCalls.partitionsOf(topic)) {
                long end = misplaced.end(partition, topic.topicId());
                if (offsets.getOrDefault(partition, end) < end) {
                    ranges.add("offset " + end + " of partition " + partition.partition());
                }
            }
            if (!ranges.isEmpty()) {
                problems.add("Topic " + topic.name() + " has gained partitions, so the records before "
                        + String.join(", ", ranges) + " may lie apart from their keys, and would give wrong results."
                        + " Write them again, or to a new topic, and delete the old ones with kafka-delete-records. A"
                        + " stream can also start after them, with --from. To read them where they are, give"
                        + " --accept-misplaced " + topic.name() + ", or call Reset.acceptingMisplaced.");
            }
        }
        if (!problems.isEmpty()) {
            throw new FluxStreamsException(
                    "Application " + snapshot.applicationId + " cannot be reset:\n- " + String.join("\n- ", problems));
        }
    }

    /** A reset that failed midway for lack of this right would leave an application that refuses to start. */
    private void requireRightToDelete() {
        List<String> denied = deniedDelete(cluster, topics());
        if (!denied.isEmpty()) {
            throw new FluxStreamsException("Application " + snapshot.applicationId + " cannot be reset: this user may"
                    + " not delete " + String.join(", ", denied) + ". Grant it Delete on those topics.");
        }
    }

    /** Those of the topics that this user is known not to be allowed to delete. */
    static List<String> deniedDelete(AdminCalls cluster, List<String> topics) {
        DescribeTopicsOptions options = new DescribeTopicsOptions().includeAuthorizedOperations(true);
        return cluster
                .awaitUnlessRefused(
                        "describe " + String.join(", ", topics),
                        cluster.admin().describeTopics(topics, options).allTopicNames())
                .orElse(Map.of())
                .values()
                .stream()
                .filter(ApplicationReset::isKnownToDenyDelete)
                .map(TopicDescription::name)
                .sorted()
                .toList();
    }

    /** The topic has just been described, so a cluster that does not list that right does not report rights at all. */
    private static boolean isKnownToDenyDelete(TopicDescription topic) {
        Set<AclOperation> rights = Objects.requireNonNullElse(topic.authorizedOperations(), Set.of());
        return rights.contains(AclOperation.DESCRIBE) && !rights.contains(AclOperation.DELETE);
    }

    private FluxStreamsException groupIsLive(GroupDescription group) {
        return new FluxStreamsException(
                "Application " + snapshot.applicationId + " cannot be reset while its group is" + " live: "
                        + group.describeMembers() + ". Stop every instance. " + GroupDescription.SESSION_TIMEOUT_HINT);
    }

    private Map<TopicPartition, Long> targetOffsets(@Nullable Instant from) {
        Set<String> inputs = new HashSet<>(snapshot.manifest.keySet());
        snapshot.committed.keySet().stream()
                .map(TopicPartition::topic)
                .filter(topic -> !unclaimed.contains(topic))
                .forEach(inputs::add);
        Map<TopicPartition, Long> targets = new HashMap<>();
        cluster.describe(inputs).forEach((name, topic) -> {
            Manifest.Entry entry = snapshot.manifest.getOrDefault(name, new Manifest.Entry(Role.STREAM_INPUT));
            List<TopicPartition> partitions = AdminCalls.partitionsOf(topic);
            if (entry.role() == Role.STREAM_INPUT && from != null) {
                targets.putAll(offsetsAt(partitions, from));
            } else if (entry.role() == Role.STREAM_INPUT || entry.role() == Role.TABLE_INPUT) {
                // A table is always read from the start, because it needs its older rows too.
                targets.putAll(cluster.startOffsets(partitions));
            }
        });
        return targets;
    }

    private Map<TopicPartition, Long> offsetsAt(List<TopicPartition> partitions, Instant time) {
        IsolationLevel committed = IsolationLevel.READ_COMMITTED;
        Map<TopicPartition, Long> offsets = cluster.offsets(partitions, OffsetSpec.latest(), committed);
        Map<TopicPartition, Long> found =
                cluster.offsets(partitions, OffsetSpec.forTimestamp(time.toEpochMilli()), committed);
        found.values().removeIf(offset -> offset < 0);
        offsets.putAll(found);
        return offsets;
    }

    private Set<TopicPartition> internalPartitionsOf(Set<TopicPartition> partitions) {
        List<String> names = topics();
        return partitions.stream()
                .filter(partition -> names.contains(partition.topic()))
                .collect(Collectors.toSet());
    }

    /** Needs Delete on the group. Without it the brokers delete these offsets with their topics, after a delay. */
    private void deleteInternalOffsets() {
        Set<TopicPartition> partitions = internalPartitionsOf(snapshot.committed.keySet());
        if (!partitions.isEmpty()) {
            cluster.awaitUnlessRefused(
                    "delete the offsets of group " + snapshot.applicationId,
                    cluster.admin()
                            .deleteConsumerGroupOffsets(snapshot.applicationId, partitions)
                            .all());
        }
    }

    private void awaitGone(String what, Supplier<Set<?>> remaining) {
        if (!cluster.deadline().poll(remaining, Set::isEmpty).isEmpty()) {
            throw cluster.failure(what, cluster.timeout());
        }
    }
}
