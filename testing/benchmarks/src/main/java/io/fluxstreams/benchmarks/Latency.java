package io.fluxstreams.benchmarks;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.fluxstreams.process.Jvm;
import io.fluxstreams.query.client.QueryClient;
import io.fluxstreams.view.TableEvent;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import reactor.core.Disposable;
import reactor.core.Disposables;
import tools.jackson.databind.node.ObjectNode;

/**
 * The time from producing a record until its result reaches a read-committed consumer and, for a table, an event
 * stream, at 1,000 records a second under exactly-once, with each engine at its defaults. A record's clock starts when it was due, so a pause of the producer hides nothing.
 */
record Latency(String name, Latency.Subject subject) implements Workload {
    private static final int PER_SECOND = 1_000;
    private static final long SPACING_NANOS = 1_000_000_000L / PER_SECOND;

    /** A job, with records that can be told from their results. */
    interface Subject {
        Job job();

        void send(LiveSide live, int index);

        void note(byte[] key, byte[] value, Arrivals arrivals, long now);
    }

    /** Every record has a key of its own, so no count is conflated away. */
    static final class Counting implements Subject {
        @Override
        public Job job() {
            return new Count();
        }

        @Override
        public void send(LiveSide live, int index) {
            live.send(Integer.toString(index), "");
        }

        @Override
        public void note(byte[] key, byte[] value, Arrivals arrivals, long now) {
            arrivals.note(Event.text(key), ByteBuffer.wrap(value).getLong(), now);
        }
    }

    /** A record's value is its index, with which its result begins. */
    static final class Joining implements Subject {
        @Override
        public Job job() {
            return new RekeyJoin();
        }

        @Override
        public void send(LiveSide live, int index) {
            live.send(RekeyJoin.card(index), Integer.toString(index));
        }

        @Override
        public void note(byte[] key, byte[] value, Arrivals arrivals, long now) {
            String result = Event.text(value);
            String index = result.substring(0, result.indexOf('|'));
            String card = RekeyJoin.card(Integer.parseInt(index));
            boolean right =
                    Event.text(key).equals(RekeyJoin.accountOf(card)) && result.equals(RekeyJoin.expected(card, index));
            arrivals.note(index, right ? 1 : 0, now);
        }
    }

    /** When each record's result came. It must come once, and count as 1. Record 0 shows that the side has started. */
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
    public void run(Bench bench) throws Exception {
        BenchOptions options = bench.options();
        List<Side> turns = new ArrayList<>(options.sides.stream().distinct().toList());
        turns.remove(Side.BARE);
        Map<String, List<Double>> figures = new TreeMap<>();
        boolean correct = true;
        // The runs before pair 0 warm up the broker, which would otherwise slow whoever goes first.
        for (int pair = -options.warmUps; pair < options.pairs; pair++) {
            for (Side side : turns) {
                try (LiveSide live = new LiveSide(bench, side)) {
                    correct &= measure(bench, live, side, pair < 0 ? new TreeMap<>() : figures);
                    live.delete();
                }
            }
            Collections.reverse(turns);
        }
        ObjectNode line = Bench.line(name, Guarantee.EXACTLY_ONCE_V2)
                .put("pairs", options.pairs)
                .put("records_per_s", PER_SECOND);
        bench.report(summarize(line, figures), correct);
    }

    /** Adds the median of each figure over the runs, and the median and the range of the pairs' ratios. */
    static ObjectNode summarize(ObjectNode line, Map<String, List<Double>> figures) {
        figures.forEach((figure, runs) ->
                line.put(figure, Race.hundredths(Race.median(runs.stream().mapToDouble(run -> run)))));
        List<Double> flux = figures.get("flux_p50_ms");
        List<Double> peer = figures.get("peer_p50_ms");
        if (flux != null && peer != null) {
            double[] ratios = IntStream.range(0, flux.size())
                    .mapToDouble(pair -> flux.get(pair) / peer.get(pair))
                    .sorted()
                    .toArray();
            line.put("p50_ratio", Race.hundredths(Race.median(Arrays.stream(ratios))))
                    .put("p50_ratio_min", Race.hundredths(ratios[0]))
                    .put("p50_ratio_max", Race.hundredths(ratios[ratios.length - 1]));
        }
        return line;
    }

    private boolean measure(Bench bench, LiveSide live, Side side, Map<String, List<Double>> figures) throws Exception {
        Job job = subject.job();
        live.writeTable(job);
        int seconds = bench.options().seconds;
        int first = 1 + seconds * PER_SECOND;
        int records = first + seconds * PER_SECOND;
        Arrivals consumed = new Arrivals(records);
        Arrivals streamed = new Arrivals(records);
        boolean serves = job.writesTable() && bench.options().engineOf(side) == Side.FLUX;
        Map<String, Arrivals> readers =
                serves ? Map.of(side.toString(), consumed, side + "_sse", streamed) : Map.of(side.toString(), consumed);

        AtomicBoolean reading = new AtomicBoolean(true);
        Thread consumer = new Thread(() -> consume(bench, live.topics.output(), consumed, reading), "latency-consumer");
        consumer.start();
        Disposable stream = serves ? subscribe(live.port, streamed) : Disposables.disposed();
        long start;
        try (Jvm jvm = live.start("2g", job)) {
            subject.send(live, 0);
            live.await(jvm, "start", () -> reached(readers, 1));
            start = System.nanoTime();
            for (int index = 1; index < records; index++) {
                long due = start + index * SPACING_NANOS;
                while (System.nanoTime() < due) {
                    LockSupport.parkNanos(due - System.nanoTime());
                }
                subject.send(live, index);
            }
            live.await(jvm, "deliver every result", () -> reached(readers, records));
            stream.dispose();
            jvm.release();
            jvm.awaitExit(Duration.ofMinutes(1));
        } finally {
            stream.dispose();
            reading.set(false);
            consumer.join();
        }
        readers.forEach((reader, arrivals) -> {
            for (int percent : new int[] {50, 99}) {
                figures.computeIfAbsent(reader + "_p" + percent + "_ms", figure -> new ArrayList<>())
                        .add(arrivals.percentileMillis(percent, start, first));
            }
        });
        return readers.values().stream().allMatch(Arrivals::correct);
    }

    private static boolean reached(Map<String, Arrivals> readers, int count) {
        LockSupport.parkNanos(MILLISECONDS.toNanos(20));
        return readers.values().stream().allMatch(arrivals -> arrivals.count() >= count);
    }

    private void consume(Bench bench, String topic, Arrivals arrivals, AtomicBoolean reading) {
        Map<String, Object> config = new HashMap<>(bench.connection());
        config.put("isolation.level", "read_committed");
        config.put("auto.offset.reset", "earliest");
        try (var consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(IntStream.range(0, Bench.PARTITIONS)
                    .mapToObj(partition -> new TopicPartition(topic, partition))
                    .toList());
            while (reading.get()) {
                consumer.poll(Duration.ofMillis(100))
                        .forEach(record -> subject.note(record.key(), record.value(), arrivals, System.nanoTime()));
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
