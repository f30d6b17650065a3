package io.fluxstreams.samples.orders;

import static io.fluxstreams.aggregate.Aggregations.summingLong;

import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** What becomes of an order. All three topics are keyed by the customer's id. */
final class OrderTopology {
    static final Topic<String, Order> ORDERS = Topic.of("orders", Serdes.String(), JsonSerde.of(Order.class));
    static final Topic<String, Customer> CUSTOMERS =
            Topic.of("orders-customers", Serdes.String(), JsonSerde.of(Customer.class));

    /** Read as text, since what could not be read as an order ends up here too. */
    static final Topic<String, String> DEAD_LETTERS = Topic.of("orders-dead-letters", Serdes.String(), Serdes.String());

    private static final Serde<Outcome> OUTCOME = JsonSerde.of(Outcome.class);

    /** About a minute of retries. An order that is still being tried at a shutdown is left for the next owner. */
    private static final AsyncOptions PRICING = AsyncOptions.defaults()
            .withConcurrency(64)
            .withOverlappingKeys()
            .withTimeout(Duration.ofSeconds(5))
            .withRetry(Retry.backoff(40, Duration.ofMillis(20))
                    .maxBackoff(Duration.ofSeconds(2))
                    .filter(PriceClient::mayPass));

    private static final Windows MINUTES = Windows.tumbling(Duration.ofMinutes(1))
            .withGrace(Duration.ofMinutes(15))
            .withRetention(Duration.ofHours(1));

    private OrderTopology() {}

    /** Builds the topology around a call that gives the price of one unit of a product, in cents. */
    static Topology build(Function<String, Mono<Long>> prices) {
        Topology.Builder builder = Topology.builder();
        KTable<String, Customer> customers = builder.table("customers", CUSTOMERS);

        KStream<String, Sale> sales = builder.stream(ORDERS)
                .mapAsync((id, order) -> prices.apply(order.product()).map(order::costAt), PRICING)
                .leftJoin(customers, Sale::of);

        sales.groupByKey()
                .aggregate("customer-totals", Aggregation.of(Totals::none, Totals::plus, JsonSerde.of(Totals.class)));

        sales.groupBy((id, sale) -> sale.customer().region(), Serdes.String())
                .windowedBy(MINUTES)
                .aggregate("revenue-per-minute", summingLong(Sale::cents));

        KStream<String, String> deadLetters = builder.stream(DEAD_LETTERS);
        deadLetters.groupByKey().count("unpriced-orders");

        byOrder("priced", sales.mapRecords(Outcome::ofSale))
                .merge(byOrder("failed", deadLetters.mapRecords(Outcome::ofDeadLetter)))
                .toTable("order-outcomes")
                .expireAfter(Duration.ofMinutes(10), TimeDomain.WALL_CLOCK);
        return builder.build();
    }

    /** The two kinds of outcome meet only after this, so dead letters stay out of the tasks that price orders. */
    private static KStream<String, Outcome> byOrder(String name, KStream<String, Outcome> outcomes) {
        return outcomes.withKeySerde(Serdes.String()).withValueSerde(OUTCOME).repartition(name);
    }

    /** A priced order. */
    record Sale(Customer customer, long cents) {
        /** An inner join would drop the order of an unknown customer. Failing makes it a dead letter. */
        static Sale of(long cents, @Nullable Customer customer) {
            if (customer == null) {
                throw new IllegalArgumentException("The order's key is not in the table of customers.");
            }
            return new Sale(customer, cents);
        }
    }

    /** What one customer has bought. */
    record Totals(String name, String region, long orders, long cents) {
        static Totals none() {
            return new Totals("", "", 0, 0);
        }

        Totals plus(Sale sale) {
            Customer customer = sale.customer();
            return new Totals(customer.name(), customer.region(), orders + 1, cents + sale.cents());
        }
    }
}
