package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.format.InputLineage.Growth;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/**
 * The records that the sources had before they gained partitions, which may lie apart from their keys. The lineage
 * knows where they end. A reset erases the lineage, and so keeps this in the manifest.
 *
 * <p>As text: a line for each such partition, with its topic, the topic's id, its number, and the offset after those
 * records, separated by spaces.
 *
 * @param ends that offset, by the rest of its line
 */
record MisplacedRecords(Map<String, Long> ends) {
    static MisplacedRecords parse(String text) {
        Map<String, Long> ends = new TreeMap<>();
        text.lines().forEach(line -> {
            int last = line.lastIndexOf(' ');
            ends.put(line.substring(0, last), Long.parseLong(line.substring(last + 1)));
        });
        return new MisplacedRecords(ends);
    }

    /** What the manifest and the offsets know of these sources. */
    static MisplacedRecords find(AdminCalls cluster, ClusterSnapshot snapshot, Collection<TopicDescription> sources) {
        Map<String, Long> ends = new TreeMap<>(snapshot.misplaced().ends);
        for (TopicDescription topic : sources) {
            List<TopicPartition> partitions = AdminCalls.partitionsOf(topic);
            Map<TopicPartition, Long> logEnds = cluster.logEndOffsets(partitions);
            for (TopicPartition partition : partitions) {
                Growth growth = recordedGrowth(snapshot, topic, partition);
                OffsetAndMetadata at = snapshot.committed.get(partition);
                long read = at != null ? at.offset() : logEnds.getOrDefault(partition, 0L);
                long end = growth.to(partitions.size(), read).offset();
                if (end > 0 && partition.partition() < growth.partitions()) {
                    ends.merge(key(partition, topic.topicId()), end, Math::max);
                }
            }
        }
        return new MisplacedRecords(ends);
    }

    /** The offset after them; 0 if the partition has none. */
    long end(TopicPartition partition, Uuid topicId) {
        return ends.getOrDefault(key(partition, topicId), 0L);
    }

    /** The offset, with a lineage that knows of them too. */
    CommittedOffset addTo(TopicPartition partition, Uuid topicId, CommittedOffset at) {
        InputLineage lineage = at.lineage();
        long end = end(partition, topicId);
        if (lineage == null || lineage.growth().offset() >= end) {
            return at;
        }
        Growth growth = lineage.growth();
        return at.withLineage(lineage.withGrowth(new Growth(growth.partitions(), end, growth.resized())));
    }

    String text() {
        return ends.entrySet().stream()
                .map(end -> end.getKey() + " " + end.getValue())
                .collect(Collectors.joining("\n"));
    }

    /** Without a lineage, the offsets show how many partitions there were, since every task commits one as it starts. */
    private static Growth recordedGrowth(ClusterSnapshot snapshot, TopicDescription topic, TopicPartition partition) {
        Manifest.Entry entry = snapshot.manifest.get(topic.name());
        if (entry == null) {
            return Growth.UNKNOWN;
        }
        OffsetAndMetadata at = snapshot.committed.get(partition);
        InputLineage lineage = at == null
                ? null
                : CommittedOffset.parse(partition, at.offset(), at.metadata()).lineage();
        boolean recreated = entry.wasCreated() && !entry.id().equals(topic.topicId());
        if (lineage == null && !recreated) {
            lineage = snapshot.lineage.inputs().get(partition);
        }
        if (lineage != null && lineage.growth().partitions() > 0) {
            return lineage.growth();
        }
        int count = snapshot.committed.keySet().stream()
                .filter(other -> other.topic().equals(topic.name()))
                .mapToInt(other -> other.partition() + 1)
                .max()
                .orElse(0);
        return new Growth(count, 0, false);
    }

    private static String key(TopicPartition partition, Uuid topicId) {
        return partition.topic() + " " + Objects.requireNonNullElse(topicId, Uuid.ZERO_UUID) + " "
                + partition.partition();
    }
}
