package io.fluxstreams.internal.format;

import io.fluxstreams.record.KeyPartitioner;
import io.fluxstreams.record.Partitioner;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.util.function.ToIntFunction;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** Turns records into bytes for one of the user's topics. */
public final class TopicEncoder<K, V> {
    private final Topic<K, V> topic;
    private final TopicCodec<K> keys;
    private final TopicCodec<V> values;
    private final ToIntFunction<String> partitionCounts;
    /** Null if the producer chooses. */
    private final @Nullable KeyPlacement placement;

    /** Calls {@code partitionCounts} only if {@link #choosesPartitions} is true for the topic. */
    public TopicEncoder(Topic<K, V> topic, ToIntFunction<String> partitionCounts) {
        if (topic.pattern() != null) {
            throw new IllegalArgumentException("Cannot write to the pattern '" + topic + "'. Name one topic.");
        }
        this.topic = topic;
        this.keys = TopicCodec.forUserKeys(topic.keySerde(), topic.name());
        this.values = TopicCodec.forUserValues(topic.valueSerde(), topic.name());
        this.partitionCounts = partitionCounts;
        this.placement = placementOf(topic);
    }

    /** Whether this class chooses partitions instead of the producer. If so, it needs the partition count. */
    public static boolean choosesPartitions(Topic<?, ?> topic) {
        return topic.partitioner() != null || placementOf(topic) != null;
    }

    private static @Nullable KeyPlacement placementOf(Topic<?, ?> topic) {
        KeyPartitioner declared = topic.keyPartitioner();
        KeyPlacement placement = KeyPlacement.of(topic, declared != null ? declared : KeyPartitioner.KAFKA);
        return declared != null || placement.suffixLength() > 0 ? placement : null;
    }

    public Topic<K, V> topic() {
        return topic;
    }

    public OutputRecord encode(StreamRecord<K, V> record) {
        Headers headers = headersOf(record);
        byte[] key = keys.write(record.key(), headers);
        byte[] value = values.write(record.value(), headers);
        return new OutputRecord(topic.name(), partitionOf(record, key), record.timestamp(), key, value, headers);
    }

    /** For a value that is serialized already. The record's own is ignored, so the topic must have no partitioner. */
    public OutputRecord encode(StreamRecord<K, V> record, byte @Nullable [] value) {
        Headers headers = headersOf(record);
        byte[] key = keys.write(record.key(), headers);
        return new OutputRecord(topic.name(), partitionOf(record, key), record.timestamp(), key, value, headers);
    }

    private @Nullable Headers headersOf(StreamRecord<K, V> record) {
        return record.hasHeaders() || keys.usesHeaders() || values.usesHeaders() ? record.headers() : null;
    }

    private int partitionOf(StreamRecord<K, V> record, byte @Nullable [] key) {
        Partitioner<? super K, ? super V> partitioner = topic.partitioner();
        if (partitioner == null) {
            return key == null || placement == null
                    ? OutputRecord.ANY_PARTITION
                    : placement.partitionOf(key, partitionCounts.applyAsInt(topic.name()));
        }
        int partitions = partitionCounts.applyAsInt(topic.name());
        int partition = partitioner.partition(record.key(), record.value(), partitions);
        if (partition < 0 || partition >= partitions) {
            throw new IllegalStateException("The partitioner chose partition " + partition + ", but topic " + topic
                    + " has partitions 0 to " + (partitions - 1));
        }
        return partition;
    }
}
