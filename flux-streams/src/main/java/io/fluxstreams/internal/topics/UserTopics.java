package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.record.TopicDefinition;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.errors.TopicExistsException;
import org.jspecify.annotations.Nullable;

/** Creates topics that belong to the user, and so are in no manifest. */
public final class UserTopics {
    private UserTopics() {}

    /** Creates those that are missing, in order, and returns once their partitions have leaders. It blocks. */
    public static void create(EngineConfig config, List<TopicDefinition> topics) {
        try (AdminCalls cluster = ConnectionCheck.connect(config, new AdminClients(config.clientId()))) {
            for (TopicDefinition topic : topics) {
                if (partitionsOf(cluster, topic.name()) == null) {
                    create(cluster, topic);
                }
            }
        }
    }

    private static void create(AdminCalls cluster, TopicDefinition topic) {
        Integer like = topic.partitionsLike() == null ? null : partitionsOf(cluster, topic.partitionsLike());
        Integer partitions = like == null ? topic.partitions() : like;
        if (partitions == null) {
            return;
        }
        Optional<Short> replicas = Optional.ofNullable(topic.replicationFactor())
                .or(() -> Optional.of((short) cluster.config().replicationFactor()))
                .filter(count -> count > 0);
        NewTopic request = new NewTopic(topic.name(), Optional.of(partitions), replicas).configs(topic.configs());
        cluster.awaitUnless(
                TopicExistsException.class,
                "create topic " + topic.name(),
                cluster.admin().createTopics(List.of(request)).topicId(topic.name()));
        cluster.logEndOffsets(AdminCalls.partitionsOf(cluster.describe(topic.name())));
    }

    private static @Nullable Integer partitionsOf(AdminCalls cluster, String topic) {
        TopicDescription found = cluster.describe(List.of(topic)).get(topic);
        return found == null ? null : found.partitions().size();
    }
}
