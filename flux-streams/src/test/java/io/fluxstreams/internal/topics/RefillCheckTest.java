package io.fluxstreams.internal.topics;

import static io.fluxstreams.internal.topics.RunningApplication.topic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.Blueprints;
import io.fluxstreams.DeploymentCheck;
import io.fluxstreams.FluxStreams;
import io.fluxstreams.GlobalKTable;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.kafka.GroupAssignor;
import io.fluxstreams.internal.lineage.StoreShapes;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.record.Topic;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A fill that would lose output, or that could not be recorded, is refused before anything changes. */
@SuppressWarnings("try")
@Tag("slow")
class RefillCheckTest {
    @AutoClose
    private final BrokerFixture fixture = new BrokerFixture();

    private final String input = fixture.create("in", 1, Map.of());
    private final String output = fixture.create("out", 1, Map.of());

    @TempDir
    private Path directory;

    @Test
    void aRefillThatWouldOvertakeOutputWaitsForADrainOrForConsent() {
        String repartition = fixture.name("sizes-repartition");
        fixture.send(List.of(new ProducerRecord<>(input, "a", "v")));
        try (RunningApplication old = new RunningApplication(twoDeep("rows", 1), settings())) {
            old.awaitRows("histogram", Map.of("1", 1L));

            for (Topology.Builder next : List.of(twoDeep("rows", 2), twoDeep("renamed", 1))) {
                assertThat(refusals(next))
                        .singleElement()
                        .asString()
                        .contains("'sizes' must be filled again", "still runs", "accept.loss=" + repartition);
            }
            assertThat(DeploymentCheck.of(
                                    twoDeep("rows", 2).build(),
                                    settings()
                                            .set("repartition.accept.loss", repartition)
                                            .build())
                            .block()
                            .refusals())
                    .isEmpty();
        }
        assertThat(refusals(twoDeep("rows", 2))).isEmpty();

        // The first instance has been let through, and no task has committed. A second one is no new deployment.
        ClusterAdmin admin = new ClusterAdmin(fixture.cluster);
        admin.prepare(plan(twoDeep("rows", 2)));
        try (KafkaConsumer<String, String> first = fixture.join(input, admin.assignorName())) {
            assertThat(refusals(twoDeep("rows", 2))).isEmpty();
            admin.requireAdmission();
            assertThat(refusals(twoDeep("rows", 2))).isEmpty();
        }

        fixture.sendOne(repartition);
        assertThat(refusals(twoDeep("rows", 3)))
                .singleElement()
                .asString()
                .contains("'sizes' must be filled again", repartition + " has unfinished records");
    }

    @Test
    void theSidesOfAManyToManyJoinWithOutputAreNotFilledAgainUnderTraffic() {
        fixture.send(List.of(new ProducerRecord<>(input, "a", "v")));
        try (RunningApplication old = new RunningApplication(pairs(1), settings())) {
            BrokerFixture.eventually().until(() -> old.rows("pairs").size() == 1);

            assertThat(refusals(pairs(2)))
                    .satisfiesExactlyInAnyOrder(
                            left -> assertThat(left).contains("'pairs-left' must be filled again"),
                            right -> assertThat(right).contains("'pairs-right' must be filled again"));
        }
    }

    @Test
    void anOutputThatLeavesARepartitionWhichStaysWaitsForADrain() {
        deploy(writing(true));
        fixture.sendOne(fixture.name("moved-repartition"));

        assertThat(refusals(writing(false)))
                .singleElement()
                .asString()
                .contains("no longer feeds topic " + output, "unread records");
    }

    @Test
    void aCallAFilterAMapOrAnOutputThatCrossesARepartitionWaitsForADrain() {
        Map<String, UnaryOperator<KStream<String, String>>> operators = Map.of(
                "a call",
                stream -> stream.peek((key, value) -> {}),
                "a filter",
                stream -> stream.filter((key, value) -> true),
                "a map",
                stream -> stream.mapValues((key, value) -> value).withValueSerde(Serdes.String()),
                "the output to " + output,
                stream -> {
                    stream.to(topic(output));
                    return stream;
                });
        UnaryOperator<KStream<String, String>> none = stream -> stream;
        operators.forEach((name, operator) -> {
            String topic = "t" + name.length();
            deploy(around(topic, operator, none));
            assertThat(refusals(around(topic, none, operator))).isEmpty();
            fixture.sendOne(fixture.name(topic + "-repartition"));

            assertThat(refusals(around(topic, none, operator)))
                    .singleElement()
                    .asString()
                    .contains("now comes before " + name, "unread records");
            assertThat(refusals(around(topic, operator, operator)))
                    .as("it may have moved, and another taken its place")
                    .singleElement()
                    .asString()
                    .contains("may now come before " + name, "unread records");
            assertThat(refusals(around(topic, stream -> operator.apply(operator.apply(stream)), none)))
                    .as("one is added")
                    .isEmpty();
            assertThat(refusals(around(topic, none, none))).as("one is removed").isEmpty();

            deploy(around(topic, none, none));
            deploy(around(topic, none, operator));
            assertThat(refusals(around(topic, operator, none))).hasSize(1);
            deploy(around(topic, none, none));
        });
    }

    @Test
    void aMigrationWaitsForTheValuesThatAreOnTheirWayToIt() {
        fixture.send(List.of(new ProducerRecord<>(input, "a", "v")));
        try (RunningApplication old = new RunningApplication(migrating(false), settings())) {
            old.awaitRows("all", Map.of("a", "v"));

            assertThat(refusals(migrating(true))).singleElement().asString().contains("is migrated", "still runs");
        }
        assertThat(refusals(migrating(true))).isEmpty();
        fixture.sendOne(fixture.name("moved-repartition"));
        assertThat(refusals(migrating(true))).singleElement().asString().contains("is migrated", "unread records");

        // Once it has begun, the values are those of the new revision.
        fixture.cluster.await(
                "delete",
                fixture.cluster
                        .admin()
                        .deleteRecords(Map.of(
                                new TopicPartition(fixture.name("moved-repartition"), 0),
                                RecordsToDelete.beforeOffset(-1)))
                        .all());
        deploy(migrating(true));
        fixture.sendOne(fixture.name("moved-repartition"));
        assertThat(refusals(migrating(true))).isEmpty();
    }

    @Test
    void aJoinWithAGlobalTableThatCrossesARepartitionWaitsForADrain() {
        deploy(lookingUp(false));
        fixture.sendOne(fixture.name("moved-repartition"));

        assertThat(refusals(lookingUp(false))).isEmpty();
        assertThat(refusals(lookingUp(true)))
                .singleElement()
                .asString()
                .contains("now comes before a join", "unread records");
    }

    @Test
    void aRenamedTableOfACompactedTopicIsFilledOnlyWhileCompactionCannotHideAChange() {
        String rows = fixture.create("rows", 1, Map.of("cleanup.policy", "compact"));
        // A transaction's marker leaves a gap among the offsets, as compaction does.
        try (KafkaProducer<String, String> producer =
                fixture.producer(Map.of("transactional.id", fixture.name("producer")))) {
            producer.initTransactions();
            producer.beginTransaction();
            var unused = producer.send(new ProducerRecord<>(rows, "a", "v"));
            producer.commitTransaction();
        }
        fixture.send(List.of(new ProducerRecord<>(rows, "b", "v")));
        try (RunningApplication old = new RunningApplication(sizes("old", rows, true), settings())) {
            old.awaitRows("sizes", Map.of("v", 2L));
        }
        assertThat(refusals(sizes("new", rows, false))).isEmpty();
        assertThat(refusals(sizes("new", rows, true)))
                .singleElement()
                .asString()
                .contains("'new'", "min.compaction.lag.ms", "table.accept.gap=new");
        assertThat(DeploymentCheck.of(
                                sizes("new", rows, true).build(),
                                settings().set("table.accept.gap", "new").build())
                        .block()
                        .refusals())
                .isEmpty();

        AlterConfigOp anHour =
                new AlterConfigOp(new ConfigEntry("min.compaction.lag.ms", "3600000"), AlterConfigOp.OpType.SET);
        fixture.cluster.await(
                "set",
                fixture.cluster
                        .admin()
                        .incrementalAlterConfigs(
                                Map.of(new ConfigResource(ConfigResource.Type.TOPIC, rows), List.of(anHour)))
                        .all());
        BrokerFixture.eventually()
                .until(() -> refusals(sizes("new", rows, true)).isEmpty());
        fixture.send(List.of(new ProducerRecord<>(rows, "c", "v")));
        try (RunningApplication renamed = new RunningApplication(sizes("new", rows, true), settings())) {
            renamed.awaitRows("sizes", Map.of("v", 3L));
        }

        fixture.send(List.of(new ProducerRecord<>(rows, 0, 1_000L, "a", "w")));
        FluxStreams late = FluxStreams.create(
                sizes("newer", rows, true).build(), settings().build());
        try {
            assertThatThrownBy(() -> late.start().then(late.terminated()).block(BrokerFixture.TIMEOUT))
                    .hasMessageContainingAll("'newer'", "older than its min.compaction.lag.ms");
        } finally {
            late.stop().onErrorComplete().block(BrokerFixture.TIMEOUT);
        }
    }

    @Test
    void aChangeIsSeenInAStageWithTooManyStoresForALineage() {
        deploy(copies(1));
        Manifest.delete(fixture.cluster, List.of(LineageBackup.key(fixture.id)));
        // Stands in for a start of hundreds of stores, whose topics would take long to create.
        String shapes =
                new StoreShapes(new ClusterSnapshot(fixture.cluster).shapes().shapes(), true).text();
        Manifest.write(fixture.cluster, List.of(Manifest.toRecord(fixture.id, Manifest.Note.STORES, shapes)), Map.of());
        fixture.cluster.commitOffsets(Map.of(new TopicPartition(input, 0), 0L));

        assertThat(refusals(copies(1))).isEmpty();
        assertThat(refusals(topology(builder -> builder.table("rows", topic(input))
                        .filter((key, value) -> true)
                        .materialize("copy-0"))))
                .singleElement()
                .asString()
                .contains("'copy-0'", "what it is made from has changed");
    }

    @Test
    void aResetLeavesTheRowsInATopicSoOnlyTheSameTableMayWriteItAgain() {
        new ClusterAdmin(fixture.cluster).prepare(plan(writing("rows", "all", output)));
        assertThat(refusals(writing("rows", "some", output))).isEmpty();

        new ApplicationReset(fixture.cluster, null, Set.of()).apply();

        assertThat(refusals(writing("rows", "all", output))).isEmpty();
        assertThat(refusals(writing("rows", "some", fixture.create("other", 1, Map.of()))))
                .isEmpty();
        assertThat(refusals(writing("rows", "some", output)))
                .singleElement()
                .asString()
                .contains("from before the reset");
        assertThat(refusals(writing("others", "all", output)))
                .singleElement()
                .asString()
                .contains("may hold rows of 'rows'");

        new ClusterAdmin(fixture.cluster).prepare(plan(writing("rows", "all", output)));
        assertThat(refusals(writing("rows", "some", output))).isEmpty();
    }

    private Topology.Builder writing(String table, String definition, String to) {
        return topology(builder ->
                builder.table(table, topic(input)).writingFills(definition).to(topic(to)));
    }

    @Test
    void aDropRefusesATopologyThatLacksASourceOfTheDeployedOne() {
        Topology.Builder both = copies(0);
        both.stream(topic(output)).groupByKey().count("counts");
        try (RunningApplication app = new RunningApplication(both, settings())) {
            app.awaitRows("rows", Map.of());
        }

        assertThatThrownBy(() ->
                        new TableDrop(fixture.cluster, Blueprints.of(copies(0).build()), List.of(), true))
                .hasMessageContaining("started last, which has the stores [counts]");
    }

    @Test
    void aDropWaitsForTheFanOutOfAJoinThatHasOutput() {
        String right = fixture.create("right", 1, Map.of());
        Function<Boolean, Topology.Builder> joining = written -> topology(builder -> {
            KTable<String, String> homes = builder.table("people", topic(input))
                    .join(
                            "homes",
                            builder.table("cities", topic(right)),
                            (name, city) -> city,
                            (city, country) -> country,
                            Serdes.String());
            if (written) {
                homes.to(topic(output));
            }
        });
        Function<Boolean, TableDrop> drop = written -> new TableDrop(
                fixture.cluster, Blueprints.of(joining.apply(written).build()), List.of("homes"), false);
        new ClusterAdmin(fixture.cluster)
                .prepare(Blueprints.of(joining.apply(true).build()).plan(fixture.id, Map.of(input, 1, right, 1)));
        TopicPartition city = new TopicPartition(right, 0);
        String halfway = PendingWatermarks.NONE.withFinished(Map.of(city, 0L)).metadata();
        assertThat(fixture.cluster.commit(Map.of(city, new OffsetAndMetadata(1, halfway))))
                .isTrue();

        assertThatThrownBy(() -> drop.apply(true)).hasMessageContaining("halfway through a record of topic " + right);
        assertThat(drop.apply(false).topics()).contains(fixture.name("homes-subscriptions-changelog"));

        fixture.cluster.commitOffsets(Map.of(city, 1L));
        assertThat(drop.apply(true).topics()).contains(fixture.name("homes-subscriptions-changelog"));
    }

    @Test
    void aFirstTableWaitsForAReleaseThatKeepsNoRecordToStopAndIsThenFilled() {
        fixture.send(List.of(new ProducerRecord<>(input, "a", "v")));
        try (KafkaConsumer<String, String> old = join()) {
            commitWithoutLineage(old);

            assertThat(refusals(topology(builder -> builder.table("rows", topic(input)))))
                    .singleElement()
                    .asString()
                    .contains("[rows] must be filled", "0.1.0", "Stop all its instances");
        }
        try (RunningApplication next =
                new RunningApplication(topology(builder -> builder.table("rows", topic(input))), settings())) {
            next.awaitRows("rows", Map.of("a", "v"));
        }
    }

    @Test
    void anotherTableWaitsForThatReleaseTooButAnUnchangedTopologyDoesNot() {
        fixture.send(List.of(new ProducerRecord<>(input, "a", "v")));
        deploy(copies(0));
        Manifest.delete(fixture.cluster, List.of(LineageBackup.key(fixture.id)));
        try (KafkaConsumer<String, String> old = join()) {
            commitWithoutLineage(old);

            assertThat(refusals(copies(0))).isEmpty();
            assertThat(refusals(copies(1))).singleElement().asString().contains("[copy-0] must be filled", "0.1.0");
            assertThat(refusals(topology(builder -> builder.table("rows", topic(input))
                            .toStream()
                            .groupByKey()
                            .count("counts"))))
                    .singleElement()
                    .asString()
                    .contains("[counts] must be filled or are new", "0.1.0");
        }
        assertThat(refusals(copies(1))).isEmpty();
        assertThat(refusals(copies(199))).isEmpty();
        assertThat(refusals(copies(200)))
                .hasSize(200)
                .allSatisfy(refusal -> assertThat(refusal).contains("'copy-", "feeds over 200 stores"));
    }

    private KafkaConsumer<String, String> join() {
        return fixture.join(input, GroupAssignor.NAME);
    }

    private void deploy(Topology.Builder topology) {
        ClusterAdmin admin = new ClusterAdmin(fixture.cluster);
        admin.prepare(plan(topology));
        admin.requireAdmission();
    }

    private void commitWithoutLineage(KafkaConsumer<String, String> member) {
        member.commitSync(Map.of(new TopicPartition(input, 0), new OffsetAndMetadata(1)));
    }

    private Topology.Builder twoDeep(String source, int revision) {
        return topology(builder -> builder.table(source, topic(input))
                .groupBy((key, value) -> value, Serdes.String())
                .count("sizes")
                .revision(revision)
                .groupBy((value, size) -> size.toString(), Serdes.String())
                .count("histogram")
                .mapValues((size, count) -> count.toString())
                .to(topic(output)));
    }

    private Topology.Builder pairs(int revision) {
        return topology(builder -> {
            KTable<String, String> rows = builder.table("rows", topic(input));
            JoinOn<String, String, String, String> on = JoinOn.of((k, v) -> v, (k, v) -> v, Serdes.String());
            rows.joinMany("pairs", rows, on, String::concat, Serdes.String())
                    .revision(revision)
                    .toStream()
                    .foreach((key, pair) -> {});
        });
    }

    private Topology.Builder around(
            String repartition,
            UnaryOperator<KStream<String, String>> before,
            UnaryOperator<KStream<String, String>> after) {
        return topology(builder -> after.apply(
                        before.apply(builder.stream(topic(input))).repartition(repartition))
                .groupByKey()
                .count(repartition + "-counts"));
    }

    private Topology.Builder migrating(boolean migrated) {
        return topology(builder -> {
            KTable<String, String> all = builder.stream(topic(input))
                    .repartition("moved")
                    .groupByKey()
                    .reduce("all", String::concat);
            if (migrated) {
                all.migrate(1, Serdes.String(), value -> value + "!");
            }
        });
    }

    private Topology.Builder lookingUp(boolean behind) {
        return topology(builder -> {
            GlobalKTable<String, String> names = builder.globalTable("names", topic(output));
            UnaryOperator<KStream<String, String>> join = stream ->
                    stream.join(names, (key, value) -> key, String::concat).withValueSerde(Serdes.String());
            KStream<String, String> in = builder.stream(topic(input));
            (behind ? join.apply(in.repartition("moved")) : join.apply(in).repartition("moved"))
                    .groupByKey()
                    .reduce("joined", String::concat);
        });
    }

    private Topology.Builder sizes(String source, String topic, boolean written) {
        return topology(builder -> {
            KTable<String, Long> sizes = builder.table(source, topic(topic))
                    .groupBy((key, value) -> value, Serdes.String())
                    .count("sizes");
            if (written) {
                sizes.to(Topic.of(output, Serdes.String(), Serdes.Long()));
            }
        });
    }

    private Topology.Builder writing(boolean behind) {
        return topology(builder -> {
            KStream<String, String> in = builder.stream(topic(input));
            KStream<String, String> moved = in.repartition("moved");
            moved.groupByKey().count("counts");
            (behind ? moved : in).to(topic(output));
        });
    }

    private Topology.Builder copies(int count) {
        return topology(builder -> {
            KTable<String, String> rows = builder.table("rows", topic(input));
            for (int copy = 0; copy < count; copy++) {
                rows.materialize("copy-" + copy);
            }
        });
    }

    private static Topology.Builder topology(Consumer<Topology.Builder> content) {
        Topology.Builder builder = Topology.builder();
        content.accept(builder);
        return builder;
    }

    private Plan plan(Topology.Builder builder) {
        return Blueprints.of(builder.build()).plan(fixture.id, Map.of(input, 1, output, 1));
    }

    private List<String> refusals(Topology.Builder builder) {
        return DeploymentCheck.of(builder.build(), settings().build()).block().refusals();
    }

    private Settings.Builder settings() {
        return fixture.settings().stateDir(directory);
    }
}
