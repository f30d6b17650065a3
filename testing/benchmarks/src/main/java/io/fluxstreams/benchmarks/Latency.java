package io.fluxstreams.benchmarks;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.fluxstreams.process.Jvm;
import io.fluxstreams.query.client.QueryClient;
import io.fluxstreams.view.TableEvent;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import reactor.core.Disposable;
import reactor.core.Disposables;
import tools.jackson.databind.node.ObjectNode;

/**
 * The time from producing a record until its count reaches a read-committed consumer and an event stream, at 1,000
 * records a second under exactly-once, with each engine at its defaults. Every record has a key of its own, so none is
 * conflated away. A record's clock starts when it was due, so a pause of the producer hides nothing.
 */
final class Latency implements Workload {
    private static final int PER_SECOND = 1_000;
    private static final long SPACING_NANOS = 1_000_000_000L / PER_SECOND;

    /** When each record's count came. It must come once, and be 1. Record 0 shows that the side has started. */
    static final class Arrivals {
        private final long[] nanos;
        private int count;
        private boolean wrong;

        Arrivals(int records) {
            nanos = new long[records];
        }

        synchronized void note(String key, long value, long now) {
            int index = Integer.parseInt(key);
            wrong |= value != 1 || nanos[index] != 0;
            count += nanos[index] == 0 ? 1 : 0;
            nanos[index] = now;
        }

        synchronized int count() {
            return count;
        }

        synchronized boolean correct() {
            return !wrong && count == nanos.length;
        }

        /** Of the records from {@code first} on, where record 0 was due at {@code start}. */
        synchronized double percentileMillis(int percent, long start, int first) {
            long[] delays = new long[nanos.length - first];
            Arrays.setAll(delays, i -> nanos[first + i] - start - (first + i) * SPACING_NANOS);
            Arrays.sort(delays);
            return Math.round(delays[(delays.length - 1) * percent / 100] / 1e5) / 10.0;
        }
    }

    @Override
    public String name() {
        return "latency";
    }

    @Override
    public void run(Bench bench) throws Exception {
        ObjectNode line = Bench.line(name(), Guarantee.EXACTLY_ONCE_V2).put("records_per_s", PER_SECOND);
        boolean correct = true;
        for (Side side : bench.options().sides.stream().distinct().toList()) {
            if (side != Side.BARE) {
                try (LiveSide live = new LiveSide(bench, side)) {
                    correct &= measure(bench, live, side, line);
                    live.delete();
                }
            }
        }
        if (line.has("flux_p50_ms") && line.has("peer_p50_ms")) {
            double ratio =
                    line.get("flux_p50_ms").asDouble() / line.get("peer_p50_ms").asDouble();
            line.put("p50_ratio", Math.round(ratio * 100) / 100.0);
        }
        bench.report(line, correct);
    }

    private static boolean measure(Bench bench, LiveSide live, Side side, ObjectNode line) throws Exception {
        int seconds = bench.options().seconds;
        int first = 1 + seconds * PER_SECOND;
        int records = first + seconds * PER_SECOND;
        Arrivals consumed = new Arrivals(records);
        Arrivals streamed = new Arrivals(records);
        Map<String, Arrivals> readers =
                side == Side.FLUX ? Map.of("flux", consumed, "flux_sse", streamed) : Map.of("peer", consumed);

        AtomicBoolean reading = new AtomicBoolean(true);
        Thread consumer = new Thread(() -> consume(bench, live.topics.output(), consumed, reading), "latency-consumer");
        consumer.start();
        Disposable stream = side == Side.FLUX ? subscribe(live.port, streamed) : Disposables.disposed();
        long start;
        try (Jvm jvm = live.start("2g", new Count())) {
            live.send("0", "");
            live.await(jvm, "start", () -> reached(readers, 1));
            start = System.nanoTime();
            for (int index = 1; index < records; index++) {
                long due = start + index * SPACING_NANOS;
                while (System.nanoTime() < due) {
                    LockSupport.parkNanos(due - System.nanoTime());
                }
                live.send(Integer.toString(index), "");
            }
            live.await(jvm, "deliver every count", () -> reached(readers, records));
            stream.dispose();
            jvm.release();
            jvm.awaitExit(Duration.ofMinutes(1));
        } finally {
            stream.dispose();
            reading.set(false);
            consumer.join();
        }
        new TreeMap<>(readers)
                .forEach((name, arrivals) -> line.put(name + "_p50_ms", arrivals.percentileMillis(50, start, first))
                        .put(name + "_p99_ms", arrivals.percentileMillis(99, start, first)));
        return readers.values().stream().allMatch(Arrivals::correct);
    }

    private static boolean reached(Map<String, Arrivals> readers, int count) {
        LockSupport.parkNanos(MILLISECONDS.toNanos(20));
        return readers.values().stream().allMatch(arrivals -> arrivals.count() >= count);
    }

    private static void consume(Bench bench, String topic, Arrivals arrivals, AtomicBoolean reading) {
        Map<String, Object> config = new HashMap<>(bench.connection());
        config.put("isolation.level", "read_committed");
        config.put("auto.offset.reset", "earliest");
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new LongDeserializer())) {
            consumer.assign(IntStream.range(0, Bench.PARTITIONS)
                    .mapToObj(partition -> new TopicPartition(topic, partition))
                    .toList());
            while (reading.get()) {
                consumer.poll(Duration.ofMillis(100))
                        .forEach(record -> arrivals.note(record.key(), record.value(), System.nanoTime()));
            }
        }
    }

    /** The client keeps trying until the server is there. */
    private static Disposable subscribe(int port, Arrivals arrivals) {
        return QueryClient.create(URI.create("http://127.0.0.1:" + port))
                .table("counts", String.class, Long.class)
                .subscribe()
                .subscribe(event -> {
                    if (event instanceof TableEvent.Upsert<String, Long> row) {
                        arrivals.note(row.key(), row.value(), System.nanoTime());
                    }
                });
    }
}
