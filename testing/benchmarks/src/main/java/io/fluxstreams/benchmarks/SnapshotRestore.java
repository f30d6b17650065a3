package io.fluxstreams.benchmarks;

import io.fluxstreams.benchmarks.Run.Result;
import io.fluxstreams.process.Jvm;
import io.fluxstreams.status.State;
import java.io.File;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.common.utils.Utils;
import tools.jackson.databind.node.ObjectNode;

/**
 * An instance with an empty disk loads a table of counts: from a snapshot and the tail of the changelog, or as the peer,
 * from the changelog alone. The tail changes every hundredth row. The clock runs while the instance is {@code RESTORING}.
 * Input then adds 1 to some rows, half of them in the tail, and so shows what was restored.
 */
final class SnapshotRestore implements Workload {
    static final String DIRECTORY = "state.snapshot.dir";

    private static final long ROWS = 10_000_000;
    private static final int TAIL_EVERY = 100;
    private static final int CHECK_EVERY = 1_050;

    private record Moment(long nanos, Duration cpu) {}

    @Override
    public String name() {
        return "snapshot";
    }

    @Override
    public void run(Bench bench) throws Exception {
        BenchOptions options = bench.options();
        long rows = Objects.requireNonNullElse(options.records, ROWS);
        for (Guarantee guarantee : options.guarantees) {
            Path snapshots = bench.dir().resolve(bench.uniqueName("snapshots"));
            Map<Side, List<Result>> results = new EnumMap<>(Side.class);
            try (Deployment app = new Deployment(bench, Side.FLUX, guarantee, Map.of())) {
                Map<String, Long> expected = prepare(bench, app, rows, snapshots);
                for (int pair = 0; pair < options.pairs; pair++) {
                    for (Side side : Deployment.turns(options, pair)) {
                        Path from = side == Side.FLUX ? snapshots : snapshots.resolve("none");
                        results.computeIfAbsent(side, first -> new ArrayList<>())
                                .add(measure(app, side + "-" + pair, from, rows, expected));
                    }
                }
            }
            Utils.delete(snapshots.toFile());
            ObjectNode line = Race.summarize(Bench.line(name(), guarantee).put("pairs", options.pairs), results);
            bench.report(line, results.values().stream().flatMap(List::stream).allMatch(Result::correct));
        }
    }

    /** Writes the changelog, has an instance take snapshots, and adds the tail. Returns the rows that are checked. */
    private static Map<String, Long> prepare(Bench bench, Deployment app, long rows, Path snapshots) throws Exception {
        String changelog = app.id + "-counts-changelog";
        bench.broker().createTopic(changelog, Bench.PARTITIONS, Map.of("cleanup.policy", "compact"));
        Map<String, Long> checked = new HashMap<>();
        write(app, changelog, rows, 1, 1, checked);
        app.commitStartOfInput();
        app.start("first", Map.of(DIRECTORY, snapshots.toString(), "state.snapshot.interval.ms", "1000"), line -> {});
        app.await(
                "take snapshots",
                () -> IntStream.range(0, Bench.PARTITIONS)
                        .allMatch(partition ->
                                hasSnapshot(snapshots.resolve(app.id).resolve("counts-" + partition))));
        app.stop("first");
        write(app, changelog, rows, TAIL_EVERY, rows + 1, checked);
        return checked;
    }

    private static void write(
            Deployment app, String changelog, long rows, int step, long firstCount, Map<String, Long> checked) {
        for (long row = 0; row < rows; row += step) {
            String key = Long.toHexString(Dice.mix(row));
            app.send(
                    changelog,
                    key,
                    ByteBuffer.allocate(Long.BYTES).putLong(firstCount + row).array());
            if (row % CHECK_EVERY == 0) {
                checked.put(key, firstCount + row);
            }
        }
        app.producer.flush();
    }

    private static boolean hasSnapshot(Path directory) {
        File[] manifests =
                directory.toFile().listFiles(file -> file.getName().endsWith(".snapshot") && file.length() > 0);
        return manifests != null && manifests.length > 0;
    }

    private static Result measure(Deployment app, String name, Path snapshots, long rows, Map<String, Long> expected)
            throws Exception {
        CompletableFuture<Long> began = new CompletableFuture<>();
        CompletableFuture<Long> ended = new CompletableFuture<>();
        Jvm jvm = app.start(name, Map.of(DIRECTORY, snapshots.toString()), line -> {
            if (line.equals(State.RESTORING.name())) {
                began.complete(System.nanoTime());
            } else if (line.equals(State.RUNNING.name()) && began.isDone()) {
                ended.complete(System.nanoTime());
            }
        });
        CompletableFuture<Moment> start = began.thenApply(nanos -> new Moment(nanos, jvm.cpuTime()));
        CompletableFuture<Moment> end = ended.thenApply(nanos -> new Moment(nanos, jvm.cpuTime()));
        app.await("restore", () -> start.isDone() && end.isDone());
        expected.replaceAll((key, count) -> count + 1);
        expected.keySet().forEach(key -> app.send(app.topics.input(), key, new byte[1]));
        Result result = new Result(
                rows,
                (end.get().nanos() - start.get().nanos()) / 1e9,
                end.get().cpu().minus(start.get().cpu()),
                jvm.peakBytes(),
                app.finalCounts().equals(expected));
        app.stop(name);
        return result;
    }
}
