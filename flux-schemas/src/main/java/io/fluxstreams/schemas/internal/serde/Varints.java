package io.fluxstreams.schemas.internal.serde;

import java.nio.ByteBuffer;

/** Zigzag varints, as Avro and the message indexes of Protobuf have them. */
public final class Varints {
    private Varints() {}

    public static long read(ByteBuffer in) {
        long bits = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            byte next = in.get();
            bits |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return (bits >>> 1) ^ -(bits & 1);
            }
        }
        throw new IllegalArgumentException("a number has more than ten bytes");
    }

    static void write(int value, ByteBuffer out) {
        int bits = (value << 1) ^ (value >> 31);
        for (; (bits & ~0x7F) != 0; bits >>>= 7) {
            out.put((byte) (bits | 0x80));
        }
        out.put((byte) bits);
    }
}
