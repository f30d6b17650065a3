package io.fluxstreams.state;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Serializes a batch as RocksDB's own {@code WriteBatch} bytes, so that it crosses into native code in one call. The
 * layout is that of RocksDB's write-ahead log, and so stays readable by later versions:
 *
 * <pre>
 * batch  = sequence:int64 count:int32 (put | delete)*     little-endian; RocksDB fills in the sequence
 * put    = 0x01 bytes(key) bytes(value)
 * delete = 0x00 bytes(key)
 * bytes  = length:varint32 data
 * </pre>
 *
 * <p>Changes are sorted first, because RocksDB's skip list starts each insert from the position of the last one.
 */
final class BatchEncoder {
    private static final int HEADER_BYTES = 12;
    private static final byte DELETE = 0;
    private static final byte PUT = 1;

    private BatchEncoder() {}

    /** Returns the most bytes that {@link #encode} can need. */
    static long sizeOf(Batch batch) {
        byte[] checkpoint = batch.newCheckpoint();
        long size = HEADER_BYTES + (checkpoint == null ? 0 : sizeOf(0, checkpoint.length));
        PackedChanges changes = batch.changes();
        for (int change = 0; change < changes.count(); change++) {
            size += sizeOf(changes.keyLength(change), changes.valueLength(change));
        }
        return size;
    }

    static byte[] encode(Batch batch, int size) {
        ByteBuffer out =
                ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN).position(HEADER_BYTES);
        PackedChanges changes = batch.changes();
        int[] sorted = changes.sorted();
        for (int i = 0; i < sorted.length; i++) {
            if (i % PackedChanges.PREFETCH_ROWS == 0) {
                changes.prefetch(sorted, i, Math.min(sorted.length, i + PackedChanges.PREFETCH_ROWS));
            }
            append(out, changes, sorted[i]);
        }
        byte[] checkpoint = batch.newCheckpoint();
        if (checkpoint != null) {
            out.put(PUT).put((byte) 1).put(RocksKeys.CHECKPOINT);
            putVarint(out, checkpoint.length);
            out.put(checkpoint);
        }
        out.putInt(Long.BYTES, sorted.length + (checkpoint == null ? 0 : 1));
        return out.hasRemaining() ? Arrays.copyOf(out.array(), out.position()) : out.array();
    }

    private static void append(ByteBuffer out, PackedChanges changes, int change) {
        int valueLength = changes.valueLength(change);
        out.put(valueLength < 0 ? DELETE : PUT);
        putVarint(out, changes.keyLength(change) + 1);
        changes.putKey(change, out.put(RocksKeys.ROW));
        if (valueLength >= 0) {
            putVarint(out, valueLength);
            changes.putValue(change, out);
        }
    }

    private static void putVarint(ByteBuffer out, int number) {
        int rest = number;
        for (; rest >= 0x80; rest >>>= 7) {
            out.put((byte) (rest | 0x80));
        }
        out.put((byte) rest);
    }

    private static long sizeOf(int keyLength, int valueLength) {
        return 1 + sizeWithLength(keyLength + 1) + (valueLength < 0 ? 0 : sizeWithLength(valueLength));
    }

    private static long sizeWithLength(int length) {
        int bits = Integer.SIZE - Integer.numberOfLeadingZeros(length | 1);
        return (bits + 6L) / 7 + length;
    }
}
