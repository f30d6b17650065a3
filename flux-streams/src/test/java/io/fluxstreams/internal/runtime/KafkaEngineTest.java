package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.BROKER;
import static io.fluxstreams.internal.runtime.Rig.PATIENCE;
import static io.fluxstreams.internal.runtime.Rig.bytes;
import static io.fluxstreams.internal.runtime.Rig.eventually;
import static io.fluxstreams.internal.runtime.Rig.get;
import static io.fluxstreams.internal.runtime.Rig.strings;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.Topology;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.internal.engine.Engine;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.runtime.Rig.App;
import io.fluxstreams.record.Topic;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.State;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.Serdes;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** One instance on a real broker. Closing the rig checks that no thread is left. */
@Tag("slow")
class KafkaEngineTest {
    @TempDir
    Path directory;

    private Rig rig;

    @BeforeEach
    void open() {
        rig = new Rig(directory, 2);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"exactly_once_v2", "at_least_once"})
    void countsWordsThroughARepartitionPurgesItAndThenRests(String guarantee) {
        Topology.Builder builder = Topology.builder();
        builder.stream(strings(rig.in))
                .flatMapValues((key, line) -> Arrays.asList(line.split(" ", -1)))
                .groupBy((key, word) -> word, Serdes.String())
                .count("counts")
                .to(Topic.of(rig.out, Serdes.String(), Serdes.Long()));
        App app = rig.app(
                "a",
                builder.build(),
                TestHooks.NONE,
                "processing.guarantee",
                guarantee,
                "repartition.purge.interval.ms",
                100,
                "time.idle.after.ms",
                100);
        CompletableFuture<List<State>> states =
                app.engine().states().collectList().toFuture();
        app.engine().start().subscribeOn(Schedulers.parallel()).block(PATIENCE);
        for (int i = 0; i < 50; i++) {
            rig.send(rig.in, i % 2, null, bytes("to be or not to be"));
        }

        Map<String, Long> expected = Map.of("to", 100L, "be", 100L, "or", 50L, "not", 50L);
        rig.awaitCounts(expected, app);
        assertThat(rig.output(value -> ByteBuffer.wrap(value).getLong()))
                .hasSize(4)
                .allSatisfy((word, counts) -> assertThat(counts).isSorted().endsWith(expected.get(word)));
        String repartition = app.engine().tables().plan().internalTopics().stream()
                .filter(topic -> !topic.changelog())
                .findFirst()
                .orElseThrow()
                .name();
        eventually(() -> {
            var topic = app.engine().tables().describe(repartition).block();
            assertThat(topic.startOffsets()).isEqualTo(topic.endOffsets());
            assertThat(summary(app)).containsExactly(State.RUNNING, false, 0L, List.of());
        });
        long[] commits = {-1};
        Awaitility.await().atMost(PATIENCE).during(Duration.ofSeconds(1)).until(() -> {
            long before = commits[0];
            commits[0] = app.meters().get("flux.streams.commit").timer().count();
            return commits[0] == before;
        });
        assertThat(app.meters().getMeters())
                .extracting(meter -> meter.getId().getName())
                .contains("flux.streams.lag", "flux.streams.cache.bytes", "flux.streams.rocksdb.bytes")
                .anyMatch(name -> name.startsWith("kafka.consumer."))
                .anyMatch(name -> name.startsWith("kafka.producer."));

        app.engine().stop().subscribeOn(Schedulers.parallel()).block(PATIENCE);
        assertThat(states.join())
                .containsExactly(
                        State.CREATED, State.STARTING, State.RESTORING, State.RUNNING, State.STOPPING, State.STOPPED);
    }

    private static List<Object> summary(App app) {
        Health health = app.engine().health();
        assertThat(List.of(health.watermarks(), health.waiting(), health.fills()))
                .allMatch(List::isEmpty);
        return List.of(health.state(), health.stalled(), health.lag(), health.restores());
    }

    @Test
    void aLockedOrUnwritableStateDirectoryIsRefusedWithTheRemedy() throws IOException {
        rig.start("a", rig.counting());
        assertThat(rig.app("a", rig.counting(), TestHooks.NONE).failure())
                .hasMessageContainingAll(rig.stateDir("a").toString(), "locked by another instance", "state.dir");

        Files.writeString(directory.resolve("file"), "");
        assertThat(rig.app("file", rig.counting(), TestHooks.NONE).failure())
                .hasMessageContainingAll("Cannot write to the state directory", "set state.dir");

        Files.writeString(
                Files.createDirectories(rig.stateDir("newer")).resolve("instance"),
                "flux-streams-instance 2 x\nmore\n");
        assertThat(rig.app("newer", rig.counting(), TestHooks.NONE).failure())
                .hasMessageContainingAll("format 2", "Upgrade");
    }

    @Test
    void aMissingSourceFailsTheStartAndFreesTheDirectory() {
        Topology.Builder builder = Topology.builder();
        builder.stream(strings("no-such-topic")).to(strings(rig.out));
        App app = rig.app("a", builder.build(), TestHooks.NONE);

        assertThatThrownBy(app::start).hasMessageContaining("no-such-topic");
        rig.start("a", rig.counting());
    }

    @Test
    void aStopEndsAStartThatWaitsForTheBrokersAndOneThatNeverBegan() {
        String nobody = "127.0.0.1:" + LocalBroker.freePorts(1).get(0);
        App waiting = rig.app(
                "a", rig.counting(), TestHooks.NONE, "bootstrap.servers", nobody, "startup.timeout.ms", 600_000);
        CompletableFuture<Void> start = waiting.engine().start().toFuture();
        eventually(() -> assertThat(rig.stateDir("a").resolve("instance")).exists());
        waiting.stop();
        assertThatThrownBy(start::join).hasMessageContaining("stopped before it was running");

        App unstarted = rig.app("b", rig.counting(), TestHooks.NONE);
        unstarted.stop();
        assertThat(List.of(waiting.state(), unstarted.state())).containsOnly(State.STOPPED);
    }

    @Test
    void anUnreadableRecordStopsTheApplicationUncommittedAndSkippingPassesIt() {
        Topic<String, Long> numbers = Topic.of(rig.in, Serdes.String(), Serdes.Long());
        Topology.Builder builder = Topology.builder();
        builder.stream(numbers).to(Topic.of(rig.out, Serdes.String(), Serdes.Long()));
        Topology topology = builder.build();
        rig.send(rig.in, 1, "first", bytes("bad"));
        rig.send(rig.in, 1, "good", bytes(7));
        rig.send(rig.in, 1, "last", bytes("bad"));

        assertThat(rig.app("a", topology, TestHooks.NONE).failure())
                .hasMessageContainingAll(rig.in, "partition 1", "offset 0");
        assertThat(rig.committed()).containsEntry(1, 0L);

        App skipping = rig.start("a", topology, "error.policy", "skip");
        rig.awaitInputCommitted();
        assertThat(rig.output(value -> ByteBuffer.wrap(value).getLong())).isEqualTo(Map.of("good", List.of(7L)));
        eventually(() -> assertThat(skipping.engine().health().lag()).isZero());
    }

    @Test
    void aRecordThatTheTopicRefusesStopsTheApplicationUncommitted() {
        BROKER.createTopic(rig.id + "-small", 1, Map.of("max.message.bytes", "1000"));
        Topology.Builder builder = Topology.builder();
        builder.stream(strings(rig.in)).to(strings(rig.id + "-small"));
        rig.send(rig.in, 0, "k", bytes("x".repeat(5000)));

        assertThat(rig.app("a", builder.build(), TestHooks.NONE).failure())
                .hasMessageContainingAll(rig.id + "-small", "max.message.bytes");
        assertThat(rig.committed()).containsEntry(0, 0L);
    }

    @Test
    void stateWithoutOffsetsAndOffsetsWithoutRecordsAreRefused() {
        App first = rig.start("a", rig.counting());
        rig.feed(1);
        rig.awaitInputCommitted();
        first.stop();

        rig.feed(1);
        TopicPartition partition = new TopicPartition(rig.in, 0);
        get(rig.admin
                .deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(rig.end(rig.in, 0))))
                .all());
        assertThat(rig.app("a", rig.counting(), TestHooks.NONE).failure())
                .hasMessageContainingAll("is not in topic " + rig.in + " partition 0", "--reset-offsets");

        get(rig.admin.deleteConsumerGroups(List.of(rig.id)).all());
        assertThat(rig.app("a", rig.counting(), TestHooks.NONE).failure())
                .hasMessageContainingAll(rig.changelog, "no committed offset", "Reset the application");
    }

    @Test
    void startingAtTheLatestOffsetIsRememberedAndNoneIsRefused() {
        rig.feed(1);
        rig.sent.clear();
        assertThat(rig.app("a", rig.counting(), TestHooks.NONE, "auto.offset.reset", "none")
                        .failure())
                .hasMessageContainingAll(rig.in, "auto.offset.reset");
        rig.start("a", rig.counting(), "auto.offset.reset", "latest").stop();

        rig.feed(2);
        rig.assertCountedExactlyOnce(rig.start("a", rig.counting(), "auto.offset.reset", "latest"));
    }

    @Test
    void aPausedInstanceShowsItsLagAndCatchesUpOnResume() {
        App app = rig.start("a", rig.counting(), "stall.timeout.ms", 1000);
        app.engine().setPaused(true);
        eventually(() -> assertThat(app.state()).isEqualTo(State.PAUSED));
        rig.feed(5);

        Awaitility.await()
                .atMost(PATIENCE)
                .during(Duration.ofMillis(1200))
                .until(() -> summary(app).equals(List.of(State.PAUSED, false, 100L, List.of())));
        app.engine().setPaused(false);
        rig.assertCountedExactlyOnce(app);
    }

    @Test
    void aStuckCallStallsItsPartitionAloneAndHealthSaysSo() {
        Sinks.One<String> answer = Sinks.one();
        Topology.Builder builder = Topology.builder();
        builder.stream(strings(rig.in))
                .mapAsync((key, value) -> key.equals("stuck") ? answer.asMono() : Mono.just(value))
                .withValueSerde(Serdes.String())
                .to(strings(rig.out));
        App app = rig.start(
                "a", builder.build(), "stall.timeout.ms", 300, "buffer.max.bytes", 65_536, "num.stream.threads", 1);
        rig.send(rig.in, 0, "stuck", bytes("v"));
        app.engine()
                .send(Flux.range(0, 40_000)
                        .map(i -> new OutputRecord(rig.in, i % 2, 1, bytes("k" + i), bytes("v"), null)))
                .blockLast(PATIENCE);

        eventually(() -> {
            assertThat(rig.committed()).isEqualTo(Map.of(0, 0L, 1, 20_000L));
            assertThat(summary(app)).containsExactly(State.RUNNING, true, 20_001L, List.of());
        });
        answer.tryEmitValue("at last");
        rig.awaitInputCommitted();
        eventually(() -> assertThat(app.engine().health().ready()).isTrue());
    }

    @Test
    void aGlobalTableIsLoadedBeforeTheStartEndsAndFollowedAfterIt() {
        Topology.Builder builder = Topology.builder();
        builder.globalTable("names", strings(rig.in));
        Topology topology = builder.build();
        rig.send(rig.in, 0, "a", bytes("Ada"));
        rig.send(rig.in, 1, "b", bytes("Bo"));
        rig.send(rig.in, 1, null, bytes("nobody"));

        App app = rig.start("a", topology);
        assertThat(names(app)).isEqualTo(Map.of("a", "Ada", "b", "Bo"));
        assertThat(app.count("records.dropped")).isEqualTo(1);
        rig.send(rig.in, 0, "a", null);
        eventually(() -> assertThat(names(app)).isEqualTo(Map.of("b", "Bo")));
        app.stop();

        rig.send(rig.in, 0, "c", bytes("Cy"));
        App again = rig.start("a", topology, "metadata.max.age.ms", 200);
        assertThat(names(again)).isEqualTo(Map.of("b", "Bo", "c", "Cy"));
        assertThat(again.count("restore.records")).isEqualTo(1);

        get(rig.admin
                .createPartitions(Map.of(rig.in, NewPartitions.increaseTo(3)))
                .all());
        assertThat(again.failure()).hasMessageContainingAll(rig.in, "has grown", "Start the application again");
    }

    private static Map<String, String> names(App app) {
        return app.rows("names", false, value -> new String(value, UTF_8));
    }

    @Test
    void aPatternFindsNewTopicsAndASourceThatOutgrowsItsStateIsRefused() {
        Topology.Builder builder = Topology.builder();
        builder.stream(Topic.matching(Pattern.compile(rig.id + "-day-.*"), Serdes.String(), Serdes.String()))
                .groupByKey()
                .count("counts");
        BROKER.createTopic(rig.id + "-day-1", 1);
        App app = rig.start("a", builder.build(), "metadata.max.age.ms", 200);
        rig.send(rig.id + "-day-1", 0, "k", bytes("v"));
        rig.awaitCounts(Map.of("k", 1L), app);

        BROKER.createTopic(rig.id + "-day-2", 1);
        rig.send(rig.id + "-day-2", 0, "k", bytes("v"));
        rig.send(rig.id + "-day-1", 0, "k", bytes("v"));
        rig.awaitCounts(Map.of("k", 3L), app);

        get(rig.admin
                .createPartitions(Map.of(rig.id + "-day-1", NewPartitions.increaseTo(2)))
                .all());
        assertThat(app.failure()).hasMessageContaining("partition");
    }

    @Test
    void aPatternThatMatchesNothingWaitsForItsFirstTopic() {
        Topology.Builder builder = Topology.builder();
        builder.stream(Topic.matching(Pattern.compile(rig.id + "-day-.*"), Serdes.String(), Serdes.String()))
                .to(strings(rig.out));
        rig.start("a", builder.build(), "metadata.max.age.ms", 200);

        BROKER.createTopic(rig.id + "-day-1", 2);
        rig.send(rig.id + "-day-1", 1, "k", bytes("v"));
        eventually(
                () -> assertThat(rig.output(value -> new String(value, UTF_8))).isEqualTo(Map.of("k", List.of("v"))));
    }

    @Test
    void sentRecordsGetTheirPlacesInOrderAndCanBeReadBackUntilTheStop() {
        App app = rig.start("a", rig.counting());
        String topic = rig.id + "-sent";
        BROKER.createTopic(topic, 2);
        Flux<OutputRecord> records =
                Flux.range(0, 10_000).map(i -> new OutputRecord(topic, i % 2, 1, null, bytes(i), null));

        assertThat(app.engine()
                        .send(records)
                        .subscribeOn(Schedulers.parallel())
                        .collectList()
                        .block(PATIENCE))
                .isEqualTo(IntStream.range(0, 10_000)
                        .mapToObj(i -> new Engine.Written(new TopicPartition(topic, i % 2), i / 2))
                        .toList());

        // One caller's bad record fails no other's.
        Flux<OutputRecord> huge = Flux.just(new OutputRecord(topic, 0, 1, null, new byte[2 << 20], null));
        Flux<OutputRecord> small = Flux.just(new OutputRecord(topic, 0, 1, null, bytes(0), null));
        assertThat(Flux.range(0, 200)
                        .flatMap(i -> app.engine()
                                .send(i % 50 == 0 ? huge : small)
                                .onErrorComplete(e -> e.getMessage().contains("RecordTooLarge")))
                        .count()
                        .block(PATIENCE))
                .isEqualTo(196);

        TopicPartition odd = new TopicPartition(topic, 1);
        assertThat(read(app, odd, 4998)
                        .flatMapIterable(RecordBatch::records)
                        .map(InputRecord::offset)
                        .take(2)
                        .collectList()
                        .block(PATIENCE))
                .containsExactly(4998L, 4999L);
        assertThat(read(app, odd, 5000).blockFirst(PATIENCE)).isEqualTo(new RecordBatch(odd, List.of(), 5000, 0));
        assertThatThrownBy(() -> read(app, odd, 9999).blockFirst(PATIENCE)).hasMessageContaining("Offset 9999");

        CompletableFuture<Void> reading = app.engine()
                .tables()
                .read(Uuid.ZERO_UUID, Map.of(odd, 0L))
                .then()
                .toFuture();
        app.stop();
        assertThatThrownBy(reading::join).hasMessageContaining("stopped");
        assertThatThrownBy(() -> app.engine().send(records).blockLast(PATIENCE)).hasMessageContaining("stopped");
    }

    @Test
    void aSendToAMissingTopicIsRefusedByNameAndHoldsUpNoOther() {
        App app = rig.app("a", rig.counting(), TestHooks.NONE, "max.block.ms", 3_600_000);
        String later = rig.id + "-later";
        Function<String, Flux<Engine.Written>> send =
                topic -> app.engine().send(Flux.just(new OutputRecord(topic, 0, 1, null, bytes(0), null)));

        CompletableFuture<Void> refused = send.apply(later).then().toFuture();
        assertThat(send.apply(rig.out).repeat(9).count().block(PATIENCE)).isEqualTo(10);
        assertThat(refused)
                .failsWithin(PATIENCE)
                .withThrowableOfType(ExecutionException.class)
                .withMessageContaining("Topic " + later + " does not exist");

        BROKER.createTopic(later, 1);
        assertThat(send.apply(later).blockLast(PATIENCE).offset()).isZero();
    }

    @Test
    void aSenderOfLargeRecordsIsHeldBackByTheirBytes() {
        App app = rig.app("a", rig.counting(), TestHooks.NONE);
        byte[] value = new byte[500_000];
        AtomicInteger made = new AtomicInteger();
        AtomicInteger answered = new AtomicInteger();
        Flux<OutputRecord> records = Flux.range(0, 100)
                .doOnNext(i -> made.incrementAndGet())
                .map(i -> new OutputRecord(rig.out, 0, 1, null, value, null));

        assertThat(app.engine()
                        .send(records)
                        .map(written -> made.get() - answered.incrementAndGet())
                        .collectList()
                        .block(PATIENCE))
                .hasSize(100)
                .allSatisfy(ahead -> assertThat(ahead).isLessThan(40));
    }

    private static Flux<RecordBatch> read(App app, TopicPartition partition, long offset) {
        return app.engine()
                .tables()
                .read(Uuid.ZERO_UUID, Map.of(partition, offset))
                .subscribeOn(Schedulers.parallel());
    }
}
