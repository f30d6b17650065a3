package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.status.Health;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.TableUnavailableException;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;

class ChangingTest {
    private static final Topic<String, Long> BALANCES = Topic.of("balances", Serdes.String(), Serdes.Long());
    private static final Topic<String, Long> PAYMENTS = Topic.of("payments", Serdes.String(), Serdes.Long());
    private static final Topic<String, Long> OUT = Topic.of("out", Serdes.String(), Serdes.Long());

    private final Topology before = topology(builder -> builder.table("balances", BALANCES));
    private final Topology after = topology(builder -> {
        KTable<String, Long> balances = builder.table("balances", BALANCES);
        balances.groupBy((account, balance) -> "all", Serdes.String()).reduce("total", Long::sum, (a, b) -> a - b);
    });

    @Test
    void aNewSumStartsFromTheRowsThatAreThere() {
        try (TestDriver driver = TestDriver.create(before)) {
            driver.input(BALANCES).send("ann", 100L).send("bob", 200L);
            driver.redeploy(after);
            driver.input(BALANCES).send("cy", 1L).send("bob", null);
            assertThat(driver.<String, Long>view("total").get("all").block()).isEqualTo(101);
        }
    }

    @Test
    void aTableSaysThatItIsNotReadyUntilItIsWhole() {
        try (TestDriver driver = TestDriver.builder(before).partitions(2).create()) {
            driver.input(BALANCES).send("ann", 100L).send("bob", 200L);
            driver.holdCommits();
            driver.redeploy(after);

            assertThatThrownBy(() -> driver.view("total")
                            .withDeadline(Duration.ofMillis(50))
                            .get("all")
                            .block())
                    .isInstanceOfSatisfying(
                            TableUnavailableException.class,
                            e -> assertThat(e.reason()).isEqualTo(TableUnavailableException.Reason.NOT_READY))
                    .hasMessageContaining("is being filled");
            assertThat(driver.app().health().fills())
                    .extracting(Health.Fill::store)
                    .containsOnly("total");
            assertThat(rows(driver, "balances")).hasSize(2);

            driver.releaseCommits();
            assertThat(rows(driver, "total")).isEqualTo(Map.of("all", 300L));
            assertThat(driver.app().health().fills()).isEmpty();
        }
    }

    @Test
    void aJoinWaitsForARenamedTableAndNothingIsRepeated() {
        List<Long> calls = new ArrayList<>();
        try (TestDriver driver = TestDriver.create(joining("balances", calls))) {
            driver.input(BALANCES).send("ann", 100L, 1);
            driver.input(PAYMENTS).send("ann", 1L, 2);
            driver.holdCommits();
            driver.redeploy(joining("accounts", calls));
            driver.input(PAYMENTS).send("ann", 2L, 3);
            driver.releaseCommits();

            assertThat(driver.records(OUT)).extracting(StreamRecord::value).containsExactly(101L, 102L);
            assertThat(calls).containsExactly(100L);
        }
    }

    @Test
    void aSourceTableWithATimeToLiveIsFilledWithoutItsExpiredRows() {
        try (TestDriver driver = TestDriver.create(before)) {
            driver.input(BALANCES).send("ann", 1L, 0).send("bob", 2L, 5_000).send("cy", 3L, 5_500);
            driver.redeploy(topology(builder ->
                    builder.table("recent", BALANCES).expireAfter(Duration.ofSeconds(1), TimeDomain.STREAM_TIME)));
            assertThat(rows(driver, "recent")).isEqualTo(Map.of("bob", 2L, "cy", 3L));

            driver.input(BALANCES).send("di", 4L, 6_200);
            assertThat(rows(driver, "recent")).isEqualTo(Map.of("cy", 3L, "di", 4L));
        }
    }

    @Test
    void whatCannotBeFilledIsRefusedByNameAndTheEarlierTopologyRunsOn() {
        try (TestDriver driver = TestDriver.create(before)) {
            driver.input(BALANCES).send("ann", 100L);
            assertThatThrownBy(() -> driver.redeploy(topology(builder -> builder.table("balances", BALANCES)
                            .rateLimit("slow", Duration.ofSeconds(1), TimeDomain.STREAM_TIME)
                            .materialize("calm"))))
                    .hasMessageContainingAll("'calm' would not be whole", "rateLimit");

            driver.input(BALANCES).send("bob", 1L);
            assertThat(rows(driver, "balances")).hasSize(2);
        }
    }

    @Test
    void aNewAggregationStartsFromNowUnlessItIsToTakeInTheHistory() {
        try (TestDriver driver =
                TestDriver.create(topology(builder -> builder.stream(PAYMENTS).to(OUT)))) {
            driver.input(PAYMENTS).send("ann", 1L).send("ann", 2L);
            assertThatThrownBy(() -> driver.redeploy(topology(builder -> builder.stream(PAYMENTS)
                            .peek((key, value) -> {})
                            .groupByKey()
                            .count("peeked")
                            .fromStart())))
                    .hasMessageContainingAll("'peeked' would not be whole", "filters and maps");

            driver.redeploy(
                    topology(builder -> builder.stream(PAYMENTS).groupByKey().count("later")));
            driver.input(PAYMENTS).send("ann", 3L);
            assertThat(rows(driver, "later")).isEqualTo(Map.of("ann", 1L));

            Topology whole = topology(builder -> {
                builder.stream(PAYMENTS).groupByKey().count("payments").fromStart();
            });
            driver.redeploy(whole);
            driver.input(PAYMENTS).send("ann", 4L);
            driver.redeploy(whole);
            assertThat(rows(driver, "payments")).isEqualTo(Map.of("ann", 4L));
        }
    }

    @Test
    void aWindowedAggregationTakesInTheHistory() {
        try (TestDriver driver =
                TestDriver.create(topology(builder -> builder.stream(PAYMENTS).to(OUT)))) {
            driver.input(PAYMENTS).send("ann", 1L, 10).send("ann", 2L, 20).send("ann", 3L, 1_010);
            driver.redeploy(topology(builder -> {
                KStream<String, Long> payments = builder.stream(PAYMENTS);
                Windows seconds = Windows.tumbling(Duration.ofSeconds(1)).withRetention(Duration.ofMinutes(1));
                payments.groupByKey().windowedBy(seconds).count("near").fromStart();
                payments.groupBy((key, value) -> "all", Serdes.String())
                        .windowedBy(seconds)
                        .count("far")
                        .fromStart();
            }));
            driver.input(PAYMENTS).send("ann", 4L, 1_020);

            assertThat(rows(driver, "near").values()).containsExactly(2L, 2L);
            assertThat(rows(driver, "far").values()).containsExactly(2L, 2L);
        }
    }

    @Test
    void aNewRevisionRebuildsATableAndWhatDerivesFromIt() {
        Topology first = topology(builder -> builder.table("balances", BALANCES)
                .filter((account, balance) -> balance > 50)
                .materialize("large")
                .groupBy((account, balance) -> "all", Serdes.String())
                .count("sizes"));
        try (TestDriver driver = TestDriver.create(first)) {
            driver.input(BALANCES).send("ann", 100L).send("bob", 200L);
            driver.redeploy(topology(builder -> {
                KTable<String, Long> balances = builder.table("balances", BALANCES);
                balances.filter((account, balance) -> balance > 150)
                        .materialize("large")
                        .revision(1);
            }));
            assertThat(rows(driver, "large")).isEqualTo(Map.of("bob", 200L));

            driver.redeploy(first);
            assertThat(rows(driver, "sizes")).isEqualTo(Map.of("all", 2L));

            driver.redeploy(topology(builder -> builder.table("balances", BALANCES)
                    .filter((account, balance) -> balance > 150)
                    .materialize("large")
                    .revision(1)
                    .groupBy((account, balance) -> "all", Serdes.String())
                    .count("sizes")));
            assertThat(rows(driver, "sizes")).isEqualTo(Map.of("all", 1L));
        }
    }

    @Test
    void aMigrationConvertsEachRowOnceAndHasNoWayBack() {
        Topology inEuros = topology(builder -> {
            builder.stream(PAYMENTS)
                    .mapValues((account, cents) -> cents / 100.0)
                    .withValueSerde(Serdes.Double())
                    .groupByKey()
                    .reduce("paid", Double::sum)
                    .migrate(1, Serdes.Long(), cents -> cents / 100.0);
        });
        try (TestDriver driver = TestDriver.create(inCents())) {
            driver.input(PAYMENTS).send("ann", 150L).send("ann", 100L);
            driver.redeploy(inEuros);
            driver.input(PAYMENTS).send("ann", 50L);
            driver.redeploy(inEuros);

            assertThat(rows(driver, "paid")).isEqualTo(Map.of("ann", 3.0));
            assertThatThrownBy(() -> driver.redeploy(inCents()))
                    .hasMessageContainingAll("'paid'", "rows of revision 1", "has revision 0");
        }
    }

    @Test
    void aMigrationGoesOnFromItsCursorAfterACrash() {
        try (TestDriver driver = TestDriver.builder(inCents())
                .settings(settings -> settings.set("buffer.max.bytes", 1 << 20))
                .create()) {
            IntStream.range(0, 6_000).forEach(i -> driver.input(PAYMENTS).send("k" + i, 1L));
            int[] calls = {0};
            driver.redeploy(topology(builder -> builder.stream(PAYMENTS)
                    .groupByKey()
                    .reduce("paid", Long::sum)
                    .migrate(1, Serdes.Long(), cents -> {
                        if (++calls[0] == 5_900) {
                            driver.crashAndRestore();
                        }
                        return cents * 10;
                    })));

            assertThat(rows(driver, "paid").values()).hasSize(6_000).containsOnly(10L);
            assertThat(calls[0]).isBetween(6_001, 11_000);
        }
    }

    private static Topology inCents() {
        return topology(builder -> builder.stream(PAYMENTS).groupByKey().reduce("paid", Long::sum));
    }

    private static Topology joining(String name, List<Long> calls) {
        return topology(builder -> {
            KTable<String, Long> table = builder.table(name, BALANCES);
            table.toStream().foreach((key, value) -> calls.add(value));
            builder.stream(PAYMENTS).join(table, Long::sum).to(OUT);
        });
    }

    private static Topology topology(Consumer<Topology.Builder> operators) {
        Topology.Builder builder = Topology.builder();
        operators.accept(builder);
        return builder.build();
    }

    private static Map<Object, Object> rows(TestDriver driver, String table) {
        return driver.view(table).scan().collectMap(Row::key, Row::value).block();
    }
}
