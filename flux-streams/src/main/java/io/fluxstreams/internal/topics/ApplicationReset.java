package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.topics.Manifest.Role;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.jspecify.annotations.Nullable;

/**
 * A reset of one application: worked out when it is made, and carried out by {@link #apply}.
 *
 * <p>Rewound offsets beside old state would count input twice. So the manifest is marked first, which keeps instances
 * from starting, and unmarked last. A reset that is cut short can be run again. The manifest keeps its inputs, since
 * the next reset must still know which of them are tables.
 */
public final class ApplicationReset {
    private final AdminCalls cluster;
    private final ClusterSnapshot survey;
    private final String manifest;
    private final List<TopicDescription> owned;
    private final List<String> unclaimed;
    private final Map<TopicPartition, Long> offsets;

    /** @param from null for the start of every input */
    public ApplicationReset(AdminCalls cluster, @Nullable Instant from) {
        this.cluster = cluster;
        survey = new ClusterSnapshot(cluster);
        manifest = Manifest.topicOf(survey.applicationId);
        if (survey.group.isLive()) {
            throw live(survey.group);
        }
        owned = survey.candidates.values().stream().filter(survey::owns).toList();
        unclaimed = survey.unclaimed().stream().map(TopicDescription::name).toList();
        if (survey.hasUnrecordedPast() && !unclaimed.isEmpty()) {
            throw new FluxStreamsException("Application " + survey.applicationId + " cannot be reset: it seems to keep"
                    + " state in " + String.join(", ", unclaimed) + ", but has no manifest to say so. Reset a Kafka"
                    + " Streams application with kafka-streams-application-reset, or delete those topics first.");
        }
        offsets = targets(from);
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
        // A killed instance's transaction could otherwise still commit its offsets over ours.
        cluster.stableCommitted(offsets.keySet());
        boolean stateful = !survey.manifest.isEmpty();
        if (stateful) {
            Manifest.write(cluster, Map.of(manifest, new Manifest.Entry(Role.RESETTING)));
        }
        // The brokers refuse this if an instance has joined since the survey, so it comes before any deletion.
        if (!cluster.commit(offsets)) {
            if (stateful && !survey.manifest.containsKey(manifest)) {
                Manifest.erase(cluster, List.of(manifest));
            }
            throw live(GroupDescription.of(cluster));
        }
        if (stateful) {
            forgetOffsets();
            delete(owned);
            Stream<String> claims = survey.manifest.entrySet().stream()
                    .filter(entry -> entry.getValue().role().isOwned())
                    .map(Map.Entry::getKey);
            Manifest.erase(cluster, Stream.concat(claims, Stream.of(manifest)).toList());
        }
    }

    private FluxStreamsException live(GroupDescription group) {
        return new FluxStreamsException("Application " + survey.applicationId + " cannot be reset while its group is"
                + " live: " + group.describeMembers() + ". Stop every instance. " + GroupDescription.LINGERING);
    }

    private Map<TopicPartition, Long> targets(@Nullable Instant from) {
        Set<String> inputs = new HashSet<>();
        survey.committed.keySet().stream()
                .map(TopicPartition::topic)
                .filter(topic -> !unclaimed.contains(topic))
                .forEach(inputs::add);
        inputs.addAll(survey.manifest.keySet());
        Map<TopicPartition, Long> targets = new HashMap<>();
        cluster.describe(inputs).forEach((name, topic) -> {
            Manifest.Entry entry = survey.manifest.getOrDefault(name, new Manifest.Entry(Role.STREAM_INPUT));
            List<TopicPartition> partitions = AdminCalls.partitionsOf(topic);
            if (entry.role() == Role.STREAM_INPUT && from != null) {
                targets.putAll(offsetsAt(partitions, from));
            } else if (entry.role() == Role.STREAM_INPUT || entry.role() == Role.TABLE_INPUT) {
                // A table's rows are older than the time, and still its rows.
                targets.putAll(cluster.starts(partitions));
            }
        });
        return targets;
    }

    private Map<TopicPartition, Long> offsetsAt(List<TopicPartition> partitions, Instant time) {
        IsolationLevel committed = IsolationLevel.READ_COMMITTED;
        Map<TopicPartition, Long> offsets = cluster.offsets(partitions, OffsetSpec.latest(), committed);
        cluster.offsets(partitions, OffsetSpec.forTimestamp(time.toEpochMilli()), committed)
                .forEach((partition, offset) -> {
                    if (offset >= 0) {
                        offsets.put(partition, offset);
                    }
                });
        return offsets;
    }

    /** The brokers drop a deleted topic's offsets too, but only some time later. */
    private void forgetOffsets() {
        Set<TopicPartition> partitions = owned.stream()
                .flatMap(topic -> AdminCalls.partitionsOf(topic).stream())
                .filter(survey.committed::containsKey)
                .collect(Collectors.toSet());
        if (!partitions.isEmpty()) {
            cluster.await(
                    "delete the offsets of group " + survey.applicationId,
                    cluster.admin()
                            .deleteConsumerGroupOffsets(survey.applicationId, partitions)
                            .all());
        }
    }

    /** Deletes by id, so that only what was surveyed goes, and returns once the names are free. */
    private void delete(List<TopicDescription> topics) {
        List<String> names = topics.stream().map(TopicDescription::name).toList();
        String what = "delete " + String.join(", ", names);
        cluster.admin()
                .deleteTopics(TopicCollection.ofTopicIds(
                        topics.stream().map(TopicDescription::topicId).toList()))
                .topicIdValues()
                .values()
                .forEach(answer -> cluster.awaitUnless(UnknownTopicIdException.class, what, answer));
        for (long deadline = cluster.deadline(); !cluster.describe(names).isEmpty(); AdminCalls.pause()) {
            if (AdminCalls.hasPassed(deadline)) {
                throw cluster.failure(what, cluster.timeout());
            }
        }
    }
}
