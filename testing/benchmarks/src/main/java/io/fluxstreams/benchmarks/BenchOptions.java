package io.fluxstreams.benchmarks;

import io.fluxstreams.error.FluxStreamsException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

    @Option(
            names = "--warm-ups",
            paramLabel = "N",
            description = "Runs of each engine that warm up the broker, and do not count. Default: 1.")
    int warmUps = 1;

    @Option(names = "--seconds", paramLabel = "N", description = "The shortest run that counts. Default: 15.")
    int seconds = 15;

    @Option(
            names = "--records",
            paramLabel = "N",
            description = "Give every side exactly this much input, however long it takes.")
    @Nullable
    Long records;

    @Option(
            names = "--peer-records",
            paramLabel = "N",
            description =
                    "In a race, the peer's input in place of --records, so that a slower peer runs about as long.")
    @Nullable
    Long peerRecords;

    @Option(names = "--short", description = "Give each race a fixed input of about ten seconds for each engine.")
    boolean shortRuns;

    @Option(names = "--commit-interval", paramLabel = "MS", description = "For every side. Default: 100.")
    int commitMillis = 100;

    @Option(
            names = "--jvm",
            paramLabel = "FLAG",
            description = "A further JVM flag for every side, in which {side} stands for the side's name.")
    List<String> jvmFlags = new ArrayList<>();

    @Option(names = "--flux-set", paramLabel = "KEY=VALUE", description = "A setting for Flux Streams alone.")
    Map<String, String> fluxSettings = new LinkedHashMap<>();

    @Option(names = "--peer-set", paramLabel = "KEY=VALUE", description = "A setting for the peer alone.")
    Map<String, String> peerSettings = new LinkedHashMap<>();

    @Option(
            names = "--peer-build",
            paramLabel = "DIR",
            description = "A built checkout of Flux Streams, which is then the peer in place of Kafka Streams.")
    @Nullable
    Path peerBuild;

    /** Whose engine a side runs. */
    Side engineOf(Side side) {
        return side == Side.PEER && peerBuild != null ? Side.FLUX : side;
    }

    /** A side's input in a race; null if that is to be found by trial. */
    @Nullable
    Long fixedRecords(String race, Side side) {
        Long given = side == Side.PEER && peerRecords != null ? peerRecords : records;
        return given == null && shortRuns ? ShortRuns.records(race, engineOf(side)) : given;
    }

    /** What the flags set for one side alone. */
    Map<String, String> settingsOf(Side side) {
        return side == Side.FLUX ? fluxSettings : peerSettings;
    }

    /** When two builds are compared, both load their classes in the same way. */
    Class<?> mainClass() {
        return peerBuild == null ? Contender.class : Build.class;
    }

    List<String> jvmFlagsOf(Side side) {
        List<String> flags = new ArrayList<>();
        if (peerBuild != null) {
            flags.add(Build.flagFor(side == Side.PEER ? Build.jarsIn(peerBuild) : List.of()));
        }
        jvmFlags.forEach(flag -> flags.add(flag.replace("{side}", side.toString())));
        return flags;
    }

    /** The name of the jar that the peer runs, unless that is Kafka Streams. */
    Optional<String> peerJar() {
        return Optional.ofNullable(peerBuild)
                .map(checkout -> String.valueOf(Build.jarsIn(checkout).get(0).getFileName()));
    }

    void check() {
        if (peerBuild != null) {
            Build.jarsIn(peerBuild);
        }
        requirePositive("--pairs", pairs);
        requirePositive("--seconds", seconds);
        requirePositive("--commit-interval", commitMillis);
        if (warmUps < 0) {
            throw new FluxStreamsException("--warm-ups is " + warmUps + ". Give 0 or more.");
        }
        if (peerRecords != null) {
            requirePositive("--peer-records", peerRecords);
        }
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
