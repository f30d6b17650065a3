package io.fluxstreams.benchmarks;

import io.fluxstreams.error.FluxStreamsException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that workloads read. */
final class BenchOptions {
    @Option(
            names = "--guarantee",
            split = ",",
            paramLabel = "NAME",
            description = "${COMPLETION-CANDIDATES}. Default: both.")
    List<Guarantee> guarantees = List.of(Guarantee.values());

    @Option(
            names = "--sides",
            split = ",",
            paramLabel = "SIDE",
            description = "Who runs: flux, peer (Kafka Streams), bare (a loop over plain clients). Default: all.")
    List<Side> sides = List.of(Side.values());

    @Option(names = "--pairs", paramLabel = "N", description = "Runs of each side; the median counts. Default: 3.")
    int pairs = 3;

    @Option(names = "--seconds", paramLabel = "N", description = "The shortest run that counts. Default: 15.")
    int seconds = 15;

    @Option(
            names = "--records",
            paramLabel = "N",
            description = "Give every side exactly this much input, however long it takes.")
    @Nullable
    Long records;

    @Option(names = "--commit-interval", paramLabel = "MS", description = "For every side. Default: 1000.")
    int commitMillis = 1000;

    @Option(
            names = "--jvm",
            paramLabel = "FLAG",
            description = "A further JVM flag for every side, in which {side} stands for the side's name.")
    List<String> jvmFlags = new ArrayList<>();

    @Option(names = "--flux-set", paramLabel = "KEY=VALUE", description = "A setting for Flux Streams alone.")
    Map<String, String> fluxSettings = new LinkedHashMap<>();

    @Option(names = "--peer-set", paramLabel = "KEY=VALUE", description = "A setting for Kafka Streams alone.")
    Map<String, String> peerSettings = new LinkedHashMap<>();

    void check() {
        requirePositive("--pairs", pairs);
        requirePositive("--seconds", seconds);
        requirePositive("--commit-interval", commitMillis);
        if (records != null) {
            requirePositive("--records", records);
        }
    }

    private static void requirePositive(String flag, long value) {
        if (value < 1) {
            throw new FluxStreamsException(flag + " is " + value + ". Give 1 or more.");
        }
    }
}
