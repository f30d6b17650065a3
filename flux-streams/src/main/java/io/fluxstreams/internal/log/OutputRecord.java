package io.fluxstreams.internal.log;

import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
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

    /** The partition that Kafka's producer chooses for a key. */
    public static int partitionOf(byte[] key, int partitions) {
        return (org.apache.kafka.common.utils.Utils.murmur2(key) & Integer.MAX_VALUE) % partitions;
    }

    /** The bytes of key, value and headers. */
    public int size() {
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
