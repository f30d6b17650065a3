package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.bytes;
import static io.fluxstreams.internal.runtime.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.GroupedStream;
import io.fluxstreams.KStream;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.runtime.Rig.App;
import io.fluxstreams.status.State;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A new version of a topology meets the repartition topics of the one before it. */
@Tag("slow")
class UpgradeTest {
    private static final Aggregation<String, Long, Long> COUNT =
            Aggregation.of(() -> 0L, (count, value) -> count + 1, Serdes.Long());

    private final Map<String, Long> counts = new ConcurrentHashMap<>();
    private Rig rig;

    @BeforeEach
    void open(@TempDir Path directory) {
        rig = new Rig(directory, 1);
    }

    @AfterEach
    void close() throws Exception {
        rig.close();
    }

    @ParameterizedTest
    @CsvSource({"ab, aB, a=2 b=2, no longer feeds b", "aB, ab, a=2 b=1, now feeds b"})
    void aChangeIsRefusedUntilTheEarlierVersionHasDrainedAndStopped(
            String earlier, String later, String drained, String change) {
        App first = rig.start("one", counting(earlier));
        rig.send(rig.in, 0, "k", bytes("v"));
        eventually(() -> assertThat(counts).hasSize(earlier.length()));
        assertThat(rig.app("two", counting(later), TestHooks.NONE).failure())
                .hasMessageContainingAll(change, "still runs");
        first.stop();

        leaveUnread();
        assertThat(rig.app("one", counting(later), TestHooks.NONE).failure())
                .hasMessageContainingAll(rig.id + "-a-repartition", change, "unread records");

        App again = rig.start("one", counting(earlier));
        eventually(() -> assertThat(counts.entrySet().stream().map(Object::toString))
                .containsExactlyInAnyOrder(drained.split(" ", -1)));
        again.stop();

        Map<String, Long> expected = new ConcurrentHashMap<>(counts);
        expected.replaceAll((table, count) -> count + 1);
        rig.start("one", counting(later));
        rig.send(rig.in, 0, "k", bytes("v"));
        eventually(() -> assertThat(counts).isEqualTo(expected));
    }

    @Test
    void anAggregationThatGainsAMergeNeedsTheEarlierVersionStoppedButNotDrained() {
        App first = rig.start("one", counting("a"));
        assertThat(rig.app("two", counting("A"), TestHooks.NONE).failure())
                .hasMessageContainingAll("now carries accumulators rather than values", "The input can go on");
        first.stop();
        leaveUnread();

        rig.start("one", counting("A"));

        eventually(() -> assertThat(counts).containsEntry("a", 1L));
    }

    @Test
    void accumulatorsThatCannotBeReadArePassedOverOnlyWithConsent() {
        String topic = rig.id + "-a-repartition";
        rig.start("one", counting("A")).stop();
        rig.send(topic, 0, "all", RepartitionFormat.wrap(bytes(5), true));
        assertThat(rig.app("one", counting("a"), TestHooks.NONE).failure())
                .hasMessageContainingAll("unread records", "Stop the input", "repartition.accept.loss=" + topic);

        rig.start("one", counting("a"), "repartition.accept.loss", topic);
        rig.send(rig.in, 0, "k", bytes("v"));

        eventually(() -> assertThat(counts).containsEntry("a", 1L));
    }

    @Test
    void aTableIsRemovedWithItsTopicWhileRecordsAreUnreadAndTheEarlierVersionRuns() {
        App earlier = rig.start("one", counting("aB"));
        earlier.engine().setPaused(true);
        eventually(() -> assertThat(earlier.state()).isEqualTo(State.PAUSED));
        leaveUnread();

        rig.start("two", counting("B"));
        earlier.stop();
        rig.send(rig.in, 0, "k", bytes("v"));

        eventually(() -> assertThat(counts).containsEntry("b", 1L));
    }

    @ParameterizedTest
    @CsvSource({"true, no longer feeds topic", "false, no longer feeds a call"})
    void aRepartitionBeforeAnEffectThatStaysIsDroppedOnlyWithConsent(boolean sink, String change) {
        String topic = rig.id + "-r-repartition";
        Function<Boolean, Topology> version = repartitions -> {
            Topology.Builder builder = Topology.builder();
            KStream<String, String> in = builder.stream(Rig.strings(rig.in));
            KStream<String, String> last = repartitions ? in.repartition("r") : in;
            if (sink) {
                last.to(Rig.strings(rig.out));
            } else {
                last.foreach((key, value) -> {});
            }
            return builder.build();
        };
        rig.start("one", version.apply(true));
        assertThat(rig.app("two", version.apply(false), TestHooks.NONE).failure())
                .hasMessageContainingAll(topic, change, "Stop the input", "repartition.accept.loss=" + topic);

        rig.start("two", version.apply(false), "repartition.accept.loss", topic);

        // The consent is needed once.
        assertThat(rig.start("three", version.apply(false)).state()).isNotEqualTo(State.FAILED);
    }

    @Test
    void aTableMayBeAddedRolledBackAndAddedAgainWhileRecordsAreUnread() {
        rig.start("one", counting("a")).stop();

        long sent = 0;
        for (String version : new String[] {"ab", "a", "ab"}) {
            leaveUnread();
            long expected = ++sent;
            if (expected == 3) {
                assertThat(rig.app("one", counting(version), TestHooks.NONE).failure())
                        .hasMessageContainingAll("'b' would not be whole", "table.accept.gap=b");
            }
            App app = rig.start("one", counting(version), "table.accept.gap", "b");
            eventually(() -> assertThat(counts).containsEntry("a", expected));
            app.stop();
        }

        assertThat(counts).containsEntry("b", 2L);
    }

    @Test
    void aTableMovesOffADroppedTopicOnlyOnceTheEarlierVersionHasStopped() {
        App first = rig.start("one", counting("ab"));
        assertThat(rig.app("two", counting("b"), TestHooks.NONE).failure())
                .hasMessageContainingAll(rig.id + "-a-repartition no longer feeds b", "still runs", "session.timeout");
        rig.send(rig.in, 0, "k", bytes("v"));
        eventually(() -> assertThat(counts).containsEntry("b", 1L));
        first.stop();

        App later = rig.start("one", counting("b"));
        rig.start("two", counting("b"));
        later.stop();
        rig.send(rig.in, 0, "k", bytes("v"));
        eventually(() -> assertThat(counts).containsEntry("b", 2L));
    }

    @Test
    void aDroppedTopicMayComeBackForItsOwnTableBesideTheEarlierVersion() {
        rig.start("one", counting("ab")).stop();
        App earlier = rig.start("one", counting("B"));

        rig.start("two", counting("aB"));
        earlier.stop();

        rig.send(rig.in, 0, "k", bytes("v"));
        eventually(() -> assertThat(counts).isEqualTo(Map.of("a", 1L, "b", 1L)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTableMovesOntoANewTopicOnlyOnceTheEarlierVersionHasStopped(boolean createdByHand) {
        if (createdByHand) {
            Rig.BROKER.createTopic(rig.id + "-r-repartition", 1);
        }
        Topology later = countingAfter((builder, stream) -> stream.repartition("r"));
        App first = rig.start("one", countingAfter((builder, stream) -> stream));
        rig.send(rig.in, 0, "k", bytes("v"));
        eventually(() -> assertThat(counts).containsEntry("n", 1L));
        assertThat(rig.app("two", later, TestHooks.NONE).failure())
                .hasMessageContainingAll(rig.id + "-r-repartition now feeds n", "still runs");
        first.stop();

        rig.start("one", later);
        rig.start("two", later);
        rig.send(rig.in, 0, "k", bytes("v"));
        eventually(() -> assertThat(counts).containsEntry("n", 2L));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aSourceWhoseGrowthAddsOrDropsARepartitionStopsTheInstanceUntilItsNextStart(int tablePartitions) {
        Rig.BROKER.createTopic(rig.id + "-t", tablePartitions);
        Topology topology = countingAfter(this::joined);
        App app = rig.start("one", topology, "metadata.max.age.ms", 200);
        rig.send(rig.in, 0, "k", bytes("v"));
        // The store shows a row once it is committed, and so the repartition is drained.
        eventually(() -> assertThat(app.rows("n", false, value -> value)).containsKey("k"));

        growInput();
        assertThat(app.failure()).hasMessageContainingAll("partition counts", rig.id + "-t-join-repartition");

        rig.start("one", topology);
        rig.send(rig.in, 0, "k", bytes("v")); // Of two partitions as well, this key belongs in the first.
        eventually(() -> assertThat(counts).containsEntry("n", 2L));
    }

    @Test
    void aRepartitionThatGrowthDroppedIsKeptByNamingIt() {
        Rig.BROKER.createTopic(rig.id + "-t", 2);
        rig.start("one", countingAfter(this::joined)).stop();
        rig.send(rig.id + "-t-join-repartition", null, "k", RepartitionFormat.wrap(bytes("v"), false));
        growInput();
        assertThat(rig.app("one", countingAfter(this::joined), TestHooks.NONE).failure())
                .hasMessageContainingAll("unread records", "repartition(\"t-join\", 2)");

        rig.start("one", countingAfter((builder, stream) -> joined(builder, stream.repartition("t-join", 2))));

        eventually(() -> assertThat(counts).containsEntry("n", 1L));
    }

    private void growInput() {
        Rig.get(rig.admin
                .createPartitions(Map.of(rig.in, NewPartitions.increaseTo(2)))
                .all());
        eventually(() -> assertThat(
                        Rig.get(rig.admin.describeTopics(List.of(rig.in)).allTopicNames())
                                .get(rig.in)
                                .partitions())
                .hasSize(2));
    }

    private KStream<String, String> joined(Topology.Builder builder, KStream<String, String> stream) {
        return stream.leftJoin(builder.table("t", Rig.strings(rig.id + "-t")), (value, row) -> value);
    }

    private Topology countingAfter(
            BiFunction<Topology.Builder, KStream<String, String>, KStream<String, String>> step) {
        Topology.Builder builder = Topology.builder();
        step.apply(builder, builder.stream(Rig.strings(rig.in)))
                .groupByKey()
                .aggregate("n", COUNT)
                .toStream()
                .foreach((key, count) -> counts.put("n", count));
        return builder.build();
    }

    private void leaveUnread() {
        rig.send(rig.id + "-a-repartition", 0, "all", RepartitionFormat.wrap(bytes("v"), false));
    }

    /** A table for each letter. Those in lower case share a topic of values; a capital has its own, of accumulators. */
    private Topology counting(String tables) {
        Topology.Builder builder = Topology.builder();
        GroupedStream<String, String> grouped =
                builder.stream(Rig.strings(rig.in)).groupBy((key, value) -> "all", Serdes.String());
        for (int i = 0; i < tables.length(); i++) {
            char letter = tables.charAt(i);
            String name = String.valueOf(Character.toLowerCase(letter));
            grouped.aggregate(name, Character.isUpperCase(letter) ? COUNT.withCommutativeMerge(Long::sum) : COUNT)
                    .toStream()
                    .foreach((key, count) -> counts.put(name, count));
        }
        return builder.build();
    }
}
