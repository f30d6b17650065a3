package io.fluxstreams.internal.time;

import io.fluxstreams.internal.format.ValueFormat;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** The values of a time store, in the format {@link ValueFormat#TIME}: any number of big-endian int64. */
public final class TimeStoreSerde {
    public static final Serde<long[]> SERDE = Serdes.serdeFrom((topic, row) -> encode(row), TimeStoreSerde::decode);

    private TimeStoreSerde() {}

    private static byte[] encode(long[] row) {
        ByteBuffer out = ByteBuffer.allocate(ValueFormat.HEADER_BYTES + Long.BYTES * row.length);
        ValueFormat.TIME.begin(out).asLongBuffer().put(row);
        return out.array();
    }

    private static long[] decode(String topic, byte[] bytes) {
        LongBuffer in = ValueFormat.TIME.open(topic, bytes).asLongBuffer();
        long[] row = new long[in.remaining()];
        in.get(row);
        return row;
    }
}
