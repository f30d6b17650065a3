package io.fluxstreams.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.process.Jvm;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableView;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** An aggregation of JSON on a real broker. To race it against the DSL, set -Dsql.race to a number of records. */
@Tag("slow")
class SqlOnKafkaTest {
    private static final int CUSTOMERS = 1_000;
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final LocalBroker broker = LocalBroker.shared();
    private final String id = "sql-" + UUID.randomUUID();

    @TempDir
    Path state;

    record Order(String customer, long cents, String note) {}

    record Total(long cents, long orders) {}

    /** The application, in a process of its own. */
    public static void main(String[] arguments) {
        FluxStreams.create(
                        sql(arguments[0], arguments[0]).topology(),
                        settings(arguments[0], arguments[1], Path.of(arguments[2])))
                .start()
                .subscribe();
        Jvm.awaitRelease();
    }

    @Test
    void anAggregationIsExactThroughAKill() {
        int count = 40_000;
        Sql sql = sql(id, id);
        Settings settings = settings(id, broker.bootstrapServers(), state);
        FluxStreams.createTopics(settings, sql.topics()).block();
        FluxStreams.createTopics(settings, sql.topics()).block();
        FluxStreams reader = reader(sql);
        try {
            TableView<String, Total> totals = reader.view("totals");
            try (Jvm child = Jvm.start(
                    List.of("-XX:TieredStopAtLevel=1"),
                    SqlOnKafkaTest.class,
                    List.of(id, broker.bootstrapServers(), state.toString()),
                    line -> {},
                    line -> {})) {
                send(reader, 0, count / 4);
                awaitOrders(totals, 1);
                send(reader, count / 4, count / 2);
                child.kill();
            }
            send(reader, count / 2, count);
            FluxStreams app = FluxStreams.create(sql.topology(), settings);
            try {
                app.start().block(PATIENCE);
                awaitOrders(totals, count);

                Map<String, Total> expected = IntStream.range(0, count)
                        .mapToObj(SqlOnKafkaTest::order)
                        .collect(Collectors.toMap(
                                Order::customer, order -> new Total(order.cents(), 1), SqlOnKafkaTest::sum));
                assertThat(totals.scan()
                                .collectMap(row -> row.key(), row -> row.value())
                                .block())
                        .isEqualTo(expected);
                assertThat(sql.query(app, Total.class, "SELECT * FROM totals WHERE customer = ?", "c7")
                                .blockLast())
                        .isEqualTo(expected.get("c7"));
            } finally {
                app.stop().block();
            }
        } finally {
            reader.stop().block();
        }
    }

    @Test
    void aTotalOfARankingHasItsRowBeforeAnyInput() {
        Sql sql = Sql.create()
                .bind("in", id + "-orders")
                .bind("out", id + "-totals")
                .execute("""
                SET 'sql.semantics' = 'standard';
                CREATE STREAM orders (customer STRING, cents BIGINT)
                    WITH (KAFKA_TOPIC = :in, VALUE_FORMAT = 'JSON', PARTITIONS = 2);
                CREATE TABLE totals WITH (KAFKA_TOPIC = :out) AS
                    SELECT COALESCE(MIN(cents), 0) AS cents, COUNT(*) AS orders
                    FROM (SELECT cents FROM orders ORDER BY cents DESC LIMIT 3)
                """);
        Settings settings = settings(id, broker.bootstrapServers(), state);
        FluxStreams.createTopics(settings, sql.topics()).block();
        FluxStreams app = FluxStreams.create(sql.topology(), settings);
        try {
            app.start().block(PATIENCE);
            Mono<Total> total = sql.query(app, Total.class, "SELECT cents, orders FROM totals")
                    .next();
            await().atMost(PATIENCE)
                    .ignoreExceptions()
                    .untilAsserted(() -> assertThat(total.block()).isEqualTo(new Total(0, 0)));
            send(app, 0, 100);
            await().atMost(PATIENCE)
                    .untilAsserted(() -> assertThat(total.block()).isEqualTo(new Total(97, 3)));
        } finally {
            app.stop().block();
        }
    }

    /** Prints the rates of both, in turns. */
    @Test
    @EnabledIfSystemProperty(named = "sql.race", matches = "[0-9]+")
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    void race() {
        int count = Integer.getInteger("sql.race");
        FluxStreams.createTopics(
                        settings(id, broker.bootstrapServers(), state),
                        sql(id, id).topics())
                .block();
        FluxStreams writer = reader(sql(id, id));
        send(writer, 0, count);
        writer.stop().block();
        for (int round = 0; round < 8; round++) {
            boolean inSql = round % 4 == 0 || round % 4 == 3;
            String run = id + "-" + round;
            Sql sql = sql(id, run);
            Settings settings = settings(run, broker.bootstrapServers(), state);
            FluxStreams.createTopics(settings, sql.topics()).block();
            FluxStreams reader = reader(sql);
            FluxStreams app = FluxStreams.create(inSql ? sql.topology() : byHand(run), settings);
            try {
                app.start().block(PATIENCE);
                long start = System.nanoTime();
                assertThat(awaitOrders(reader.view("totals"), count)).isEqualTo(count);
                System.out.printf(
                        "%s: %,.0f records/s%n", inSql ? "SQL" : "DSL", count * 1e9 / (System.nanoTime() - start));
            } finally {
                Mono.when(app.stop(), reader.stop()).block();
            }
        }
    }

    private Topology byHand(String run) {
        Serde<Total> totals = JsonSerde.of(Total.class);
        Topology.Builder builder = Topology.builder();
        builder.stream(orders())
                .groupBy((key, order) -> order.customer(), Serdes.String())
                .aggregate(
                        "totals",
                        Aggregation.of(
                                        () -> new Total(0, 0),
                                        (Total total, Order order) ->
                                                new Total(total.cents() + order.cents(), total.orders() + 1),
                                        totals)
                                .withCommutativeMerge(SqlOnKafkaTest::sum))
                .to(Topic.of(run + "-totals", Serdes.String(), totals));
        return builder.build();
    }

    private static Sql sql(String input, String output) {
        return Sql.create()
                .bind("in", input + "-orders")
                .bind("out", output + "-totals")
                .execute("""
                CREATE STREAM orders (customer STRING, cents BIGINT, note STRING)
                    WITH (KAFKA_TOPIC = :in, VALUE_FORMAT = 'JSON', PARTITIONS = 2);
                CREATE TABLE totals WITH (KAFKA_TOPIC = :out) AS
                    SELECT customer, SUM(cents) AS cents, COUNT(*) AS orders FROM orders GROUP BY customer
                """);
    }

    private static Settings settings(String id, String brokers, Path state) {
        return Settings.builder(id, brokers).stateDir(state).build();
    }

    /** Another application, which keeps the committed results. */
    private FluxStreams reader(Sql sql) {
        Topology.Builder builder = Topology.builder();
        builder.table("totals", sql.topic("totals", String.class, Total.class));
        FluxStreams reader = FluxStreams.create(
                builder.build(), settings("reader-" + UUID.randomUUID(), broker.bootstrapServers(), state));
        reader.start().block(PATIENCE);
        return reader;
    }

    private Topic<String, Order> orders() {
        return Topic.of(id + "-orders", Serdes.String(), JsonSerde.of(Order.class));
    }

    private void send(FluxStreams app, int from, int to) {
        long now = System.currentTimeMillis();
        app.send(orders(), Flux.range(from, to - from).map(n -> StreamRecord.of("o" + n, order(n), now)))
                .blockLast(PATIENCE);
    }

    private static long awaitOrders(TableView<String, Total> totals, long least) {
        Map<String, Total> rows = new HashMap<>();
        long[] orders = {0};
        return totals.subscribe()
                .map(event -> {
                    if (event instanceof TableEvent.Upsert<String, Total> upsert) {
                        Total old = rows.put(upsert.key(), upsert.value());
                        orders[0] += upsert.value().orders() - (old == null ? 0 : old.orders());
                    }
                    return orders[0];
                })
                .filter(seen -> seen >= least)
                .blockFirst(PATIENCE);
    }

    private static Order order(int n) {
        return new Order("c" + n % CUSTOMERS, n % 977, "Leave it at the door");
    }

    private static Total sum(Total a, Total b) {
        return new Total(a.cents() + b.cents(), a.orders() + b.orders());
    }
}
