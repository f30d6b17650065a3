package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.status.Health;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableUnavailableException;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.scheduler.VirtualTimeScheduler;

class ChangingTest {
    private static final Topic<String, Long> BALANCES = Topic.of("balances", Serdes.String(), Serdes.Long());
    private static final Topic<String, Long> PAYMENTS = Topic.of("payments", Serdes.String(), Serdes.Long());
    private static final Topic<String, Long> OUT = Topic.of("out", Serdes.String(), Serdes.Long());

    private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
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
                            .materialize("recent")
                            .expireAfter(Duration.ofSeconds(1), TimeDomain.STREAM_TIME))))
                    .hasMessageContainingAll("'recent' would not be whole", "stream time", "wall clock");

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
                    .hasMessageContainingAll("'peeked' would not be whole", "fromStartRepeatingCalls");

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
    void fromStartIsRefusedForATableThatHasStartedWithoutTheHistory() {
        Topology without =
                topology(builder -> builder.stream(PAYMENTS).groupByKey().count("counts"));
        Topology with = topology(
                builder -> builder.stream(PAYMENTS).groupByKey().count("counts").fromStart());
        try (TestDriver driver =
                TestDriver.create(topology(builder -> builder.stream(PAYMENTS).to(OUT)))) {
            driver.input(PAYMENTS).send("ann", 1L);
            driver.redeploy(without);
            driver.input(PAYMENTS).send("ann", 1L);
            driver.redeploy(without);
            driver.input(PAYMENTS).send("ann", 1L);

            assertThatThrownBy(() -> driver.redeploy(with))
                    .hasMessageContainingAll("'counts'", "added without fromStart()", "new name");
        }
        try (TestDriver driver = TestDriver.create(without)) {
            driver.input(PAYMENTS).send("ann", 1L);
            driver.redeploy(with);

            assertThat(rows(driver, "counts")).isEqualTo(Map.of("ann", 1L));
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

    @Test
    void anOpenSubscriptionIsResetWhenItsTableIsRebuiltAndSeesNoRowVanish() {
        try (TestDriver driver = TestDriver.create(before)) {
            driver.input(BALANCES).send("ann", 100L).send("bob", 200L);
            List<String> events = new CopyOnWriteArrayList<>();
            Disposable open = driver.view("balances")
                    .subscribe()
                    .map(ChangingTest::describe)
                    .filter(event -> !event.isEmpty())
                    .subscribe(events::add);
            await().until(() -> events.contains("ready"));

            driver.redeploy(
                    topology(builder -> builder.table("balances", BALANCES).revision(1)));
            await().until(() -> Collections.frequency(events, "ready") == 2);
            driver.input(BALANCES).send("bob", null);
            await().until(() -> events.contains("-bob"));
            open.dispose();

            assertThat(String.join(" ", events)).matches("initial ann bob ready (filled )+ann bob ready -bob");
        }
    }

    @Test
    void callsAreRepeatedOnlyWhenAskedAndEachRecordCountsOnceThroughACrash() {
        try (TestDriver driver =
                TestDriver.create(topology(builder -> builder.stream(PAYMENTS).to(OUT)))) {
            IntStream.range(0, 500).forEach(i -> driver.input(PAYMENTS).send("k" + i % 2, 1L));
            int[] calls = {0};
            driver.redeploy(topology(builder -> {
                KStream<String, Long> payments = builder.stream(PAYMENTS);
                payments.to(OUT);
                payments.peek((account, cents) -> {
                            if (++calls[0] == 300) {
                                driver.crashAndRestore();
                            }
                        })
                        .mapAsync((account, cents) -> Mono.just(cents * 2))
                        .withValueSerde(Serdes.Long())
                        .groupByKey()
                        .reduce("doubled", Long::sum)
                        .fromStartRepeatingCalls();
            }));

            assertThat(rows(driver, "doubled")).isEqualTo(Map.of("k0", 500L, "k1", 500L));
            assertThat(calls[0]).isGreaterThan(500);
            assertThat(driver.records(OUT)).hasSize(500);
        }
    }

    @Test
    void aFillWaitsForSlowCallsAndTriesAFailedOneAgain() {
        try (TestDriver driver = TestDriver.builder(
                        topology(builder -> builder.stream(PAYMENTS).to(OUT)))
                .scheduler(clock)
                .create()) {
            LongStream.rangeClosed(1, 100)
                    .forEach(cents -> driver.input(PAYMENTS).send("k" + cents % 2, cents));
            Sinks.Empty<Void> service = Sinks.empty();
            AtomicBoolean failed = new AtomicBoolean();
            driver.redeploy(topology(builder -> builder.stream(PAYMENTS)
                    .mapAsync((account, cents) -> cents == 40 && !failed.getAndSet(true)
                            ? Mono.<Long>error(new IllegalStateException("busy"))
                            : service.asMono().thenReturn(cents))
                    .onError(ErrorPolicy.retry())
                    .withValueSerde(Serdes.Long())
                    .groupByKey()
                    .reduce("paid", Long::sum)
                    .fromStartRepeatingCalls()));
            assertThat(driver.app().health().fills()).isNotEmpty();

            service.tryEmitEmpty();
            clock.advanceTimeBy(Duration.ofMinutes(1));

            assertThat(rows(driver, "paid")).isEqualTo(Map.of("k0", 2_550L, "k1", 2_500L));
        }
    }

    @Test
    void aTableAfterARateLimitIsFilledWithWhatHasBeenPassedOn() {
        try (TestDriver driver = TestDriver.create(topology(ChangingTest::slowBalances))) {
            driver.input(BALANCES).send("ann", 1L, 0).send("bob", 20L, 0).send("cy", 300L, 5_000);
            driver.input(BALANCES).send("ann", 2L, 5_001).send("bob", null, 5_002);
            driver.redeploy(topology(builder -> slowBalances(builder)
                    .groupBy((account, balance) -> "all", Serdes.String())
                    .reduce("total", Long::sum, (a, b) -> a - b)));
            assertThat(rows(driver, "total")).isEqualTo(Map.of("all", 21L));

            driver.input(BALANCES).send("di", 4_000L, 9_000);
            assertThat(rows(driver, "total")).isEqualTo(Map.of("all", 302L));
        }
    }

    @Test
    void aDerivedTableThatExpiresByTheWallClockIsFilledAndThenExpires() {
        try (TestDriver driver = TestDriver.builder(before).scheduler(clock).create()) {
            driver.input(BALANCES).send("ann", 1L);
            driver.redeploy(topology(builder -> builder.table("balances", BALANCES)
                    .materialize("recent")
                    .expireAfter(Duration.ofMinutes(1), TimeDomain.WALL_CLOCK)));
            assertThat(rows(driver, "recent")).isEqualTo(Map.of("ann", 1L));

            clock.advanceTimeBy(Duration.ofMinutes(2));
            assertThat(rows(driver, "recent")).isEmpty();
        }
    }

    @Test
    void anAggregationThatExpiresTakesInTheHistoryAsItHappened() {
        try (TestDriver driver =
                TestDriver.create(topology(builder -> builder.stream(PAYMENTS).to(OUT)))) {
            driver.input(PAYMENTS)
                    .send("ann", 1L, 0)
                    .send("bob", 1L, 10)
                    .send("ann", 1L, 5_000)
                    .send("ann", 1L, 5_500);
            driver.redeploy(topology(builder -> builder.stream(PAYMENTS)
                    .groupByKey()
                    .count("recent")
                    .expireAfter(Duration.ofSeconds(1), TimeDomain.STREAM_TIME)
                    .fromStart()));

            assertThat(rows(driver, "recent")).isEqualTo(Map.of("ann", 2L));
        }
    }

    @Test
    void aSumOverWindowsStartsWithThemOrIsFilledFromThoseThatAreLeftWithConsent() {
        try (TestDriver driver = TestDriver.builder(
                        topology(builder -> builder.stream(PAYMENTS).to(OUT)))
                .settings(settings -> settings.set("table.accept.gap", "accepted"))
                .create()) {
            driver.input(PAYMENTS).send("ann", 1L, 0);
            driver.redeploy(overWindows("first"));
            driver.input(PAYMENTS).send("ann", 1L, 10).send("ann", 1L, 5_000).send("ann", 1L, 5_001);
            assertThat(rows(driver, "first")).isEqualTo(Map.of("ann", 3L));

            assertThatThrownBy(() -> driver.redeploy(overWindows("first", "second")))
                    .hasMessageContainingAll("'second' would not be whole", "table.accept.gap=second");

            driver.redeploy(overWindows("first", "accepted"));
            driver.input(PAYMENTS).send("ann", 1L, 5_002);
            assertThat(rows(driver, "first")).isEqualTo(Map.of("ann", 4L));
            assertThat(rows(driver, "accepted")).isEqualTo(Map.of("ann", 3L));
        }
    }

    @Test
    void aFilteredTableThatIsRemovedAndBroughtBackIsWhole() {
        Topology filtered = topology(builder -> builder.table("balances", BALANCES)
                .filter((account, balance) -> balance > 50)
                .materialize("large"));
        try (TestDriver driver = TestDriver.create(filtered)) {
            driver.input(BALANCES).send("ann", 100L).send("bob", 200L);
            driver.redeploy(before);
            driver.input(BALANCES).send("ann", 1L).send("cy", 300L);
            driver.redeploy(filtered);

            assertThat(rows(driver, "large")).isEqualTo(Map.of("bob", 200L, "cy", 300L));
        }
    }

    private static KTable<String, Long> slowBalances(Topology.Builder builder) {
        return builder.table("balances", BALANCES).rateLimit("slow", Duration.ofSeconds(1), TimeDomain.STREAM_TIME);
    }

    private static Topology overWindows(String... sums) {
        return topology(builder -> {
            GroupedTable<String, Long> groups = builder.stream(PAYMENTS)
                    .groupByKey()
                    .windowedBy(Windows.tumbling(Duration.ofSeconds(1)).withRetention(Duration.ofSeconds(1)))
                    .count("seconds")
                    .groupBy((window, count) -> window.key(), Serdes.String());
            for (String sum : sums) {
                groups.reduce(sum, Long::sum, (a, b) -> a - b);
            }
        });
    }

    private static String describe(TableEvent<Object, Object> event) {
        if (event instanceof TableEvent.Reset<?, ?> reset) {
            return reset.reason();
        }
        if (event instanceof TableEvent.Upsert<?, ?> row) {
            return String.valueOf(row.key());
        }
        if (event instanceof TableEvent.Delete<?, ?> row) {
            return "-" + row.key();
        }
        return event instanceof TableEvent.Ready ? "ready" : "";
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
