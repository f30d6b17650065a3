package io.fluxstreams.internal.topics;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** What the brokers hold of one application, at about one moment. */
final class ClusterSnapshot {
    /** Kafka Streams ends the names of a foreign-key join's repartition topics in a way of their own. */
    private static final Pattern INTERNAL = Pattern.compile(
            ".+-(changelog|repartition|subscription-(registration|response)(-\\d+)?-topic)", Pattern.CASE_INSENSITIVE);

    final String applicationId;
    final Set<String> topicNames;
    /** Every topic that is named like one of the application's own, whoever owns it. */
    final Map<String, TopicDescription> candidates;

    final Map<String, Manifest.Entry> manifest;
    final Map<TopicPartition, OffsetAndMetadata> committed;
    final GroupDescription group;

    private final AdminCalls cluster;
    private final Map<String, Map<String, Manifest.Entry>> otherManifests = new HashMap<>();

    ClusterSnapshot(AdminCalls cluster) {
        this.cluster = cluster;
        applicationId = cluster.config().applicationId();
        // In this order: an instance that starts meanwhile claims its topics before it creates them or joins.
        group = GroupDescription.of(cluster);
        committed = cluster.committed();
        topicNames = cluster.topicNames();
        candidates =
                cluster.describe(topicNames.stream().filter(this::looksInternal).toList());
        manifest = read(applicationId);
    }

    boolean looksInternal(String topic) {
        return topic.startsWith(applicationId + "-")
                && INTERNAL.matcher(topic.substring(applicationId.length() + 1)).matches();
    }

    boolean owns(TopicDescription topic) {
        Manifest.Entry entry = manifest.get(topic.name());
        return entry != null && entry.owns(topic.topicId());
    }

    /** Kafka Streams keeps its stream time beside each offset that it commits, in Base64 after a version of 1 or 2. */
    boolean isTakeover() {
        // The offsets of a repartition topic that was left behind outlast a takeover, and a reset.
        return manifest.values().stream().noneMatch(entry -> entry.role().isOwned())
                && committed.entrySet().stream()
                        .filter(offset -> !looksInternal(offset.getKey().topic()))
                        .anyMatch(offset -> offset.getValue().metadata().matches("A[Qg][A-Za-z0-9+/]{10,}=*"));
    }

    /** Whether the group has run without a manifest, so that topics which none claims may hold its state. */
    boolean hasUnrecordedPast() {
        return isTakeover() || (manifest.isEmpty() && !committed.isEmpty());
    }

    /** The other application whose manifest claims a topic. */
    Optional<String> otherOwner(TopicDescription topic) {
        return otherPossibleOwners(topic.name()).stream()
                .filter(id -> {
                    Manifest.Entry entry =
                            otherManifests.computeIfAbsent(id, this::read).get(topic.name());
                    return entry != null && entry.owns(topic.topicId());
                })
                .findFirst();
    }

    /**
     * The topics that no manifest claims, as Kafka Streams leaves them. A group with a longer name accounts for those
     * that begin with it. One with a shorter name does not: a group {@code orders} must not hide the state of {@code
     * orders-v2}.
     */
    List<TopicDescription> unclaimed() {
        List<TopicDescription> topics = candidates.values().stream()
                .filter(topic -> !owns(topic) && otherOwner(topic).isEmpty())
                .toList();
        Set<String> groups = topics.isEmpty() ? Set.of() : cluster.groupIds();
        return topics.stream()
                .filter(topic -> isRead(topic.name())
                        || otherPossibleOwners(topic.name()).stream()
                                .filter(id -> id.length() > applicationId.length())
                                .noneMatch(id -> groups.contains(id) && !topicNames.contains(Manifest.topicOf(id))))
                .toList();
    }

    /** Whether the group has an offset in a topic. */
    boolean isRead(String topic) {
        return committed.keySet().stream()
                .anyMatch(partition -> partition.topic().equals(topic));
    }

    private Map<String, Manifest.Entry> read(String id) {
        return topicNames.contains(Manifest.topicOf(id)) ? Manifest.read(cluster, id) : Map.of();
    }

    private List<String> otherPossibleOwners(String topic) {
        List<String> ids = new ArrayList<>();
        for (int dash = topic.indexOf('-'); dash < topic.lastIndexOf('-'); dash = topic.indexOf('-', dash + 1)) {
            ids.add(topic.substring(0, dash));
        }
        ids.remove(applicationId);
        return ids;
    }
}
