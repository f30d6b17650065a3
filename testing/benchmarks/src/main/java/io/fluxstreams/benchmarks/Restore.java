package io.fluxstreams.benchmarks;

import io.fluxstreams.benchmarks.Run.Result;
import io.fluxstreams.process.Jvm;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * An instance with an empty disk loads a table of counts from its changelog, which has the same bytes for both engines.
 * The clock runs from the first changelog record until every task takes input. That input adds 1 to every hundredth row,
 * and so shows what was restored.
 */
final class Restore implements Workload {
    private static final long ROWS = 2_000_000;
    private static final int CHECK_EVERY = 100;

    private record Moment(long nanos, Duration cpu) {}

    @Override
    public String name() {
        return "restore";
    }

    @Override
    public void run(Bench bench) throws Exception {
        BenchOptions options = bench.options();
        long rows = Objects.requireNonNullElse(options.records, ROWS);
        Map<String, String> settings = Map.of("consumer.interceptor.classes", RestoreSignal.class.getName());
        for (Guarantee guarantee : options.guarantees) {
            Map<Side, List<Result>> results = new EnumMap<>(Side.class);
            for (int pair = 0; pair < options.pairs; pair++) {
                for (Side side : Deployment.turns(options, pair)) {
                    try (Deployment app = new Deployment(bench, side, guarantee, settings)) {
                        Result result = measure(app, rows, prepare(bench, app, rows));
                        results.computeIfAbsent(side, first -> new ArrayList<>())
                                .add(result);
                    }
                }
            }
            bench.report(
                    Race.summarize(Bench.line(name(), guarantee).put("pairs", options.pairs), results),
                    results.values().stream().flatMap(List::stream).allMatch(Result::correct));
        }
    }

    /** Leaves in Kafka what an earlier instance would have, and some new input. Returns the output to expect. */
    private static Map<String, Long> prepare(Bench bench, Deployment app, long rows) throws Exception {
        String changelog = app.id + "-counts-changelog";
        bench.broker().createTopic(changelog, Bench.PARTITIONS, Map.of("cleanup.policy", "compact"));
        Map<String, Long> expected = new HashMap<>();
        for (long row = 0; row < rows; row++) {
            // Distinct, and in no order.
            String key = Long.toHexString(Dice.mix(row));
            app.send(
                    changelog,
                    key,
                    ByteBuffer.allocate(Long.BYTES).putLong(row + 1).array());
            if (row % CHECK_EVERY == 0 || rows - row <= CHECK_EVERY) {
                app.send(app.topics.input(), key, new byte[1]);
                expected.put(key, row + 2);
            }
        }
        app.producer.flush();
        app.commitStartOfInput();
        return expected;
    }

    private static Result measure(Deployment app, long rows, Map<String, Long> expected) throws Exception {
        CompletableFuture<Long> began = new CompletableFuture<>();
        CompletableFuture<Long> ended = new CompletableFuture<>();
        AtomicInteger working = new AtomicInteger();
        Jvm jvm = app.start("fresh", line -> {
            if (line.equals("changelog")) {
                began.complete(System.nanoTime());
            } else if (line.equals("input") && working.incrementAndGet() == Bench.PARTITIONS) {
                ended.complete(System.nanoTime());
            }
        });
        CompletableFuture<Moment> start = began.thenApply(nanos -> new Moment(nanos, jvm.cpuTime()));
        CompletableFuture<Moment> end = ended.thenApply(nanos -> new Moment(nanos, jvm.cpuTime()));
        app.await("restore", () -> start.isDone() && end.isDone());
        boolean correct = app.finalCounts().equals(expected);
        OptionalLong peak = jvm.peakBytes();
        double seconds = (end.get().nanos() - start.get().nanos()) / 1e9;
        return new Result(rows, seconds, end.get().cpu().minus(start.get().cpu()), peak, correct);
    }
}
