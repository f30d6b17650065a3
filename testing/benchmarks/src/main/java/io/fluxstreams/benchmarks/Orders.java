package io.fluxstreams.benchmarks;

import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.Topic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.state.KeyValueStore;

/**
 * An application as people write it. It parses JSON orders, joins each to one of 100,000 JSON customers with Zipf keys,
 * adds it to a mutable bean that holds a map, and writes that as JSON. Both engines use the same Jackson serdes.
 */
final class Orders implements Comparison {
    private static final int CUSTOMERS = 100_000;
    private static final String PREFIX = "customer-";
    private static final List<String> CATEGORIES =
            List.of("books", "clothes", "food", "games", "garden", "music", "sports", "tools");
    private static final List<String> COUNTRIES = List.of("BR", "DE", "FR", "IN", "JP", "US");

    private static final Serde<Order> ORDERS = JsonSerde.of(Order.class);
    private static final Serde<Customer> CUSTOMER_ROWS = JsonSerde.of(Customer.class);
    private static final Serde<Spending> SPENDING = JsonSerde.of(Spending.class);

    record Order(long id, String product, String category, int quantity, long cents) {}

    /** Its list makes it mutable, as far as an engine can tell. */
    record Customer(String name, String email, String country, int discountPercent, List<String> tags) {}

    record Sale(String category, String country, long cents) {
        static Sale of(Order order, Customer customer) {
            long cents = order.cents() * order.quantity() * (100 - customer.discountPercent()) / 100;
            return new Sale(order.category(), customer.country(), cents);
        }
    }

    static final class Spending {
        public String country = "";
        public long orders;
        public long cents;
        public TreeMap<String, Long> centsByCategory = new TreeMap<>();

        Spending add(Sale sale) {
            country = sale.country();
            orders++;
            cents += sale.cents();
            centsByCategory.merge(sale.category(), sale.cents(), Long::sum);
            return this;
        }
    }

    private final Zipf customers = new Zipf(CUSTOMERS);

    @Override
    public Event event(long index) {
        int product = Dice.uniform(~index, 5_000);
        Order order = new Order(
                index,
                "product-" + product,
                CATEGORIES.get(product % CATEGORIES.size()),
                1 + (int) (index % 5),
                199 + 3L * product);
        return Event.at(index, PREFIX + customers.rank(index), json(ORDERS, order));
    }

    @Override
    public List<Event> table() {
        return IntStream.range(0, CUSTOMERS)
                .mapToObj(id -> new Event(Event.bytes(PREFIX + id), json(CUSTOMER_ROWS, customer(id)), Event.START - 1))
                .toList();
    }

    @Override
    public boolean writesTable() {
        return true;
    }

    @Override
    public Consumer<Event> model(Tally expected) {
        Map<Integer, Spending> rows = new HashMap<>();
        return event -> {
            int id = Integer.parseInt(Event.text(event.keyOrEmpty()).substring(PREFIX.length()));
            Sale sale = Sale.of(ORDERS.deserializer().deserialize("", event.value()), customer(id));
            Spending row = rows.computeIfAbsent(id, first -> {
                Spending created = new Spending();
                expected.setAtEnd(event.keyOrEmpty(), () -> json(SPENDING, created));
                return created;
            });
            row.add(sale);
        };
    }

    @Override
    public Topology flux(Topics topics) {
        Topology.Builder builder = Topology.builder();
        var table = builder.table("customers", Topic.of(topics.table(), Serdes.String(), CUSTOMER_ROWS));
        builder.stream(Topic.of(topics.input(), Serdes.String(), ORDERS))
                .join(table, Sale::of)
                .groupByKey()
                .aggregate("spending", Aggregation.of(Spending::new, Spending::add, SPENDING))
                .to(Topic.of(topics.output(), Serdes.String(), SPENDING));
        return builder.build();
    }

    @Override
    public void peer(StreamsBuilder builder, Topics topics) {
        var table = builder.table(
                topics.table(), Consumed.with(Serdes.String(), CUSTOMER_ROWS), Materialized.as("customers"));
        builder.stream(topics.input(), Consumed.with(Serdes.String(), ORDERS))
                .join(table, Sale::of)
                .groupByKey()
                .aggregate(
                        Spending::new,
                        (key, sale, row) -> row.add(sale),
                        Materialized.<String, Spending, KeyValueStore<Bytes, byte[]>>as("spending")
                                .withKeySerde(Serdes.String())
                                .withValueSerde(SPENDING))
                .toStream()
                .to(topics.output(), Produced.with(Serdes.String(), SPENDING));
    }

    private static Customer customer(int id) {
        String name = Event.text(Dice.letters(-1L - id, 12));
        return new Customer(
                name,
                name + "@example.com",
                COUNTRIES.get(id % COUNTRIES.size()),
                id % 4 * 5,
                List.of(id % 3 == 0 ? "business" : "private", "since-" + (2000 + id % 25)));
    }

    private static <T> byte[] json(Serde<T> serde, T value) {
        return serde.serializer().serialize("", value);
    }
}
