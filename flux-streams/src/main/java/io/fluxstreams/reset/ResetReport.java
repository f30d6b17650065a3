package io.fluxstreams.reset;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;

/**
 * What a reset did, or in a dry run would do.
 *
 * @param deletedTopics the application's changelogs and repartition topics
 * @param offsets where each input partition starts, by topic and partition
 * @param keptTopics topics that are named like the application's own, but that it has not recorded as such
 */
public record ResetReport(List<String> deletedTopics, Map<TopicPartition, Long> offsets, List<String> keptTopics) {
    /** Copies the collections. */
    public ResetReport {
        Map<TopicPartition, Long> sorted =
                new TreeMap<>(Comparator.comparing(TopicPartition::topic).thenComparingInt(TopicPartition::partition));
        sorted.putAll(offsets);
        offsets = Collections.unmodifiableMap(sorted);
        deletedTopics = List.copyOf(deletedTopics);
        keptTopics = List.copyOf(keptTopics);
    }

    /** Whether the brokers held nothing of the application. */
    public boolean isEmpty() {
        return deletedTopics.isEmpty() && offsets.isEmpty();
    }
}
