package io.fluxstreams.internal.plan;

import io.fluxstreams.error.FluxStreamsException;
import java.nio.ByteBuffer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** The values of a time store: the mark {@code 0xF7}, version 1 (int8), and any number of big-endian int64. */
final class TimeRows {
    static final Serde<long[]> SERDE = Serdes.serdeFrom((topic, row) -> encode(row), TimeRows::decode);

    private static final byte MARK = (byte) 0xF7;
    private static final byte VERSION = 1;

    private TimeRows() {}

    private static byte[] encode(long[] row) {
        ByteBuffer out =
                ByteBuffer.allocate(2 + Long.BYTES * row.length).put(MARK).put(VERSION);
        out.asLongBuffer().put(row);
        return out.array();
    }

    private static long[] decode(String topic, byte[] bytes) {
        if (bytes.length < 2 || bytes[0] != MARK || bytes[1] != VERSION) {
            throw new FluxStreamsException("A row of " + topic + " is not in time format " + VERSION
                    + ", the one that this release reads. Upgrade Flux Streams, or reset the application.");
        }
        long[] row = new long[(bytes.length - 2) / Long.BYTES];
        ByteBuffer.wrap(bytes, 2, bytes.length - 2).asLongBuffer().get(row);
        return row;
    }
}
