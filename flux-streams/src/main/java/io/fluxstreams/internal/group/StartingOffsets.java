package io.fluxstreams.internal.group;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.kafka.ExpectedTopic;
import io.fluxstreams.internal.kafka.TopicRecreatedException;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.topics.ClusterAdmin;
import io.fluxstreams.record.OffsetReset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where a task's inputs start.
 *
 * <p>A task commits its starting offsets before anything else. So state without a single committed offset can only mean
 * that the offsets have expired or been deleted, and reading from anywhere would count input twice or not at all.
 *
 * @param topicIds the topics that the offsets belong to
 * @param alreadyCommitted whether the group already has them all, with those ids
 * @param found those that it has
 */
record StartingOffsets(
        Map<TopicPartition, Long> offsets,
        Map<String, Uuid> topicIds,
        PendingWatermarks unannounced,
        boolean alreadyCommitted,
        Map<TopicPartition, CommittedOffset> found) {
    private static final Logger LOG = LoggerFactory.getLogger(StartingOffsets.class);

    /** Blocks until every transaction that holds offsets of the task has ended. */
    static StartingOffsets find(ClusterAdmin admin, Plan plan, TaskId id, OffsetReset fallback) {
        Stage stage = plan.stageOf(id);
        List<TopicPartition> inputs = stage.partitionsOf(id.partition());
        // The ids come first. If a topic is recreated after this, its reader notices.
        Map<String, Uuid> ids = admin.topicIds()
                .require(inputs.stream().map(TopicPartition::topic).collect(Collectors.toSet()));
        Map<TopicPartition, CommittedOffset> found = admin.committed(inputs);
        Map<TopicPartition, Long> offsets = new HashMap<>();
        found.forEach((partition, at) -> offsets.put(partition, at.offset()));
        boolean idsCommitted = checkTopicIds(plan, found, ids);
        if (offsets.size() == inputs.size()) {
            return new StartingOffsets(
                    Map.copyOf(offsets), ids, PendingWatermarks.latestOf(found.values()), idsCommitted, found);
        }
        if (offsets.isEmpty()) {
            requireNoState(admin, plan, id, inputs);
        }
        for (Stage.Input input : stage.inputs()) {
            TopicPartition partition = new TopicPartition(input.topic(), id.partition());
            if (inputs.contains(partition) && !offsets.containsKey(partition)) {
                OffsetReset declared = input.repartition() ? OffsetReset.EARLIEST : input.reset();
                boolean recreated = ExpectedTopic.differ(
                        admin.earlierIdOf(input.topic()), ids.getOrDefault(input.topic(), Uuid.ZERO_UUID));
                offsets.putAll(resetOffset(admin, partition, declared != null ? declared : fallback, recreated));
            }
        }
        return new StartingOffsets(Map.copyOf(offsets), ids, PendingWatermarks.NONE, false, found);
    }

    /** Whether the group already has these offsets with this lineage. */
    boolean isCommittedWith(Map<TopicPartition, InputLineage> lineage) {
        return alreadyCommitted
                && found.entrySet().stream()
                        .allMatch(at -> Objects.equals(at.getValue().lineage(), lineage.get(at.getKey())));
    }

    /** Adds the remedy to the news that an input has been recreated. */
    static FluxStreamsException explain(Plan plan, String topic, TopicRecreatedException cause) {
        boolean internal =
                plan.internalTopics().stream().anyMatch(own -> own.name().equals(topic));
        String remedy = internal
                ? " The records that were on their way through it are lost. Reset the application."
                : " To keep the state and read the new topic from its start, stop every instance and run"
                        + " kafka-consumer-groups --group " + plan.applicationId() + " --topic " + topic
                        + " --reset-offsets --to-earliest --execute. Otherwise reset the application.";
        return new FluxStreamsException(cause.getMessage() + remedy, cause);
    }

    /**
     * Refuses an offset of an earlier topic, and returns whether all have their topic's id. An offset without one is
     * trusted: a tool that moves an offset clears its metadata, which is how a user accepts the new topic.
     */
    private static boolean checkTopicIds(Plan plan, Map<TopicPartition, CommittedOffset> found, Map<String, Uuid> ids) {
        boolean complete = true;
        for (Map.Entry<TopicPartition, CommittedOffset> offset : found.entrySet()) {
            String topic = offset.getKey().topic();
            Uuid before = offset.getValue().topicId();
            Uuid now = ids.getOrDefault(topic, Uuid.ZERO_UUID);
            if (ExpectedTopic.differ(before, now)) {
                throw explain(plan, topic, new TopicRecreatedException(topic, before, now));
            }
            complete &= before.equals(now);
        }
        return complete;
    }

    /** The brokers drop a deleted topic's offsets. Its successor holds only records that the application has missed. */
    private static Map<TopicPartition, Long> resetOffset(
            ClusterAdmin admin, TopicPartition partition, OffsetReset reset, boolean recreated) {
        if (recreated && reset != OffsetReset.NONE) {
            LOG.warn("{} is read from its start, because its topic has been deleted and created again.", partition);
            return admin.startOffsets(List.of(partition));
        }
        return switch (reset) {
            case EARLIEST -> admin.startOffsets(List.of(partition));
            case LATEST -> skipToEnd(admin, partition);
            case NONE ->
                throw new FluxStreamsException("The application has no committed offset for topic " + partition.topic()
                        + " partition " + partition.partition() + ", and its offset reset is none. Commit an offset, or"
                        + " set auto.offset.reset to earliest or latest.");
        };
    }

    private static Map<TopicPartition, Long> skipToEnd(ClusterAdmin admin, TopicPartition partition) {
        Map<TopicPartition, Long> start = admin.startOffsets(List.of(partition));
        Map<TopicPartition, Long> end = admin.endOffsets(List.of(partition), IsolationLevel.READ_COMMITTED);
        if (!start.equals(end)) {
            LOG.warn(
                    "{} has no committed offset and its offset reset is latest, so its records from offset {} up to {}"
                            + " are skipped. To read them, move the offset with kafka-consumer-groups --reset-offsets.",
                    partition,
                    start.get(partition),
                    end.get(partition));
        }
        return end;
    }

    private static void requireNoState(ClusterAdmin admin, Plan plan, TaskId id, List<TopicPartition> inputs) {
        List<TopicPartition> changelogs = plan.stageOf(id).stores().stream()
                .map(store -> new TopicPartition(store.changelog(plan.applicationId()), id.partition()))
                .toList();
        if (changelogs.isEmpty()) {
            return;
        }
        Map<TopicPartition, Long> starts = admin.startOffsets(changelogs);
        admin.endOffsets(changelogs, IsolationLevel.READ_UNCOMMITTED).forEach((changelog, end) -> {
            if (end > starts.getOrDefault(changelog, 0L)) {
                throw new FluxStreamsException("The changelog " + changelog.topic() + " has state in partition "
                        + changelog.partition() + ", but the group " + plan.applicationId() + " has no committed offset"
                        + " for its input " + inputs + ": the offsets have expired or been deleted, the input topic has"
                        + " been deleted and created again, or the table has a new input."
                        + " Reading on could count input twice. Reset the application to process everything"
                        + " again, or set the group's offsets to where it stopped with kafka-consumer-groups"
                        + " --reset-offsets. For a new topic, that is --to-earliest.");
            }
        });
    }
}
