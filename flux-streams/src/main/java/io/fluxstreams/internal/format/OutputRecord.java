package io.fluxstreams.internal.format;

import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** A record to write. The headers are null if it has none. */
public record OutputRecord(
        String topic,
        int partition,
        long timestamp,
        byte @Nullable [] key,
        byte @Nullable [] value,
        @Nullable Headers headers) {

    /** Leaves the choice of partition to the producer. */
    public static final int ANY_PARTITION = -1;

    /** For the engine's own rows. The producer stamps them with the present, which every cluster accepts. */
    public static final long NO_TIMESTAMP = Long.MIN_VALUE;

    /** The partition that Kafka's producer chooses for a key. */
    public static int partitionOf(byte[] key, int partitions) {
        return (Utils.murmur2(key) & Integer.MAX_VALUE) % partitions;
    }

    /** The bytes of key, value and headers. */
    public int size() {
        return sizeOf(key, value, headers);
    }

    /** Returns this record, or throws if it is too large to send. */
    public OutputRecord requireWithin(int maxBytes) {
        if (size() > maxBytes) {
            throw new IllegalArgumentException(
                    "A record of " + size() + " bytes for topic " + topic + " exceeds the limit of " + maxBytes
                            + " bytes. Make it smaller, or raise max.request.size and the topic's max.message.bytes");
        }
        return this;
    }

    public static int sizeOf(byte @Nullable [] key, byte @Nullable [] value, @Nullable Headers headers) {
        int size = (key == null ? 0 : key.length) + (value == null ? 0 : value.length);
        if (headers != null) {
            for (Header header : headers) {
                byte[] bytes = header.value();
                size += 10 + header.key().length() + (bytes == null ? 0 : bytes.length);
            }
        }
        return size;
    }
}
