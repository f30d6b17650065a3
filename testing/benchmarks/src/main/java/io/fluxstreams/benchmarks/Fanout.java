package io.fluxstreams.benchmarks;

import io.fluxstreams.Topology;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.process.Jvm;
import io.fluxstreams.record.Topic;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.serialization.Serdes;
import tools.jackson.databind.node.ObjectNode;

/**
 * What subscribers cost. First, the events a second that one instance with a heap of 512 MiB sends to a crowd, against
 * a {@link BareBroadcast}. Then, how fast it counts with 100 subscribers that never read, against with none.
 */
record Fanout(int subscribers) implements Workload {
    private static final Guarantee GUARANTEE = Guarantee.EXACTLY_ONCE_V2;
    private static final int HEAP_MIB = 512;
    private static final int STALLED = 100;
    private static final long COUNTED_RECORDS = 10_000_000;

    /**
     * The input stays this many rows ahead of the slowest subscriber, so that each side sets its own pace. With much
     * fewer, the rate would only tell how long a row takes to come round.
     */
    private static final int ROWS_AHEAD = 4_000;

    /** Serves the input as the table "counts". Only its topology is used. */
    static final class Rows extends Count {
        @Override
        public Topology flux(Topics topics) {
            Topology.Builder builder = Topology.builder();
            builder.table("counts", Topic.of(topics.input(), Serdes.String(), Serdes.String()));
            return builder.build();
        }
    }

    @Override
    public String name() {
        return "fanout";
    }

    @Override
    public void run(Bench bench) throws Exception {
        List<Side> sides = bench.options().sides;
        ObjectNode line =
                Bench.line(name(), GUARANTEE).put("subscribers", subscribers).put("heap_mib", HEAP_MIB);
        boolean correct = true;
        for (Side side : List.of(Side.FLUX, Side.PEER)) {
            if (sides.contains(side)) {
                try (LiveSide live = new LiveSide(bench, side)) {
                    correct &= broadcast(bench, live, side, line);
                    live.delete();
                }
            }
        }
        if (line.has("flux_per_s") && line.has("peer_per_s")) {
            double ratio =
                    line.get("flux_per_s").asDouble() / line.get("peer_per_s").asDouble();
            line.put("ratio", hundredths(ratio));
        }
        if (sides.contains(Side.FLUX)) {
            correct &= stall(bench, line);
        }
        bench.report(line, correct);
    }

    private boolean broadcast(Bench bench, LiveSide live, Side side, ObjectNode line) throws IOException {
        String heap = HEAP_MIB + "m";
        List<String> peerArguments =
                List.of(bench.broker().bootstrapServers(), live.topics.input(), Integer.toString(live.port));
        try (Crowd crowd = new Crowd(live.port, "counts");
                Jvm jvm = side == Side.FLUX
                        ? live.start(heap, new Rows())
                        : live.start(heap, BareBroadcast.class, peerArguments)) {
            // Every subscriber has row 0 before any clock starts.
            live.send("0", "#0");
            for (int joined = 1; joined <= subscribers; joined++) {
                live.await(jvm, "listen", () -> crowd.join(true));
                if (joined == 1 || joined % 500 == 0 || joined == subscribers) {
                    live.await(jvm, "send the first row", () -> crowd.read() > 0);
                }
            }
            Duration length = Duration.ofSeconds(bench.options().seconds);
            long warm = feed(live, jvm, crowd, 1, length);
            Duration cpu = jvm.cpuTime();
            long start = System.nanoTime();
            long rows = feed(live, jvm, crowd, warm, length);
            double events = (double) (rows - warm) * subscribers;
            line.put(side + "_per_s", Math.round(events * 1e9 / (System.nanoTime() - start)));
            line.put(
                    side + "_cpu_ns_per_event",
                    Math.round(jvm.cpuTime().minus(cpu).toNanos() / events));
            jvm.peakBytes().ifPresent(peak -> line.put(side + "_peak_mib", peak >> 20));
            return crowd.allHave(rows);
        }
    }

    /** Sends rows for a while, each with a key of its own so that none is skipped. Returns once all have them all. */
    private static long feed(LiveSide live, Jvm jvm, Crowd crowd, long first, Duration length) {
        long end = System.nanoTime() + length.toNanos();
        long sent = first;
        do {
            long due = sent - ROWS_AHEAD * 9 / 10;
            live.await(jvm, "keep sending", () -> crowd.read() >= due);
            for (long limit = crowd.read() + ROWS_AHEAD; sent < limit; sent++) {
                live.send(Long.toString(sent), "#" + sent);
            }
        } while (System.nanoTime() < end);
        long all = sent;
        live.await(jvm, "send every row", () -> crowd.read() >= all);
        return all;
    }

    private boolean stall(Bench bench, ObjectNode line) throws Exception {
        BenchOptions options = bench.options();
        Long fixed = options.records;
        long records = fixed == null ? COUNTED_RECORDS : fixed;
        Input input = new Input(bench, name(), new Count());
        input.tail(records);
        List<Double> ratios = new ArrayList<>();
        boolean correct = true;
        for (int pair = 0; pair < options.pairs; pair++) {
            boolean stalledFirst = pair % 2 == 0;
            Run.Result first = count(bench, input, records, stalledFirst ? STALLED : 0);
            Run.Result second = count(bench, input, records, stalledFirst ? 0 : STALLED);
            double ratio = first.perSecond() / second.perSecond();
            ratios.add(stalledFirst ? ratio : 1 / ratio);
            correct &= first.correct() && second.correct();
        }
        input.delete();
        ratios.sort(null);
        line.put("stalled_subscribers", STALLED)
                .put(
                        "stalled_ratio",
                        hundredths((ratios.get((options.pairs - 1) / 2) + ratios.get(options.pairs / 2)) / 2))
                .put("stalled_ratio_min", hundredths(ratios.get(0)))
                .put("stalled_ratio_max", hundredths(ratios.get(options.pairs - 1)));
        return correct;
    }

    /** The server starts before the application, so the subscribers are there by the time that it has joined its group. */
    private static Run.Result count(Bench bench, Input input, long records, int stalled) throws Exception {
        int port = LocalBroker.freePorts(1).get(0);
        Map<String, String> settings = Tuning.settings(Side.FLUX, GUARANTEE, new Count(), bench.options());
        settings.put("application.server", "127.0.0.1:" + port);
        ExecutorService joiner = Executors.newSingleThreadExecutor();
        try (Crowd crowd = new Crowd(port, "counts")) {
            Future<?> joining = joiner.submit(() -> repeat(stalled, () -> crowd.join(false)));
            Run.Result result = new Run(bench, input, Side.FLUX).measure(records, Tuning.JVM_FLAGS, settings);
            joining.get(1, TimeUnit.SECONDS);
            return result;
        } finally {
            joiner.shutdownNow();
        }
    }

    private static void repeat(int successes, BooleanSupplier attempt) {
        for (int done = 0; done < successes && !Thread.currentThread().isInterrupted(); ) {
            done += attempt.getAsBoolean() ? 1 : 0;
        }
    }

    private static double hundredths(double value) {
        return Math.round(value * 100) / 100.0;
    }
}
