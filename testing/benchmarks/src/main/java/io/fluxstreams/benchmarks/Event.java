package io.fluxstreams.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** A generated input record. */
record Event(byte @Nullable [] key, byte[] value, long timestamp) {
    /** When every input begins. */
    static final long START = 1_700_000_000_000L;

    private static final byte[] NO_KEY = {};

    /** The event at an index of an input whose time passes at 100,000 events a second. */
    static Event at(long index, @Nullable String key, byte[] value) {
        return new Event(key == null ? null : bytes(key), value, START + index / 100);
    }

    static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    static String text(byte[] bytes) {
        return new String(bytes, UTF_8);
    }

    byte[] keyOrEmpty() {
        return key == null ? NO_KEY : key;
    }

    /** Where Kafka's own partitioner puts a key. Events without one take turns. */
    int partition(long index) {
        return (int) ((key == null ? index : Utils.toPositive(Utils.murmur2(key))) % Bench.PARTITIONS);
    }
}
