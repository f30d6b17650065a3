package io.fluxstreams.formats;

import static io.fluxstreams.formats.Installation.PATIENCE;
import static io.fluxstreams.formats.Installation.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Blueprints;
import io.fluxstreams.FluxStreams;
import io.fluxstreams.Topology;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.topics.AdminCalls;
import io.fluxstreams.internal.topics.ApplicationResize;
import io.fluxstreams.internal.topics.ConnectionCheck;
import io.fluxstreams.window.Windowed;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The {@link Scenario}, for many keys at once, begins on two partitions and ends on three. */
@Tag("slow")
class ResizeTest {
    private static final String ID = "resized-scenario";
    private static final int COPIES = 16;

    /** These put every key in one group, so only their last result is certain. */
    private static final Map<String, String> TOTALS = Map.of(
            "sum", "all=" + 15 * COPIES,
            "stats", "all=" + 3 * COPIES + " [3, 3]",
            "both", "all=" + 5 * COPIES,
            "shuffled", "all@1000..2000=" + 3 * COPIES);

    /** What these give on the way depends on which of two partitions is read first. */
    private static final Set<String> RACING = Set.of("homes");

    private final String servers = LocalBroker.shared().bootstrapServers();
    private final Map<String, List<String>> results = new HashMap<>();

    @AutoClose
    private final KafkaConsumer<String, String> consumer = new KafkaConsumer<>(
            Map.of("bootstrap.servers", servers, "isolation.level", "read_committed", "fetch.max.wait.ms", 10),
            new StringDeserializer(),
            new StringDeserializer());

    @TempDir
    private Path directory;

    @Test
    void everyKindOfStateGoesOnWithMorePartitions() {
        LocalBroker.shared().createTopic(ID + "-events", 2);
        LocalBroker.shared().createTopic(ID + "-codes", 1);
        LocalBroker.shared().createTopic(ID + "-results", 1);
        consumer.assign(List.of(new TopicPartition(ID + "-results", 0)));
        consumer.seek(new TopicPartition(ID + "-results", 0), 0);
        send(List.of(new ProducerRecord<>(ID + "-codes", "NO", "Norway")));
        send(events(Scenario.BEFORE));
        run("a", () -> {
            assertThat(results.get("homes")).hasSize(2 * COPIES);
            assertThat(results.get("residents")).hasSize(2 * COPIES);
            assertThat(results.get("sum")).endsWith("all=" + 12 * COPIES);
            assertThat(results.get("both")).endsWith("all=" + 3 * COPIES);
            assertThat(results.get("stats")).endsWith("all=" + 2 * COPIES + " [2, 2]");
        });

        assertThat(resize(List.of())).contains("Store 'last' cannot be moved", "--keyed-by-record last");
        assertThat(resize(List.of("last"))).isEmpty();

        results.clear();
        send(events(Scenario.AFTER));
        run(
                "z",
                () -> Scenario.resultsAfter().forEach((operator, lines) -> {
                    List<String> expected = lines.stream()
                            .flatMap(line -> IntStream.range(0, COPIES)
                                    .mapToObj(copy -> line.replaceFirst("(?=[=@])", "#" + copy)))
                            .toList();
                    if (TOTALS.containsKey(operator)) {
                        assertThat(results.get(operator)).as(operator).endsWith(TOTALS.get(operator));
                    } else if (RACING.contains(operator)) {
                        assertThat(results.get(operator)).as(operator).containsAll(expected);
                    } else {
                        assertThat(results.get(operator)).as(operator).containsExactlyInAnyOrderElementsOf(expected);
                    }
                }));
    }

    /** Gives the refusal, if there is one. */
    private String resize(List<String> keyedByRecord) {
        try (AdminCalls cluster = ConnectionCheck.connect(EngineConfig.of(settings()))) {
            new ApplicationResize(
                            cluster, Blueprints.of(topology()), Map.of(ID + "-events", 3), keyedByRecord, step -> {})
                    .run();
            return "";
        } catch (FluxStreamsException e) {
            return e.getMessage();
        }
    }

    private void run(String openWindows, Runnable assertion) {
        FluxStreams app = FluxStreams.create(topology(), settings());
        try {
            app.start().block(PATIENCE);
            eventually(() -> {
                poll();
                assertion.run();
                // A row whose entry in the index had gone astray would never expire.
                assertThat(app.<Windowed<String>, Long>view("hopping").scan().toIterable())
                        .hasSize(2 * COPIES)
                        .allMatch(row -> row.key().key().startsWith(openWindows));
            });
        } finally {
            app.stop().block(PATIENCE);
        }
        eventually(() -> {
            poll();
            consumer.endOffsets(consumer.assignment())
                    .forEach((partition, end) ->
                            assertThat(consumer.position(partition)).isEqualTo(end));
        });
        assertion.run();
    }

    private void poll() {
        consumer.poll(Duration.ofMillis(20)).forEach(record -> {
            Header receipt = record.headers().lastHeader("receipt");
            results.computeIfAbsent(record.key(), unused -> new ArrayList<>())
                    .add(record.value()
                            + (receipt == null ? "" : " (receipt=" + new String(receipt.value(), UTF_8) + ")"));
        });
    }

    private static List<ProducerRecord<String, String>> events(List<String> events) {
        List<ProducerRecord<String, String>> records = new ArrayList<>();
        for (String event : events) {
            String[] words = event.split(" ", -1);
            for (int copy = 0; copy < COPIES; copy++) {
                String value = words[0] + " " + words[2] + (words[0].equals("person") ? "#" + copy : "");
                ProducerRecord<String, String> record = new ProducerRecord<>(
                        ID + "-events", null, Long.parseLong(words[3]), words[1] + "#" + copy, value);
                if (words[0].equals("payment")) {
                    record.headers().add("receipt", Installation.bytes(words[2]));
                }
                records.add(record);
            }
        }
        return records;
    }

    private void send(List<ProducerRecord<String, String>> records) {
        try (KafkaProducer<String, String> producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", servers, "max.in.flight.requests.per.connection", 1),
                new StringSerializer(),
                new StringSerializer())) {
            assertThat(records.stream().map(producer::send).toList())
                    .allSatisfy(sent -> assertThat(sent).succeedsWithin(PATIENCE));
        }
    }

    private static Topology topology() {
        return Scenario.topology(ID + "-events", ID + "-codes", ID + "-results");
    }

    private Settings settings() {
        return Settings.builder(ID, servers).stateDir(directory).build();
    }
}
