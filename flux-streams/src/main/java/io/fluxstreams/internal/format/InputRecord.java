package io.fluxstreams.internal.format;

import io.fluxstreams.record.Origin;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** A record as it was read. The timestamp is negative if it has none, and the headers are null if it has none. */
public record InputRecord(
        TopicPartition topicPartition,
        @Override long offset,
        @Override int index,
        long timestamp,
        byte @Nullable [] key,
        byte @Nullable [] value,
        @Nullable Headers headers)
        implements Origin {
    /** A record that is not part of a {@link Bundle}. */
    public InputRecord(
            TopicPartition topicPartition,
            long offset,
            long timestamp,
            byte @Nullable [] key,
            byte @Nullable [] value,
            @Nullable Headers headers) {
        this(topicPartition, offset, 0, timestamp, key, value, headers);
    }

    @Override
    public String topic() {
        return topicPartition.topic();
    }

    @Override
    public int partition() {
        return topicPartition.partition();
    }

    /** Users log it as an origin, so it shows nothing of the content. */
    @Override
    public String toString() {
        return topicPartition + "@" + offset + (index == 0 ? "" : "+" + index);
    }
}
