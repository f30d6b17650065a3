package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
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
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.errors.UnstableOffsetCommitException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The admin client, for one application. Thread-safe. Each call waits at most the startup timeout, and fails with a
 * {@link FluxStreamsException} whose cause is Kafka's own.
 */
public final class AdminCalls implements AutoCloseable {
    /** How long a topic that was just created may take to reach every broker. */
    static final Duration NEW_TOPIC_WAIT = Duration.ofSeconds(2);

    private static final Logger LOG = LoggerFactory.getLogger(AdminCalls.class);

    private final EngineConfig config;
    private final AdminClients.Client client;
    private final Admin admin;
    private final AtomicBoolean closed = new AtomicBoolean();
    private final Set<String> loggedUnreadable = ConcurrentHashMap.newKeySet();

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

    /** Like {@link #describe(Collection)}, but first waits briefly for those of the expected topics that are missing. */
    Map<String, TopicDescription> describe(Collection<String> topics, Collection<String> expected) {
        return deadline(NEW_TOPIC_WAIT)
                .poll(() -> describe(topics), found -> found.keySet().containsAll(expected));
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

    /** Unknown if the brokers refuse to tell, which is logged once for each topic. An outage is still a failure. */
    ReportedConfig topicConfig(String topic) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        try {
            return new ReportedConfig(retry(() -> await(
                            "read the settings of topic " + topic,
                            admin.describeConfigs(List.of(resource)).all()))
                    .getOrDefault(resource, ReportedConfig.UNKNOWN.config()));
        } catch (FluxStreamsException e) {
            if (!isRefusal(e)) {
                throw e;
            }
            if (loggedUnreadable.add(topic)) {
                LOG.info(
                        "Cannot read the settings of topic {}, so they go unchecked, and its delete.retention.ms is"
                                + " taken to be one day. Reading them needs the right DescribeConfigs. ({})",
                        topic,
                        String.valueOf(e.getCause()));
            }
            return ReportedConfig.UNKNOWN;
        }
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
        return commit(request);
    }

    /** The same, with metadata. */
    boolean commit(Map<TopicPartition, OffsetAndMetadata> request) {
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

    /** The groups that this user may see. None if the cluster refuses to list them. */
    Collection<GroupListing> groups() {
        return awaitUnlessRefused("list the groups", admin.listGroups().valid()).orElse(List.of());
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
            throw Deadline.interrupted(e);
        }
    }

    /** Empty if the brokers refuse the request. For checks that the application can do without. */
    <T> Optional<T> awaitUnlessRefused(String what, Future<T> answer) {
        try {
            return Optional.ofNullable(await(what, answer));
        } catch (FluxStreamsException e) {
            if (isRefusal(e)) {
                LOG.debug("Going on without an answer.", e);
                return Optional.empty();
            }
            throw e;
        }
    }

    /** Whether the brokers were reached and said no, for lack of a right, by a policy, or as they lack the feature. */
    static boolean isRefusal(FluxStreamsException failure) {
        Throwable cause = failure.getCause();
        return cause instanceof ApiException
                && !(cause instanceof RetriableException || cause instanceof AuthenticationException);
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
        Deadline deadline = deadline();
        while (true) {
            try {
                return call.get();
            } catch (FluxStreamsException e) {
                if (!(e.getCause() instanceof RetriableException) || deadline.hasPassed()) {
                    throw e;
                }
                Deadline.pause();
            }
        }
    }

    Deadline deadline() {
        return Deadline.after(config.startupTimeout());
    }

    /** For a short wait that must leave most of the startup timeout to what follows. */
    Deadline deadline(Duration atMost) {
        return Deadline.after(
                Collections.min(List.of(atMost, config.startupTimeout().dividedBy(2))));
    }

    TimeoutException timeout() {
        return new TimeoutException(
                "No answer within " + config.startupTimeout().toMillis() + " ms");
    }

    /** @param what completes the words "Cannot ...", and names the topic or group */
    FluxStreamsException failure(String what, Throwable cause) {
        String remedy = "";
        if (cause instanceof AuthenticationException) {
            remedy = " Check security.protocol, and the sasl. and ssl. settings.";
        } else if (cause instanceof GroupAuthorizationException) {
            remedy = " Grant this user Read on the group " + config.applicationId() + ".";
        } else if (cause instanceof AuthorizationException) {
            remedy = " Grant this user " + topicRightTo(what) + ".";
        } else if (cause instanceof UnknownTopicOrPartitionException) {
            remedy = " Check whether the topic has been deleted.";
        } else if (cause instanceof RetriableException) {
            remedy = " Check the brokers at " + config.bootstrapServers() + ", or raise startup.timeout.ms.";
        }
        return new FluxStreamsException("Cannot " + what + ": " + sentence(cause) + remedy, cause);
    }

    /** The brokers do not say which right is missing, but the verb of the request does. */
    private static String topicRightTo(String what) {
        return switch (what.substring(0, Math.max(0, what.indexOf(' ')))) {
            case "describe" -> "Read on a topic that it reads, or Write on one that it writes: each includes Describe";
            case "read", "set" -> "Read on the topic";
            case "write" -> "Write on the topic";
            case "delete" -> "Delete on the topic";
            default -> "the right to do so";
        };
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
}
