package io.fluxstreams.internal.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Blueprints;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.record.Topic;
import io.fluxstreams.state.Cursor;
import io.fluxstreams.state.Entry;
import io.fluxstreams.state.KeyRange;
import io.fluxstreams.status.Instance;
import io.fluxstreams.status.State;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serdes;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import reactor.core.publisher.Flux;

/** One application's topics and instances on the shared broker, and plain clients to check them with. */
final class Rig implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(60);
    static final LocalBroker BROKER = LocalBroker.shared();
    private static final AtomicInteger RIGS = new AtomicInteger();

    final String id = "runtime" + RIGS.incrementAndGet() + "x";
    final String in = id + "-in";
    final String out = id + "-out";
    final String changelog = id + "-counts-changelog";
    final Admin admin;

    /** How many records {@link #feed} has sent for each key. */
    final Map<String, Long> sent = new ConcurrentHashMap<>();

    /** Kafka's consumer forgets its heartbeat thread, and never ends it, once that has met a fenced instance id. */
    boolean fenced;

    private final Path directory;
    private final int partitions;
    private final String servers;
    private final KafkaProducer<byte[], byte[]> producer;
    private final List<App> apps = new ArrayList<>();

    Rig(Path directory, int partitions) {
        this(BROKER, directory, partitions);
    }

    Rig(LocalBroker broker, Path directory, int partitions) {
        servers = broker.bootstrapServers();
        admin = Admin.create(Map.of("bootstrap.servers", servers));
        producer = producer(Map.of());
        this.directory = directory;
        this.partitions = partitions;
        broker.createTopic(in, partitions);
        broker.createTopic(out, 1);
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(20))
                .pollInSameThread()
                .ignoreExceptions()
                .untilAsserted(assertion);
    }

    static <T> T get(KafkaFuture<T> future) {
        return future.toCompletionStage().toCompletableFuture().join();
    }

    static Topic<String, String> strings(String name) {
        return Topic.of(name, Serdes.String(), Serdes.String());
    }

    KafkaProducer<byte[], byte[]> producer(Map<String, Object> more) {
        Map<String, Object> properties = new HashMap<>(more);
        properties.put("bootstrap.servers", servers);
        properties.put("retry.backoff.ms", 10);
        return new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
    }

    static byte[] bytes(String text) {
        return text == null ? null : text.getBytes(UTF_8);
    }

    static byte[] bytes(long number) {
        return ByteBuffer.allocate(8).putLong(number).array();
    }

    /** Counts the input by key into the table {@code counts}, and writes every update out. */
    Topology counting() {
        Topology.Builder builder = Topology.builder();
        KTable<String, Long> counts = builder.stream(strings(in)).groupByKey().count("counts");
        counts.toStream().to(Topic.of(out, Serdes.String(), Serdes.Long()));
        return builder.build();
    }

    Path stateDir(String instance) {
        return directory.resolve(instance).resolve(id);
    }

    /** An instance that has not started. Those of one name share a state directory. Settings come in pairs. */
    App app(String name, Topology topology, TestHooks seams, Object... settings) {
        MeterRegistry meters = new SimpleMeterRegistry();
        Settings.Builder builder = Settings.builder(id, servers)
                .stateDir(directory.resolve(name))
                .meterRegistry(meters)
                .set("client.id", id + "-" + name)
                .set("heartbeat.interval.ms", 100);
        for (int i = 0; i < settings.length; i += 2) {
            builder.set((String) settings[i], settings[i + 1]);
        }
        App app = new App(new KafkaEngine(Blueprints.of(topology), builder.build(), null, seams), meters);
        apps.add(app);
        return app;
    }

    App start(String name, Topology topology, Object... settings) {
        return app(name, topology, TestHooks.NONE, settings).start();
    }

    void send(String topic, Integer partition, String key, byte[] value) {
        send(new ProducerRecord<>(topic, partition, bytes(key), value));
    }

    void send(ProducerRecord<byte[], byte[]> record) {
        var unused = producer.send(record);
        producer.flush();
    }

    /** Sends so many records for each of twenty keys. */
    void feed(int perKey) {
        for (int i = 0; i < perKey; i++) {
            for (int key = 0; key < 20; key++) {
                var unused = producer.send(new ProducerRecord<>(in, bytes("k" + key), bytes("v")));
                sent.merge("k" + key, 1L, Long::sum);
            }
        }
        producer.flush();
    }

    /** Limits the bytes a second of the instance named {@code a}, or with null lifts the limit. */
    void setProducerQuota(Double bytesPerSecond) {
        ClientQuotaEntity entity = new ClientQuotaEntity(Map.of("client-id", id + "-a-producer"));
        var change = new ClientQuotaAlteration.Op("producer_byte_rate", bytesPerSecond);
        get(admin.alterClientQuotas(List.of(new ClientQuotaAlteration(entity, List.of(change))))
                .all());
    }

    long end(String topic, int partition) {
        TopicPartition asked = new TopicPartition(topic, partition);
        return get(admin.listOffsets(Map.of(asked, OffsetSpec.latest())).partitionResult(asked))
                .offset();
    }

    /** The group's offsets in the input, by partition. */
    Map<Integer, Long> committed() {
        Map<Integer, Long> offsets = new TreeMap<>();
        get(admin.listConsumerGroupOffsets(id).partitionsToOffsetAndMetadata()).forEach((partition, offset) -> {
            if (partition.topic().equals(in) && offset != null) {
                offsets.put(partition.partition(), offset.offset());
            }
        });
        return offsets;
    }

    void awaitInputCommitted() {
        Map<Integer, Long> ends = new TreeMap<>();
        IntStream.range(0, partitions).forEach(partition -> ends.put(partition, end(in, partition)));
        eventually(() -> assertThat(committed()).isEqualTo(ends));
    }

    /** Every committed record of the output, once no transaction is open in it. */
    <V> Map<String, List<V>> output(Function<byte[], V> values) {
        return output(out, values);
    }

    <V> Map<String, List<V>> output(String topic, Function<byte[], V> values) {
        TopicPartition partition = new TopicPartition(topic, 0);
        long end = end(topic, 0);
        Map<String, Object> properties =
                Map.of("bootstrap.servers", servers, "isolation.level", "read_committed", "fetch.max.wait.ms", 10);
        Map<String, List<V>> result = new TreeMap<>();
        try (var consumer = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(List.of(partition));
            consumer.seek(partition, 0);
            long deadline = System.nanoTime() + PATIENCE.toNanos();
            while (consumer.position(partition) < end) {
                assertThat(deadline - System.nanoTime())
                        .as("time to read the output")
                        .isPositive();
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(20))) {
                    result.computeIfAbsent(new String(record.key(), UTF_8), key -> new ArrayList<>())
                            .add(values.apply(record.value()));
                }
            }
        }
        return result;
    }

    /** Checks that {@link #counting} has written 1, 2, 3 and so on for each key, and that the tables agree. */
    void assertCountedExactlyOnce(App... running) {
        awaitInputCommitted();
        Map<String, List<Long>> expected = new TreeMap<>();
        sent.forEach((key, count) ->
                expected.put(key, LongStream.rangeClosed(1, count).boxed().toList()));
        assertThat(output(value -> ByteBuffer.wrap(value).getLong())).isEqualTo(expected);
        awaitCounts(sent, running);
    }

    void awaitCounts(Map<String, Long> expected, App... running) {
        eventually(() -> {
            Map<String, Long> counts = new TreeMap<>();
            for (App app : running) {
                app.counts(false).forEach((key, count) -> counts.merge(key, count, Long::sum));
            }
            assertThat(counts).isEqualTo(expected);
        });
    }

    /** Stops the instances, and checks that they leave no thread behind. */
    @Override
    public void close() {
        Flux.fromIterable(apps).flatMap(app -> app.engine.stop()).blockLast(PATIENCE);
        producer.close(Duration.ZERO);
        admin.close(Duration.ZERO);
        eventually(() -> assertThat(Thread.getAllStackTraces().keySet())
                .extracting(Thread::getName)
                .filteredOn(name -> name.contains(id) && !(fenced && name.contains("heartbeat")))
                .isEmpty());
    }

    record App(KafkaEngine engine, MeterRegistry meters) {
        App start() {
            engine.start().block(PATIENCE);
            return this;
        }

        void stop() {
            engine.stop().block(PATIENCE);
        }

        /** Starts if need be, and waits for the error that ends the instance. */
        Throwable failure() {
            engine.start().onErrorComplete().subscribe();
            Throwable failure =
                    engine.terminated().materialize().block(PATIENCE).getThrowable();
            assertThat(state()).isEqualTo(State.FAILED);
            return failure;
        }

        State state() {
            return engine.health().state();
        }

        double count(String counter) {
            return meters.get("flux.streams." + counter).counters().stream()
                    .mapToDouble(next -> next.count())
                    .sum();
        }

        Instance self() {
            return engine.tables().instances().stream()
                    .filter(Instance::local)
                    .findFirst()
                    .orElseThrow();
        }

        Set<Integer> active() {
            return self().active().getOrDefault("counts", Set.of());
        }

        void awaitRunningWith(int tasks) {
            eventually(() -> {
                assertThat(meters.get("flux.streams.tasks").gauge().value()).isEqualTo(tasks);
                assertThat(state()).isEqualTo(State.RUNNING);
            });
        }

        Map<String, Long> counts(boolean standby) {
            return rows("counts", standby, value -> ByteBuffer.wrap(value).getLong());
        }

        <V> Map<String, V> rows(String table, boolean standby, Function<byte[], V> values) {
            Map<String, V> rows = new TreeMap<>();
            for (int partition = 0; partition < 8; partition++) {
                Tables.Replica replica = engine.tables().replica(table, partition);
                if (replica != null && replica.standby() == standby) {
                    try (Cursor cursor = replica.store().scan(KeyRange.all())) {
                        for (Entry row = cursor.next(); row != null; row = cursor.next()) {
                            rows.put(new String(row.key(), UTF_8), values.apply(RowLayout.value(row.value())));
                        }
                    }
                }
            }
            return rows;
        }
    }
}
