package io.fluxstreams.internal.topics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.record.OffsetReset;
import io.fluxstreams.reset.Reset;
import io.fluxstreams.reset.ResetReport;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;

@Tag("slow")
class ApplicationResetTest {
    @AutoClose
    private final BrokerFixture fixture = new BrokerFixture();

    private final Reset reset = Reset.of(fixture.settings().build());

    @TempDir
    Path state;

    private Plan prepare(String id, String changelog) {
        Plan plan = new Plan(id, List.of(), List.of(), List.of(new Plan.InternalTopic(changelog, 1, true)), Set.of());
        Settings settings = fixture.settings().set("application.id", id).build();
        try (AdminCalls cluster = ConnectionCheck.connect(EngineConfig.of(settings))) {
            TopicSetup.prepare(cluster, plan);
        }
        return plan;
    }

    private RunningApplication start(String input, String names, OffsetReset otherwise) {
        Topology.Builder builder = RunningApplication.countingValues(input);
        builder.table("names", RunningApplication.topic(names));
        return new RunningApplication(
                builder, fixture.settings().stateDir(state).offsetReset(otherwise));
    }

    @Test
    void theApplicationProcessesItsInputAgainAndRebuildsItsLocalState() {
        // Under the default retention the broker would delete records with timestamps as old as these.
        Map<String, String> forever = Map.of("retention.ms", "-1");
        String input = fixture.create("in", 2, forever);
        String names = fixture.create("names", 2, forever);
        fixture.send(List.of(
                new ProducerRecord<>(input, 0, 1000L, "k", "old"),
                new ProducerRecord<>(input, 1, 1000L, "k", "both"),
                new ProducerRecord<>(input, 0, 2000L, "k", "both"),
                new ProducerRecord<>(names, null, 1000L, "k", "an old row")));
        try (RunningApplication first = start(input, names, OffsetReset.EARLIEST)) {
            first.awaitRows("counts", Map.of("old", 1L, "both", 2L));
            Set<String> before = fixture.topics();
            assertThatThrownBy(() -> reset.run().block()).hasMessageContainingAll(fixture.id, "group is live", "Stop");
            assertThat(fixture.topics()).isEqualTo(before);
        }

        Reset later = reset.from(Instant.ofEpochMilli(2000));
        Map<String, Object> before = fixture.snapshot();
        ResetReport preview = later.dryRun().block();
        assertThat(fixture.snapshot()).isEqualTo(before);
        assertThat(preview.offsets())
                .isEqualTo(Map.of(
                        new TopicPartition(input, 0), 1L,
                        new TopicPartition(input, 1), 1L,
                        new TopicPartition(names, 0), 0L,
                        new TopicPartition(names, 1), 0L));
        assertThat(later.run().block()).isEqualTo(preview);
        assertThat(fixture.topics()).containsExactlyInAnyOrder(input, names, fixture.name("flux-manifest"));
        assertThat(later.run().block().offsets()).as("a second reset").isEqualTo(preview.offsets());
        try (RunningApplication second = start(input, names, OffsetReset.EARLIEST)) {
            second.awaitRows("counts", Map.of("both", 1L));
            second.awaitRows("names", Map.of("k", "an old row"));
        }

        reset.run().block();
        try (RunningApplication third = start(input, names, OffsetReset.LATEST)) {
            third.awaitRows("counts", Map.of("old", 1L, "both", 2L));
        }
    }

    @Test
    void onlyTheApplicationsOwnTopicsAreDeletedWhateverTheirNames() {
        prepare(fixture.id, fixture.name("v2-x-changelog"));
        prepare(fixture.name("v2"), fixture.name("v2-y-changelog"));
        String lookalike = fixture.create("audit-changelog");

        ResetReport report = reset.run().block();

        assertThat(report.deletedTopics()).containsExactly(fixture.name("v2-x-changelog"));
        assertThat(report.keptTopics()).containsExactly(lookalike);
        assertThat(fixture.topics())
                .containsExactlyInAnyOrder(
                        fixture.name("v2-y-changelog"),
                        fixture.name("v2-flux-manifest"),
                        fixture.name("flux-manifest"),
                        lookalike);
        assertThat(reset.run().block().isEmpty()).isTrue();
    }

    @Test
    void aResetIsStillKnownOnceTheManifestIsCompacted() {
        Plan plan = prepare(fixture.id, fixture.name("x-changelog"));
        KafkaTopicAccess topics = new KafkaTopicAccess(fixture.cluster);
        assertThat(topics.lastResetAt()).isZero();
        long before = System.currentTimeMillis();
        reset.run().block();
        TopicSetup.prepare(fixture.cluster, plan);

        String manifest = fixture.name("flux-manifest");
        Map<String, ProducerRecord<String, String>> compacted = new HashMap<>();
        topics.scan(Map.of(new TopicPartition(manifest, 0), 0L), record -> {
            compacted.compute(
                    new String(record.key(), UTF_8),
                    (key, old) -> record.value() == null
                            ? null
                            : new ProducerRecord<>(
                                    manifest, 0, record.timestamp(), key, new String(record.value(), UTF_8)));
            return false;
        });
        fixture.delete(manifest);
        fixture.create("flux-manifest", 1, Map.of("cleanup.policy", "compact"));
        fixture.send(List.copyOf(compacted.values()));

        assertThat(topics.lastResetAt()).isGreaterThanOrEqualTo(before);
    }

    @Test
    void aResetThatWasCutShortKeepsTheApplicationFromStartingUntilItIsRunAgain() {
        Plan plan = prepare(fixture.id, fixture.name("x-changelog"));
        Manifest.write(
                fixture.cluster, Map.of(fixture.name("flux-manifest"), new Manifest.Entry(Manifest.Role.RESETTING)));
        fixture.delete(fixture.name("x-changelog"));

        assertThatThrownBy(() -> TopicSetup.prepare(fixture.cluster, plan)).hasMessageContaining("was cut short");

        reset.run().block();
        TopicSetup.prepare(fixture.cluster, plan);
        assertThat(fixture.topics()).contains(fixture.name("x-changelog"));
    }

    @Test
    void aResetThatAnInstanceOvertakesLeavesTheApplicationAbleToStart() {
        Plan plan = prepare(fixture.id, fixture.name("x-changelog"));
        TopicPartition input = new TopicPartition(fixture.create("in"), 0);
        fixture.cluster.commitOffsets(Map.of(input, 5L));
        ApplicationReset rewind = new ApplicationReset(fixture.cluster, null, Set.of());

        Map<String, Object> properties = fixture.cluster.config().mainConsumer();
        properties.put("auto.offset.reset", "earliest");
        try (KafkaConsumer<byte[], byte[]> member = new KafkaConsumer<>(properties)) {
            member.subscribe(List.of(fixture.create("other")));
            BrokerFixture.eventually().pollInSameThread().until(() -> {
                member.poll(Duration.ofMillis(20));
                return !member.assignment().isEmpty();
            });
            assertThatThrownBy(rewind::apply).hasMessageContaining("group is live");
        }

        assertThat(fixture.cluster.committedOffsets().get(input).offset()).isEqualTo(5);
        assertThat(fixture.topics()).contains(fixture.name("x-changelog"));
        BrokerFixture.eventually()
                .until(() -> !GroupDescription.of(fixture.cluster).isLive());
        TopicSetup.prepare(fixture.cluster, plan);
    }

    @Test
    void aGroupWithAShorterNameDoesNotHideStateThatNoManifestClaims() {
        Map<TopicPartition, Long> offsets = Map.of(new TopicPartition(fixture.create("in"), 0), 5L);
        String changelog = fixture.create("v2-x-changelog");
        Settings longer =
                fixture.settings().set("application.id", fixture.name("v2")).build();
        fixture.cluster.commitOffsets(offsets);
        try (AdminCalls cluster = ConnectionCheck.connect(EngineConfig.of(longer))) {
            cluster.commitOffsets(offsets);
        }

        assertThatThrownBy(() -> Reset.of(longer).run().block()).hasMessageContaining(changelog);
        assertThat(reset.run().block().keptTopics()).isEmpty();
    }

    @Test
    void aTimeAfterTheLastRecordStartsAtTheEnd() {
        TopicPartition first = new TopicPartition(fixture.create("in", 1, Map.of("retention.ms", "-1")), 0);
        fixture.send(List.of(new ProducerRecord<>(first.topic(), 0, 1000L, "k", "v")));
        fixture.cluster.commitOffsets(Map.of(first, 0L));
        Settings settings = fixture.settings().build();

        Reset reset = Reset.of(settings).from(Instant.parse("2026-03-01T00:00:00Z"));
        Mono<ResetReport> preview = reset.dryRun();
        Mono<ResetReport> done = reset.run();

        assertThat(done.block()).isEqualTo(preview.block());
        assertThat(fixture.cluster.committedOffsets().get(first).offset()).isEqualTo(1);
    }

    @Test
    void offsetsAreNotRewoundBesideStateThatNoManifestClaims() {
        fixture.cluster.commitOffsets(Map.of(new TopicPartition(fixture.create("in"), 0), 5L));
        String changelog = fixture.create("x-changelog");
        Map<String, Object> before = fixture.snapshot();

        assertThatThrownBy(() -> reset.run().block())
                .hasMessageContainingAll(changelog, "kafka-streams-application-reset");

        assertThat(fixture.snapshot()).isEqualTo(before);
    }
}
