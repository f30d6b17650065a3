package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.lineage.FillTarget;
import io.fluxstreams.internal.lineage.FillTargets;
import io.fluxstreams.internal.lineage.KeyLayouts;
import io.fluxstreams.internal.lineage.LineageCopy;
import io.fluxstreams.internal.lineage.StoreShapes;
import io.fluxstreams.internal.lineage.TopicWriters;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthorizationException;

/** An application's group, offsets, topics and manifest, read from the brokers one after another. */
final class ClusterSnapshot {
    /** Also matches the names that Kafka Streams gives to a foreign-key join's repartition topics. */
    private static final Pattern INTERNAL_NAME = Pattern.compile(
            ".+-(changelog|repartition|subscription-(registration|response)(-\\d+)?-topic)", Pattern.CASE_INSENSITIVE);

    final String applicationId;
    final Set<String> topicNames;
    /** Every topic that is named like one of the application's own, whoever owns it. */
    final Map<String, TopicDescription> candidates;

    final Map<String, Manifest.Entry> manifest;
    final Map<TopicPartition, OffsetAndMetadata> committed;
    final GroupDescription group;

    /** The copy that the manifest has. */
    LineageCopy lineage = LineageCopy.NONE;

    /** The offset after the manifest's last record. */
    long manifestEnd;

    /** Whether the manifest has a copy of the lineage, or tells of a reset. */
    private boolean hasHistory;

    private final Map<String, String> notes = new HashMap<>();
    private final boolean rolledBack;
    private final AdminCalls cluster;
    private final Map<String, Map<String, Manifest.Entry>> otherManifests = new HashMap<>();

    ClusterSnapshot(AdminCalls cluster) {
        this.cluster = cluster;
        applicationId = cluster.config().applicationId();
        // Read the manifest last. A starting instance records its topics there before it creates them or joins, so the
        // manifest then covers whatever the earlier reads saw.
        group = GroupDescription.of(cluster);
        committed = cluster.committedOffsets();
        topicNames = cluster.topicNames();
        candidates = cluster.describe(
                topicNames.stream().filter(this::hasInternalName).toList());
        manifest = topicNames.contains(Manifest.topicOf(applicationId))
                ? Manifest.read(cluster, applicationId, this::onCopy, notes, end -> manifestEnd = end)
                : Map.of();
        rolledBack = hasFirstReleaseRunAgain();
        if (rolledBack) {
            lineage = lineage.wholeOnly(note(Manifest.Note.INHERITED));
        }
    }

    /** A start of release 0.1.0 erases the ids of the sources, and its commits erase the lineage of their offsets. */
    private boolean hasFirstReleaseRunAgain() {
        return hasTopics()
                && lineage.inputs().keySet().stream().anyMatch(input -> {
                    Manifest.Entry entry = manifest.get(input.topic());
                    OffsetAndMetadata at = committed.get(input);
                    return entry != null
                            && !entry.role().isOwned()
                            && !entry.wasCreated()
                            && at != null
                            && CommittedOffset.parse(input, at.offset(), at.metadata())
                                            .lineage()
                                    == null;
                });
    }

    /** Whether only release 0.1.0 has run the application. */
    boolean isFirstUpgrade() {
        return hasTopics()
                && lineage.inputs().isEmpty()
                && note(Manifest.Note.STORES).isEmpty();
    }

    /** Whether the last start, which may still be under way, had these stores. */
    boolean wasStartedLast(FillTargets targets) {
        return !rolledBack && shapes().equals(StoreShapes.of(targets));
    }

    private boolean hasTopics() {
        return manifest.values().stream().anyMatch(entry -> entry.role().isOwned() && entry.wasCreated());
    }

    /** Whether a target has its topic on the brokers. */
    boolean isDeployed(FillTarget target) {
        return candidates.containsKey(
                target.isStore()
                        ? StoreSpec.changelog(
                                applicationId, target.node().stores().get(0).name())
                        : target.name());
    }

    private void onCopy(LineageCopy copy) {
        lineage = copy;
        hasHistory = true;
    }

    /** Empty if the manifest has no such note. */
    String note(Manifest.Note note) {
        return notes.getOrDefault(note.key(applicationId), "");
    }

    /** Takes a note to have this text, whatever the manifest says. */
    void assume(Manifest.Note note, String text) {
        notes.put(note.key(applicationId), text);
    }

    /** The stores of the topology that was started last. */
    StoreShapes shapes() {
        return StoreShapes.parse(note(Manifest.Note.STORES));
    }

    TopicWriters writers() {
        return TopicWriters.parse(note(Manifest.Note.WRITERS));
    }

    /** As the last reset has found them. */
    MisplacedRecords misplaced() {
        return MisplacedRecords.parse(note(Manifest.Note.MISPLACED));
    }

    KeyLayouts keyLayouts() {
        return KeyLayouts.parse(note(Manifest.Note.KEYS));
    }

    boolean hasInternalName(String topic) {
        return topic.startsWith(applicationId + "-")
                && INTERNAL_NAME
                        .matcher(topic.substring(applicationId.length() + 1))
                        .matches();
    }

    boolean owns(TopicDescription topic) {
        return isClaimed(topic, manifest);
    }

    private static boolean isClaimed(TopicDescription topic, Map<String, Manifest.Entry> manifest) {
        Manifest.Entry entry = manifest.get(topic.name());
        return entry != null && entry.owns(topic.topicId());
    }

    /**
     * Whether Kafka Streams ran this application last. It is recognized by its offset metadata: a version of 1 or 2 and
     * the stream time, in Base64.
     */
    boolean isTakeover() {
        // Ignore internal topics: the offsets of an abandoned repartition topic survive a takeover and a reset.
        return manifest.values().stream().noneMatch(entry -> entry.role().isOwned())
                && committed.entrySet().stream()
                        .filter(offset -> !hasInternalName(offset.getKey().topic()))
                        .anyMatch(offset -> offset.getValue().metadata().matches("A[Qg][A-Za-z0-9+/]{10,}=*"));
    }

    /** Whether the group has run without a manifest. If so, unclaimed topics may hold its state. */
    boolean ranWithoutManifest() {
        return isTakeover() || (manifest.isEmpty() && !committed.isEmpty());
    }

    /** The other application whose manifest claims a topic. */
    Optional<String> otherOwner(TopicDescription topic) {
        return otherPossibleOwners(topic.name()).stream()
                .filter(id -> isClaimed(topic, otherManifests.computeIfAbsent(id, this::readOtherManifest)))
                .findFirst();
    }

    /**
     * The topics with an internal name that no manifest claims, such as those left by Kafka Streams. A topic is
     * excluded if it begins with the longer name of another group, which probably owns it. A shorter name does not
     * count: a group {@code orders} must not hide the state of {@code orders-v2}.
     */
    List<TopicDescription> unclaimed() {
        List<TopicDescription> topics = candidates.values().stream()
                .filter(topic -> !owns(topic) && otherOwner(topic).isEmpty())
                .toList();
        Set<String> groups = topics.isEmpty()
                ? Set.of()
                : cluster.groups().stream().map(GroupListing::groupId).collect(Collectors.toSet());
        return topics.stream()
                .filter(topic -> hasOffsets(topic.name())
                        || otherPossibleOwners(topic.name()).stream()
                                .filter(id -> id.length() > applicationId.length())
                                .noneMatch(id -> groups.contains(id) && !topicNames.contains(Manifest.topicOf(id))))
                .toList();
    }

    /** Whether a resize has begun to replace the changelogs, and has not finished. */
    boolean isResizing() {
        Manifest.Entry mark = manifest.get(Manifest.resizeKey(applicationId));
        return mark != null && mark.wasCreated();
    }

    /** While the group is stopped, or back on release 0.1.0, an offset that has lost its lineage is given that of the copy. */
    Map<TopicPartition, CommittedOffset> offsets() {
        Map<TopicPartition, CommittedOffset> offsets = new HashMap<>();
        committed.forEach((partition, at) ->
                offsets.put(partition, CommittedOffset.parse(partition, at.offset(), at.metadata())));
        if (!group.isLive() || rolledBack) {
            offsets.replaceAll(lineage::restore);
        }
        MisplacedRecords misplaced = misplaced();
        offsets.replaceAll((partition, at) -> {
            Manifest.Entry entry = manifest.get(partition.topic());
            return entry == null ? at : misplaced.addTo(partition, entry.id(), at);
        });
        return offsets;
    }

    /** The same, with what the topics show of the lineage of an application that has recorded none. */
    Map<TopicPartition, CommittedOffset> offsets(FillTargets targets) {
        boolean recorded = !lineage.inputs().isEmpty() && !shapes().unrecorded();
        boolean hadNoState = manifest.isEmpty() && !hasHistory && candidates.isEmpty() && !isTakeover();
        if (!hadNoState
                && manifest.values().stream().noneMatch(entry -> entry.role().isOwned())) {
            return offsets();
        }
        return LineageCopy.inferred(targets, offsets(), this::isDeployed, !recorded, !recorded || group.isLive());
    }

    /** The offsets among these that have a lineage which the brokers lack. */
    Map<TopicPartition, CommittedOffset> uncommitted(Map<TopicPartition, CommittedOffset> offsets) {
        Map<TopicPartition, CommittedOffset> found = new HashMap<>(offsets);
        found.entrySet().removeIf(each -> {
            OffsetAndMetadata at = committed.get(each.getKey());
            return each.getValue().lineage() == null
                    || at == null
                    || CommittedOffset.parse(each.getKey(), at.offset(), at.metadata())
                                    .lineage()
                            != null;
        });
        return found;
    }

    /** The names of the stores that the application has a changelog for. */
    Set<String> stores() {
        return candidates.values().stream()
                .filter(topic -> owns(topic)
                        || (ranWithoutManifest() && otherOwner(topic).isEmpty()))
                .map(TopicDescription::name)
                .filter(name -> name.endsWith("-changelog"))
                .map(this::operatorName)
                // Those are the copies that a resize makes.
                .filter(store -> !store.startsWith("."))
                .collect(Collectors.toSet());
    }

    /** Whether the changelog of a store has been created. */
    boolean hasStore(String store) {
        Manifest.Entry entry = manifest.get(StoreSpec.changelog(applicationId, store));
        return entry != null && entry.wasCreated();
    }

    /** The name of the store or repartition that an internal topic is for. */
    String operatorName(String topic) {
        return topic.substring(applicationId.length() + 1, topic.lastIndexOf('-'));
    }

    /** Reads the records, because the lag may consist only of transaction markers and aborted records. */
    boolean hasUnread(TopicDescription topic, Predicate<ConsumerRecord<byte[], byte[]>> filter) {
        List<TopicPartition> partitions = AdminCalls.partitionsOf(topic);
        Map<TopicPartition, Long> from = cluster.startOffsets(partitions);
        cluster.stableCommittedOffsets(partitions)
                .forEach((partition, at) -> from.merge(partition, at.offset(), Math::max));
        return OneShotClients.scan(cluster, from, filter);
    }

    boolean hasOffsets(String topic) {
        return committed.keySet().stream()
                .anyMatch(partition -> partition.topic().equals(topic));
    }

    private Map<String, Manifest.Entry> readManifest(String id) {
        return topicNames.contains(Manifest.topicOf(id)) ? Manifest.read(cluster, id) : Map.of();
    }

    /** A user may be able to see another application's manifest but not read it. It then counts as claiming nothing. */
    private Map<String, Manifest.Entry> readOtherManifest(String id) {
        try {
            return readManifest(id);
        } catch (FluxStreamsException e) {
            if (e.getCause() instanceof AuthorizationException) {
                return Map.of();
            }
            throw e;
        }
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
