package io.fluxstreams;

import io.fluxstreams.internal.format.TopicEncoder;
import io.fluxstreams.internal.memory.MemoryEngine;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Scheduler;

/**
 * A topic that a test writes to. When a method returns, the record has been through the whole topology, except for
 * what waits on time, a call or a held commit. If that stops the application, the method throws the error.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class TestInput<K, V> {
    private final MemoryEngine engine;
    private final TopicEncoder<K, V> encoder;
    private final Scheduler clock;

    TestInput(MemoryEngine engine, Topic<K, V> topic, Scheduler clock) {
        this.engine = engine;
        this.encoder = new TopicEncoder<>(topic, engine::partitions);
        this.clock = clock;
    }

    /** Sends a record stamped with the wall clock. */
    public TestInput<K, V> send(@Nullable K key, @Nullable V value) {
        return send(key, value, clock.now(TimeUnit.MILLISECONDS));
    }

    /** Sends a record with a timestamp in epoch milliseconds. */
    public TestInput<K, V> send(@Nullable K key, @Nullable V value, long timestamp) {
        return send(StreamRecord.of(key, value, timestamp));
    }

    /** Sends a record with an event time. */
    public TestInput<K, V> send(@Nullable K key, @Nullable V value, Instant time) {
        return send(StreamRecord.of(key, value, time));
    }

    /** Sends a record, to the partition that the topic's partitioner or its key gives; with neither, to partition 0. */
    public TestInput<K, V> send(StreamRecord<K, V> record) {
        engine.append(encoder.encode(record));
        return this;
    }
}
