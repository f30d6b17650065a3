package io.fluxstreams.internal.topics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.config.Settings;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Plan.InternalTopic;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

@Tag("slow")
class TopicSetupTest {
    @AutoClose
    private final BrokerFixture fixture = new BrokerFixture();

    @AutoClose
    private final ClusterAdmin admin = connect(fixture.settings());

    private final String changelog = fixture.name("totals-changelog");
    private final String repartition = fixture.name("totals-repartition");

    private static ClusterAdmin connect(Settings.Builder settings) {
        return ClusterAdmin.connect(EngineConfig.of(settings.build()));
    }

    private Plan plan(TableSpec.Kind kind, int partitions, String... topics) {
        StoreSpec<Long> store = new StoreSpec<>("totals", Serdes.Long());
        return new Plan(
                fixture.id,
                List.of(),
                List.of(new TableSpec<>(store, kind, Serdes.String(), Function.identity(), null)),
                List.of(topics).stream()
                        .map(topic -> new InternalTopic(topic, partitions, topic.endsWith("-changelog")))
                        .toList(),
                Set.of());
    }

    private Plan plan() {
        return plan(TableSpec.Kind.PLAIN, 2, changelog, repartition);
    }

    private void assertRefused(ClusterAdmin by, Plan plan, String... words) {
        Map<String, Object> before = fixture.snapshot();
        assertThatThrownBy(() -> by.prepare(plan))
                .isInstanceOf(FluxStreamsException.class)
                .hasMessageContainingAll(words);
        assertThat(fixture.snapshot()).isEqualTo(before);
    }

    @Test
    void racingInstancesCreateTheTopicsOnceAndALaterStartChangesNothing() {
        Flux.range(0, 4)
                .flatMap(i -> Mono.fromRunnable(() -> admin.prepare(plan())).subscribeOn(Schedulers.boundedElastic()))
                .blockLast(BrokerFixture.TIMEOUT);

        assertThat(fixture.topics()).containsExactlyInAnyOrder(changelog, repartition, fixture.name("flux-manifest"));
        assertThat(admin.partitionCounts(Set.of(), List.of(Pattern.compile(".*"))))
                .containsEntry(changelog, 2)
                .doesNotContainKey(fixture.name("flux-manifest"));
        assertThat(fixture.setting(changelog, "cleanup.policy")).isEqualTo("compact");
        assertThat(fixture.setting(repartition, "retention.ms")).isEqualTo("-1");
        Map<String, Object> before = fixture.snapshot();
        admin.prepare(plan());
        assertThat(fixture.snapshot()).isEqualTo(before);
    }

    @Test
    void anApplicationWithoutInternalTopicsCreatesNone() {
        admin.prepare(plan(TableSpec.Kind.PLAIN, 2));

        assertThat(fixture.topics()).isEmpty();
    }

    @Test
    void createdAndAdoptedTopicsTakeAnyTimestampAndKeepTheirRecords() {
        fixture.create("totals-repartition", 2, Map.of("retention.ms", "60000"));
        try (ClusterAdmin tuned = connect(fixture.settings().set("topic.delete.retention.ms", 5000))) {
            tuned.prepare(plan());
        }

        BrokerFixture.eventually()
                .until(() -> fixture.setting(repartition, "retention.ms").equals("-1"));
        for (String topic : List.of(changelog, repartition)) {
            fixture.send(List.of(new ProducerRecord<>(topic, 1, Long.MAX_VALUE / 2, "key", "value")));
        }
        assertThat(admin.describe(changelog))
                .isEqualTo(new Tables.TopicInfo(
                        fixture.cluster.describe(changelog).topicId(),
                        Duration.ofSeconds(5),
                        List.of(0L, 0L),
                        List.of(0L, 1L)));
    }

    @Test
    void missingOutputAndDeadLetterTopicsAreRefusedTogether() {
        Plan plan = new Plan(fixture.id, List.of(), List.of(), plan().internalTopics(), Set.of(fixture.name("out")));
        try (ClusterAdmin strict =
                connect(fixture.settings().errorPolicy(ErrorPolicy.deadLetter(fixture.name("dead"))))) {
            assertRefused(
                    strict, plan, "Output topic " + fixture.name("out"), "Dead-letter topic " + fixture.name("dead"));
        }
    }

    @Test
    void topicsThatAppearInAMomentAreWaitedFor() {
        admin.prepare(plan(TableSpec.Kind.PLAIN, 2));
        String out = createSoon("out");
        admin.prepare(new Plan(fixture.id, List.of(), List.of(), List.of(), Set.of(out)));
        String in = createSoon("in");
        assertThat(admin.partitionCounts(Set.of(in), List.of())).containsEntry(in, 2);
        assertThat(admin.partitionCount(createSoon("routed"))).isEqualTo(2);
    }

    private String createSoon(String suffix) {
        Schedulers.boundedElastic().schedule(() -> fixture.create(suffix), 100, TimeUnit.MILLISECONDS);
        return fixture.name(suffix);
    }

    @Test
    void aManifestThatWouldExpireIsRefused() {
        String manifest = fixture.create("flux-manifest", 1, Map.of());
        assertRefused(admin, plan(), manifest + " has cleanup.policy=delete");
    }

    @Test
    void aChangedPartitionCountIsRefused() {
        admin.prepare(plan());

        assertRefused(
                admin,
                plan(TableSpec.Kind.PLAIN, 3, changelog, repartition, fixture.name("new-changelog")),
                changelog + " has 2 partitions",
                "needs 3",
                "Reset the application");
    }

    @Test
    void aWrongCleanupPolicyIsRefused() {
        fixture.create("totals-changelog");
        fixture.create("totals-repartition", 2, Map.of("cleanup.policy", "compact"));

        assertRefused(
                admin, plan(), changelog + " has cleanup.policy=delete", repartition + " has cleanup.policy=compact");
    }

    @Test
    void aTableMayChangeItsKindOnlyWhileItIsEmpty() {
        admin.prepare(plan(TableSpec.Kind.WINDOWED, 2, changelog));
        admin.prepare(plan(TableSpec.Kind.PLAIN, 2, changelog));
        fixture.sendOne(changelog);

        assertRefused(admin, plan(TableSpec.Kind.WINDOWED, 2, changelog), changelog, "holds a key-value", "new name");
    }

    @Test
    void aRepartitionTopicMayBeDroppedOnlyWhenItsRecordsAreRead() {
        Plan without = plan(TableSpec.Kind.PLAIN, 2, changelog);
        admin.prepare(plan());
        fixture.sendOne(repartition);
        byte[] marker = RepartitionFormat.encode(Watermark.ofTime(0, 1));
        OneShotClients.write(fixture.cluster, List.of(new ProducerRecord<>(repartition, 0, null, marker)));

        assertRefused(admin, without, repartition + " has unread records");

        fixture.cluster.commitOffsets(Map.of(new TopicPartition(repartition, 0), 1L));
        admin.prepare(without);
    }

    @Test
    void aDeletedChangelogIsNotSilentlyReplaced() {
        admin.prepare(plan());
        fixture.cluster.commitOffsets(Map.of(new TopicPartition(repartition, 0), 0L));
        fixture.delete(changelog);

        assertRefused(admin, plan(), changelog + " has been deleted", "To accept the loss");

        fixture.create("totals-changelog", 2, Map.of("cleanup.policy", "compact"));
        admin.prepare(plan());
    }

    @Test
    void twoApplicationsCannotShareATopicName() {
        String shared = fixture.name("v2-x-changelog");
        admin.prepare(plan(TableSpec.Kind.PLAIN, 2, shared));
        Plan other = new Plan(
                fixture.name("v2"), List.of(), List.of(), List.of(new InternalTopic(shared, 2, true)), Set.of());

        try (ClusterAdmin second = connect(fixture.settings().set("application.id", fixture.name("v2")))) {
            assertRefused(second, other, shared + " belongs to application " + fixture.id + ".");
        }
    }

    @Test
    void somebodyElsesRecordsAreNotClaimedBecauseOfTheirTopicsName() {
        fixture.sendOne(fixture.create("totals-changelog", 2, Map.of("cleanup.policy", "compact")));

        assertRefused(admin, plan(), changelog + " has records, but nothing shows", "another name");
    }

    @Test
    void aNewerManifestIsRefusedByName() {
        admin.prepare(plan());
        fixture.send(List.of(new ProducerRecord<>(fixture.name("flux-manifest"), changelog, "FXMF 2 something new")));

        assertRefused(admin, plan(), "has format 2", "Upgrade Flux Streams");
    }

    @Test
    void tooManyReplicasAreRefusedWithTheSetting() {
        try (ClusterAdmin greedy = connect(fixture.settings().replicationFactor(3))) {
            assertRefused(greedy, plan(), "Cannot create topic", "replication.factor");
        }
    }

    @Test
    @SuppressWarnings("removal") // Only this constructor makes group metadata without a member.
    void anOpenTransactionHoldsBackTheCommittedEndAndOffsets() {
        TopicPartition first = new TopicPartition(fixture.create("in"), 0);
        List<TopicPartition> both = fixture.partitions(first.topic());
        try (KafkaProducer<String, String> producer = fixture.producer(Map.of("transactional.id", fixture.id));
                ClusterAdmin hasty = connect(fixture.settings().set("startup.timeout.ms", 2000))) {
            admin.committed(both);
            producer.initTransactions();
            producer.beginTransaction();
            fixture.cluster.await("send", producer.send(new ProducerRecord<>(first.topic(), 0, "key", "value")));
            producer.sendOffsetsToTransaction(
                    Map.of(first, new OffsetAndMetadata(1)), new ConsumerGroupMetadata(fixture.id));

            assertThat(admin.endOffsets(both, IsolationLevel.READ_COMMITTED)).containsEntry(first, 0L);
            assertThat(admin.endOffsets(both, IsolationLevel.READ_UNCOMMITTED)).containsEntry(first, 1L);
            assertThatThrownBy(() -> hasty.committed(both)).hasCauseInstanceOf(RetriableException.class);

            producer.commitTransaction();
            assertThat(admin.committed(both)).isEqualTo(Map.of(first, new CommittedOffset(1, PendingWatermarks.NONE)));
        }
    }

    @Test
    void purgingMovesTheStart() {
        TopicPartition partition = new TopicPartition(fixture.create("in"), 0);
        fixture.sendOne(partition.topic());

        admin.purge(Map.of(partition, 1L));

        BrokerFixture.eventually()
                .until(() -> admin.startOffsets(List.of(partition)).equals(Map.of(partition, 1L)));
    }

    @Test
    void thePartitionCountOfAMissingTopicIsAnErrorUntilItExists() {
        assertThatThrownBy(() -> admin.partitionCount(fixture.name("out")))
                .hasMessageContaining(fixture.name("out") + " does not exist");

        assertThat(admin.partitionCount(fixture.create("out"))).isEqualTo(2);
    }
}
