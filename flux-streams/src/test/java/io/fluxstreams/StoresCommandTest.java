package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.Windows;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The command and the gauge of store sizes, on the directory that a real instance has left. */
@Tag("slow")
class StoresCommandTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Topic<String, String> VISITS = Topic.of("printed-visits", Serdes.String(), Serdes.String());
    private static final Topic<String, String> NAMES = Topic.of("printed-names", Serdes.String(), Serdes.String());
    private static final String TOPOLOGY = "--topology=" + StoresCommandTest.class.getName() + "#topology";

    @TempDir
    static Path directory;

    private static Settings settings;

    private record Result(int exit, List<String> out, String err) {}

    static Topology topology() {
        Topology.Builder builder = Topology.builder();
        GroupedStream<String, String> visits = builder.stream(VISITS).groupByKey();
        visits.count("counts");
        visits.windowedBy(Windows.tumbling(Duration.ofMinutes(1))).count("minutes");
        builder.globalTable("names", NAMES);
        return builder.build();
    }

    static Topology withOtherSerdes() {
        Topology.Builder builder = Topology.builder();
        builder.table("counts", Topic.of("any", Serdes.String(), Serdes.Integer()));
        return builder.build();
    }

    @BeforeAll
    static void runAndStop() {
        LocalBroker.shared().createTopic(VISITS.name(), 1);
        LocalBroker.shared().createTopic(NAMES.name(), 1);
        settings = Settings.builder("printed", LocalBroker.shared().bootstrapServers())
                .stateDir(directory)
                .build();
        FluxStreams app = FluxStreams.create(topology(), settings);
        try {
            app.send(NAMES, Mono.just(StreamRecord.of("a", "Ada\n\"L\"", 5))).blockLast(PATIENCE);
            app.send(VISITS, Flux.just("a", "b", "a").map(key -> StreamRecord.of(key, "v", 7)))
                    .blockLast(PATIENCE);
            app.start().block(PATIENCE);
            await().atMost(PATIENCE)
                    .until(() ->
                            Long.valueOf(2).equals(app.view("counts").get("a").block()));
        } finally {
            app.stop().block(PATIENCE);
        }
    }

    @Test
    void listsEachStoreWithItsRowsSizeAndOffset() {
        Result result = run();

        assertThat(result.exit()).isZero();
        assertThat(result.out()).startsWith("STORE\tPARTITION\tROWS\tBYTES\tCHANGELOG OFFSET");
        assertThat(result.out())
                .anyMatch(line -> line.matches("counts\t0\t2\t[1-9]\\d+\t[1-9]\\d*"))
                .anyMatch(line -> line.matches("names\t0\t1\t[1-9]\\d+\t1"));
    }

    @Test
    void printsTablesThroughTheirSerdes() {
        assertThat(run(TOPOLOGY, "--store=counts").out())
                .containsExactly(
                        "{\"partition\":0,\"key\":\"a\",\"value\":2,\"timestamp\":7}",
                        "{\"partition\":0,\"key\":\"b\",\"value\":1,\"timestamp\":7}");
        assertThat(run(TOPOLOGY, "--store=minutes", "--limit=1").out())
                .containsExactly(
                        "{\"partition\":0,\"key\":\"a\",\"window\":{\"start\":0,\"end\":60000},\"value\":2,\"timestamp\":7}");
        assertThat(run(TOPOLOGY, "--store=names").out())
                .containsExactly("{\"partition\":0,\"key\":\"a\",\"value\":\"Ada\\n\\\"L\\\"\",\"timestamp\":5}");
    }

    @Test
    void printsInHexWhatItCannotRead() {
        String row = "{\"partition\":0,\"keyHex\":\"61\",\"valueHex\":\"0000000000000002\",\"timestamp\":7";

        assertThat(run("--store=counts", "--limit=1").out()).containsExactly(row + "}");
        assertThat(run(TOPOLOGY.replace("#topology", "#withOtherSerdes"), "--store=counts")
                        .out())
                .hasSize(2)
                .first()
                .asString()
                .startsWith(row + ",\"error\":");
    }

    @Test
    void refusesWithTheRemedy() {
        assertRefused(run("--store=cuonts"), 1, "no store 'cuonts'");
        assertRefused(run("--store=counts", "--partition=3"), 1, "no partition 3 of store 'counts'");
        assertRefused(run("--limit=-1"), 2, "--limit needs a whole number");
        assertRefused(run("--application-id=other"), 1, "Check --state-dir and --application-id");
        assertThat(directory.resolve("other")).doesNotExist();
    }

    @Test
    void aRunningInstanceKeepsItsStoresAndShowsTheirSizes() {
        run();
        FluxStreams app = FluxStreams.create(topology(), settings);
        try {
            app.start().block(PATIENCE);

            assertRefused(run(), 1, "locked by another instance");
            assertThat(app.view("counts").get("a").block(PATIENCE)).isEqualTo(2L);
            for (String store : List.of("counts", "names")) {
                assertThat(app.meterRegistry()
                                .get("flux.streams.store.bytes")
                                .tags("store", store, "partition", "0")
                                .gauge()
                                .value())
                        .isPositive();
            }
        } finally {
            app.stop().block(PATIENCE);
        }
        assertThat(app.meterRegistry().find("flux.streams.store.bytes").gauges())
                .isEmpty();
    }

    private static void assertRefused(Result result, int exit, String message) {
        assertThat(result.exit()).isEqualTo(exit);
        assertThat(result.err()).contains(message);
    }

    private static Result run(String... more) {
        List<String> args = new ArrayList<>(List.of("--application-id=printed", "--state-dir=" + directory));
        args.addAll(List.of(more));
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int exit = StoresCommand.run(args, new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8));
        return new Result(exit, out.toString(UTF_8).lines().toList(), err.toString(UTF_8));
    }
}
