package io.fluxstreams.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.Blueprints;
import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.WindowedTable;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.engine.Engine;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.TopicEncoder;
import io.fluxstreams.internal.plan.LogicalPlan;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.store.ViewSpec;
import io.fluxstreams.internal.task.TaskSettings;
import io.fluxstreams.internal.view.SerializedTable.ReadOptions;
import io.fluxstreams.internal.view.TableViews;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.table.Indexed;
import io.fluxstreams.table.SortOrder;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableUnavailableException;
import io.fluxstreams.view.TableView;
import io.fluxstreams.window.Windows;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Reading one's own writes, with the tasks' commits let through one at a time. */
class ReceiptsTest {
    private static final Topic<String, String> ORDERS = Topic.of("orders", Serdes.String(), Serdes.String());
    private static final Topic<String, String> CUSTOMERS = Topic.of("customers", Serdes.String(), Serdes.String());
    private static final Topic<String, Long> TOTALS = Topic.of("totals", Serdes.String(), Serdes.Long());

    private final Topology.Builder builder = Topology.builder();
    private MemoryEngine engine;
    private TableViews views;

    @Test
    void waitsAcrossSeveralRepartitionsAndTheUsersOwnTopic() {
        builder.table("orders", ORDERS)
                .groupBy((order, customer) -> customer, Serdes.String())
                .count("by-customer")
                .groupBy((customer, count) -> customer.substring(0, 1), Serdes.String())
                .reduce("by-initial", Long::sum, (sum, count) -> sum - count)
                .to(TOTALS);
        builder.globalTable("totals", TOTALS);
        start(1 << 20);
        for (long count = 1; count <= 6; count++) {
            Receipt receipt = send(ORDERS, "o" + count, "a" + count % 2);
            assertThat(read(count % 2 == 0 ? "totals" : "by-initial", receipt)).isEqualTo(Map.of("a", count));
        }
    }

    @Test
    void waitsForAFanOutThatTakesManyCommitsAlsoAcrossACrash() {
        builder.table("orders", ORDERS)
                .join(
                        "named",
                        builder.table("customers", CUSTOMERS),
                        (order, customer) -> customer,
                        (customer, name) -> name,
                        Serdes.String())
                .groupBy((order, name) -> name, Serdes.String())
                .count("by-name");
        start(16 << 10);
        send(CUSTOMERS, "c", "name0");
        Receipt last = null;
        // A multiple of the page, so that the fan-out's last step finds nobody to notify.
        for (int order = 0; order < 1920; order++) {
            last = send(ORDERS, "o" + order, "c");
        }
        assertThat(read("named", last)).containsEntry("o1919", "name0");
        engine.commit();
        for (int round = 1; round <= 3; round++) {
            Receipt receipt = send(CUSTOMERS, "c", "name" + round);
            if (round == 2) {
                IntStream.range(0, 3).forEach(commit -> engine.commitOne());
                engine.crash(true);
            }
            assertThat(read("by-name", receipt)).containsEntry("name" + round, 1920L);
        }
    }

    @Test
    void waitsForTheIndexAndRankingOfAManyToManyJoinAlsoAcrossACrash() {
        KTable<String, Long> counts = builder.table("orders", ORDERS)
                .joinMany(
                        "pairs",
                        builder.table("customers", CUSTOMERS),
                        JoinOn.of((order, city) -> city, (customer, city) -> city, Serdes.String()),
                        (left, right) -> left,
                        Serdes.String())
                .groupBy((pair, city) -> city, Serdes.String())
                .count("counts");
        counts.index("by-count", (city, count) -> count, SortOrder.longs());
        counts.top("top", 1, (city, count) -> count, SortOrder.longs());
        start(16 << 10);
        IntStream.range(0, 500).forEach(order -> send(ORDERS, "o" + order, "rome"));
        engine.commit();
        for (long round = 1; round <= 4; round++) {
            Receipt receipt = send(CUSTOMERS, "c" + round, "rome");
            if (round > 2) {
                IntStream.range(0, 3).forEach(commit -> engine.commitOne());
                engine.crash(true);
            }
            long count = 500 * round;
            if (round % 2 == 0) {
                assertThat(read("by-count", receipt)).isEqualTo(Map.of(new Indexed<>(count, "rome"), count));
            } else {
                assertThat(read("top", receipt)).isEqualTo(Map.of("all", List.of(new KeyValue<>("rome", count))));
            }
        }
    }

    @Test
    void followsEveryReadOfATopic() {
        builder.table("orders", ORDERS);
        builder.stream(ORDERS)
                .groupBy((order, customer) -> customer, Serdes.String())
                .count("counts");
        start(1 << 20);
        assertThat(read("counts", send(ORDERS, "o1", "ann"))).isEqualTo(Map.of("ann", 1L));
        assertThat(read("orders", send(ORDERS, "o1", "bob"))).isEqualTo(Map.of("o1", "bob"));
    }

    @Test
    void aRecordThatIsFilteredOutHasTakenEffect() {
        builder.stream(ORDERS)
                .filter((order, customer) -> !customer.isEmpty())
                .groupBy((order, customer) -> customer, Serdes.String())
                .count("counts");
        start(1 << 20);
        assertThat(read("counts", send(ORDERS, "o1", ""))).isEmpty();
    }

    @Test
    void lookupsAndSubscriptionsWaitAndStopAtTheirDeadline() throws Exception {
        KTable<String, Long> counts = builder.stream(ORDERS)
                .groupBy((order, customer) -> customer, Serdes.String())
                .count("counts");
        try (TestDriver driver =
                TestDriver.builder(builder.build()).partitions(3).create()) {
            driver.holdCommits();
            TableView<String, Long> view = driver.view(counts);
            for (int order = 0; order < 5; order++) {
                view = view.after(driver.app().send(ORDERS, "o" + order, "ann").block());
            }
            TableView<String, Long> impatient = view.withDeadline(Duration.ofMillis(30));
            for (Flux<?> read : List.of(impatient.get("ann").flux(), impatient.scan(), impatient.subscribe())) {
                assertThatThrownBy(read::blockFirst)
                        .isInstanceOf(TableUnavailableException.class)
                        .hasMessageContaining("has not taken effect in table 'counts' within 30 ms");
            }
            view = view.withDeadline(Duration.ofMinutes(1));
            CompletableFuture<Long> count = view.get("ann").toFuture();
            Map<String, Long> copy = new HashMap<>();
            CompletableFuture<?> ready = view.subscribe()
                    .doOnNext(event -> event.applyTo(copy))
                    .any(event -> event instanceof TableEvent.Ready)
                    .toFuture();
            driver.commit();
            assertThat(count.get()).isEqualTo(5);
            ready.get();
            assertThat(copy).isEqualTo(Map.of("ann", 5L));
        }
    }

    @Test
    void refusesAReceiptThatCannotBeFollowed() {
        builder.table("customers", CUSTOMERS);
        builder.table("orders", ORDERS)
                .rateLimit("slowly", Duration.ofMinutes(1), TimeDomain.STREAM_TIME)
                .materialize("limited");
        builder.stream(TOTALS)
                .groupByKey()
                .windowedBy(Windows.tumbling(Duration.ofMinutes(1))
                        .withGrace(Duration.ZERO)
                        .finalResults())
                .count("minutes")
                .groupBy((window, count) -> window.key(), Serdes.String())
                .count("closed");
        start(1 << 20);
        Receipt order = send(ORDERS, "o1", "ann");
        Receipt total = new Receipt("totals", 0, 0);
        assertThatThrownBy(() -> read("customers", order)).hasMessageContaining("do not change table 'customers'");
        assertThatThrownBy(() -> read("limited", order)).hasMessageContaining("rateLimit 'slowly' holds records back");
        assertThatThrownBy(() -> read("closed", total)).hasMessageContaining("window 'minutes' holds records back");
        assertThatThrownBy(() -> read("orders", new Receipt("orders", 3, 0))).hasMessageContaining("partition 3");
        assertThat(read("orders", order)).isEqualTo(Map.of("o1", "ann"));
    }

    /**
     * Only one partition goes beyond the first minute, so no window closes until the others are idle, or have come as far.
     * The second windows stay behind the first for good, and the table is whole all the same.
     */
    @ParameterizedTest
    @CsvSource({"quiet, false", "quiet, true", "crash, false", "crash, true", "traffic, false", "traffic, true"})
    void aFillIsFollowedUntilTimeHasFollowedIt(String circumstance, boolean twice) {
        Windows minutes =
                Windows.tumbling(Duration.ofMinutes(1)).withGrace(Duration.ZERO).finalResults();
        WindowedTable<String, Long> windows = builder.stream(ORDERS)
                .groupBy((order, customer) -> customer, Serdes.String())
                .windowedBy(minutes)
                .count("minutes");
        if (twice) {
            windows = windows.toStream()
                    .groupBy((window, count) -> window.key(), Serdes.String())
                    .windowedBy(minutes)
                    .count("again");
        }
        windows.groupBy((window, count) -> window.key(), Serdes.String()).count("closed");
        VirtualTimeScheduler clock = VirtualTimeScheduler.getOrSet();
        try {
            clock.advanceTimeBy(Duration.ofDays(1));
            start(1 << 20, config("30000").taskSettings(), clock);
            engine.holdCommits(false);
            List<Receipt> ends = new ArrayList<>();
            IntStream.range(0, 3).forEach(partition -> ends.add(sendTo(partition, "ann", 0)));
            IntStream.rangeClosed(1, 4).forEach(minute -> ends.add(sendTo(0, "ann", minute * 60_000L)));
            ends.add(sendTo(0, "ann", 270_000));
            TableView<Object, Object> closed = views.view(spec("closed"));

            CompletableFuture<Map<Object, Object>> rows = views.table(ViewSpec.of(spec("closed")))
                    .awaitProcessed(new ReadOptions(false, Duration.ofHours(1), ends))
                    .then(closed.scan().collectMap(Row::key, Row::value))
                    .toFuture();
            for (int second = 0; second < 300 && !rows.isDone(); second++) {
                if (circumstance.equals("crash") && second == 20) {
                    engine.crash(true);
                } else if (circumstance.equals("traffic")) {
                    sendTo(1, "bob", Math.min(second * 4_000L, 270_000));
                }
                clock.advanceTimeBy(Duration.ofSeconds(1));
            }

            assertThat(rows.getNow(Map.of())).containsEntry("ann", 4L);
        } finally {
            VirtualTimeScheduler.reset();
        }
    }

    @Test
    void aTokenKeepsItsLayoutAndNoDamagedOneIsRead() {
        Receipt receipt = new Receipt("orders", 2, 1_800_000_000_000_000_001L);
        String token = receipt.token();
        assertThat(Base64.getUrlDecoder().decode(token)).startsWith('F', 'X', 'R', 1, 0, 0, 0, 2);
        assertThat(Receipt.fromToken(token)).isEqualTo(receipt);
        Receipt longest = new Receipt("t".repeat(249), Integer.MAX_VALUE, 0);
        assertThat(Receipt.fromToken(longest.token())).isEqualTo(longest);
        List<String> damaged = new ArrayList<>(List.of(
                token + "=",
                "é",
                "A".repeat(100_000),
                new Receipt("a\nb", 0, 0).token(),
                new Receipt("a", -1, 0).token(),
                new Receipt("a", 0, Long.MAX_VALUE).token()));
        for (int i = 0; i < token.length() - 1; i++) {
            damaged.add(token.substring(0, i));
            damaged.add(token.substring(0, i) + (token.charAt(i) == 'A' ? 'B' : 'A') + token.substring(i + 1));
        }
        damaged.forEach(text -> assertThatThrownBy(() -> Receipt.fromToken(text))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("not a receipt's token"));
    }

    private TableSpec<?, ?, ?> spec(String table) {
        return engine.tables().plan().tables().stream()
                .filter(spec -> spec.name().equals(table))
                .findFirst()
                .orElseThrow();
    }

    private Map<Object, Object> read(String table, Receipt receipt) {
        TableView<Object, Object> view = views.view(spec(table));
        return commitUntil(() ->
                view.after(receipt).withDeadline(Duration.ofHours(1)).scan().collectMap(Row::key, Row::value));
    }

    /** Lets the reader look after every commit, and commits no more once it has its answer. */
    private Map<Object, Object> commitUntil(Supplier<Mono<Map<Object, Object>>> reader) {
        VirtualTimeScheduler clock = VirtualTimeScheduler.getOrSet();
        try {
            CompletableFuture<Map<Object, Object>> rows = reader.get().toFuture();
            while (!rows.isDone()) {
                assertThat(engine.commitOne())
                        .as("the read waits, but no commit is left")
                        .isTrue();
                clock.advanceTimeBy(Duration.ofMillis(100));
            }
            return rows.join();
        } finally {
            VirtualTimeScheduler.reset();
        }
    }

    private Receipt send(Topic<String, String> topic, String key, String value) {
        Engine.Written written =
                engine.append(new TopicEncoder<>(topic, name -> 3).encode(StreamRecord.of(key, value, 0)));
        return new Receipt(topic.name(), written.partition().partition(), written.offset());
    }

    private Receipt sendTo(int partition, String customer, long time) {
        byte[] text = customer.getBytes(StandardCharsets.UTF_8);
        Engine.Written written = engine.append(new OutputRecord(ORDERS.name(), partition, time, text, text, null));
        return new Receipt(ORDERS.name(), partition, written.offset());
    }

    private static EngineConfig config(String idleAfter) {
        return EngineConfig.of(Settings.builder("test", "localhost:9092")
                .set("time.idle.after.ms", idleAfter)
                .build());
    }

    private LogicalPlan plan() {
        return Blueprints.of(builder.build());
    }

    private void start(long bufferBytes) {
        start(bufferBytes, config("0").taskSettings().withoutDelays(), VirtualTimeScheduler.create());
    }

    private void start(long bufferBytes, TaskSettings settings, VirtualTimeScheduler clock) {
        engine = new MemoryEngine(
                plan(),
                new MemoryEngine.Setup(
                        "test", settings, 1 << 20, bufferBytes, clock, new SimpleMeterRegistry(), topic -> 3));
        engine.start().subscribe();
        engine.holdCommits(true);
        views = new TableViews(engine.tables());
    }
}
