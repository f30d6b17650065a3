package io.fluxstreams.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.TestInput;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.record.TopicDefinition;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.view.TableEvent;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.test.StepVerifier;

class EmbeddingTest {
    record Order(String customer, long cents) {}

    record Total(long cents, long orderCount) {}

    record Spender(String customer, long cents) {}

    enum Size {
        SMALL,
        LARGE
    }

    record Parcel(UUID id, Size size, List<Order> orders, Map<String, Instant> scans, BigDecimal weight) {}

    private static Sql shop() {
        Sql sql = Sql.create().execute("""
                CREATE STREAM orders (customer STRING, cents BIGINT)
                    WITH (KAFKA_TOPIC = 'orders', VALUE_FORMAT = 'JSON', PARTITIONS = 4);
                CREATE TABLE totals AS
                    SELECT customer, SUM(cents) AS cents, COUNT(*) AS order_count FROM orders GROUP BY customer;
                """);
        return sql;
    }

    static void start(Sql sql, Settings settings) {
        FluxStreams app = FluxStreams.create(sql.topology(), settings);
        FluxStreams.createTopics(settings, sql.topics()).then(app.start()).block();
    }

    @Test
    void aScriptIsATopologyWhoseTablesCanBeQueried() {
        Sql sql = shop();
        try (TestDriver driver = TestDriver.create(sql.topology())) {
            driver.input(sql.topic("orders", Void.class, Order.class)).send(null, new Order("ada", 250));
            FluxStreams app = driver.app();

            Flux<Total> total = sql.query(app, Total.class, "SELECT * FROM totals WHERE customer = ?", "ada");
            StepVerifier.create(total).expectNext(new Total(250, 1)).verifyComplete();
        }
        assertThat(sql.topics())
                .containsExactly(
                        new TopicDefinition("orders", 4, null, null, Map.of("cleanup.policy", "delete")),
                        new TopicDefinition("TOTALS", 4, "orders", null, Map.of("cleanup.policy", "compact")));
    }

    @Test
    void aSubscriptionGivesTheRowsAndThenTheirChanges() {
        Sql sql = shop();
        try (TestDriver driver = TestDriver.create(sql.topology())) {
            TestInput<Void, Order> orders = driver.input(sql.topic("orders", Void.class, Order.class));
            orders.send(null, new Order("ada", 250), 1).send(null, new Order("bob", 5), 1);
            FluxStreams app = driver.app();
            Row ada = Row.of(StructType.of(new Field("CUSTOMER", SqlType.STRING)), "ada");

            Flux<TableEvent<Object, Spender>> big =
                    sql.subscribe(app, Spender.class, "SELECT * FROM totals WHERE cents > 100 EMIT CHANGES");
            StepVerifier.create(big)
                    .expectNext(new TableEvent.Reset<>("initial"))
                    .expectNext(new TableEvent.Upsert<>(ada, new Spender("ada", 250), 1))
                    .expectNext(new TableEvent.Ready<>())
                    .then(() -> orders.send(null, new Order("ada", -200), 2))
                    .expectNext(new TableEvent.Delete<>(ada))
                    .thenCancel()
                    .verify(Duration.ofSeconds(30));
        }
    }

    @Test
    void theDslReadsWhatSqlWrites() {
        Sql sql = shop();
        Topology.Builder builder = Topology.builder();
        sql.addTo(builder);
        KTable<String, Total> totals = builder.table("totals", sql.topic("totals", String.class, Total.class));
        KStream<Object, Order> large = sql.select(builder, Order.class, "SELECT * FROM orders WHERE cents > ?", 100);
        List<Order> seen = new ArrayList<>();
        large.foreach((key, order) -> seen.add(order));

        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(sql.topic("orders", Void.class, Order.class))
                    .send(null, new Order("ada", 250))
                    .send(null, new Order("ada", 5));

            StepVerifier.create(driver.view(totals).get("ada"))
                    .expectNext(new Total(255, 2))
                    .verifyComplete();
            assertThat(seen).containsExactly(new Order("ada", 250));
        }
    }

    @Test
    void sqlReadsTheDslsStreamsAndTables() {
        record Customer(String country) {}
        Topic<Long, Order> orderTopic = Topic.of("orders", Serdes.Long(), JsonSerde.of(Order.class));
        Topic<String, Customer> customerTopic = Topic.of("customers", Serdes.String(), JsonSerde.of(Customer.class));
        Topology.Builder builder = Topology.builder();
        KStream<Long, Order> orders = builder.stream(orderTopic);
        KTable<String, Customer> customers = builder.table("customers", customerTopic);

        Sql sql = Sql.create()
                .source("orders", orders, "id", Long.class, Order.class)
                .source("customers", customers, "name", String.class, Customer.class)
                .bind("least", 100)
                .execute("""
                        CREATE TABLE by_country WITH (PARTITIONS = 4) AS
                            SELECT country, SUM(cents) AS cents FROM orders JOIN customers ON customer = name
                            WHERE cents >= :least GROUP BY country
                        """);
        sql.addTo(builder);

        try (TestDriver driver =
                TestDriver.builder(builder.build()).partitions(3).create()) {
            driver.input(customerTopic).send("ada", new Customer("UK"), 0).send("bob", new Customer("UK"), 0);
            driver.input(orderTopic)
                    .send(1L, new Order("ada", 100), 1)
                    .send(2L, new Order("bob", 200), 2)
                    .send(3L, new Order("bob", 99), 3);

            assertThat(sql.query(driver.app(), Long.class, "SELECT cents FROM by_country")
                            .toIterable())
                    .containsExactly(300L);
            assertThat(sql.describe("EXPLAIN CTAS_BY_COUNTRY").toString()).contains("Writes: BY_COUNTRY");

            Topology.Builder later = Topology.builder();
            Sql.create()
                    .source("customers", later.table("customers", customerTopic), "name", String.class, Customer.class)
                    .execute("CREATE TABLE added AS SELECT * FROM customers")
                    .addTo(later);
            assertThatThrownBy(() -> driver.redeploy(later.build())).hasMessageContaining("table.accept.gap=ADDED");
        }
    }

    @Test
    void nestedRecordsGoThroughAndBack() {
        Sql sql = Run.json().execute("""
                CREATE STREAM parcels (id STRING, size STRING, orders ARRAY<STRUCT<customer STRING, cents INT>>,
                                       scans MAP<STRING, TIMESTAMP>, weight DECIMAL(4, 1));
                CREATE STREAM copy AS SELECT * FROM parcels""");
        Parcel parcel = new Parcel(
                new UUID(1, 2),
                Size.LARGE,
                List.of(new Order("ada", 1)),
                Map.of("in", Instant.EPOCH),
                new BigDecimal("2.5"));
        try (Run run = new Run(sql, 1)) {
            run.driver.input(sql.topic("parcels", Void.class, Parcel.class)).send(null, parcel);

            assertThat(run.driver.records(sql.topic("copy", Void.class, Parcel.class)))
                    .extracting(StreamRecord::value)
                    .containsExactly(parcel);
        }
    }

    @Test
    void classesThatDoNotFitAreRefusedBeforeAnyRecord() {
        Sql sql = shop();

        assertThatThrownBy(() -> sql.topic("totals", String.class, Spender.class))
                .hasMessageContaining("Spender.customer must match one of the columns [CENTS, ORDER_COUNT]");
        assertThatThrownBy(() -> sql.topic("totals", Long.class, Total.class))
                .hasMessageContaining("the column CUSTOMER is STRING");
        assertThatThrownBy(() -> sql.bind("x", new Object())).hasMessageContaining("SQL has no type for");
    }
}
