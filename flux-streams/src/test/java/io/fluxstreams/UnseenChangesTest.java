package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.Topic;
import io.fluxstreams.table.SortOrder;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes after which a table could be neither kept nor filled, though its name and its input are the same. */
class UnseenChangesTest {
    private static final Topic<String, Long> IN = Topic.of("in", Serdes.String(), Serdes.Long());
    private static final Windows SECONDS = Windows.tumbling(Duration.ofSeconds(1));

    @ParameterizedTest
    @ValueSource(strings = {"plain", "regrouped", "windowed", "attached", "cogrouped", "combined"})
    void anotherOrderOfAStreamsMinimumIsRefused(String form) {
        try (TestDriver driver = TestDriver.create(least(form, SortOrder.longs()))) {
            driver.input(IN).send("ann", 5L, 0);
            driver.redeploy(least(form, SortOrder.longs()));

            assertThatThrownBy(
                            () -> driver.redeploy(least(form, SortOrder.longs().reversed())))
                    .hasMessageContainingAll("'least'", "another sort order", "new name");
        }
    }

    @Test
    void aTableThatLeavesItsRepartitionIsNotMigratedASecondTime() {
        try (TestDriver driver = TestDriver.create(paid(true, table -> table))) {
            driver.input(IN).send("ann", 5L);
            UnaryOperator<KTable<String, Long>> migrated =
                    table -> table.migrate(1, Serdes.Long(), euros -> euros * 100);
            driver.redeploy(paid(true, migrated));

            assertThatThrownBy(() -> driver.redeploy(paid(false, migrated))).hasMessageContaining("without migrate");
            driver.redeploy(paid(false, table -> table.revision(1)));
            assertThat(driver.view("paid").get("ann").block()).isEqualTo(500L);
        }
    }

    @Test
    void aTableThatTheOffsetsHadNoRoomToRememberIsNotTakenForNew() {
        try (TestDriver driver = TestDriver.create(counts(200))) {
            driver.input(IN).send("ann", 5L);
            driver.redeploy(counts(1));
            driver.input(IN).send("ann", 5L);

            assertThatThrownBy(() -> driver.redeploy(counts(200)))
                    .hasMessageContainingAll("'n199'", "nothing says which records it lacks");
            driver.redeploy(counts(2));
            assertThat(driver.view("n1").get("ann").block()).isEqualTo(2L);
        }
    }

    @Test
    void aStageWithTooManyStoresForALineageRefusesWhatWouldNeedAFill() {
        Consumer<KTable<String, Long>> copy = rows -> rows.materialize("odd");
        try (TestDriver driver = TestDriver.create(crowded(200, copy))) {
            driver.input(IN).send("ann", 5L);
            driver.redeploy(crowded(200, copy));

            for (int copies : List.of(200, 1)) {
                assertThatThrownBy(() -> driver.redeploy(crowded(
                                copies,
                                rows -> rows.filter((key, value) -> value > 9).materialize("odd"))))
                        .hasMessageContainingAll("'odd'", "what it is made from has changed", "over 200 stores");
            }
            driver.redeploy(crowded(200, rows -> {}));
            driver.input(IN).send("ann", 6L);
            assertThatThrownBy(() -> driver.redeploy(crowded(200, copy)))
                    .hasMessageContainingAll("'odd'", "a topology without it");

            driver.redeploy(crowded(1, rows -> rows.materialize("new")));
            assertThat(driver.view("new").get("ann").block()).isEqualTo(6L);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "filtered", "limited", "joined", "final", "regrouped"})
    void aTableThatIsAddedAfterWindowsIsRefused(String form) {
        try (TestDriver driver = TestDriver.builder(afterWindows(form, windows -> {}))
                .partitions(2)
                .create()) {
            driver.input(IN).send("ann", 1L, 0).send("ann", 1L, 5_000);

            assertThatThrownBy(() -> driver.redeploy(afterWindows(
                            form,
                            windows -> windows.groupBy((window, count) -> window.key(), Serdes.String())
                                    .count("sum"))))
                    .hasMessageContaining("'sum' would not be whole");
            assertThatThrownBy(() -> driver.redeploy(afterWindows(
                            form, windows -> windows.toStream().toTable("copy").fromStart())))
                    .hasMessageContaining("'copy' would not be whole");
        }
    }

    private static Topology afterWindows(String form, Consumer<WindowedTable<String, Long>> next) {
        return topology(builder -> {
            KStream<String, Long> in = builder.stream(IN);
            GroupedStream<String, Long> groups =
                    form.equals("regrouped") ? in.groupBy((key, value) -> "all", Serdes.String()) : in.groupByKey();
            WindowedTable<String, Long> counts = groups.windowedBy(
                            form.equals("final") ? SECONDS.finalResults() : SECONDS)
                    .count("counts");
            next.accept(
                    switch (form) {
                        case "filtered" -> counts.filter((window, count) -> count > 0);
                        case "limited" -> counts.rateLimit("slow", Duration.ofSeconds(1), TimeDomain.STREAM_TIME);
                        case "joined" ->
                            counts.join(groups.windowedBy(SECONDS).count("others"), Long::sum)
                                    .withValueSerde(Serdes.Long());
                        default -> counts;
                    });
        });
    }

    private static Topology least(String form, SortOrder<Long> order) {
        Aggregation<Long, ?, Long> least = Aggregations.minOf((Long value) -> value, order);
        return topology(builder -> {
            KStream<String, Long> in = builder.stream(IN);
            switch (form) {
                case "regrouped" ->
                    in.groupBy((key, value) -> "all", Serdes.String()).aggregate("least", least);
                case "windowed" -> in.groupByKey().windowedBy(SECONDS).aggregate("least", least);
                case "attached" -> in.groupByKey().attach("least", least, (value, first) -> first);
                case "cogrouped" -> in.groupByKey().cogroup(least).aggregate("least");
                case "combined" ->
                    in.groupByKey()
                            .aggregate(
                                    "least", Aggregations.combining(Aggregations.<Long>counting(), least, Long::sum));
                default -> in.groupByKey().aggregate("least", least);
            }
        });
    }

    private static Topology paid(boolean behindRepartition, UnaryOperator<KTable<String, Long>> option) {
        return topology(builder -> {
            KStream<String, Long> in = builder.stream(IN);
            var unused = option.apply((behindRepartition ? in.repartition("moved") : in)
                    .groupByKey()
                    .reduce("paid", Long::sum));
        });
    }

    private static Topology counts(int tables) {
        return topology(builder -> {
            GroupedStream<String, Long> groups = builder.stream(IN).groupByKey();
            for (int table = 0; table < tables; table++) {
                groups.count("n" + table);
            }
        });
    }

    private static Topology crowded(int copies, Consumer<KTable<String, Long>> more) {
        return topology(builder -> {
            KTable<String, Long> rows = builder.table("rows", IN);
            for (int copy = 0; copy < copies; copy++) {
                rows.materialize("copy-" + copy);
            }
            more.accept(rows);
        });
    }

    private static Topology topology(Consumer<Topology.Builder> operators) {
        Topology.Builder builder = Topology.builder();
        operators.accept(builder);
        return builder.build();
    }
}
