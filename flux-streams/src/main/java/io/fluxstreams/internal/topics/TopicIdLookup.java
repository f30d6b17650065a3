package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.kafka.TopicIds;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Asks for topics' ids, which needs only the right to describe them. Thread-safe. */
public final class TopicIdLookup implements TopicIds {
    /** Readers wait for the answer, so a broker that hangs is soon given up for another. */
    private static final int TIMEOUT_MILLIS = 5000;

    private final AdminCalls cluster;

    TopicIdLookup(AdminCalls cluster) {
        this.cluster = cluster;
    }

    @Override
    public CompletableFuture<Map<String, Uuid>> topicIds(Set<String> topics) {
        Map<String, Uuid> ids = new ConcurrentHashMap<>();
        List<CompletableFuture<?>> answers = new ArrayList<>();
        cluster.admin()
                .describeTopics(topics, new DescribeTopicsOptions().timeoutMs(TIMEOUT_MILLIS))
                .topicNameValues()
                .forEach((topic, answer) -> answers.add(answer.toCompletionStage()
                        .toCompletableFuture()
                        .handle((description, failure) -> {
                            if (failure != null && !(failure instanceof UnknownTopicOrPartitionException)) {
                                throw new CompletionException(failure);
                            }
                            return failure == null ? ids.put(topic, idOf(description)) : null;
                        })));
        return CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> ids);
    }

    /** Blocks. A missing topic is a failure that is worth trying again. */
    public Map<String, Uuid> require(Set<String> topics) {
        Map<String, Uuid> ids = new HashMap<>();
        cluster.await(
                        "describe topic " + String.join(", ", topics),
                        cluster.admin().describeTopics(topics).allTopicNames())
                .forEach((topic, description) -> ids.put(topic, idOf(description)));
        return Map.copyOf(ids);
    }

    private static Uuid idOf(TopicDescription topic) {
        return Objects.requireNonNullElse(topic.topicId(), Uuid.ZERO_UUID);
    }
}
