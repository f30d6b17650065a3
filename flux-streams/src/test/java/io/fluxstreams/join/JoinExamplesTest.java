package io.fluxstreams.join;

import static io.fluxstreams.join.Fixtures.OUT;
import static io.fluxstreams.join.Fixtures.TEXT;
import static io.fluxstreams.join.Fixtures.lines;
import static io.fluxstreams.join.Fixtures.topic;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.GlobalKTable;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.KeyPartitioner;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.time.Duration;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;

/** The examples of the manual's page on joins. */
class JoinExamplesTest {
    record Order(String customer, String currency, long cents) {}

    record Customer(String name) {}

    record Sale(Order order, Customer customer) {}

    private final Topic<String, Order> orderTopic = Topic.of("orders", TEXT, JsonSerde.of(Order.class));
    private final Topic<String, Customer> customerTopic = Topic.of("customers", TEXT, JsonSerde.of(Customer.class));
    private final Topic<String, Double> rateTopic = Topic.of("rates", TEXT, Serdes.Double());
    private final Serde<Sale> saleSerde = JsonSerde.of(Sale.class);
    private final Order order = new Order("c1", "CHF", 100);
    private final Customer customer = new Customer("Acme");
    private final Topology.Builder builder = Topology.builder();

    @Test
    void aStreamAndATable() {
        KTable<String, Customer> customers = builder.table("customers", customerTopic);
        KStream<String, Sale> sales = builder.stream(orderTopic)
                .selectKey((id, order) -> order.customer(), Serdes.String())
                .join(customers, Sale::new);

        assertOneSale(sales);
    }

    @Test
    void aTableThatIsWrittenFromPython() {
        KTable<String, Customer> customers =
                builder.table("customers", customerTopic.partitionedBy(KeyPartitioner.LIBRDKAFKA));

        assertOneSale(builder.stream(orderTopic)
                .selectKey((id, order) -> order.customer(), Serdes.String())
                .join(customers, Sale::new));
    }

    @Test
    void rowsThatAreDatedBackAreThereForHistory() {
        KTable<String, Customer> customers =
                builder.table("customers", customerTopic.withTimestamps((id, row, written) -> 0));
        Topic<String, Customer> undated = Topic.of("undated", TEXT, customerTopic.valueSerde());
        KStream<String, Order> history = builder.stream(orderTopic);
        history.join(customers, (left, right) -> "dated back").to(OUT);
        history.join(builder.table("undated", undated), (left, right) -> "as written")
                .to(OUT);

        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.app().pause();
            driver.input(customerTopic).send("c1", customer, 9000);
            driver.input(undated).send("c1", customer, 9000);
            driver.input(orderTopic).send("c1", order, 1000);
            driver.app().resume();
            assertThat(lines(driver, OUT)).containsExactly("c1=dated back@1000");
        }
    }

    @Test
    void aStreamAndAGlobalTable() {
        GlobalKTable<String, Customer> customers = builder.globalTable("customers", customerTopic);
        KStream<String, Sale> sales =
                builder.stream(orderTopic).join(customers, (id, order) -> order.customer(), Sale::new);

        assertOneSale(sales);
    }

    @Test
    void aForeignKey() {
        KTable<String, Order> orders = builder.table("orders", orderTopic);
        KTable<String, Customer> customers = builder.table("customers", customerTopic);
        KTable<String, Sale> sales =
                orders.join("sales", customers, (id, order) -> order.customer(), Sale::new, saleSerde);

        assertOneSale(sales.toStream());
    }

    @Test
    void aVersionedTable() {
        KTable<String, Double> rates = builder.table("rates", rateTopic).versioned(Duration.ofHours(1));
        KStream<String, Long> converted = builder.stream(orderTopic)
                .selectKey((id, order) -> order.currency(), Serdes.String())
                .join(
                        rates,
                        (order, rate) -> Math.round(order.cents() * rate),
                        Grace.of("awaiting-rate", Duration.ofSeconds(5)));

        converted.mapValues((currency, cents) -> cents.toString()).to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(orderTopic).send("o1", order, 1000);
            driver.input(rateTopic).send("CHF", 1.5, 2000).send("CHF", 1.1, 500);
            driver.input(orderTopic).send("o2", order, 6000);
            assertThat(lines(driver, OUT)).containsExactly("CHF=110@1000");
        }
    }

    @Test
    void twoStreams() {
        Topic<String, String> paymentTopic = topic("payments");
        Topic<String, String> latePayments = topic("late-payments");

        KStream<String, Order> orders = builder.stream(orderTopic);
        KStream<String, String> payments = builder.stream(paymentTopic).onLate(late -> late.to(latePayments));
        JoinWindow window =
                JoinWindow.of(Duration.ofMinutes(15)).withBefore(Duration.ZERO).withGrace(Duration.ofMinutes(1));
        KStream<String, String> outcomes =
                orders.leftJoin("paid", payments, (order, payment) -> payment == null ? "unpaid" : "paid", window);

        outcomes.to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(orderTopic).send("o1", order, 0).send("o2", order, 0);
            driver.input(paymentTopic)
                    .send("o1", "card", 10)
                    .send("o3", "card", 1_000_000)
                    .send("o2", "card", 20);
            assertThat(lines(driver, OUT)).containsExactly("o1=paid@10", "o2=unpaid@0");
            assertThat(lines(driver, latePayments)).containsExactly("o2=card@20");
        }
    }

    private void assertOneSale(KStream<String, Sale> sales) {
        Topic<String, Sale> saleTopic = Topic.of("out", TEXT, saleSerde);
        sales.to(saleTopic);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(customerTopic).send("c1", customer, 1);
            driver.input(orderTopic).send("o1", order, 2);
            assertThat(driver.records(saleTopic))
                    .extracting(StreamRecord::value)
                    .containsExactly(new Sale(order, customer));
        }
    }
}
