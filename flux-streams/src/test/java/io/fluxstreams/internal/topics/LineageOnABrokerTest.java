package io.fluxstreams.internal.topics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.fluxstreams.Blueprints;
import io.fluxstreams.DeploymentCheck;
import io.fluxstreams.DeploymentCheck.Action;
import io.fluxstreams.DeploymentCheck.Change;
import io.fluxstreams.FluxStreams;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.record.KeyPartitioner;
import io.fluxstreams.record.Topic;
import io.fluxstreams.reset.Reset;
import io.fluxstreams.view.Row;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A table stays whole, or is refused, whatever is done to the application while it is stopped. */
@Tag("slow")
class LineageOnABrokerTest {
    @AutoClose
    private final BrokerFixture fixture = new BrokerFixture();

    private final String input = fixture.create("in", 1, Map.of());
    private final Topic<String, String> topic = Topic.of(input, Serdes.String(), Serdes.String());

    @TempDir
    private Path directory;

    @Test
    void tablesThatWereNotWholeAreNotTakenForWholeAfterAToolHasMovedTheOffsets() {
        send("a", "b");
        run(derived(false, true), Map.of("counts", Map.of("a", 1L, "b", 1L)));
        run(derived(true, true), Map.of("sizes", Map.of("all", 2L)));
        send("c");
        run(derived(false, false), Map.of("latest", Map.of("a", "v", "b", "v", "c", "v")));
        moveOffsetsInPlace();

        assertThat(check(derived(true, true)).refusals())
                .singleElement()
                .asString()
                .contains("'counts' would not be whole", "offsets were moved", "table.accept.gap=counts");
        assertThat(check(derived(true, false)).changes())
                .extracting(Change::store, Change::action)
                .contains(tuple("latest", Action.KEPT), tuple("sizes", Action.FILLED));
        run(derived(true, false), Map.of("sizes", Map.of("all", 3L)));
    }

    @Test
    void anApplicationWithoutALineageKeepsItsTablesAndFillsANewOne() {
        send("a", "b");
        run(derived(false, true), Map.of("counts", Map.of("a", 1L, "b", 1L)));
        moveOffsetsInPlace();
        Manifest.delete(fixture.cluster, List.of(LineageBackup.key(fixture.id)));

        assertThat(check(derived(false, true)).changes())
                .extracting(Change::action)
                .containsOnly(Action.KEPT);
        run(derived(true, true), Map.of("sizes", Map.of("all", 2L), "counts", Map.of("a", 1L, "b", 1L)));
    }

    @Test
    void afterARollbackToTheFirstReleaseOnlyTheTablesThatItHadAreTakenForWhole() {
        send("a", "b");
        run(derived(false, false), Map.of("latest", Map.of("a", "v", "b", "v")));
        Manifest.delete(fixture.cluster, List.of(LineageBackup.key(fixture.id)));
        Manifest.write(fixture.cluster, List.of(Manifest.toRecord(fixture.id, Manifest.Note.STORES, "")), Map.of());
        runFirstRelease();
        run(derived(true, true), Map.of("sizes", Map.of("all", 2L)));

        runFirstRelease();

        assertThat(check(derived(true, true)).changes())
                .extracting(Change::store, Change::action)
                .contains(tuple("latest", Action.KEPT), tuple("sizes", Action.FILLED), tuple("counts", Action.REFUSED));
        send("c");
        run(derived(true, false), Map.of("sizes", Map.of("all", 3L)));
    }

    @Test
    void aFillFromATopicThatHasGrownIsRefusedUntilItsOldRecordsAreGone() {
        send("a", "b");
        run(table("first"), Map.of("first", Map.of("a", "v", "b", "v")));
        assertThatThrownBy(() -> resize(topic)).hasMessageContainingAll("one partition", "Topic.partitionedBy");
        resize(topic.partitionedBy(KeyPartitioner.KAFKA));
        assertThat(check(table("second")).refusals())
                .singleElement()
                .asString()
                .contains("'second'", "has gained partitions", "offset 2");

        send("a", "b", "c");
        Map<String, String> rows = Map.of("a", "v", "b", "v", "c", "v");
        run(table("first"), Map.of("first", rows));
        assertThat(check(table("second")).refusals()).singleElement().asString().contains("offset 2");

        fixture.cluster.await(
                "delete",
                fixture.cluster
                        .admin()
                        .deleteRecords(Map.of(new TopicPartition(input, 0), RecordsToDelete.beforeOffset(2)))
                        .all());
        run(table("second"), Map.of("second", rows));
    }

    @Test
    void aResetThatWouldReadRecordsFromBeforeAResizeIsRefusedUntilTheyAreGoneOrAccepted() {
        Reset reset = Reset.of(fixture.settings().build());
        send("a", "b");
        run(table("first"), Map.of("first", Map.of("a", "v", "b", "v")));
        resize(topic.partitionedBy(KeyPartitioner.KAFKA));
        Map<String, Object> before = fixture.snapshot();
        assertRefused(reset);
        assertRefused(reset.acceptingMisplaced("other"));
        assertThat(fixture.snapshot()).isEqualTo(before);

        send("a", "b", "c");
        run(table("first"), Map.of("first", Map.of("a", "v", "b", "v", "c", "v")));
        assertRefused(reset);
        assertThat(reset.acceptingMisplaced(input).run().block().offsets())
                .containsEntry(new TopicPartition(input, 0), 0L);
        assertRefused(reset);

        fixture.cluster.await(
                "delete",
                fixture.cluster
                        .admin()
                        .deleteRecords(Map.of(new TopicPartition(input, 0), RecordsToDelete.beforeOffset(2)))
                        .all());
        assertThat(reset.run().block().offsets()).containsEntry(new TopicPartition(input, 0), 2L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStreamThatHasGrownIsResetToALaterTimeAndItsOldRecordsStayKnown(boolean fromFirstRelease) {
        Reset reset = Reset.of(fixture.settings().build());
        send("a", "b");
        run(counting(false), Map.of("kept", Map.of("a", 1L, "b", 1L)));
        if (fromFirstRelease) {
            Manifest.delete(fixture.cluster, List.of(LineageBackup.key(fixture.id)));
            runFirstRelease();
        }
        fixture.cluster.await(
                "grow",
                fixture.cluster
                        .admin()
                        .createPartitions(Map.of(input, NewPartitions.increaseTo(2)))
                        .all());
        BrokerFixture.eventually().until(() -> fixture.partitions(input).size() == 2);
        assertRefused(reset);

        reset.from(Instant.now().plusSeconds(60)).run().block();
        send("a");
        run(counting(false), Map.of("kept", Map.of("a", 1L)));

        assertRefused(reset);
        assertThat(check(counting(true)).refusals())
                .singleElement()
                .asString()
                .contains("'counts'", "has gained partitions", "offset 2");
    }

    private void assertRefused(Reset reset) {
        assertThatThrownBy(() -> reset.run().block())
                .hasMessageContainingAll("before offset 2 of partition 0 may", "--accept-misplaced " + input);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTableThatIsAddedAfterAResizeHasTheRowsOfPartitionsWithoutInput(boolean fromFirstRelease) {
        List<String> keys = List.of("a", "b", "c", "d", "e", "f", "g", "h");
        Map<String, String> rows = keys.stream().collect(Collectors.toMap(key -> key, key -> "v"));
        send(keys.toArray(String[]::new));
        run(table("first"), Map.of("first", rows));
        if (fromFirstRelease) {
            Manifest.delete(fixture.cluster, List.of(LineageBackup.key(fixture.id)));
            runFirstRelease();
        }

        resize(topic.partitionedBy(KeyPartitioner.KAFKA));

        assertThat(check(table("second")).refusals()).singleElement().asString().contains("has gained partitions");
        Topology.Builder builder = Topology.builder();
        builder.table("first", topic).materialize("copy");
        run(builder.build(), Map.of("copy", rows));
    }

    @Test
    void aTableIsDroppedWithWhatDerivesFromItAndComesBackAsNew() {
        send("a", "b", "a");
        Map<String, Map<String, ?>> whole = Map.of(
                "kept", Map.of("a", 2L, "b", 1L), "counts", Map.of("a", 2L, "b", 1L), "total", Map.of("all", 3L));
        run(counting(true), whole);
        Map<String, TopicDescription> kept = fixture.cluster.describe(List.of(fixture.name("kept-changelog")));
        assertThatThrownBy(() -> drop(counting(true), List.of("nope"), false)).hasMessageContaining("no table 'nope'");
        assertThatThrownBy(() -> drop(counting(false), List.of(), true)).hasMessageContaining("Deploy it first");

        TableDrop drop = drop(counting(true), List.of("counts"), false);
        List<String> topics = Stream.of("counts-changelog", "total-changelog", "total-repartition")
                .map(fixture::name)
                .toList();
        assertThat(drop.topics()).isEqualTo(topics);
        // As if an earlier run had been killed.
        fixture.delete(topics.get(0));
        assertThat(check(counting(true)).refusals()).isNotEmpty();
        drop(counting(true), List.of("counts"), false).apply();
        assertThat(fixture.topics()).doesNotContainAnyElementsOf(topics);
        run(counting(true), whole);

        run(counting(false), Map.of("kept", whole.get("kept")));
        drop(counting(false), List.of(), true).apply();
        assertThat(check(counting(false)).changes())
                .extracting(Change::store, Change::action)
                .containsExactly(tuple("kept", Action.KEPT));
        assertThat(fixture.topics()).doesNotContainAnyElementsOf(topics);
        assertThat(fixture.cluster.describe(kept.keySet()).values())
                .extracting(TopicDescription::topicId)
                .containsExactly(kept.values().iterator().next().topicId());
    }

    private Topology derived(boolean sizes, boolean counts) {
        Topology.Builder builder = Topology.builder();
        KStream<String, String> in = builder.stream(topic);
        KTable<String, String> latest = in.toTable("latest");
        if (sizes) {
            latest.groupBy((key, value) -> "all", Serdes.String()).count("sizes");
        }
        if (counts) {
            in.groupByKey().count("counts");
        }
        return builder.build();
    }

    private Topology table(String name) {
        Topology.Builder builder = Topology.builder();
        builder.table(name, topic);
        return builder.build();
    }

    private Topology counting(boolean more) {
        Topology.Builder builder = Topology.builder();
        KStream<String, String> in = builder.stream(topic);
        in.groupByKey().count("kept");
        if (more) {
            in.groupByKey()
                    .count("counts")
                    .fromStart()
                    .groupBy((key, count) -> "all", Serdes.String())
                    .reduce("total", Long::sum, (a, b) -> a - b);
        }
        return builder.build();
    }

    private void resize(Topic<String, String> source) {
        Topology.Builder builder = Topology.builder();
        builder.table("first", source);
        new ApplicationResize(fixture.cluster, Blueprints.of(builder.build()), Map.of(input, 2), List.of(), step -> {})
                .run();
    }

    private TableDrop drop(Topology topology, List<String> tables, boolean abandoned) {
        return new TableDrop(fixture.cluster, Blueprints.of(topology), tables, abandoned);
    }

    /** Leaves the traces of release 0.1.0, which records neither the id of a source nor a lineage. */
    private void runFirstRelease() {
        Manifest.write(fixture.cluster, Map.of(input, new Manifest.Entry(Manifest.Role.STREAM_INPUT)));
        moveOffsetsInPlace();
    }

    /** Does what kafka-consumer-groups does to every offset that it sets. */
    private void moveOffsetsInPlace() {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        fixture.cluster.committedOffsets().forEach((partition, at) -> offsets.put(partition, at.offset()));
        assertThat(fixture.cluster.commitOffsets(offsets)).isTrue();
    }

    private void send(String... keys) {
        fixture.send(Stream.of(keys)
                .map(key -> new ProducerRecord<>(input, key, "v"))
                .toList());
    }

    private DeploymentCheck check(Topology topology) {
        return DeploymentCheck.of(topology, fixture.settings().build()).block();
    }

    /** Runs until all the input is committed under this topology, and the tables have these rows. */
    private void run(Topology topology, Map<String, Map<String, ?>> tables) {
        FluxStreams app = FluxStreams.create(
                topology, fixture.settings().stateDir(directory).build());
        try {
            app.start().block(BrokerFixture.TIMEOUT);
            BrokerFixture.eventually().untilAsserted(() -> {
                tables.forEach((table, rows) -> assertThat(app.view(table)
                                .scan()
                                .collectMap(Row::key, Row::value)
                                .block())
                        .isEqualTo(rows));
                Map<TopicPartition, OffsetAndMetadata> committed = fixture.cluster.committedOffsets();
                fixture.cluster
                        .logEndOffsets(fixture.partitions(input))
                        .forEach((partition, end) -> assertThat(committed.get(partition))
                                .isNotNull()
                                .extracting(OffsetAndMetadata::offset)
                                .isEqualTo(end));
            });
        } finally {
            app.stop().block(BrokerFixture.TIMEOUT);
        }
    }
}
