package io.fluxstreams.internal.store;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.NewerFormatException;
import io.fluxstreams.state.KeyRange;
import io.fluxstreams.window.Window;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * The key of a windowed row, in stores and changelogs. Rows sort by serialized key, then start, then end.
 *
 * <p>Layout: version 1 as the byte {@code 0xF1}; the serialized key, with {@code 0xFF} after each zero byte; two zero
 * bytes; the start and the end (big-endian int64, never negative).
 */
public final class WindowKeys {
    private static final byte FORMAT = (byte) 0xF1;
    private static final int SUFFIX = 2 + 2 * Long.BYTES;

    private WindowKeys() {}

    public static byte[] encode(byte[] key, long start, long end) {
        return escape(key, SUFFIX)
                .putShort((short) 0)
                .putLong(start)
                .putLong(end)
                .array();
    }

    /** The common prefix of all rows whose key starts with {@code key}. It sorts before that key's own rows. */
    public static byte[] prefix(byte[] key) {
        return escape(key, 0).array();
    }

    /** The windows of one key that start from {@code firstStart} to {@code lastStart}, inclusive. */
    public static KeyRange range(byte[] key, long firstStart, long lastStart) {
        // An end of -1 is all ones, and so sorts after every real end.
        byte[] from = encode(key, Math.max(0, firstStart), 0);
        return KeyRange.range(from, lastStart < Math.max(0, firstStart) ? from : encode(key, lastStart, -1));
    }

    /** The serialized key inside a row's key. */
    public static byte[] key(byte[] rowKey) {
        if (rowKey.length <= SUFFIX || rowKey[0] != FORMAT) {
            throw unreadable(rowKey);
        }
        byte[] key = new byte[rowKey.length - SUFFIX - 1];
        int length = 0;
        for (int i = 1; i < rowKey.length - SUFFIX; i += rowKey[i] == 0 ? 2 : 1) {
            key[length++] = rowKey[i];
        }
        return length == key.length ? key : Arrays.copyOf(key, length);
    }

    public static Window window(byte[] rowKey) {
        ByteBuffer in = ByteBuffer.wrap(rowKey, rowKey.length - 2 * Long.BYTES, 2 * Long.BYTES);
        return new Window(in.getLong(), in.getLong());
    }

    private static FluxStreamsException unreadable(byte[] rowKey) {
        int version = rowKey.length == 0 ? 0 : Byte.toUnsignedInt(rowKey[0]) - 0xF0;
        return version > 1
                ? new NewerFormatException("A windowed row's key has format " + version
                        + ", but this release reads format 1. Upgrade Flux Streams.")
                : new FluxStreamsException("A windowed row's key is not in format 1: another kind of operator wrote it."
                        + " Give a changed operator a new name.");
    }

    private static ByteBuffer escape(byte[] key, int spare) {
        int zeros = 0;
        for (byte b : key) {
            zeros += b == 0 ? 1 : 0;
        }
        ByteBuffer out = ByteBuffer.allocate(1 + key.length + zeros + spare).put(FORMAT);
        if (zeros == 0) {
            return out.put(key);
        }
        for (byte b : key) {
            out.put(b);
            if (b == 0) {
                out.put((byte) 0xFF);
            }
        }
        return out;
    }
}
