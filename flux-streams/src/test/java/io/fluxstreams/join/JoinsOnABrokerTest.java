package io.fluxstreams.join;

import static io.fluxstreams.join.Fixtures.TEXT;
import static io.fluxstreams.join.Fixtures.topic;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.GlobalKTable;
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
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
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

    /** At the restart one record waits for its match, one for its window to close, and one out its grace period. */
    @Test
    void streamVersionedAndGlobalJoinsGoOnFromTheirChangelogs() {
        List.of("left", "right", "rates", "names").forEach(name -> create(name, 1));
        long t = System.currentTimeMillis() - 60_000;
        send(List.of(
                new Input("names", "a", "Ann", t),
                new Input("rates", "a", "old", t),
                new Input("rates", "c", "old", t),
                new Input("rates", "a", "new", t + 102),
                new Input("left", "z", "l", t + 60),
                new Input("left", "a", "l", t + 100),
                new Input("left", "b", "l", t + 101),
                new Input("left", "c", "l", t + 102),
                new Input("right", "z", "r", t + 61),
                new Input("right", "c", "r", t + 103)));
        KTable<String, String> before = chainOfJoins(builder, ofMillis(50));
        run(builder.build(), app -> awaitRows(app, before, Map.of("z", "l+r+null+null")));

        // The history grows, but what it has forgotten stays so: the rate of d may have been replaced in that time.
        send(List.of(
                new Input("rates", "d", "forgotten", t + 20),
                new Input("rates", "b", "new", t + 104),
                new Input("rates", "c", "new", t + 104),
                new Input("left", "d", "l", t + 500),
                new Input("left", "end", "l", t + 1000),
                new Input("right", "b", "r", t + 108),
                new Input("right", "d", "r", t + 500),
                new Input("right", "end", "r", t + 1000)));
        directory = directory.resolve("empty");
        Topology.Builder again = Topology.builder();
        KTable<String, String> after = chainOfJoins(again, ofSeconds(10));
        Map<String, String> expected = Map.of(
                "z", "l+r+null+null",
                "a", "l+null+old+Ann",
                "b", "l+r+new+null",
                "c", "l+r+old+null",
                "d", "l+r+null+null");
        run(again.build(), app -> awaitRows(app, after, expected));
    }

    /** A result that came twice would show twice in its row. */
    private KTable<String, String> chainOfJoins(Topology.Builder builder, Duration history) {
        KTable<String, String> rates =
                builder.table("rates", topic(id + "-rates")).versioned(history);
        GlobalKTable<String, String> names = builder.globalTable("names", topic(id + "-names"));
        return builder.stream(topic(id + "-left"))
                .leftJoin("pairs", builder.stream(topic(id + "-right")), Fixtures::pair, JoinWindow.of(ofMillis(10)))
                .withValueSerde(TEXT)
                .leftJoin(rates, Fixtures::pair, Grace.of("waiting", ofMillis(20)))
                .leftJoin(names, (key, value) -> key, Fixtures::pair)
                .withValueSerde(TEXT)
                .groupByKey()
                .reduce("results", String::concat);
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
