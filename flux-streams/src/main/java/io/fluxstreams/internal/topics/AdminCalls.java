package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.errors.UnstableOffsetCommitException;

/**
 * The admin client, for one application. Thread-safe. Each call waits at most the startup timeout, and fails with a
 * {@link FluxStreamsException} whose cause is Kafka's own.
 */
public final class AdminCalls implements AutoCloseable {
    private static final long RETRY_MILLIS = 20;

    private final EngineConfig config;
    private final AdminClients.Client client;
    private final Admin admin;
    private final AtomicBoolean closed = new AtomicBoolean();

    /** Blocks if it has to create the client, but does not wait for the brokers. */
    AdminCalls(EngineConfig config, AdminClients clients) {
        this.config = config;
        client = clients.acquire(config);
        try {
            admin = client.open(config);
        } catch (RuntimeException | Error e) {
            client.release();
            throw e;
        }
    }

    Admin admin() {
        return admin;
    }

    EngineConfig config() {
        return config;
    }

    /** The names of all topics but the brokers' own. */
    Set<String> topicNames() {
        return await("list the topics", admin.listTopics().names());
    }

    /** Those of the topics that exist, by name. */
    Map<String, TopicDescription> describe(Collection<String> topics) {
        Map<String, TopicDescription> found = new TreeMap<>();
        admin.describeTopics(topics)
                .topicNameValues()
                .forEach((topic, answer) -> awaitUnless(
                                UnknownTopicOrPartitionException.class, "describe topic " + topic, answer)
                        .ifPresent(description -> found.put(topic, description)));
        return found;
    }

    /** A topic that should exist, though it may be too new for every broker to know. */
    TopicDescription describe(String topic) {
        return retry(() -> await(
                        "describe topic " + topic,
                        admin.describeTopics(List.of(topic)).allTopicNames())
                .values()
                .iterator()
                .next());
    }

    Config topicConfig(String topic) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        return retry(() -> await(
                        "read the settings of topic " + topic,
                        admin.describeConfigs(List.of(resource)).all())
                .values()
                .iterator()
                .next());
    }

    static List<TopicPartition> partitionsOf(TopicDescription topic) {
        return topic.partitions().stream()
                .map(info -> new TopicPartition(topic.name(), info.partition()))
                .toList();
    }

    Map<TopicPartition, Long> offsets(
            Collection<TopicPartition> partitions, OffsetSpec spec, IsolationLevel isolation) {
        Map<TopicPartition, OffsetSpec> request = new HashMap<>();
        partitions.forEach(partition -> request.put(partition, spec));
        Map<TopicPartition, Long> offsets = new HashMap<>();
        if (!request.isEmpty()) {
            String what = "read the offsets of " + topicsOf(partitions);
            retry(() -> await(
                            what,
                            admin.listOffsets(request, new ListOffsetsOptions(isolation))
                                    .all()))
                    .forEach((partition, info) -> offsets.put(partition, info.offset()));
        }
        return offsets;
    }

    Map<TopicPartition, Long> startOffsets(Collection<TopicPartition> partitions) {
        return offsets(partitions, OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
    }

    /** The ends of the logs, beyond any open transaction. */
    Map<TopicPartition, Long> logEndOffsets(Collection<TopicPartition> partitions) {
        return offsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
    }

    /** Whether nothing is kept in a topic, not even a transaction marker. */
    boolean isEmpty(TopicDescription topic) {
        return startOffsets(partitionsOf(topic)).equals(logEndOffsets(partitionsOf(topic)));
    }

    /** The group's offsets for those of the partitions that have one, once no open transaction holds any of them. */
    Map<TopicPartition, OffsetAndMetadata> stableCommittedOffsets(Collection<TopicPartition> partitions) {
        if (partitions.isEmpty()) {
            return Map.of();
        }
        return retry(() -> {
            Map<TopicPartition, OffsetAndMetadata> offsets =
                    fetchCommitted(new ListConsumerGroupOffsetsSpec().topicPartitions(partitions), true);
            // The client leaves out a partition that answers with an error, and gives null for one without an offset.
            if (!offsets.keySet().containsAll(partitions)) {
                throw failure(
                        "read the committed offsets of " + topicsOf(partitions),
                        new UnstableOffsetCommitException("A transaction that holds them is still open"));
            }
            offsets.values().removeIf(offset -> offset == null);
            return offsets;
        });
    }

    /** All the group's offsets as they are now. */
    Map<TopicPartition, OffsetAndMetadata> committedOffsets() {
        Map<TopicPartition, OffsetAndMetadata> offsets = fetchCommitted(new ListConsumerGroupOffsetsSpec(), false);
        offsets.values().removeIf(offset -> offset == null);
        return offsets;
    }

    /** Sets the group's offsets. Returns false, having set none, if the brokers refuse because it has a member. */
    boolean commitOffsets(Map<TopicPartition, Long> offsets) {
        Map<TopicPartition, OffsetAndMetadata> request = new HashMap<>();
        offsets.forEach((partition, offset) -> request.put(partition, new OffsetAndMetadata(offset)));
        try {
            if (!request.isEmpty()) {
                retry(() -> await(
                        "set the offsets of group " + config.applicationId(),
                        admin.alterConsumerGroupOffsets(config.applicationId(), request)
                                .all()));
            }
            return true;
        } catch (FluxStreamsException e) {
            if (e.getCause() instanceof UnknownMemberIdException || e.getCause() instanceof GroupNotEmptyException) {
                return false;
            }
            throw e;
        }
    }

    Set<String> groupIds() {
        return await("list the groups", admin.listGroups().valid()).stream()
                .map(GroupListing::groupId)
                .collect(Collectors.toSet());
    }

    @Override
    public void close() {
        if (!closed.getAndSet(true)) {
            client.release();
        }
    }

    /** @param what completes the words "Cannot ..." */
    <T> T await(String what, Future<T> answer) {
        try {
            return answer.get(config.startupTimeout().toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw failure(what, e.getCause() == null ? e : e.getCause());
        } catch (java.util.concurrent.TimeoutException e) {
            throw failure(what, timeout());
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    /** Empty if the answer is null, or is a failure of the expected type. */
    <T> Optional<T> awaitUnless(Class<? extends Exception> expected, String what, Future<T> answer) {
        try {
            return Optional.ofNullable(await(what, answer));
        } catch (FluxStreamsException e) {
            if (expected.isInstance(e.getCause())) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** Repeats a call while its failure is retriable, until the startup timeout. */
    <T> T retry(Supplier<T> call) {
        long deadline = deadline();
        while (true) {
            try {
                return call.get();
            } catch (FluxStreamsException e) {
                if (!(e.getCause() instanceof RetriableException) || hasPassed(deadline)) {
                    throw e;
                }
                backOff();
            }
        }
    }

    long deadline() {
        return System.nanoTime() + config.startupTimeout().toNanos();
    }

    static boolean hasPassed(long deadline) {
        return System.nanoTime() - deadline >= 0;
    }

    static void backOff() {
        try {
            Thread.sleep(RETRY_MILLIS);
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    TimeoutException timeout() {
        return new TimeoutException(
                "No answer within " + config.startupTimeout().toMillis() + " ms");
    }

    FluxStreamsException failure(String what, Throwable cause) {
        String remedy = "";
        if (cause instanceof AuthenticationException) {
            remedy = " Check security.protocol, and the sasl. and ssl. settings.";
        } else if (cause instanceof AuthorizationException) {
            remedy = " Grant this user the right to do so.";
        } else if (cause instanceof UnknownTopicOrPartitionException) {
            remedy = " Check whether the topic has been deleted.";
        } else if (cause instanceof RetriableException) {
            remedy = " Check the brokers at " + config.bootstrapServers() + ", or raise startup.timeout.ms.";
        }
        return new FluxStreamsException("Cannot " + what + ": " + sentence(cause) + remedy, cause);
    }

    static String sentence(Throwable cause) {
        String text = cause.getMessage() == null ? cause.toString() : cause.getMessage();
        return text.endsWith(".") ? text : text + ".";
    }

    private Map<TopicPartition, OffsetAndMetadata> fetchCommitted(ListConsumerGroupOffsetsSpec spec, boolean stable) {
        String group = config.applicationId();
        ListConsumerGroupOffsetsOptions options = new ListConsumerGroupOffsetsOptions().requireStable(stable);
        return new HashMap<>(await(
                "read the committed offsets of group " + group,
                admin.listConsumerGroupOffsets(Map.of(group, spec), options).partitionsToOffsetAndMetadata(group)));
    }

    private static String topicsOf(Collection<TopicPartition> partitions) {
        return partitions.stream()
                .map(TopicPartition::topic)
                .distinct()
                .sorted()
                .collect(Collectors.joining(", "));
    }

    private static FluxStreamsException interrupted(InterruptedException e) {
        Thread.currentThread().interrupt();
        return new FluxStreamsException("Interrupted while waiting for the brokers.", e);
    }
}
