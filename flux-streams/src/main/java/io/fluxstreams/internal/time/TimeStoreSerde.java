package io.fluxstreams.internal.time;

import io.fluxstreams.internal.format.ValueFormat;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.Arrays;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** The values of a time store, in the format {@link ValueFormat#TIME}: any number of big-endian int64. */
public final class TimeStoreSerde {
    public static final Serde<long[]> SERDE = Serdes.serdeFrom((topic, row) -> encode(row), TimeStoreSerde::decode);

    private static final int BYTES_AT = 2;

    private TimeStoreSerde() {}

    /** A row that holds bytes: a number, their length, and the bytes, padded with zeros. */
    public static long[] pack(long number, byte[] bytes) {
        int words = (bytes.length + Long.BYTES - 1) / Long.BYTES;
        long[] row = new long[BYTES_AT + words];
        row[0] = number;
        row[1] = bytes.length;
        ByteBuffer.wrap(Arrays.copyOf(bytes, Long.BYTES * words)).asLongBuffer().get(row, BYTES_AT, words);
        return row;
    }

    /** The bytes in a row that {@link #pack} made. */
    public static byte[] unpack(long[] row) {
        ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES * (row.length - BYTES_AT));
        bytes.asLongBuffer().put(row, BYTES_AT, row.length - BYTES_AT);
        return Arrays.copyOf(bytes.array(), (int) row[1]);
    }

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
