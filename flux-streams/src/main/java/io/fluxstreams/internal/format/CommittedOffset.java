package io.fluxstreams.internal.format;

import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * An input partition's committed offset, which is the next one to read, and the metadata committed with it.
 *
 * <p>The metadata is that of {@link PendingWatermarks}, followed by the word {@code id:<topic id>} if the id is known.
 * Then comes the word of the {@link InputLineage}. 0.1.0 passes over both.
 *
 * @param topicId the topic that the offset belongs to. {@link Uuid#ZERO_UUID} if the brokers give no ids, or if 0.1.0 or
 *     a tool committed the offset
 * @param lineage what the input has fed; null if 0.1.0 or a tool committed the offset
 */
public record CommittedOffset(
        long offset,
        PendingWatermarks unannounced,
        Uuid topicId,
        @Nullable InputLineage lineage) {
    private static final Pattern TOPIC_ID = Pattern.compile(" id:([A-Za-z0-9_-]{22})(?= |$)");

    public CommittedOffset(long offset, PendingWatermarks unannounced) {
        this(offset, unannounced, Uuid.ZERO_UUID);
    }

    public CommittedOffset(long offset, PendingWatermarks unannounced, Uuid topicId) {
        this(offset, unannounced, topicId, null);
    }

    public static CommittedOffset parse(TopicPartition partition, long offset, String metadata) {
        PendingWatermarks unannounced = PendingWatermarks.parse(partition, metadata);
        Matcher id = TOPIC_ID.matcher(metadata);
        boolean hasId = metadata.startsWith(PendingWatermarks.HEADER) && id.find();
        return new CommittedOffset(
                offset,
                unannounced,
                hasId ? Uuid.fromString(id.group(1)) : Uuid.ZERO_UUID,
                InputLineage.parse(metadata));
    }

    /** For each partition, the offset below which every record has had its whole effect on its task. */
    public static Map<TopicPartition, Long> finished(Map<TopicPartition, CommittedOffset> committed) {
        Map<TopicPartition, Long> finished = new HashMap<>();
        committed.forEach((input, at) -> finished.put(input, at.unannounced.finished(input, at.offset)));
        return finished;
    }

    /** As {@link PendingWatermarks#progress}, for a whole group. */
    public static Map<TopicPartition, Long> progress(Map<TopicPartition, CommittedOffset> committed) {
        Map<TopicPartition, Long> progress = new HashMap<>();
        committed.forEach((input, at) -> progress.putAll(at.unannounced.progress(Map.of(input, at.offset))));
        return progress;
    }

    /** Whether a record of a topic has been read and has left work, such as a join's fan-out. */
    public static boolean hasUnfinished(String topic, Map<TopicPartition, CommittedOffset> committed) {
        return committed.entrySet().stream()
                .filter(at -> at.getKey().topic().equals(topic))
                .anyMatch(at ->
                        at.getValue().unannounced.finished(at.getKey(), at.getValue().offset) < at.getValue().offset);
    }

    public CommittedOffset withTopicId(Uuid id) {
        return new CommittedOffset(offset, unannounced, id, lineage);
    }

    public CommittedOffset withLineage(InputLineage fed) {
        return new CommittedOffset(offset, unannounced, topicId, fed);
    }

    public String metadata() {
        return unannounced.metadata(
                (topicId.equals(Uuid.ZERO_UUID) ? "" : " id:" + topicId) + (lineage == null ? "" : lineage.text()));
    }
}
