package io.fluxstreams.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.Topology;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Guarantee;
import io.fluxstreams.config.Settings;
import io.fluxstreams.formats.Fixture.Committed;
import io.fluxstreams.formats.Fixture.Line;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** The {@link Scenario} on the shared broker. Topics have one partition, and go by their names without the id. */
final class Installation implements AutoCloseable {
    static final String EVENTS = "events";
    static final String CODES = "codes";
    static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final String RESULTS = "results";

    final String id;
    final FluxStreams app;

    private final Path stateDir;
    private final String servers = LocalBroker.shared().bootstrapServers();
    private final Admin admin = Admin.create(Map.of("bootstrap.servers", servers));
    private final KafkaProducer<byte[], byte[]> producer = new KafkaProducer<>(
            Map.of("bootstrap.servers", servers, "retry.backoff.ms", 10, "max.in.flight.requests.per.connection", 1),
            new ByteArraySerializer(),
            new ByteArraySerializer());
    private final List<Future<?>> sent = new ArrayList<>();
    private final Map<String, Uuid> topicIds = new HashMap<>();

    /** Has the first events in its input, and has not started. */
    Installation(String id, Path stateDir) throws Exception {
        this(
                id,
                stateDir,
                Scenario.topology(id + "-" + EVENTS, id + "-" + CODES, id + "-" + RESULTS),
                Guarantee.EXACTLY_ONCE);
    }

    Installation(String id, Path stateDir, Topology topology, Guarantee guarantee) throws Exception {
        this.id = id;
        this.stateDir = stateDir;
        create(Set.of(EVENTS, CODES, RESULTS));
        send(new Line(CODES, 0, 1000, bytes("NO"), bytes("Norway")));
        send(Scenario.BEFORE);
        app = FluxStreams.create(
                topology,
                Settings.builder(id, servers)
                        .stateDir(stateDir)
                        .guarantee(guarantee)
                        .set("repartition.purge.interval.ms", 3_600_000)
                        .build());
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(50))
                .pollInSameThread()
                .untilAsserted(assertion);
    }

    static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    Path stateDirectory() {
        return stateDir.resolve(id);
    }

    String name(String topic) {
        return id + "-" + topic;
    }

    void create(Set<String> topics) throws Exception {
        var created = admin.createTopics(topics.stream()
                .map(topic -> new NewTopic(name(topic), 1, (short) 1)
                        .configs(Map.of(
                                "retention.ms",
                                "-1",
                                "cleanup.policy",
                                topic.endsWith("-changelog") || topic.startsWith("flux-") ? "compact" : "delete")))
                .toList());
        for (String topic : topics) {
            topicIds.put(topic, get(created.topicId(name(topic))));
        }
    }

    /** Of a topic that was {@linkplain #create created} here. */
    Uuid topicId(String topic) {
        return topicIds.get(topic);
    }

    Map<String, Uuid> topicIds(Set<String> topics) throws Exception {
        Map<String, Uuid> ids = new TreeMap<>();
        get(admin.describeTopics(topics.stream().map(this::name).toList()).allTopicNames())
                .forEach((name, topic) -> ids.put(shortName(name), topic.topicId()));
        return ids;
    }

    Set<String> internalTopics() throws Exception {
        Set<String> topics = new TreeSet<>();
        for (String name : get(admin.listTopics().names())) {
            if (name.startsWith(name(""))) {
                topics.add(shortName(name));
            }
        }
        topics.removeAll(Set.of(EVENTS, CODES, RESULTS));
        return topics;
    }

    void send(Line line) {
        sent.add(
                producer.send(new ProducerRecord<>(name(line.topic()), 0, line.timestamp(), line.key(), line.value())));
    }

    Future<RecordMetadata> send(ProducerRecord<byte[], byte[]> record) {
        return producer.send(record);
    }

    void send(List<String> events) throws Exception {
        send(EVENTS, events);
    }

    /** Sends events, and waits for all that has been sent. */
    void send(String topic, List<String> events) throws Exception {
        for (String event : events) {
            String[] words = event.split(" ", -1);
            ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(
                    name(topic), 0, Long.parseLong(words[3]), bytes(words[1]), bytes(words[0] + " " + words[2]));
            if (words[0].equals("payment")) {
                record.headers().add("receipt", bytes(words[2]));
            }
            sent.add(producer.send(record));
        }
        flush();
    }

    void flush() throws Exception {
        for (Future<?> receipt : sent) {
            get(receipt);
        }
    }

    void commit(List<Committed> offsets) throws Exception {
        Map<TopicPartition, OffsetAndMetadata> request = new HashMap<>();
        offsets.forEach(at -> request.put(partition(at.topic()), new OffsetAndMetadata(at.offset(), at.metadata())));
        get(admin.alterConsumerGroupOffsets(id, request).all());
    }

    List<Committed> committed() throws Exception {
        return get(admin.listConsumerGroupOffsets(id).partitionsToOffsetAndMetadata()).entrySet().stream()
                .map(at -> new Committed(
                        shortName(at.getKey().topic()),
                        at.getValue().offset(),
                        at.getValue().metadata()))
                .sorted(Comparator.comparing(Committed::topic))
                .toList();
    }

    List<Line> records(Set<String> topics) {
        return read(topics).stream()
                .map(record -> new Line(
                        shortName(record.topic()), record.offset(), record.timestamp(), record.key(), record.value()))
                .sorted(Comparator.comparing(Line::topic))
                .toList();
    }

    /** Every result so far, by operator. */
    Map<String, List<String>> results() {
        Map<String, List<String>> results = new TreeMap<>();
        for (ConsumerRecord<byte[], byte[]> record : read(Set.of(RESULTS))) {
            StringBuilder text = new StringBuilder(new String(record.value(), UTF_8));
            for (Header header : record.headers()) {
                text.append(" (" + header.key() + "=" + new String(header.value(), UTF_8) + ")");
            }
            results.computeIfAbsent(new String(record.key(), UTF_8), key -> new ArrayList<>())
                    .add(text.toString());
        }
        return results;
    }

    @Override
    public void close() {
        app.stop().onErrorComplete().block(PATIENCE);
        producer.close(Duration.ZERO);
        admin.close(Duration.ZERO);
    }

    List<ConsumerRecord<byte[], byte[]>> read(Set<String> topics) {
        Map<String, Object> properties =
                Map.of("bootstrap.servers", servers, "isolation.level", "read_committed", "fetch.max.wait.ms", 10);
        List<TopicPartition> partitions = topics.stream().map(this::partition).toList();
        List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
        try (var consumer = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            long deadline = System.nanoTime() + PATIENCE.toNanos();
            while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
                assertThat(deadline - System.nanoTime()).as("time to read").isPositive();
                consumer.poll(Duration.ofMillis(20)).forEach(records::add);
            }
        }
        return records;
    }

    private TopicPartition partition(String topic) {
        return new TopicPartition(name(topic), 0);
    }

    private String shortName(String name) {
        return name.substring(id.length() + 1);
    }

    private static <T> T get(Future<T> future) throws Exception {
        return future.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }
}
