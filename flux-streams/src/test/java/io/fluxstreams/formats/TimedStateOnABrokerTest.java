package io.fluxstreams.formats;

import static io.fluxstreams.formats.Installation.PATIENCE;
import static io.fluxstreams.formats.Installation.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.Blueprints;
import io.fluxstreams.FluxStreams;
import io.fluxstreams.KStream;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.topics.AdminCalls;
import io.fluxstreams.internal.topics.ApplicationResize;
import io.fluxstreams.internal.topics.ConnectionCheck;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.processor.Timeline;
import io.fluxstreams.processor.Timers;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Row;
import io.fluxstreams.window.Windows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.Period;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;

/** Timers, expiry, timelines and attached aggregates, all on one topic, are moved to more partitions and restored. */
@Tag("slow")
class TimedStateOnABrokerTest {
    private static final String ID = "timed-state";
    private static final int KEYS = 12;
    private static final Serde<String> STRINGS = Serdes.String();
    private static final Topic<String, String> IN = Topic.of(ID + "-in", STRINGS, STRINGS);
    private static final Timers<String> DUE = Timers.of("due", STRINGS, TimeDomain.STREAM_TIME);
    private static final Timeline<String, String> HISTORY =
            Timeline.of("history", STRINGS, STRINGS, Duration.ofDays(2));
    private static final Store<String, String> NOTES =
            Store.of("notes", STRINGS, STRINGS).expireAfter(Duration.ofHours(2), TimeDomain.STREAM_TIME);

    private final Instant start = Instant.parse("2026-03-29T10:00:00Z");

    @TempDir
    private Path directory;

    private static final class Reporter implements Processor<String, String, String, String> {
        @Override
        public void init(ProcessorContext<String, String> context) {
            context.onTimer(
                    DUE,
                    (key, time) -> context.forward(
                            StreamRecord.of(key, "timer " + context.store(NOTES).get(key), time)));
        }

        @Override
        public void process(StreamRecord<String, String> record, ProcessorContext<String, String> context) {
            String key = record.key();
            StreamRecord<String, String> last = context.timeline(HISTORY).last(key, null);
            context.forward(record.withValue(
                    "note " + context.store(NOTES).get(key) + " after " + (last == null ? null : last.value())));
            context.store(NOTES).put(key, record.value());
            context.timeline(HISTORY).add(key, record.value(), record.time());
            // The second lies further ahead than brokers allow a record's timestamp to.
            context.timers(DUE)
                    .set(key, record.time().plus(last == null ? Duration.ofHours(1) : Duration.ofDays(99_999)));
        }
    }

    @Test
    void stateGoesOnWithMorePartitions() throws IOException {
        LocalBroker.shared().createTopic(IN.name(), 2);
        run("first", start, "note null after null", "running 1", "today 1");
        try (Stream<Path> files = Files.walk(directory)) {
            assertThat(files.filter(file -> file.getFileName().toString().startsWith("OPTIONS-")))
                    .isNotEmpty()
                    .allSatisfy(file -> assertThat(file).content().contains("compression=kZSTD"));
        }

        assertThatThrownBy(() -> resize(List.of("notes")))
                .hasMessageContainingAll("--keyed-by-record due", "--keyed-by-record history");
        resize(List.of("notes", "due", "history"));

        run(
                "second",
                start.plus(Duration.ofHours(3)),
                "note null after null",
                "running 1",
                "today 1",
                "timer first",
                "note null after first",
                "running 2",
                "today 2");
    }

    private void resize(List<String> keyedByRecord) {
        try (AdminCalls cluster = ConnectionCheck.connect(EngineConfig.of(settings()))) {
            new ApplicationResize(cluster, Blueprints.of(topology()), Map.of(IN.name(), 3), keyedByRecord, step -> {})
                    .run();
        }
    }

    /** Sends the value for every key, and waits until each has had these results in all. */
    private void run(String value, Instant time, String... results) {
        FluxStreams app = FluxStreams.create(topology(), settings());
        try {
            app.start().block(PATIENCE);
            app.send(IN, Flux.range(0, KEYS).map(key -> StreamRecord.of("k" + key, value, time)))
                    .blockLast(PATIENCE);
            eventually(() -> {
                assertThat(app.<String, String>view("results").scan().toIterable())
                        .hasSize(KEYS)
                        .allSatisfy(
                                row -> assertThat(row.value().split(",", -1)).containsExactlyInAnyOrder(results));
                assertThat(app.view("everywhere").scan().map(Row::value).toIterable())
                        .hasSize(KEYS)
                        .containsOnly(value);
            });
        } finally {
            app.stop().block(PATIENCE);
        }
    }

    private static Topology topology() {
        Topology.Builder builder = Topology.builder();
        builder.globalTable("everywhere", IN);
        KStream<String, String> running = builder.stream(IN)
                .groupByKey()
                .attach("running", Aggregations.counting(), (value, n) -> "running " + n);
        KStream<String, String> today = builder.stream(IN)
                .groupByKey()
                .windowedBy(Windows.calendar(Period.ofDays(1), ZoneId.of("Europe/Berlin")))
                .attach("today", Aggregations.counting(), (value, n) -> "today " + n);
        builder.stream(IN)
                .process("reporter", Reporter::new, DUE, HISTORY, NOTES)
                .assumePartitioned()
                .merge(running)
                .merge(today)
                .withValueSerde(STRINGS)
                .groupByKey()
                .reduce("results", (all, result) -> all + "," + result);
        return builder.build();
    }

    private Settings settings() {
        return Settings.builder(ID, LocalBroker.shared().bootstrapServers())
                .stateDir(directory)
                .set("rocksdb.options", "compression=zstd")
                .build();
    }
}
