package io.fluxstreams.benchmarks;

import io.fluxstreams.samples.host.PeerSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the sides of a race run with: Flux Streams has its defaults, and the others are tuned to match them. */
final class Tuning {
    static final List<String> JVM_FLAGS = List.of("-Xmx2g", "-XX:+UseParallelGC", "-XX:+ExitOnOutOfMemoryError");

    /** The peer's. It is more than the 392 MiB that Kafka Streams gives four stores by default. */
    static final long ROCKSDB_BYTES = 512L << 20;

    private static final String CACHE = "statestore.cache.max.bytes";

    /** The peer's record cache. It is the most that Flux Streams takes by default. */
    private static final long CACHE_BYTES = 512L << 20;

    private Tuning() {}

    static Map<String, String> settings(Side side, Guarantee guarantee, Comparison job, BenchOptions options) {
        Map<String, String> settings = new HashMap<>();
        settings.put("processing.guarantee", guarantee.toString());
        settings.put("commit.interval.ms", String.valueOf(options.commitMillis));
        job.cacheBytes().ifPresent(bytes -> settings.put(CACHE, String.valueOf(bytes)));
        if (options.engineOf(side) == Side.FLUX) {
            settings.putAll(options.settingsOf(side));
            return settings;
        }
        settings.putAll(PeerSettings.CLIENTS);
        if (side == Side.PEER) {
            settings.putIfAbsent(CACHE, String.valueOf(CACHE_BYTES));
            settings.put("num.stream.threads", String.valueOf(job.peerThreads()));
            settings.put("rocksdb.config.setter", PeerRocksDb.class.getName());
            // Among other things, a table then needs no changelog besides its own topic.
            settings.put("topology.optimization", "all");
            // Long enough for its largest commits, which would otherwise be aborted and done again.
            settings.put("producer.transaction.timeout.ms", "60000");
            settings.put("enable.metrics.push", "false");
            settings.putAll(options.peerSettings);
        }
        return settings;
    }
}
