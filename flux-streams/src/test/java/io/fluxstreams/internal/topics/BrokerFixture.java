package io.fluxstreams.internal.topics;

import static org.awaitility.Awaitility.await;

import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Configurable;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.awaitility.core.ConditionFactory;

/** Gives one test its own application id on the shared broker, and topics whose names begin with it. */
final class BrokerFixture implements AutoCloseable {
    static final Duration TIMEOUT = Duration.ofSeconds(90);

    final LocalBroker broker = LocalBroker.shared();
    final String id = "app" + UUID.randomUUID().toString().substring(0, 8);
    final AdminCalls cluster =
            ConnectionCheck.connect(EngineConfig.of(settings().build()));

    static ConditionFactory eventually() {
        return await().atMost(TIMEOUT).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(25));
    }

    Settings.Builder settings() {
        return Settings.builder(id, broker.bootstrapServers()).threads(1).set("admin.retry.backoff.ms", 10);
    }

    String name(String suffix) {
        return id + "-" + suffix;
    }

    String create(String suffix, int partitions, Map<String, String> settings) {
        broker.createTopic(name(suffix), partitions, settings);
        return name(suffix);
    }

    String create(String suffix) {
        return create(suffix, 2, Map.of());
    }

    void delete(String topic) {
        cluster.await("delete", cluster.admin().deleteTopics(List.of(topic)).all());
        eventually().until(() -> !cluster.topicNames().contains(topic));
    }

    Set<String> topics() {
        return cluster.topicNames().stream().filter(name -> name.startsWith(id)).collect(Collectors.toSet());
    }

    KafkaProducer<String, String> producer(Map<String, Object> settings) {
        Map<String, Object> all = new TreeMap<>(settings);
        all.put("bootstrap.servers", broker.bootstrapServers());
        all.put("retry.backoff.ms", 10);
        return new KafkaProducer<>(all, new StringSerializer(), new StringSerializer());
    }

    void send(Collection<ProducerRecord<String, String>> records) {
        try (KafkaProducer<String, String> producer = producer(Map.of())) {
            records.stream().map(producer::send).toList().forEach(sent -> cluster.await("send", sent));
        }
    }

    /** A member of the application's group that the brokers and the checks take for an instance. */
    KafkaConsumer<String, String> join(String topic, String assignor) {
        KafkaConsumer<String, String> member = new KafkaConsumer<>(
                Map.of(
                        "bootstrap.servers",
                        broker.bootstrapServers(),
                        "group.id",
                        id,
                        "enable.auto.commit",
                        false,
                        "partition.assignment.strategy",
                        NamedAssignor.class.getName(),
                        NamedAssignor.SETTING,
                        assignor),
                new StringDeserializer(),
                new StringDeserializer());
        try {
            member.subscribe(List.of(topic));
            eventually().pollInSameThread().until(() -> {
                member.poll(Duration.ofMillis(50));
                return !member.assignment().isEmpty();
            });
            return member;
        } catch (RuntimeException e) {
            member.close();
            throw e;
        }
    }

    /** It stands in for the assignor of an instance. */
    public static final class NamedAssignor extends RangeAssignor implements Configurable {
        private static final String SETTING = "test.assignor.name";

        private String name = "";

        @Override
        public void configure(Map<String, ?> settings) {
            name = (String) settings.get(SETTING);
        }

        @Override
        public String name() {
            return name;
        }
    }

    void sendOne(String topic) {
        send(List.of(new ProducerRecord<>(topic, 0, "key", "value")));
    }

    List<ConsumerRecord<byte[], byte[]>> read(String topic) {
        List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
        OneShotClients.scan(cluster, cluster.startOffsets(partitions(topic)), record -> !records.add(record));
        return records;
    }

    List<TopicPartition> partitions(String topic) {
        return AdminCalls.partitionsOf(cluster.describe(topic));
    }

    String setting(String topic, String name) {
        return cluster.topicConfig(topic).text(name).orElseThrow();
    }

    /** The offsets, topics and settings that a refused start or reset must leave unchanged. */
    Map<String, Object> snapshot() {
        Map<String, Object> all = new TreeMap<>();
        all.put("offsets", cluster.committedOffsets());
        cluster.describe(topics()).forEach((name, topic) -> {
            Map<String, String> settings = new TreeMap<>();
            for (ConfigEntry entry : cluster.topicConfig(name).config().entries()) {
                settings.put(entry.name(), entry.value());
            }
            List<TopicPartition> partitions = AdminCalls.partitionsOf(topic);
            all.put(
                    name,
                    List.of(
                            topic.topicId(),
                            settings,
                            cluster.startOffsets(partitions),
                            cluster.logEndOffsets(partitions)));
        });
        return all;
    }

    @Override
    public void close() {
        cluster.close();
    }
}
