package io.fluxstreams.benchmarks;

import io.fluxstreams.benchmarks.Run.Result;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** Throughput: the sides take turns at one job, and each run's output is checked against the job's model. */
record Race(String name, Comparison job) implements Workload {
    private static final Logger LOG = LoggerFactory.getLogger(Race.class);

    @Override
    public void run(Bench bench) throws Exception {
        Input input = new Input(bench, name, job);
        runOn(bench, input);
        input.delete();
    }

    /** Races on an input that has this job's events, and returns the lines that it reported. */
    List<ObjectNode> runOn(Bench bench, Input shared) throws Exception {
        BenchOptions options = bench.options();
        Input input = shared.readBy(job);
        List<ObjectNode> lines = new ArrayList<>();
        Sizes sizes = Sizes.besideTheJar();
        // The bare loop knows one guarantee only, so its runs serve both lines.
        List<Result> bare = new ArrayList<>();
        for (Guarantee guarantee : options.guarantees) {
            Map<Side, List<Result>> results = new EnumMap<>(Side.class);
            List<Side> turns = new ArrayList<>(options.sides.stream().distinct().toList());
            if (job.bare().isEmpty() || !bare.isEmpty() || options.peerBuild != null) {
                turns.remove(Side.BARE);
            }
            boolean warmedUp = warmUp(bench, input, sizes, turns, guarantee);
            for (int pair = 0; pair < options.pairs; pair++) {
                for (Side side : turns) {
                    Result result = longEnough(bench, input, sizes, side, guarantee, false);
                    (side == Side.BARE ? bare : results.computeIfAbsent(side, first -> new ArrayList<>())).add(result);
                }
                Collections.reverse(turns);
            }
            if (!bare.isEmpty()) {
                results.put(Side.BARE, bare);
            }
            ObjectNode line = summarize(Bench.line(name, guarantee).put("pairs", options.pairs), results);
            bench.report(
                    line,
                    warmedUp && results.values().stream().flatMap(List::stream).allMatch(Result::correct));
            lines.add(line);
        }
        return lines;
    }

    /**
     * The broker's code is compiled as it is used, and a new input is still being written to disk. Whoever ran first
     * would pay for both. Returns whether the results were right.
     */
    private boolean warmUp(Bench bench, Input input, Sizes sizes, List<Side> sides, Guarantee guarantee)
            throws Exception {
        BenchOptions options = bench.options();
        boolean correct = true;
        for (int round = 0; round < options.warmUps; round++) {
            for (Side side : sides) {
                if (side != Side.BARE) {
                    correct &= longEnough(bench, input, sizes, side, guarantee, true)
                            .correct();
                }
            }
        }
        return correct;
    }

    /** Repeats a run with more input until it lasts. A wrong result is never run again and forgotten. */
    private Result longEnough(Bench bench, Input input, Sizes sizes, Side side, Guarantee guarantee, boolean warmUp)
            throws Exception {
        BenchOptions options = bench.options();
        String runner = name + "." + side + (options.engineOf(side) == side ? "" : "-build");
        Long fixed = options.fixedRecords(name, side);
        while (true) {
            long records = fixed != null ? fixed : sizes.next(runner, options.seconds, job.probeRecords());
            Result result = new Run(bench, input, side)
                    .measure(records, Tuning.JVM_FLAGS, Tuning.settings(side, guarantee, job, options));
            if (options.engineOf(side) == Side.PEER) {
                result = withoutLastWait(result, options.commitMillis);
            }
            if (fixed == null) {
                sizes.record(runner, records, result.seconds());
            }
            boolean counts = fixed != null || result.seconds() >= options.seconds || !result.correct();
            LOG.info(String.format(
                    Locale.ROOT,
                    "%s, %s, %s: %,d records in %.1f s, %,.0f/s, %,.0f ns of CPU each%s",
                    name,
                    side == Side.BARE ? Guarantee.AT_LEAST_ONCE : guarantee,
                    side,
                    records,
                    result.seconds(),
                    result.perSecond(),
                    result.cpuNanosPerRecord(),
                    !result.correct()
                            ? ", WRONG RESULTS"
                            : warmUp ? " (warm-up)" : counts ? "" : " (too short to count)"));
            if (counts) {
                return result;
            }
        }
    }

    /**
     * Kafka Streams commits on a timer only, so after its last record it idles for half an interval on average, where
     * the other sides commit at once. That says nothing about throughput, and is not held against it.
     */
    private static Result withoutLastWait(Result run, int commitMillis) {
        double seconds = Math.max(run.seconds() - commitMillis / 2000.0, run.seconds() / 2);
        return new Result(run.records(), seconds, run.cpu(), run.threadNanos(), run.peakBytes(), run.correct());
    }

    /** Adds each side's medians, and the median and the range of the pairs' ratios. */
    static ObjectNode summarize(ObjectNode line, Map<Side, List<Result>> results) {
        results.forEach((side, runs) ->
                line.put(side + "_per_s", Math.round(median(runs.stream().mapToDouble(Result::perSecond)))));
        List<Result> peer = results.get(Side.PEER);
        List<Result> flux = results.get(Side.FLUX);
        List<Result> bare = results.get(Side.BARE);
        if (peer != null && flux != null) {
            line.put("ratio", hundredths(median(ratios(flux, peer))));
            line.put("ratio_min", hundredths(ratios(flux, peer).min().orElseThrow()));
            line.put("ratio_max", hundredths(ratios(flux, peer).max().orElseThrow()));
        }
        if (peer != null && bare != null) {
            line.put("bare_ratio", hundredths(median(ratios(bare, peer))));
        }
        results.forEach((side, runs) -> describe(line, side, runs));
        return line;
    }

    static void describe(ObjectNode line, Side side, List<Result> runs) {
        line.put(side + "_records", Math.round(median(runs.stream().mapToDouble(Result::records))));
        line.put(side + "_seconds", hundredths(median(runs.stream().mapToDouble(Result::seconds))));
        line.put(side + "_cpu_ns_per_record", Math.round(median(runs.stream().mapToDouble(Result::cpuNanosPerRecord))));
        runs.stream()
                .flatMapToLong(run -> run.peakBytes().stream())
                .max()
                .ifPresent(peak -> line.put(side + "_peak_mib", peak >> 20));
        CoreModel.describe(line, side, runs);
    }

    private static DoubleStream ratios(List<Result> runs, List<Result> peer) {
        return IntStream.range(0, peer.size())
                .mapToDouble(pair -> runs.get(pair).perSecond() / peer.get(pair).perSecond());
    }

    static double median(DoubleStream values) {
        double[] sorted = values.sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    static double hundredths(double value) {
        return Math.round(value * 100) / 100.0;
    }
}
