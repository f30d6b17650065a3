package io.fluxstreams.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.Branches;
import io.fluxstreams.FluxStreams;
import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.DeadLetter;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.error.Phase;
import io.fluxstreams.error.RecordFailedException;
import io.fluxstreams.processor.KeyValueStore;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.LongConsumer;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;
import reactor.test.scheduler.VirtualTimeScheduler;
import reactor.util.retry.Retry;

/** The examples of docs/dsl.md and docs/errors.md. */
class DslExamplesTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Order TEA = new Order("ann", "tea", 300, 1_000);
    private static final Order CAR = new Order("ann", "car", 900_000, 2_000);

    record Order(String customer, String item, long cents, long placedAt) {}

    private final Topic<String, Order> orders = Topic.of("orders", Serdes.String(), JsonSerde.of(Order.class));
    private final Topic<String, Order> large = Topic.of("large", Serdes.String(), JsonSerde.of(Order.class));
    private final Topic<String, Order> small = Topic.of("small", Serdes.String(), JsonSerde.of(Order.class));
    private final Topic<String, Long> totals = Topic.of("totals", Serdes.String(), Serdes.Long());
    private final Topology.Builder builder = Topology.builder();
    private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
    private final Prices prices = new Prices();
    private TestDriver driver;

    @AfterEach
    void close() {
        driver.close();
    }

    @Test
    void first() {
        Topic<String, Order> orders = Topic.of("orders", Serdes.String(), JsonSerde.of(Order.class));
        Topic<String, Long> totals = Topic.of("totals", Serdes.String(), Serdes.Long());

        Topology.Builder builder = Topology.builder();
        KTable<String, Long> spending = builder.stream(orders)
                .groupBy((id, order) -> order.customer(), Serdes.String())
                .aggregate("spending", Aggregations.summingLong(Order::cents));
        spending.to(totals);
        Topology topology = builder.build();

        driver = TestDriver.create(topology);
        driver.input(orders).send("1", TEA).send("2", CAR);
        assertThat(values(totals)).containsExactly(300L, 900_300L);
        assertThat(topology.describe()).hasToString("""
                stage 0
                  n0 source reads orders
                  n1 selectKey <- n0
                  n2 repartition spending <- n1 writes spending-repartition
                stage 1
                  r2 source reads spending-repartition
                  n3 aggregate spending <- r2 stores spending
                  n4 sink <- n3 writes totals
                """);
    }

    @Test
    void branches() {
        Branches<String, Order> bySize = builder.stream(
                        orders.withTimestamps((id, order, kafkaTime) -> order.placedAt()))
                .branch();
        bySize.when((id, order) -> order.cents() >= 100_000).to(large);
        bySize.otherwise().to(small);

        run();
        assertThat(driver.records(large)).containsExactly(StreamRecord.of("2", CAR, 2_000));
        assertThat(values(small)).containsExactly(TEA);
    }

    @Test
    void tables() {
        KTable<String, Long> openPerItem = builder.table("open-orders", orders)
                .expireAfter(Duration.ofDays(30), TimeDomain.WALL_CLOCK)
                .groupBy((id, order) -> order.item(), Serdes.String())
                .count("open-per-item");

        run();
        assertThat(driver.view(openPerItem).get("tea").block(PATIENCE)).isEqualTo(1);
        clock.advanceTimeBy(Duration.ofDays(30));
        assertThat(driver.view(openPerItem).get("tea").block(PATIENCE)).isZero();
    }

    @Test
    void aggregations() {
        record Stats(long orders, double meanCents) {}

        KTable<String, Stats> stats = builder.stream(orders)
                .groupBy((id, order) -> order.customer(), Serdes.String())
                .aggregate(
                        "stats",
                        Aggregations.combining(
                                Aggregations.counting(), Aggregations.averagingLong(Order::cents), Stats::new));

        run();
        assertThat(driver.view(stats).get("ann").block(PATIENCE)).isEqualTo(new Stats(2, 450_150));
    }

    @Test
    void anAggregationOfYourOwn() {
        Aggregation<Order, Long, Long> squares = Aggregation.of(
                        () -> 0L, (Long sum, Order order) -> sum + order.cents() * order.cents(), Serdes.Long())
                .withSubtract((sum, order) -> sum - order.cents() * order.cents())
                .withCommutativeMerge(Long::sum);

        KTable<String, Long> byCustomer = builder.table("orders", orders)
                .groupBy((id, order) -> order.customer(), Serdes.String())
                .aggregate("squares", squares);
        run();
        driver.input(orders).send("2", null);
        assertThat(driver.view(byCustomer).get("ann").block(PATIENCE)).isEqualTo(300 * 300);
    }

    @Test
    void cogroup() {
        Topic<String, Long> refunds = Topic.of("refunds", Serdes.String(), Serdes.Long());

        KTable<String, Long> owed = builder.stream(orders)
                .groupByKey()
                .cogroup(Aggregations.summingLong(Order::cents))
                .cogroup(builder.stream(refunds).groupByKey(), (sum, cents) -> sum - cents)
                .aggregate("owed");

        run();
        driver.input(refunds).send("1", 100L);
        assertThat(driver.view(owed).get("1").block(PATIENCE)).isEqualTo(200);
    }

    @Test
    void calls() {
        AsyncOptions patient = AsyncOptions.defaults()
                .withConcurrency(64)
                .withTimeout(Duration.ofSeconds(2))
                .withRetry(Retry.backoff(3, Duration.ofMillis(100)));

        builder.stream(orders)
                .mapAsync((id, order) -> prices.quote(order), patient)
                .to(totals);

        run();
        assertThat(values(totals)).containsExactly(300L, 900_000L);
    }

    @Test
    void transform() {
        builder.stream(orders)
                .transform(records -> records.buffer(100).concatMap(prices::quoteAll))
                .to(totals);

        run();
        assertThat(values(totals)).containsExactly(300L, 900_000L);
    }

    @Test
    void fluxes() {
        Flux<StreamRecord<String, Order>> bigOnes = builder.stream(orders)
                .filter((id, order) -> order.cents() >= 100_000)
                .toFlux();

        driver = TestDriver.create(builder.build());
        FluxStreams app = driver.app();
        Flux<Order> incoming = Flux.just(TEA, CAR);

        Flux<Receipt> receipts =
                app.send(orders, incoming.map(order -> StreamRecord.of(order.customer(), order, order.placedAt())));

        assertThat(receipts.count().block(PATIENCE)).isEqualTo(2);
        assertThat(bigOnes.blockFirst(PATIENCE).value()).isEqualTo(CAR);
    }

    static final Store<String, Long> UNBILLED = Store.of("unbilled", Serdes.String(), Serdes.Long());

    static final class Billing implements Processor<String, Order, String, Long> {
        @Override
        public void init(ProcessorContext<String, Long> context) {
            LongConsumer billAll = context.sweeper(UNBILLED, (row, now) -> {
                context.forward(StreamRecord.of(row.key(), row.value(), now));
                context.store(UNBILLED).delete(row.key());
            });
            context.schedule(Duration.ofHours(1), TimeDomain.WALL_CLOCK, billAll);
        }

        @Override
        public void process(StreamRecord<String, Order> record, ProcessorContext<String, Long> context) {
            KeyValueStore<String, Long> unbilled = context.store(UNBILLED);
            Long sofar = unbilled.get(record.key());
            unbilled.put(
                    record.key(), (sofar == null ? 0 : sofar) + record.value().cents());
        }
    }

    @Test
    void processor() {
        builder.stream(orders)
                .selectKey((id, order) -> order.customer(), Serdes.String())
                .process("billing", Billing::new, UNBILLED)
                .to(totals);

        run();
        clock.advanceTimeBy(Duration.ofHours(2));
        assertThat(values(totals)).containsExactly(900_300L);
    }

    @Test
    void wiring() {
        builder.wiring()
                .source("orders", orders)
                .processor("billing", List.of("orders"), Billing::new, UNBILLED)
                .sink("bills", List.of("billing"), totals);

        run();
        clock.advanceTimeBy(Duration.ofHours(2));
        assertThat(values(totals)).containsExactly(300L, 900_000L);
    }

    @Test
    void errors() {
        Settings settings = Settings.builder("shop", "localhost:9092")
                .errorPolicy(ErrorPolicy.deadLetter("shop-dead"))
                .build();

        builder.stream(orders).to(small);
        driver = TestDriver.builder(builder.build())
                .settings(unused -> settings.toBuilder())
                .create();
        driver.input(Topic.of("orders", Serdes.String(), Serdes.String())).send("1", "not JSON");
        assertThat(values(Topic.of("shop-dead", Serdes.String(), Serdes.String())))
                .containsExactly("not JSON");
    }

    @Test
    void errorRules() {
        ErrorPolicy policy = ErrorPolicy.deadLetter("shop-dead").when(SQLException.class, ErrorPolicy.retry());

        builder.stream(orders)
                .mapAsync((id, order) -> prices.quote(order))
                .named("quote")
                .onError(ErrorPolicy.retry())
                .to(totals);
        builder.lastOperator().named("export").onError(ErrorPolicy.fail());

        driver = TestDriver.builder(builder.build())
                .settings(settings -> settings.errorPolicy(policy))
                .create();
        driver.input(Topic.of("orders", Serdes.String(), Serdes.String())).send("1", "not JSON");
        FluxStreams app = driver.app();

        Flux<DeadLetter> all = app.deadLetters("shop-dead");
        Flux<DeadLetter> asked = app.replay("shop-dead", letter -> letter.phase() == Phase.READING);

        StepVerifier.create(asked.concatWith(all).map(DeadLetter::status))
                .expectNext(DeadLetter.Status.REQUESTED, DeadLetter.Status.REFUSED)
                .verifyComplete();
        assertThat(app.topology().toString()).contains("mapAsync quote", "sink export");
    }

    @Test
    void fatalErrors() {
        builder.stream(orders).to(small);
        driver = TestDriver.create(builder.build());
        FluxStreams app = driver.app();
        assertThatThrownBy(() -> driver.input(orders).send("1", TEA, -1)).isInstanceOf(RecordFailedException.class);

        Mono<Void> life = app.start().then(app.terminated());

        StepVerifier.create(life).expectError(RecordFailedException.class).verify(PATIENCE);
    }

    private void run() {
        driver = TestDriver.builder(builder.build()).scheduler(clock).create();
        driver.input(orders).send("1", TEA).send("2", CAR);
    }

    private <V> List<V> values(Topic<String, V> topic) {
        return driver.records(topic).stream().map(StreamRecord::value).toList();
    }

    private static final class Prices {
        Mono<Long> quote(Order order) {
            return Mono.just(order.cents());
        }

        Flux<StreamRecord<String, Long>> quoteAll(List<StreamRecord<String, Order>> records) {
            return Flux.fromIterable(records)
                    .map(record -> record.withValue(record.value().cents()));
        }
    }
}
