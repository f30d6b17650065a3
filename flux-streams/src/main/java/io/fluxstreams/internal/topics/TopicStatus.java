package io.fluxstreams.internal.topics;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/**
 * Which partitions of a topic can take writes at the moment.
 *
 * @param partitions zero if the topic does not exist
 * @param unavailable the reason for each partition that cannot, such as "has no leader"
 */
public record TopicStatus(int partitions, Map<Integer, String> unavailable) {
    /** Leaves out the topics about which the brokers give no answer in time. */
    static Map<String, TopicStatus> describe(Admin admin, Collection<String> topics, Duration timeout)
            throws InterruptedException {
        long deadline = System.nanoTime() + timeout.toNanos();
        DescribeTopicsOptions options = new DescribeTopicsOptions().timeoutMs((int) timeout.toMillis());
        Map<String, TopicStatus> statuses = new HashMap<>();
        for (var topic : admin.describeTopics(topics, options).topicNameValues().entrySet()) {
            try {
                statuses.put(topic.getKey(), of(await(topic.getValue(), deadline), admin, deadline));
            } catch (ExecutionException | TimeoutException e) {
                if (e.getCause() instanceof UnknownTopicOrPartitionException) {
                    statuses.put(topic.getKey(), new TopicStatus(0, Map.of()));
                }
            }
        }
        return statuses;
    }

    private static TopicStatus of(TopicDescription topic, Admin admin, long deadline) throws InterruptedException {
        boolean underReplicated = topic.partitions().stream()
                .anyMatch(info -> info.isr().size() < info.replicas().size());
        int minInSync = underReplicated ? minInSyncReplicas(topic.name(), admin, deadline) : 1;
        Map<Integer, String> unavailable = new HashMap<>();
        for (TopicPartitionInfo info : topic.partitions()) {
            if (info.leader() == null || info.leader().isEmpty()) {
                unavailable.put(info.partition(), "has no leader");
            } else if (info.isr().size() < Math.min(minInSync, info.replicas().size())) {
                unavailable.put(info.partition(), "has fewer replicas in sync than min.insync.replicas");
            }
        }
        return new TopicStatus(topic.partitions().size(), unavailable);
    }

    private static int minInSyncReplicas(String topic, Admin admin, long deadline) throws InterruptedException {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        try {
            return await(admin.describeConfigs(List.of(resource)).all(), deadline).values().stream()
                    .flatMap(config -> new ReportedConfig(config).number("min.insync.replicas").stream())
                    .mapToInt(Long::intValue)
                    .findAny()
                    .orElse(1);
        } catch (ExecutionException | TimeoutException e) {
            // An application need not be allowed to read the settings of its output topics.
            return 1;
        }
    }

    private static <T> T await(Future<T> answer, long deadline)
            throws InterruptedException, ExecutionException, TimeoutException {
        return answer.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
    }
}
