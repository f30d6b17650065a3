package io.fluxstreams.internal.plan;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.TopicPartition;

/**
 * Some of the keys of a {@link CoPartitionGroup}, and where they were found. A task sees only its own partition, so the
 * tasks of an instance share this. It is bounded, and keeps the keys that came first. Thread-safe.
 */
public final class KeySample {
    private static final int MAX_BYTES = 512 << 10;
    private static final int KEY_OVERHEAD = 128;
    private static final int KEYS_PER_TOPIC = 64;
    private static final int MAX_TOPICS = 64;
    private static final int MAX_KEY_BYTES = 1024;

    private final Map<ByteBuffer, TopicPartition> firstSeen = new ConcurrentHashMap<>();
    private final Map<String, Map<ByteBuffer, Integer>> byTopic = new ConcurrentHashMap<>();
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicBoolean warned = new AtomicBoolean();

    /** Where the key was first seen, which is here if it is new. */
    public TopicPartition locate(byte[] key, TopicPartition here) {
        TopicPartition earlier = firstSeen.get(ByteBuffer.wrap(key));
        if (earlier == null && key.length <= MAX_KEY_BYTES && bytes.get() < MAX_BYTES) {
            bytes.addAndGet(KEY_OVERHEAD + key.length);
            earlier = firstSeen.putIfAbsent(ByteBuffer.wrap(key.clone()), here);
        }
        return earlier == null ? here : earlier;
    }

    /** Keeps a key as evidence of how its topic is partitioned. False if it is known, or there are enough. */
    public boolean add(byte[] key, TopicPartition here) {
        Map<ByteBuffer, Integer> keys = byTopic.size() < MAX_TOPICS
                ? byTopic.computeIfAbsent(here.topic(), topic -> new ConcurrentHashMap<>())
                : byTopic.get(here.topic());
        return keys != null
                && keys.size() < KEYS_PER_TOPIC
                && key.length <= MAX_KEY_BYTES
                && keys.putIfAbsent(ByteBuffer.wrap(key.clone()), here.partition()) == null;
    }

    public Set<String> topics() {
        return Set.copyOf(byTopic.keySet());
    }

    /** The keys that were {@linkplain #add added} for a topic, with their partitions. */
    public Map<ByteBuffer, Integer> keysOf(String topic) {
        return Map.copyOf(byTopic.getOrDefault(topic, Map.of()));
    }

    /** True only once, so that one task logs what all may find. */
    public boolean firstWarning() {
        return !warned.getAndSet(true);
    }
}
