package io.fluxstreams.record;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How to create a topic that is missing. With neither kind of partition count, the topic is not created.
 *
 * @param name its name
 * @param partitions its partition count
 * @param partitionsLike a topic whose partition count it takes instead, if that exists
 * @param replicas null for {@code replication.factor}
 * @param config Kafka's settings for it, such as {@code cleanup.policy}
 */
public record TopicDefinition(
        String name,
        @Nullable Integer partitions,
        @Nullable String partitionsLike,
        @Nullable Short replicas,
        Map<String, String> config) {

    /** Copies the settings. */
    public TopicDefinition {
        config = Map.copyOf(config);
    }

    /** A topic with a partition count, and otherwise the defaults. */
    public static TopicDefinition of(String name, int partitions) {
        return new TopicDefinition(name, partitions, null, null, Map.of());
    }
}
