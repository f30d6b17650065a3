package io.fluxstreams.internal.format;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Writes and reads a byte array as its length (big-endian int32; -1 for null) followed by its bytes. */
public final class LengthPrefixed {
    private LengthPrefixed() {}

    public static int size(byte @Nullable [] part) {
        return Integer.BYTES + (part == null ? 0 : part.length);
    }

    public static ByteBuffer put(ByteBuffer out, byte @Nullable [] part) {
        return part == null ? out.putInt(-1) : out.putInt(part.length).put(part);
    }

    public static byte @Nullable [] get(ByteBuffer in) {
        int length = in.getInt();
        if (length < 0) {
            return null;
        }
        if (length > in.remaining()) {
            throw new IllegalArgumentException(
                    "A value is cut short: it has " + in.remaining() + " bytes of a part of " + length);
        }
        byte[] part = new byte[length];
        in.get(part);
        return part;
    }
}
