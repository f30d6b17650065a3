package io.fluxstreams.benchmarks;

import io.fluxstreams.error.FluxStreamsException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import tools.jackson.databind.node.ObjectNode;

/**
 * Two instances share a steady stream of input. One stops cleanly, comes back, and is killed. A pause is the longest
 * time for which a {@code read_committed} reader gets nothing from some output partition.
 */
final class Failover implements Workload {
    private static final int SESSION_TIMEOUT_MILLIS = 6000;
    private static final int KEYS = 40;
    private static final int STEADY_MILLIS = 2000;

    private static final Map<String, String> SETTINGS = Map.of(
            "consumer.session.timeout.ms", String.valueOf(SESSION_TIMEOUT_MILLIS),
            "consumer.heartbeat.interval.ms", "500",
            "producer.transaction.timeout.ms", "10000",
            "commit.interval.ms", "100");

    private record Pauses(long stopMillis, long killMillis, boolean correct) {}

    @Override
    public String name() {
        return "failover";
    }

    @Override
    public void run(Bench bench) throws Exception {
        BenchOptions options = bench.options();
        for (Guarantee guarantee : options.guarantees) {
            Map<Side, List<Pauses>> results = new EnumMap<>(Side.class);
            for (int pair = 0; pair < options.pairs; pair++) {
                for (Side side : Deployment.turns(options, pair)) {
                    try (Deployment app = new Deployment(bench, side, guarantee, SETTINGS)) {
                        results.computeIfAbsent(side, first -> new ArrayList<>())
                                .add(measure(bench, app, guarantee));
                    }
                }
            }
            ObjectNode line = Bench.line(name(), guarantee)
                    .put("pairs", options.pairs)
                    .put("session_timeout_ms", SESSION_TIMEOUT_MILLIS);
            results.forEach((side, runs) -> line.put(side + "_stop_pause_ms", median(runs, Pauses::stopMillis))
                    .put(side + "_kill_pause_ms", median(runs, Pauses::killMillis)));
            bench.report(line, results.values().stream().flatMap(List::stream).allMatch(Pauses::correct));
        }
    }

    private static Pauses measure(Bench bench, Deployment app, Guarantee guarantee) throws Exception {
        app.start("stays", System.err::println);
        app.start("goes", System.err::println);
        Traffic traffic = new Traffic(bench, app);
        long stop;
        long kill;
        try (traffic) {
            settle(bench, app, traffic);
            app.stop("goes");
            stop = traffic.awaitFlowing();

            app.start("goes", System.err::println);
            settle(bench, app, traffic);
            app.kill("goes");
            kill = traffic.awaitFlowing();
        }
        Map<String, Long> counts = app.finalCounts();
        boolean correct = guarantee == Guarantee.EXACTLY_ONCE_V2
                ? counts.equals(traffic.sent)
                : traffic.sent.entrySet().stream()
                        .allMatch(sent -> counts.getOrDefault(sent.getKey(), 0L) >= sent.getValue());
        return new Pauses(stop, kill, correct);
    }

    /** Waits until each instance has half of the work and is warm, and forgets the pauses so far. */
    private static void settle(Bench bench, Deployment app, Traffic traffic) throws InterruptedException {
        app.await("share its tasks", () -> isShared(bench, app));
        traffic.awaitFlowing();
        Thread.sleep(STEADY_MILLIS);
        traffic.awaitFlowing();
    }

    private static boolean isShared(Bench bench, Deployment app) {
        try {
            ConsumerGroupDescription group = bench.admin()
                    .describeConsumerGroups(List.of(app.id))
                    .all()
                    .get()
                    .getOrDefault(app.id, null);
            return group != null
                    && group.groupState() == GroupState.STABLE
                    && partitions(group, "stays") == Bench.PARTITIONS / 2
                    && partitions(group, "goes") == Bench.PARTITIONS / 2;
        } catch (ExecutionException notYet) {
            return false;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new FluxStreamsException("Interrupted.", e);
        }
    }

    private static int partitions(ConsumerGroupDescription group, String instance) {
        return group.members().stream()
                .filter(member -> member.clientId().startsWith(instance))
                .mapToInt(member -> member.assignment().topicPartitions().size())
                .sum();
    }

    private static long median(List<Pauses> runs, ToLongFunction<Pauses> pause) {
        long[] sorted = runs.stream().mapToLong(pause).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    /** On one thread, writes every key fifty times a second and times the output. */
    private static final class Traffic implements AutoCloseable {
        private static final int TICK_MILLIS = 20;

        final Map<String, Long> sent = new HashMap<>();

        private final Deployment app;
        /** For each output partition, when the newest input that has come out of it was written. */
        private final Map<Integer, Long> newest = new ConcurrentHashMap<>();

        private final AtomicLong longestGap = new AtomicLong();
        private final CompletableFuture<Void> running;
        private volatile boolean open = true;

        Traffic(Bench bench, Deployment app) {
            this.app = app;
            Map<String, Object> config = new HashMap<>(bench.connection());
            config.put("isolation.level", "read_committed");
            config.put("auto.offset.reset", "earliest");
            config.put("fetch.max.wait.ms", TICK_MILLIS);
            running = CompletableFuture.runAsync(() -> flow(config), work -> new Thread(work, "traffic").start());
        }

        /** Waits until input from now comes out of every partition. Returns the longest pause since the last call. */
        long awaitFlowing() throws InterruptedException {
            long now = System.currentTimeMillis();
            app.await(
                    "resume",
                    () -> newest.values().stream().filter(time -> time > now).count() == Bench.PARTITIONS);
            return longestGap.getAndSet(0);
        }

        @Override
        public void close() {
            open = false;
            running.join();
        }

        private void flow(Map<String, Object> config) {
            try (var consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
                consumer.assign(IntStream.range(0, Bench.PARTITIONS)
                        .mapToObj(partition -> new TopicPartition(app.topics.output(), partition))
                        .toList());
                Map<Integer, Long> arrivals = new HashMap<>();
                long sentAt = 0;
                while (open) {
                    if (System.currentTimeMillis() - sentAt >= TICK_MILLIS) {
                        sentAt = System.currentTimeMillis();
                        IntStream.range(0, KEYS).forEach(key -> send("key-" + key));
                    }
                    for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(TICK_MILLIS))) {
                        long now = System.nanoTime() / 1_000_000;
                        Long last = arrivals.put(record.partition(), now);
                        longestGap.accumulateAndGet(last == null ? 0 : now - last, Math::max);
                        newest.merge(record.partition(), record.timestamp(), Math::max);
                    }
                }
            }
        }

        private void send(String key) {
            app.send(app.topics.input(), key, new byte[1]);
            sent.merge(key, 1L, Long::sum);
        }
    }
}
