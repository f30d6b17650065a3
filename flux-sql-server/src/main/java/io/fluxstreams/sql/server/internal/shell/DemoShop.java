package io.fluxstreams.sql.server.internal.shell;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Demo data: a table of customers, and a stream of orders that a thread of the shell keeps adding to. */
final class DemoShop {
    static final String FIRST_QUERY = """
            SELECT product, COUNT(*) AS orders, SUM(amount) AS revenue
            FROM orders GROUP BY product EMIT CHANGES;""";

    private static final Map<String, String> TOPICS =
            Map.of("CUSTOMERS", "flux-demo-customers", "ORDERS", "flux-demo-orders");

    private static final String CUSTOMERS = """
            CREATE TABLE IF NOT EXISTS customers (name STRING PRIMARY KEY, country STRING)
                WITH (KAFKA_TOPIC = 'flux-demo-customers', VALUE_FORMAT = 'JSON', PARTITIONS = 2);
            INSERT INTO customers (ROWTIME, name, country) VALUES
            """;

    private static final String ORDERS = """
            CREATE STREAM IF NOT EXISTS orders (customer STRING KEY, product STRING, quantity INT, amount DECIMAL(10, 2))
                WITH (KAFKA_TOPIC = 'flux-demo-orders', VALUE_FORMAT = 'JSON', PARTITIONS = 2);
            """;

    private record Customer(String name, String country) {}

    private record Product(String name, long cents) {}

    private static final List<Customer> PEOPLE = List.of(
            new Customer("ada", "UK"),
            new Customer("bruno", "Brazil"),
            new Customer("chloe", "France"),
            new Customer("daiki", "Japan"),
            new Customer("emma", "UK"),
            new Customer("farid", "France"),
            new Customer("gabi", "Brazil"),
            new Customer("hana", "Japan"));

    private static final List<Product> PRODUCTS = List.of(
            new Product("coffee", 1250),
            new Product("tea", 690),
            new Product("cocoa", 840),
            new Product("mug", 1500),
            new Product("kettle", 4990),
            new Product("grinder", 8900));

    private static final int PAST_ORDERS = 100;
    private static final Duration PAST_INTERVAL = Duration.ofSeconds(2);
    private static final Duration INTERVAL = Duration.ofMillis(400);

    private final SqlClient client;
    private final Random random = new Random();
    private @Nullable CountDownLatch stopped;
    private @Nullable Thread feeder;

    DemoShop(SqlClient client) {
        this.client = client;
    }

    /** Creates what is missing, with a few minutes of past orders, and starts the orders. */
    void start(BooleanSupplier cancelled) {
        stop();
        boolean hasOrders = hasOrders(cancelled);
        long start = Instant.now().toEpochMilli() - PAST_ORDERS * PAST_INTERVAL.toMillis();
        // The customers are older than every order, so that a join finds them.
        String customers = PEOPLE.stream()
                .map(person -> "(" + (start - 1) + ", '" + person.name() + "', '" + person.country() + "')")
                .collect(Collectors.joining(", ", CUSTOMERS, ";"));
        send(customers + ORDERS + (hasOrders ? "" : orders(start, PAST_ORDERS)), cancelled);

        CountDownLatch stop = new CountDownLatch(1);
        stopped = stop;
        feeder = new Thread(() -> feed(stop), "flux-sql-demo");
        feeder.setDaemon(true);
        feeder.start();
    }

    void stop() {
        if (stopped != null && feeder != null) {
            stopped.countDown();
            try {
                feeder.join();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Whether the stream exists. It fails if other data has one of the demo's names. */
    private boolean hasOrders(BooleanSupplier cancelled) {
        boolean hasOrders = false;
        for (JsonNode entity : send("SHOW STREAMS; SHOW TABLES;", cancelled)) {
            for (JsonNode source : entity.has("streams") ? entity.path("streams") : entity.path("tables")) {
                String name = source.path("name").asString();
                if (TOPICS.containsKey(name) && !source.path("topic").asString().equals(TOPICS.get(name))) {
                    throw new ShellFailure(
                            ShellFailure.MISTAKE,
                            "The demo needs the name " + name + ", which this server uses for other data. "
                                    + "Run flux-sql without arguments for a server of your own.");
                }
                hasOrders |= name.equals("ORDERS");
            }
        }
        return hasOrders;
    }

    private void feed(CountDownLatch stop) {
        BooleanSupplier cancelled = () -> stop.getCount() == 0;
        try {
            while (!stop.await(INTERVAL.toMillis(), TimeUnit.MILLISECONDS)) {
                try {
                    // Whatever takes the name of a dropped stream is not the demo's to write to.
                    if (!hasOrders(cancelled)) {
                        return;
                    }
                    send(orders(Instant.now().toEpochMilli(), 1), cancelled);
                } catch (ShellFailure failure) {
                    if (!failure.isTransient()) {
                        return;
                    }
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private String orders(long firstTime, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> order(firstTime + i * PAST_INTERVAL.toMillis()))
                .collect(Collectors.joining(
                        ", ", "INSERT INTO orders (ROWTIME, customer, product, quantity, amount) VALUES ", ";"));
    }

    private String order(long time) {
        Product product = PRODUCTS.get(random.nextInt(PRODUCTS.size()));
        int quantity = 1 + random.nextInt(3);
        return "(" + time + ", '" + PEOPLE.get(random.nextInt(PEOPLE.size())).name() + "', '" + product.name() + "', "
                + quantity + ", " + BigDecimal.valueOf(quantity * product.cents(), 2) + ")";
    }

    private JsonNode send(String statements, BooleanSupplier cancelled) {
        return client.execute(Map.of("ksql", statements), SqlClient.STATEMENT_TIME, cancelled);
    }
}
