package io.fluxstreams.samples.host;

import java.util.Map;

/** What the benchmarks give another engine, so that it races on equal terms. */
public final class PeerSettings {
    /** Each setting of Kafka's clients that bears on speed, and for which Flux Streams has a better default than they do. */
    public static final Map<String, String> CLIENTS = Map.ofEntries(
            Map.entry("consumer.max.poll.records", "5000"),
            Map.entry("consumer.fetch.max.wait.ms", "25"),
            Map.entry("consumer.fetch.max.bytes", String.valueOf(50 << 20)),
            Map.entry("consumer.receive.buffer.bytes", "-1"),
            Map.entry("consumer.isolation.level", "read_committed"),
            Map.entry("consumer.retry.backoff.ms", "20"),
            Map.entry("producer.batch.size", String.valueOf(256 << 10)),
            Map.entry("producer.linger.ms", "50"),
            Map.entry("producer.compression.type", "none"),
            Map.entry("producer.buffer.memory", String.valueOf(64 << 20)),
            Map.entry("producer.send.buffer.bytes", "-1"),
            Map.entry("producer.retry.backoff.ms", "5"));

    private PeerSettings() {}
}
