package io.fluxstreams.record;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How {@code FluxStreams.createTopics} creates a topic that is missing. It is created only if {@code partitions} or {@code
 * partitionsLike} gives a partition count.
 *
 * @param name its name
 * @param partitions its partition count
 * @param partitionsLike a topic whose partition count it takes instead, if that exists
 * @param replicationFactor its number of replicas; null for the setting {@code replication.factor}
 * @param configs Kafka's settings for it, such as {@code cleanup.policy}
 */
public record TopicDefinition(
        String name,
        @Nullable Integer partitions,
        @Nullable String partitionsLike,
        @Nullable Short replicationFactor,
        Map<String, String> configs) {

    /** Copies the settings. */
    public TopicDefinition {
        configs = Map.copyOf(configs);
    }

    /** A topic with a partition count, and otherwise the defaults. */
    public static TopicDefinition of(String name, int partitions) {
        return new TopicDefinition(name, partitions, null, null, Map.of());
    }
}
