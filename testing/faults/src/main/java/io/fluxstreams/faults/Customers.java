package io.fluxstreams.faults;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Writes orders and their payments at a steady rate. The checker reads back what arrived, so it trusts none of this. */
final class Customers implements AutoCloseable {
    private static final int TICK_MILLIS = 250;
    private static final int ORDERS_A_TICK = 25;

    private final KafkaProducer<String, String> producer;
    private final long start = System.currentTimeMillis();
    private final Random random;
    private final CompletableFuture<Void> writing;
    private volatile boolean open = true;
    private long orders;

    Customers(String bootstrapServers, long seed) {
        Map<String, Object> config = Map.of(
                "bootstrap.servers", bootstrapServers,
                "request.timeout.ms", 5000,
                "delivery.timeout.ms", 300_000,
                "linger.ms", 10);
        this.producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
        this.random = new Random(seed);
        this.writing = CompletableFuture.runAsync(this::write, work -> Child.background("customers", work));
    }

    /** Stops, after a last order in each partition that closes every earlier window. */
    void finish() {
        open = false;
        writing.join();
        long later = time(orders) + 10 * Shop.WINDOW.toMillis();
        for (int partition = 0; partition < Shop.PARTITIONS; partition++) {
            String id = "last" + partition;
            send(new ProducerRecord<>(Shop.ORDERS, partition, later, id, id + " a0 1"));
            send(new ProducerRecord<>(Shop.PAYMENTS, partition, later, id, "card"));
        }
        producer.flush();
    }

    @Override
    public void close() {
        open = false;
        producer.close(Duration.ZERO);
    }

    private void write() {
        while (open) {
            for (int i = 0; i < ORDERS_A_TICK; i++, orders++) {
                String id = "o" + orders;
                String order = id + " a" + random.nextInt(Shop.ACCOUNTS) + " " + (1 + random.nextInt(10_000));
                send(new ProducerRecord<>(Shop.ORDERS, null, time(orders), id, order));
                if (random.nextInt(10) > 0) {
                    send(new ProducerRecord<>(Shop.PAYMENTS, null, time(orders), id, "card"));
                }
            }
            LockSupport.parkNanos(MILLISECONDS.toNanos(TICK_MILLIS));
        }
    }

    private long time(long order) {
        return start + order * TICK_MILLIS / ORDERS_A_TICK;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A record that does not arrive is not expected either.
    private void send(ProducerRecord<String, String> record) {
        producer.send(record);
    }
}
