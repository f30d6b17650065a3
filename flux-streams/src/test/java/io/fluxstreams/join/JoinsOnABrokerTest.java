package io.fluxstreams.join;

import static io.fluxstreams.join.Fixtures.TEXT;
import static io.fluxstreams.join.Fixtures.topic;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.parity.Input;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Row;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JoinsOnABrokerTest {
    private static final Duration PATIENCE = ofSeconds(90);
    private static final LocalBroker BROKER = LocalBroker.shared();

    private final String id = "joins-" + UUID.randomUUID();
    private final Topology.Builder builder = Topology.builder();

    @TempDir
    Path directory;

    /** The stream is short and arrives in one fetch; the rows that it needs are the last of a table that takes many. */
    @Test
    void aColdStartDoesNotJoinAgainstAHalfLoadedTable() {
        int rows = 30_000;
        long now = System.currentTimeMillis();
        KStream<String, String> stream = builder.stream(create("left", 2));
        KTable<String, String> table = builder.table("rows", create("right", 2));
        KTable<String, Long> counts = stream.leftJoin(table, (value, row) -> row == null ? "missed" : "found")
                .groupBy((key, outcome) -> outcome, TEXT)
                .count("outcomes");
        send(IntStream.range(0, rows)
                .mapToObj(i -> new Input("right", "k" + i, Fixtures.PADDING, now))
                .toList());
        send(IntStream.range(rows - 200, rows)
                .mapToObj(i -> new Input("left", "k" + i, "a", now + 1))
                .toList());

        run(builder.build(), app -> awaitRows(app, counts, Map.of("found", 200L)));
    }

    @Test
    void aForeignKeyJoinOverSeveralPartitionsGivesTheBatchResultAcrossARestart() {
        KTable<String, String> lefts = builder.table("lefts", create("left", 3));
        KTable<String, String> rights = builder.table("rights", create("right", 2));
        KTable<String, String> joined = lefts.join("joined", rights, Fixtures::foreignKey, Fixtures::pair, TEXT);
        Topology topology = builder.build();
        Random random = new Random(1);
        long now = System.currentTimeMillis();
        List<Input> input = new ArrayList<>();
        for (int i = 0; i < 6000; i++) {
            boolean deleted = random.nextInt(8) == 0;
            String rightKey = "r" + random.nextInt(8);
            input.add(
                    random.nextInt(30) == 0
                            ? new Input("right", rightKey, deleted ? null : "v" + i, now + i)
                            : new Input(
                                    "left", "l" + random.nextInt(1000), deleted ? null : rightKey + ":" + i, now + i));
        }

        for (int end : List.of(3000, 6000)) {
            Map<String, String> expected = ForeignKeyJoinParityTest.batch(false, "right", input.subList(0, end));
            assertThat(expected).hasSizeGreaterThan(300);
            run(topology, app -> {
                send(input.subList(end - 3000, end));
                awaitRows(app, joined, expected);
            });
        }
    }

    private Topic<String, String> create(String name, int partitions) {
        BROKER.createTopic(id + "-" + name, partitions);
        return topic(id + "-" + name);
    }

    private void send(List<Input> input) {
        Map<String, Object> settings = Map.of("bootstrap.servers", BROKER.bootstrapServers());
        try (var producer = new KafkaProducer<>(settings, TEXT.serializer(), TEXT.serializer())) {
            for (Input record : input) {
                var unused = producer.send(new ProducerRecord<>(
                        id + "-" + record.topic(), null, record.timestamp(), record.key(), record.value()));
            }
        }
    }

    private void run(Topology topology, Consumer<FluxStreams> test) {
        FluxStreams app = FluxStreams.create(
                topology,
                Settings.builder(id, BROKER.bootstrapServers())
                        .stateDir(directory)
                        .build());
        try {
            app.start().block(PATIENCE);
            test.accept(app);
        } finally {
            app.stop().block(PATIENCE);
        }
    }

    private static <V> void awaitRows(FluxStreams app, KTable<String, V> table, Map<String, V> expected) {
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(app.view(table)
                                .scan()
                                .collectMap(Row::key, Row::value)
                                .block(PATIENCE))
                        .isEqualTo(expected));
    }
}
