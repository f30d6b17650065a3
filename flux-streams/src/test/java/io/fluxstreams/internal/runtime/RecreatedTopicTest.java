package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.bytes;
import static io.fluxstreams.internal.runtime.Rig.eventually;
import static io.fluxstreams.internal.runtime.Rig.get;
import static io.fluxstreams.internal.runtime.Rig.strings;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Topology;
import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.kafka.TopicRecreatedException;
import io.fluxstreams.internal.runtime.Rig.App;
import io.fluxstreams.record.Topic;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.test.StepVerifier;

/** An offset is never applied to another topic of the same name. */
@Tag("slow")
class RecreatedTopicTest {
    private static final String RECREATED = "has been deleted and created again";

    @TempDir
    Path directory;

    private Rig rig;

    @BeforeEach
    void open() {
        rig = new Rig(directory, 1);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRunningTaskStopsBeforeItTakesARecordOfTheNewTopicAndTheRemedyReadsThemAll(boolean byPattern) {
        Topology.Builder builder = Topology.builder();
        builder.stream(
                        byPattern
                                ? Topic.matching(Pattern.compile(rig.in), Serdes.String(), Serdes.String())
                                : strings(rig.in))
                .groupByKey()
                .count("counts")
                .toStream()
                .to(Topic.of(rig.out, Serdes.String(), Serdes.Long()));
        Topology topology = builder.build();
        // Puts off the periodic check, which could find the topic missing and stop the instance for that.
        App app = rig.start("a", topology, "metadata.max.age.ms", 300_000);
        fill(rig.in, "old", 10);
        rig.awaitCounts(Map.of("old", 10L), app);

        recreate(rig.in, 30);

        assertThat(app.failure()).hasMessageContainingAll(rig.in, RECREATED, "--reset-offsets --to-earliest");
        assertThat(rig.output(value -> value)).containsOnlyKeys("old");

        commit(new OffsetAndMetadata(0));
        rig.awaitCounts(Map.of("old", 10L, "new", 30L), rig.start("a", topology));
    }

    @Test
    void anOffsetThatOutlivesItsTopicIsRefusedAtTheNextStart() {
        App app = rig.start("a", rig.counting());
        fill(rig.in, "old", 10);
        rig.awaitInputCommitted();
        app.stop();
        OffsetAndMetadata old = committed();

        recreate(rig.in, 30);
        // The brokers drop a deleted topic's offsets, but a commit can come after that.
        eventually(() -> assertThat(rig.committed()).isEmpty());
        assertThat(rig.app("a", rig.counting(), TestHooks.NONE).failure())
                .hasMessageContainingAll(rig.in, RECREATED, "--to-earliest");
        commit(old);

        assertThat(rig.app("a", rig.counting(), TestHooks.NONE).failure())
                .hasMessageContainingAll(rig.in, "its id was", "--to-earliest");
    }

    @Test
    void aTopicThatWasRecreatedDuringAStopIsReadFromItsStartEvenUnderLatest() {
        Topology.Builder builder = Topology.builder();
        builder.stream(strings(rig.in)).repartition("moved").groupByKey().count("counts");
        Topology topology = builder.build();
        fill(rig.in, "skipped", 5);
        App app = rig.start("a", topology, "auto.offset.reset", "latest");
        fill(rig.in, "old", 10);
        rig.awaitCounts(Map.of("old", 10L), app);
        app.stop();

        recreate(rig.in, 30);
        eventually(() -> assertThat(rig.committed()).isEmpty());

        rig.awaitCounts(Map.of("old", 10L, "new", 30L), rig.start("a", topology, "auto.offset.reset", "latest"));
    }

    @Test
    void anOffsetWithoutAnIdIsTrustedAndGetsOneAtOnce() {
        fill(rig.in, "old", 10);
        commit(new OffsetAndMetadata(10));

        rig.start("a", rig.counting());

        Uuid id = get(rig.admin.describeTopics(List.of(rig.in)).allTopicNames())
                .get(rig.in)
                .topicId();
        assertThat(committed().offset()).isEqualTo(10);
        assertThat(committed().metadata()).startsWith("FXOM 1 id:" + id + " fed:");
    }

    @Test
    void aRepartitionTopicCallsForAReset() {
        Topology.Builder builder = Topology.builder();
        builder.stream(strings(rig.in)).repartition("moved").groupByKey().count("counts");
        App app = rig.start("a", builder.build());
        fill(rig.in, "old", 10);
        rig.awaitCounts(Map.of("old", 10L), app);

        recreate(rig.id + "-moved-repartition", 30);

        assertThat(app.failure()).hasMessageContainingAll("-moved-repartition", RECREATED, "Reset the application");
    }

    @Test
    void aChangelogCallsForAReset() {
        App app = rig.start("a", rig.counting(), "metadata.max.age.ms", 200);

        recreate(rig.changelog, 0);

        assertThat(app.failure()).hasMessageContainingAll(rig.changelog, RECREATED, "Reset the application");
    }

    @Test
    void aGlobalTableStopsAndIsLoadedAnewAtTheNextStart() {
        Topology.Builder builder = Topology.builder();
        builder.globalTable("rows", strings(rig.in));
        Topology topology = builder.build();
        fill(rig.in, "old", 10);
        App app = rig.start("a", topology);

        recreate(rig.in, 30);

        assertThat(app.failure()).hasMessageContainingAll(rig.in, RECREATED, "Start the application again");
        assertThat(rig.start("a", topology).rows("rows", false, value -> value)).containsOnlyKeys("new");
    }

    @Test
    void aSubscriptionsReaderGivesNothingOfAnotherTopic() {
        fill(rig.out, "new", 3);
        Tables tables = rig.start("a", rig.counting()).engine().tables();

        StepVerifier.create(tables.read(Uuid.randomUuid(), Map.of(new TopicPartition(rig.out, 0), 1L)))
                .expectError(TopicRecreatedException.class)
                .verify(Rig.PATIENCE);
    }

    @Test
    void whereTheBrokersGiveNoIdsNothingIsChecked() {
        fill(rig.out, "new", 3);
        Tables tables = rig.start("a", rig.counting()).engine().tables();

        assertThat(tables.read(Uuid.ZERO_UUID, Map.of(new TopicPartition(rig.out, 0), 0L))
                        .flatMapIterable(batch -> batch.records())
                        .take(3)
                        .collectList()
                        .block(Rig.PATIENCE))
                .hasSize(3);
    }

    private void fill(String topic, String key, int records) {
        try (var producer = rig.producer(Map.of())) {
            for (int i = 0; i < records; i++) {
                var unused = producer.send(new ProducerRecord<>(topic, bytes(key), bytes("v")));
            }
        }
    }

    private void recreate(String topic, int records) {
        get(rig.admin.deleteTopics(List.of(topic)).all());
        eventually(() -> Rig.BROKER.createTopic(topic, 1));
        fill(topic, "new", records);
    }

    private OffsetAndMetadata committed() {
        return get(rig.admin.listConsumerGroupOffsets(rig.id).partitionsToOffsetAndMetadata())
                .get(new TopicPartition(rig.in, 0));
    }

    /** As kafka-consumer-groups does, once the group is empty. */
    private void commit(OffsetAndMetadata offset) {
        eventually(() -> get(rig.admin
                .alterConsumerGroupOffsets(rig.id, Map.of(new TopicPartition(rig.in, 0), offset))
                .all()));
    }
}
