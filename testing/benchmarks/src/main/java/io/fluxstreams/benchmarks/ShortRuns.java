package io.fluxstreams.benchmarks;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The sizes of {@code --short}, which aim at ten seconds for each engine on two cores. */
final class ShortRuns {
    private record Records(long flux, long peer) {}

    private static final Map<String, Records> SIZES = Map.of(
            "count", new Records(20_000_000, 4_000_000),
            "window", new Records(20_000_000, 4_000_000),
            "wordcount", new Records(2_000_000, 250_000),
            "enrich", new Records(6_000_000, 2_500_000),
            "passthrough", new Records(6_000_000, 4_500_000),
            "orders", new Records(3_000_000, 1_500_000),
            "bigstate", new Records(2_500_000, 800_000));

    private ShortRuns() {}

    /** Null for a race that has no such size. */
    static @Nullable Long records(String race, Side engine) {
        Records sizes = SIZES.get(race);
        if (sizes == null) {
            return null;
        }
        return engine == Side.PEER ? sizes.peer() : sizes.flux();
    }
}
