package io.fluxstreams.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.FluxStreamsException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Utils;

/**
 * Writes the input in ticks. The checker reads back what arrived, so it trusts none of this.
 *
 * <p>The input is in timestamp order across all partitions, as the brokers see it: the records of a tick share one
 * timestamp, and the next tick begins only when all of them have been acknowledged. So no record may be late.
 *
 * <p>On live input, a join may go either way for a record and a table update that come within 4 s of each other. So an
 * account places no order within 6 s of a change to its rate and discount, and every order has one right result. A tick
 * never takes less real time than event time, so that distance holds on the wall clock too.
 */
final class Customers implements AutoCloseable {
    private static final int TICK_MILLIS = 250;
    private static final int ORDERS_A_TICK = 25;
    private static final int TICKS_BETWEEN_CHANGES = 30_000 / TICK_MILLIS;
    private static final int TICKS_AROUND_A_CHANGE = 6_000 / TICK_MILLIS;

    private final KafkaProducer<String, String> producer;
    private final long start = System.currentTimeMillis();
    private final Random random;
    private final List<Future<?>> unacknowledged = new ArrayList<>();
    private final CompletableFuture<Void> writing = new CompletableFuture<>();
    private volatile boolean open = true;
    private volatile Set<TopicPartition> quiet = Set.of();
    private long tick;
    private long orders;

    Customers(String bootstrapServers, long seed) {
        Map<String, Object> config = Map.of(
                "bootstrap.servers", bootstrapServers,
                "request.timeout.ms", 5000,
                "delivery.timeout.ms", 300_000,
                "linger.ms", 10);
        this.producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
        this.random = new Random(seed);
        Child.background("customers", this::write);
    }

    /** From now on, these partitions of the orders and payments get nothing, and all others do. */
    void keepQuiet(Set<TopicPartition> partitions) {
        quiet = partitions;
    }

    /** Throws if a record could not be written. */
    void requireSound() {
        if (writing.isCompletedExceptionally()) {
            writing.join();
        }
    }

    /** Stops, after one last order. That closes every earlier window, once the other partitions are proven idle. */
    void finish() throws ExecutionException, InterruptedException {
        open = false;
        writing.get();
        send(Shop.ORDERS, time() + 10 * Shop.WINDOW.toMillis(), "last", "last a" + orderingAccount() + " 1");
        awaitAcknowledgements();
    }

    @Override
    public void close() {
        open = false;
        producer.close(Duration.ZERO);
    }

    /** All accounts get their terms at the start, and then take turns. */
    static boolean termsChange(int account, long tick) {
        return tick == 0 || ticksSinceTurn(account, tick) == 0;
    }

    static boolean mayOrder(int account, long tick) {
        long since = ticksSinceTurn(account, tick);
        return Math.min(tick, Math.min(since, TICKS_BETWEEN_CHANGES - since)) >= TICKS_AROUND_A_CHANGE;
    }

    private static long ticksSinceTurn(int account, long tick) {
        return Math.floorMod(tick - account * TICKS_BETWEEN_CHANGES / Shop.ACCOUNTS, TICKS_BETWEEN_CHANGES);
    }

    private void write() {
        try {
            for (; open; tick++) {
                changeTerms();
                if (tick >= TICKS_AROUND_A_CHANGE) {
                    placeOrders();
                }
                awaitAcknowledgements();
                Thread.sleep(TICK_MILLIS);
            }
            writing.complete(null);
        } catch (ExecutionException | InterruptedException | RuntimeException e) {
            writing.completeExceptionally(new FluxStreamsException("Cannot write the input: " + e, e));
        }
    }

    private void changeTerms() {
        for (int account = 0; account < Shop.ACCOUNTS; account++) {
            if (termsChange(account, tick)) {
                send(Shop.RATES, time(), "a" + account, "r" + tick);
                send(Shop.DISCOUNTS, time(), "d" + tick + "-" + account, "d" + tick + " a" + account);
            }
        }
    }

    private void placeOrders() {
        for (int i = 0; i < ORDERS_A_TICK; i++, orders++) {
            String id = "o" + orders;
            sendUnlessQuiet(Shop.ORDERS, id, id + " a" + orderingAccount() + " " + (1 + random.nextInt(10_000)));
            if (random.nextInt(10) > 0) {
                sendUnlessQuiet(Shop.PAYMENTS, id, "card");
            }
        }
    }

    private int orderingAccount() {
        while (true) {
            int account = random.nextInt(Shop.ACCOUNTS);
            if (mayOrder(account, tick)) {
                return account;
            }
        }
    }

    private long time() {
        return start + tick * TICK_MILLIS;
    }

    private void sendUnlessQuiet(String topic, String key, String value) {
        int partition = Utils.toPositive(Utils.murmur2(key.getBytes(UTF_8))) % Shop.PARTITIONS;
        if (!quiet.contains(new TopicPartition(topic, partition))) {
            send(topic, time(), key, value);
        }
    }

    private void send(String topic, long timestamp, String key, String value) {
        unacknowledged.add(producer.send(new ProducerRecord<>(topic, null, timestamp, key, value)));
    }

    private void awaitAcknowledgements() throws ExecutionException, InterruptedException {
        for (Future<?> sent : unacknowledged) {
            sent.get();
        }
        unacknowledged.clear();
    }
}
