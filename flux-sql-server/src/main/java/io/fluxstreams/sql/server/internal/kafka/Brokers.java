package io.fluxstreams.sql.server.internal.kafka;

import static java.util.Objects.requireNonNullElse;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.record.TopicDefinition;
import io.fluxstreams.sql.server.internal.config.Refusal;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TransactionalIdNotFoundException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The topics and groups of the cluster, and a producer for single records. Thread-safe. */
public final class Brokers implements AutoCloseable {
    /** A topic that exists. */
    public record TopicFacts(String name, String id, List<Integer> replicas) {
        public int partitions() {
            return replicas.size();
        }

        public List<TopicPartition> all() {
            return IntStream.range(0, partitions())
                    .mapToObj(partition -> new TopicPartition(name, partition))
                    .toList();
        }
    }

    private static final Duration PATIENCE = Duration.ofSeconds(15);
    private static final int PROBE_MILLIS = 4_000;

    private final Settings settings;
    private final EngineConfig config;
    private final Admin admin;
    private final KafkaProducer<byte[], byte[]> producer;
    private final AtomicLong clients = new AtomicLong();
    private final String clusterId;

    public Brokers(Settings settings) {
        FluxStreams.checkBrokers(settings).block();
        this.settings = settings;
        this.config = EngineConfig.of(settings);
        this.admin = Admin.create(config.admin());
        try {
            this.clusterId = get("describe the cluster", admin.describeCluster().clusterId());
            this.producer = producer(Map.of());
        } catch (RuntimeException e) {
            admin.close(Duration.ZERO);
            throw e;
        }
    }

    public String clusterId() {
        return clusterId;
    }

    /** Whether a broker answers within a few seconds. It does not block. */
    public Mono<Boolean> answer() {
        return Mono.fromCompletionStage(
                        () -> admin.describeCluster(new DescribeClusterOptions().timeoutMs(PROBE_MILLIS))
                                .clusterId()
                                .toCompletionStage())
                .subscribeOn(Schedulers.boundedElastic())
                .map(id -> true)
                .onErrorReturn(false);
    }

    /** The id of every topic, by its name. */
    public Map<String, String> topicIds() {
        Map<String, String> ids = new TreeMap<>();
        get(
                        "list the topics",
                        admin.listTopics(new ListTopicsOptions().listInternal(true))
                                .listings())
                .forEach(topic -> ids.put(topic.name(), topic.topicId().toString()));
        return ids;
    }

    /** Those of the topics that exist. */
    public Map<String, TopicFacts> describe(Collection<String> topics) {
        Map<String, TopicFacts> found = new TreeMap<>();
        admin.describeTopics(Set.copyOf(topics)).topicNameValues().forEach((name, answer) -> {
            TopicDescription topic = unless(
                    "describe the topic " + name,
                    answer,
                    UnknownTopicOrPartitionException.class,
                    InvalidTopicException.class);
            if (topic != null) {
                List<Integer> replicas = topic.partitions().stream()
                        .map(partition -> partition.replicas().size())
                        .toList();
                found.put(name, new TopicFacts(name, topic.topicId().toString(), replicas));
            }
        });
        return found;
    }

    public List<TopicPartition> partitionsOf(Collection<String> topics) {
        return describe(topics).values().stream()
                .flatMap(topic -> topic.all().stream())
                .toList();
    }

    public Map<String, String> configOf(String topic) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        Map<String, String> values = new HashMap<>();
        get(
                        "read the settings of " + topic,
                        admin.describeConfigs(List.of(resource)).all())
                .values()
                .forEach(config -> config.entries().forEach(entry -> values.put(entry.name(), entry.value())));
        return values;
    }

    /** Creates those that are missing. */
    public void create(List<TopicDefinition> topics) {
        if (!topics.isEmpty()) {
            FluxStreams.createTopics(settings, topics).block();
        }
    }

    /** Deletes by id, so a later topic of the same name is safe, and waits until the brokers have forgotten them. */
    public void delete(Collection<String> ids) {
        if (ids.isEmpty()) {
            return;
        }
        admin.deleteTopics(TopicCollection.ofTopicIds(
                        ids.stream().map(Uuid::fromString).toList()))
                .topicIdValues()
                .values()
                .forEach(answer -> unless("delete a topic", answer, UnknownTopicIdException.class));
        waitUntil(() -> Collections.disjoint(topicIds().values(), ids), PATIENCE);
    }

    public Map<TopicPartition, Long> starts(Collection<TopicPartition> partitions) {
        return offsets(partitions, OffsetSpec.earliest(), IsolationLevel.READ_COMMITTED);
    }

    /** The ends of what is committed. */
    public Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions) {
        return offsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
    }

    /** The ends of all that is written. Behind an open transaction, committed records can lie beyond {@link #ends}. */
    public Map<TopicPartition, Long> logEnds(Collection<TopicPartition> partitions) {
        return offsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
    }

    public Map<TopicPartition, Long> committed(String group) {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        get(
                        "read the offsets of " + group,
                        admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                .forEach((partition, at) ->
                        offsets.compute(partition, (unused, old) -> at == null ? null : at.offset()));
        return offsets;
    }

    /** Makes a group that has not run yet start after what these topics now hold. */
    public void skipToEnd(String group, Collection<String> topics) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        ends(partitionsOf(topics)).forEach((partition, end) -> offsets.put(partition, new OffsetAndMetadata(end)));
        if (!offsets.isEmpty()) {
            get(
                    "set the offsets of " + group,
                    admin.alterConsumerGroupOffsets(group, offsets).all());
        }
    }

    public Set<String> groups() {
        return get("list the groups", admin.listGroups().valid()).stream()
                .map(GroupListing::groupId)
                .collect(Collectors.toSet());
    }

    public boolean hasMembers(String group) {
        return hasMembers(group, "");
    }

    /** Whether a group has a member whose client id begins like this. */
    public boolean hasMembers(String group, String clientPrefix) {
        var found = unless(
                "describe the group " + group,
                admin.describeConsumerGroups(List.of(group)).all(),
                GroupIdNotFoundException.class);
        return found != null
                && found.values().stream()
                        .flatMap(each -> each.members().stream())
                        .anyMatch(member -> member.clientId().startsWith(clientPrefix));
    }

    public void deleteGroup(String group) {
        unless(
                "delete the group " + group,
                admin.deleteConsumerGroups(List.of(group)).all(),
                GroupIdNotFoundException.class);
    }

    /** Whether a transaction with this id is open. */
    public boolean isInTransaction(String id) {
        var found = unless(
                "describe the transaction " + id,
                admin.describeTransactions(List.of(id)).description(id),
                TransactionalIdNotFoundException.class);
        return found != null && found.state() == TransactionState.ONGOING;
    }

    /** Hands a record to the producer, which can block. The result is its offset. */
    public CompletableFuture<Long> send(
            String topic, @Nullable Long timestamp, byte @Nullable [] key, byte @Nullable [] value, Headers headers) {
        CompletableFuture<Long> written = new CompletableFuture<>();
        var unused =
                producer.send(new ProducerRecord<>(topic, null, timestamp, key, value, headers), (where, error) -> {
                    if (error == null) {
                        written.complete(where.offset());
                    } else {
                        written.completeExceptionally(refusal("write to " + topic, error));
                    }
                });
        return written;
    }

    @Override
    public void close() {
        producer.close(Duration.ofSeconds(2));
        admin.close(Duration.ZERO);
    }

    /** Asks again and again, and gives whether the condition came to hold in time. */
    public static boolean waitUntil(BooleanSupplier condition, Duration patience) {
        long end = System.nanoTime() + patience.toNanos();
        for (long pause = 10; !condition.getAsBoolean(); pause = Math.min(2 * pause, 200)) {
            if (System.nanoTime() - end >= 0) {
                return false;
            }
            try {
                Thread.sleep(pause);
            } catch (InterruptedException e) {
                throw Refusal.interrupted(e);
            }
        }
        return true;
    }

    /** Waits for an answer of the brokers. */
    public static <T> T get(String what, Future<T> answer) {
        try {
            return answer.get(PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw refusal(what, requireNonNullElse(e.getCause(), e));
        } catch (java.util.concurrent.TimeoutException e) {
            throw new Refusal(Refusal.UNAVAILABLE, "Cannot " + what + ": the brokers do not answer. Try again.", e);
        } catch (InterruptedException e) {
            throw Refusal.interrupted(e);
        }
    }

    /** A consumer outside any group, which reads what is committed. */
    KafkaConsumer<byte[], byte[]> consumer() {
        Map<String, Object> properties = new HashMap<>(config.restoreConsumer());
        properties.put("client.id", config.clientId() + "-reader-" + clients.incrementAndGet());
        // A reader that retention overtakes must fail, and not skip records.
        properties.put("auto.offset.reset", "none");
        properties.put("fetch.max.bytes", 1 << 20);
        properties.put("fetch.max.wait.ms", 500);
        properties.put("max.poll.records", 500);
        return new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    KafkaProducer<byte[], byte[]> producer(Map<String, Object> more) {
        Map<String, Object> properties = new HashMap<>(config.plainProducer());
        properties.put("client.id", config.clientId() + "-writer-" + clients.incrementAndGet());
        properties.put("max.block.ms", PATIENCE.toMillis());
        properties.putAll(more);
        return new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
    }

    private Map<TopicPartition, Long> offsets(
            Collection<TopicPartition> partitions, OffsetSpec spec, IsolationLevel isolation) {
        Map<TopicPartition, OffsetSpec> asked = new HashMap<>();
        partitions.forEach(partition -> asked.put(partition, spec));
        Map<TopicPartition, Long> offsets = new HashMap<>();
        get(
                        "read the offsets of topics",
                        admin.listOffsets(asked, new ListOffsetsOptions(isolation))
                                .all())
                .forEach((partition, found) -> offsets.put(partition, found.offset()));
        return offsets;
    }

    private static <T> @Nullable T unless(String what, Future<T> answer, Class<?>... absences) {
        try {
            return get(what, answer);
        } catch (Refusal e) {
            if (Stream.of(absences).anyMatch(absence -> absence.isInstance(e.getCause()))) {
                return null;
            }
            throw e;
        }
    }

    private static Refusal refusal(String what, Throwable cause) {
        if (cause instanceof Refusal refusal) {
            return refusal;
        }
        int code = cause instanceof RetriableException
                ? Refusal.UNAVAILABLE
                : cause instanceof RecordTooLargeException ? Refusal.TOO_LARGE : Refusal.FAILED;
        return new Refusal(code, "Cannot " + what + ": " + cause.getMessage(), cause);
    }
}
