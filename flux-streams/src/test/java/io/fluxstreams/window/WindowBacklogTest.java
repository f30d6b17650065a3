package io.fluxstreams.window;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.Topology;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.record.Topic;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.kstream.TimeWindowedDeserializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Hours of backlog through a repartition on a real broker. */
@Tag("slow")
class WindowBacklogTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final long MINUTE = 60_000;
    private static final long SPAN = 180 * MINUTE;
    private static final int[] SIZES = {60_000, 4_000, 200, 0};

    private final LocalBroker broker = LocalBroker.shared();
    private final MeterRegistry meters = new SimpleMeterRegistry();

    @Test
    void unequalPartitionsGiveExactlyTheBatchResultAcrossARestart(@TempDir Path directory) {
        broker.createTopic("backlog-in", SIZES.length);
        broker.createTopic("backlog-out", 1);
        List<String> expected = produce();
        List<String> results = new ArrayList<>();
        Map<String, Object> reading = Map.of(
                "bootstrap.servers",
                broker.bootstrapServers(),
                "isolation.level",
                "read_committed",
                "auto.offset.reset",
                "earliest",
                "max.poll.records",
                100_000);
        FluxStreams first = create(directory.resolve("first"));
        FluxStreams second = create(directory.resolve("second"));
        try (var consumer = new KafkaConsumer<>(
                reading, new TimeWindowedDeserializer<>(new StringDeserializer(), MINUTE), new LongDeserializer())) {
            consumer.assign(List.of(new TopicPartition("backlog-out", 0)));
            first.start().block(PATIENCE);
            await().atMost(PATIENCE)
                    .pollInterval(Duration.ofMillis(5))
                    .until(() -> count("records.processed") > 15_000);
            first.stop().block(PATIENCE);
            second.start().block(PATIENCE);
            await().atMost(PATIENCE).pollInSameThread().until(() -> {
                consumer.poll(Duration.ofMillis(100))
                        .forEach(record -> results.add(
                                record.key().key() + "@" + record.key().window().start() + "=" + record.value()));
                return results.size() >= expected.size() || count("records.dropped") > 0;
            });
        } finally {
            first.stop().then(second.stop()).block(PATIENCE);
        }

        assertThat(count("records.dropped")).isZero();
        assertThat(results.stream().sorted().toList()).isEqualTo(expected);
    }

    /** Gives the batch result. One last record, whose window stays open, closes all the others. */
    private List<String> produce() {
        long begin = System.currentTimeMillis() - 2 * SPAN;
        Random random = new Random(1);
        Map<String, Long> counts = new HashMap<>();
        try (var producer = new KafkaProducer<>(
                Map.<String, Object>of("bootstrap.servers", broker.bootstrapServers()),
                new StringSerializer(),
                new StringSerializer())) {
            for (int partition = 0; partition < SIZES.length; partition++) {
                for (long i = 0; i < SIZES[partition]; i++) {
                    long time = begin + i * SPAN / SIZES[partition] - random.nextInt(5000);
                    String user = "u" + random.nextInt(40);
                    var unused = producer.send(new ProducerRecord<>("backlog-in", partition, time, "page", user));
                    counts.merge(user + "@" + (time - time % MINUTE), 1L, Long::sum);
                }
            }
            var unused =
                    producer.send(new ProducerRecord<>("backlog-in", 2, begin + SPAN + 5 * MINUTE, "page", "last"));
        }
        return counts.entrySet().stream().map(Object::toString).sorted().toList();
    }

    private FluxStreams create(Path directory) {
        Topology.Builder builder = Topology.builder();
        builder.stream(Topic.of("backlog-in", Serdes.String(), Serdes.String()))
                .groupBy((page, user) -> user, Serdes.String())
                .windowedBy(Windows.tumbling(Duration.ofMinutes(1))
                        .withGrace(Duration.ofSeconds(5))
                        .finalResults())
                .count("views")
                .to(Topic.of(
                        "backlog-out", WindowedSerdes.time(Serdes.String(), Duration.ofMinutes(1)), Serdes.Long()));
        return FluxStreams.create(
                builder.build(),
                Settings.builder("backlog", broker.bootstrapServers())
                        .stateDir(directory)
                        .meterRegistry(meters)
                        .set("time.idle.after.ms", 300)
                        .set("time.marker.interval.ms", 10)
                        .set("buffer.max.bytes", 16 << 20)
                        .build());
    }

    private double count(String counter) {
        return meters.find("flux.streams." + counter).counters().stream()
                .mapToDouble(next -> next.count())
                .sum();
    }
}
