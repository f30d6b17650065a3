package io.fluxstreams.internal.topics;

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
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;

class ApplicationResetTest {
    @AutoClose
    private final Site site = new Site();

    private final Reset reset = Reset.of(site.settings().build());

    @TempDir
    Path state;

    private Plan prepare(String id, String changelog) {
        Plan plan = new Plan(id, List.of(), List.of(), List.of(new Plan.InternalTopic(changelog, 1, true)), Set.of());
        Settings settings = site.settings().set("application.id", id).build();
        try (AdminCalls cluster = ConnectionCheck.connect(EngineConfig.of(settings))) {
            TopicSetup.prepare(cluster, plan);
        }
        return plan;
    }

    private Counter start(String input, String names, OffsetReset otherwise) {
        Topology.Builder builder = Counter.countingValues(input);
        builder.table("names", Counter.topic(names));
        return new Counter(builder, site.settings().stateDir(state).offsetReset(otherwise));
    }

    @Test
    void theApplicationProcessesItsInputAgainAndRebuildsItsLocalState() {
        // Under the default retention the broker would delete records with timestamps as old as these.
        Map<String, String> forever = Map.of("retention.ms", "-1");
        String input = site.create("in", 2, forever);
        String names = site.create("names", 2, forever);
        site.send(List.of(
                new ProducerRecord<>(input, 0, 1000L, "k", "old"),
                new ProducerRecord<>(input, 1, 1000L, "k", "both"),
                new ProducerRecord<>(input, 0, 2000L, "k", "both"),
                new ProducerRecord<>(names, null, 1000L, "k", "an old row")));
        try (Counter first = start(input, names, OffsetReset.EARLIEST)) {
            first.awaitRows("counts", Map.of("old", 1L, "both", 2L));
            Set<String> before = site.topics();
            assertThatThrownBy(() -> reset.run().block()).hasMessageContainingAll(site.id, "group is live", "Stop");
            assertThat(site.topics()).isEqualTo(before);
        }

        Reset later = reset.from(Instant.ofEpochMilli(2000));
        Map<String, Object> before = site.everything();
        ResetReport preview = later.dryRun().block();
        assertThat(site.everything()).isEqualTo(before);
        assertThat(preview.offsets())
                .isEqualTo(Map.of(
                        new TopicPartition(input, 0), 1L,
                        new TopicPartition(input, 1), 1L,
                        new TopicPartition(names, 0), 0L,
                        new TopicPartition(names, 1), 0L));
        assertThat(later.run().block()).isEqualTo(preview);
        assertThat(site.topics()).containsExactlyInAnyOrder(input, names, site.name("flux-manifest"));
        assertThat(later.run().block().offsets()).as("a second reset").isEqualTo(preview.offsets());
        try (Counter second = start(input, names, OffsetReset.EARLIEST)) {
            second.awaitRows("counts", Map.of("both", 1L));
            second.awaitRows("names", Map.of("k", "an old row"));
        }

        reset.run().block();
        try (Counter third = start(input, names, OffsetReset.LATEST)) {
            third.awaitRows("counts", Map.of("old", 1L, "both", 2L));
        }
    }

    @Test
    void onlyTheApplicationsOwnTopicsAreDeletedWhateverTheirNames() {
        prepare(site.id, site.name("v2-x-changelog"));
        prepare(site.name("v2"), site.name("v2-y-changelog"));
        String lookalike = site.create("audit-changelog");

        ResetReport report = reset.run().block();

        assertThat(report.deletedTopics()).containsExactly(site.name("v2-x-changelog"));
        assertThat(report.keptTopics()).containsExactly(lookalike);
        assertThat(site.topics())
                .containsExactlyInAnyOrder(
                        site.name("v2-y-changelog"),
                        site.name("v2-flux-manifest"),
                        site.name("flux-manifest"),
                        lookalike);
        assertThat(reset.run().block().isEmpty()).isTrue();
    }

    @Test
    void aResetThatWasCutShortKeepsTheApplicationFromStartingUntilItIsRunAgain() {
        Plan plan = prepare(site.id, site.name("x-changelog"));
        Manifest.write(site.cluster, Map.of(site.name("flux-manifest"), new Manifest.Entry(Manifest.Role.RESETTING)));
        site.delete(site.name("x-changelog"));

        assertThatThrownBy(() -> TopicSetup.prepare(site.cluster, plan)).hasMessageContaining("was cut short");

        reset.run().block();
        TopicSetup.prepare(site.cluster, plan);
        assertThat(site.topics()).contains(site.name("x-changelog"));
    }

    @Test
    void aResetThatAnInstanceOvertakesLeavesTheApplicationAbleToStart() {
        Plan plan = prepare(site.id, site.name("x-changelog"));
        TopicPartition input = new TopicPartition(site.create("in"), 0);
        site.cluster.commit(Map.of(input, 5L));
        ApplicationReset rewind = new ApplicationReset(site.cluster, null);

        Map<String, Object> properties = site.cluster.config().mainConsumer();
        properties.put("auto.offset.reset", "earliest");
        try (KafkaConsumer<byte[], byte[]> member = new KafkaConsumer<>(properties)) {
            member.subscribe(List.of(site.create("other")));
            Site.eventually().pollInSameThread().until(() -> {
                member.poll(Duration.ofMillis(20));
                return !member.assignment().isEmpty();
            });
            assertThatThrownBy(rewind::apply).hasMessageContaining("group is live");
        }

        assertThat(site.cluster.committed().get(input).offset()).isEqualTo(5);
        assertThat(site.topics()).contains(site.name("x-changelog"));
        Site.eventually().until(() -> !GroupDescription.of(site.cluster).isLive());
        TopicSetup.prepare(site.cluster, plan);
    }

    @Test
    void aGroupWithAShorterNameDoesNotHideStateThatNoManifestClaims() {
        Map<TopicPartition, Long> offsets = Map.of(new TopicPartition(site.create("in"), 0), 5L);
        String changelog = site.create("v2-x-changelog");
        Settings longer = site.settings().set("application.id", site.name("v2")).build();
        site.cluster.commit(offsets);
        try (AdminCalls cluster = ConnectionCheck.connect(EngineConfig.of(longer))) {
            cluster.commit(offsets);
        }

        assertThatThrownBy(() -> Reset.of(longer).run().block()).hasMessageContaining(changelog);
        assertThat(reset.run().block().keptTopics()).isEmpty();
    }

    @Test
    void aTimeAfterTheLastRecordStartsAtTheEnd() {
        TopicPartition first = new TopicPartition(site.create("in", 1, Map.of("retention.ms", "-1")), 0);
        site.send(List.of(new ProducerRecord<>(first.topic(), 0, 1000L, "k", "v")));
        site.cluster.commit(Map.of(first, 0L));
        Settings settings = site.settings().build();

        Reset reset = Reset.of(settings).from(Instant.parse("2026-03-01T00:00:00Z"));
        Mono<ResetReport> preview = reset.dryRun();
        Mono<ResetReport> done = reset.run();

        assertThat(done.block()).isEqualTo(preview.block());
        assertThat(site.cluster.committed().get(first).offset()).isEqualTo(1);
    }

    @Test
    void offsetsAreNotRewoundBesideStateThatNoManifestClaims() {
        site.cluster.commit(Map.of(new TopicPartition(site.create("in"), 0), 5L));
        String changelog = site.create("x-changelog");
        Map<String, Object> before = site.everything();

        assertThatThrownBy(() -> reset.run().block())
                .hasMessageContainingAll(changelog, "kafka-streams-application-reset");

        assertThat(site.everything()).isEqualTo(before);
    }
}
