package io.fluxstreams.internal.kafka;

import java.nio.ByteBuffer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.utils.Utils;

/**
 * Limits the bytes that one poll returns. Kafka's consumer limits only compressed bytes and the number of records, so a
 * poll of large records that compress well could fill the heap.
 *
 * <p>The consumer uses this as its deserializer for values. Past the limit it gives {@link #SKIPPED} in place
 * of the bytes, and the {@link Poller} seeks back to fetch those records again. Used on the poll thread.
 */
final class PollLimiter implements Deserializer<byte[]> {
    /** Compared by identity. */
    private static final byte[] SKIPPED = new byte[0];

    /** So that every poll makes progress, whatever the memory in use. */
    private static final long MIN_BYTES = 4 << 20;

    private long remaining;

    /** Starts a poll. */
    void reset(long freeBytes) {
        remaining = Math.max(MIN_BYTES, freeBytes);
    }

    @SuppressWarnings("ReferenceEquality")
    static boolean isSkipped(ConsumerRecord<byte[], byte[]> record) {
        return record.value() == SKIPPED;
    }

    @Override
    public byte[] deserialize(String topic, byte[] value) {
        return deserialize(topic, new RecordHeaders(), ByteBuffer.wrap(value));
    }

    @Override
    public byte[] deserialize(String topic, Headers headers, ByteBuffer value) {
        if (remaining > 0) {
            remaining -= value.remaining();
            return Utils.toArray(value);
        }
        // A header points into the buffer that holds its whole record.
        for (Header header : headers.toArray()) {
            headers.remove(header.key());
        }
        return SKIPPED;
    }
}
