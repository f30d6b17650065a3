package io.fluxstreams.internal.topics;

import static io.fluxstreams.internal.topics.RunningApplication.topic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.Blueprints;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.table.Indexed;
import io.fluxstreams.table.SortOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Resizes in which only some of the stages grow. */
@Tag("slow")
class ApplicationResizeTest {
    private static final int KEYS = 12;

    @AutoClose
    private final BrokerFixture fixture = new BrokerFixture();

    private final String left = fixture.create("left");
    private final String right = fixture.create("right");

    @TempDir
    private Path directory;

    @Test
    void subscriptionsThatStayLearnWhereTheLeftRowsHaveGone() {
        fixture.send(List.of(new ProducerRecord<>(right, "oslo", "NO")));
        sendToEachKey(left, "oslo");
        run(joining(), "homes", "NO");

        resize(joining(), Map.of(left, 3));

        fixture.send(List.of(new ProducerRecord<>(right, "oslo", "Norway")));
        run(joining(), "homes", "Norway");
        assertThat(fixture.partitions(fixture.name("homes-subscriptions-changelog")))
                .hasSize(2);
    }

    @Test
    void orderedIndexesMoveWithTheirGroups() {
        sendToEachKey(left, "a");
        run(ordering(), "checked", "a a a");

        resize(ordering(), Map.of(left, 3));

        sendToEachKey(left, "b");
        run(ordering(), "checked", "b b b");
        try (RunningApplication app =
                new RunningApplication(ordering(), fixture.settings().stateDir(directory))) {
            BrokerFixture.eventually()
                    .untilAsserted(() -> assertThat(app.app
                                    .<Indexed<String, String>, String>view("by-row")
                                    .scan()
                                    .map(row -> row.key().index())
                                    .collectList()
                                    .block())
                            .hasSize(KEYS)
                            .containsOnly("b"));
        }
    }

    @Test
    void aStageIsWidenedWhileItsSourceHasUnreadRecords() {
        sendToEachKey(left, "v");
        run(counting(1), "counts", 1L);
        sendToEachKey(left, "v");

        resize(counting(3), Map.of());

        run(counting(3), "counts", 2L);
        assertThatThrownBy(() -> resize(counting(2), Map.of())).hasMessageContaining("cannot shrink to 2");
    }

    @Test
    void recordsThatWouldLookUpTheWrongPartitionAreRefusedAndNothingChanges() {
        sendToEachKey(right, "row");
        run(lookingUp(), "rows", "row");
        sendToEachKey(left, "v");
        Map<String, Object> before = fixture.snapshot();

        assertThatThrownBy(() -> resize(lookingUp(), Map.of(left, 3, right, 3)))
                .hasMessageContaining(left + " has unread records. Stop the input");
        assertThat(fixture.snapshot()).isEqualTo(before);

        fixture.cluster.await(
                "grow",
                fixture.cluster
                        .admin()
                        .createPartitions(Map.of(left, NewPartitions.increaseTo(3)))
                        .all());
        BrokerFixture.eventually().until(() -> fixture.partitions(left).size() == 3);
        assertThatThrownBy(() -> resize(lookingUp(), Map.of(right, 3)))
                .hasMessageContaining(left + " has unread records that were written before it grew");
    }

    @Test
    void aRecordThatIsPlacedByTheOldCountWhileTheTopicGrowsIsRefused() {
        sendToEachKey(left, "v");
        Topology.Builder builder = Topology.builder();
        builder.table("rows", topic(left));
        run(builder, "rows", "v");
        Topology.Builder same = Topology.builder();
        same.table("rows", topic(left));
        ApplicationResize resize = new ApplicationResize(
                fixture.cluster, Blueprints.of(same.build()), Map.of(left, 3), List.of(), step -> {
                    if (step.startsWith("grew")) {
                        fixture.send(IntStream.range(0, KEYS)
                                .mapToObj(i -> new ProducerRecord<>(left, 0, "k" + i, "late"))
                                .toList());
                    }
                });

        assertThatThrownBy(resize::run).hasMessageContaining("unread records that were written before it grew");
    }

    @Test
    void theFirstReleaseIsKeptOutWhileTheChangelogsAreReplaced() {
        sendToEachKey(left, "v");
        run(counting(1), "counts", 1L);
        ClusterSnapshot before = new ClusterSnapshot(fixture.cluster);
        Map<String, Boolean> refused = new LinkedHashMap<>();

        new ApplicationResize(
                        fixture.cluster,
                        Blueprints.of(counting(3).build()),
                        Map.of(),
                        List.of(),
                        step -> refused.put(step.substring(0, step.indexOf(' ')), firstReleaseRefuses()))
                .run();

        assertThat(refused)
                .hasToString(
                        "{copied=false, grew=false, kept=true, deleted=true, wrote=true, set=true, allowed=false}");
        ClusterSnapshot after = new ClusterSnapshot(fixture.cluster);
        assertThat(after.lineage).as("the lock is not taken for a reset").isEqualTo(before.lineage);
        assertThat(after.shapes()).isEqualTo(before.shapes());

        // As if it had been killed between lifting the mark and lifting the lock.
        Manifest.send(fixture.cluster, List.of(Manifest.lockFirstRelease(fixture.id, true)));
        resize(counting(3), Map.of());
        assertThat(firstReleaseRefuses()).isFalse();
    }

    /** Release 0.1.0 reads no headers, and refuses to start while the manifest has an entry for itself. */
    private boolean firstReleaseRefuses() {
        String manifest = Manifest.topicOf(fixture.id);
        return fixture.read(manifest).stream()
                .filter(record -> manifest.equals(new String(record.key(), StandardCharsets.UTF_8)))
                .map(record -> record.value() != null)
                .reduce(false, (earlier, later) -> later);
    }

    private Topology.Builder joining() {
        Topology.Builder builder = Topology.builder();
        builder.table("people", topic(left))
                .join(
                        "homes",
                        builder.table("cities", topic(right)),
                        (name, city) -> city,
                        (city, country) -> country,
                        Serdes.String());
        return builder;
    }

    /** Each key is a group of its own. A least value follows its row only if the index has come along. */
    private Topology.Builder ordering() {
        Topology.Builder builder = Topology.builder();
        Serde<String> strings = Serdes.String();
        KTable<String, String> rows = builder.table("rows", topic(left));
        rows.index("by-row", (key, row) -> row, SortOrder.strings());
        KTable<String, String> least = rows.groupBy((key, row) -> key, strings)
                .aggregate("least", Aggregations.minOf((String row) -> row, SortOrder.strings()));
        KTable<String, String> paired = rows.filter((key, row) -> row.equals("a"))
                .outerJoinMany("pairs", rows, JoinOn.of((k, v) -> k, (k, v) -> k, strings), (l, r) -> r, strings)
                .groupBy((key, row) -> key.right() != null ? key.right() : key.left(), strings)
                .aggregate("paired", Aggregations.minOf((String row) -> row, SortOrder.strings()));
        rows.topPerGroup(
                        "top",
                        1,
                        (key, row) -> key,
                        strings,
                        (key, row) -> row,
                        SortOrder.strings().reversed())
                .join(least, (top, row) -> top.get(0).value() + " " + row)
                .join(paired, (both, row) -> both + " " + row)
                .withValueSerde(strings)
                .materialize("checked");
        return builder;
    }

    private Topology.Builder counting(int partitions) {
        Topology.Builder builder = Topology.builder();
        builder.stream(topic(left)).repartition("wide", partitions).groupByKey().count("counts");
        return builder;
    }

    private Topology.Builder lookingUp() {
        Topology.Builder builder = Topology.builder();
        builder.stream(topic(left))
                .join(builder.table("rows", topic(right)), (value, row) -> row)
                .foreach((key, row) -> {});
        return builder;
    }

    private void resize(Topology.Builder builder, Map<String, Integer> partitions) {
        new ApplicationResize(fixture.cluster, Blueprints.of(builder.build()), partitions, List.of(), step -> {}).run();
    }

    private void run(Topology.Builder builder, String table, Object value) {
        try (RunningApplication app =
                new RunningApplication(builder, fixture.settings().stateDir(directory))) {
            app.awaitRows(table, IntStream.range(0, KEYS).boxed().collect(Collectors.toMap(i -> "k" + i, i -> value)));
        }
    }

    private void sendToEachKey(String topic, String value) {
        fixture.send(IntStream.range(0, KEYS)
                .mapToObj(i -> new ProducerRecord<>(topic, "k" + i, value))
                .toList());
    }
}
