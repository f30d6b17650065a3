package io.fluxstreams.benchmarks;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.samples.host.Launcher;
import io.fluxstreams.samples.host.Workspace;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Runs workloads one after another on one broker. */
@Command(
        name = "samples/run bench",
        sortOptions = false,
        description = "Measures Flux Streams against Kafka Streams, and prints one JSON line for each result.")
public final class BenchCommand implements Callable<Integer> {
    private static final List<Workload> WORKLOADS = List.of(
            new Race("count", new Count()),
            new Race("wordcount", new WordCount()),
            new Race("passthrough", new Passthrough()),
            new Race("bigstate", new Count.BigState()),
            new Race("window", new WindowCount()),
            new Race("enrich", new Enrich()),
            new Race("orders", new Orders()),
            new Race("rekey-join", new RekeyJoin()),
            new Race("async", new AsyncCalls()),
            new Nexmark(),
            new Restore(),
            new SnapshotRestore(),
            new Failover(),
            new Backlog(),
            new Scale(),
            new Fanout(5_000),
            new Latency("latency", new Latency.Counting()),
            new Latency("join-latency", new Latency.Joining()));

    /** Those, and the parts of them that can be run alone. */
    private static final List<Workload> CHOICES =
            Stream.concat(WORKLOADS.stream(), Nexmark.QUERIES.stream()).toList();

    @Option(
            names = "--workload",
            split = ",",
            paramLabel = "NAME",
            completionCandidates = Names.class,
            description = "${COMPLETION-CANDIDATES}. May be repeated. Default: all.")
    List<String> names = new ArrayList<>();

    @Mixin
    BenchOptions options = new BenchOptions();

    @Spec
    @SuppressWarnings("NullAway.Init")
    CommandSpec spec;

    BenchCommand() {}

    /** Runs the benchmark, and exits with its status. */
    public static void main(String[] args) {
        Launcher.run(Launcher.commandLine(new BenchCommand()), args);
    }

    @Override
    public Integer call() throws Exception {
        options.check();
        List<Workload> chosen = names.isEmpty()
                ? WORKLOADS
                : names.stream().map(BenchCommand::named).toList();
        for (Workload workload : chosen) {
            if (options.peerBuild != null && !(workload instanceof Race || workload instanceof Latency)) {
                throw new FluxStreamsException("The workload " + workload.name()
                        + " cannot run with --peer-build. Choose a race or a latency with --workload.");
            }
        }
        try (Workspace workspace = new Workspace(null)) {
            Bench bench = new Bench(options, workspace, spec.commandLine().getOut());
            for (Workload workload : chosen) {
                workload.run(bench);
            }
            if (!bench.allAgreed()) {
                throw new FluxStreamsException("Some results were wrong: see results_agree. Their rates mean nothing.");
            }
        }
        return 0;
    }

    private static Workload named(String name) {
        return CHOICES.stream()
                .filter(workload -> workload.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new FluxStreamsException(
                        "There is no workload " + name + ". Choose from " + String.join(", ", new Names()) + "."));
    }

    static final class Names implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return CHOICES.stream().map(Workload::name).iterator();
        }
    }
}
