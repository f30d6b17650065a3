package io.fluxstreams.internal.format;

import io.fluxstreams.record.Partitioner;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.util.Arrays;
import java.util.function.ToIntFunction;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** Turns records into bytes for one of the user's topics. */
public final class TopicEncoder<K, V> {
    private final Topic<K, V> topic;
    private final TopicCodec<K> keys;
    private final TopicCodec<V> values;
    private final ToIntFunction<String> partitionCounts;
    private final int keySuffixLength;

    /** Calls {@code partitionCounts} only if {@link #choosesPartitions} is true for the topic. */
    public TopicEncoder(Topic<K, V> topic, ToIntFunction<String> partitionCounts) {
        if (topic.pattern() != null) {
            throw new IllegalArgumentException("Cannot write to the pattern '" + topic + "'. Name one topic.");
        }
        this.topic = topic;
        this.keys = TopicCodec.forKeys(topic.keySerde(), topic.name());
        this.values = new TopicCodec<>(topic.valueSerde(), topic.name());
        this.partitionCounts = partitionCounts;
        this.keySuffixLength = keySuffixLength(topic);
    }

    /** Whether this class chooses partitions instead of the producer. If so, it needs the partition count. */
    public static boolean choosesPartitions(Topic<?, ?> topic) {
        return topic.partitioner() != null || keySuffixLength(topic) > 0;
    }

    private static int keySuffixLength(Topic<?, ?> topic) {
        return topic.keySerde().serializer() instanceof PartitionedByPrefix windowed ? windowed.suffixLength() : 0;
    }

    public Topic<K, V> topic() {
        return topic;
    }

    public OutputRecord encode(StreamRecord<K, V> record) {
        Headers headers = record.hasHeaders() || keys.usesHeaders() || values.usesHeaders() ? record.headers() : null;
        byte[] key = keys.write(record.key(), headers);
        byte[] value = values.write(record.value(), headers);
        return new OutputRecord(topic.name(), partitionOf(record, key), record.timestamp(), key, value, headers);
    }

    private int partitionOf(StreamRecord<K, V> record, byte @Nullable [] key) {
        Partitioner<? super K, ? super V> partitioner = topic.partitioner();
        if (partitioner == null) {
            return key == null || keySuffixLength == 0
                    ? OutputRecord.ANY_PARTITION
                    : OutputRecord.partitionOf(
                            Arrays.copyOf(key, key.length - keySuffixLength), partitionCounts.applyAsInt(topic.name()));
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
