package io.fluxstreams.state;

import io.fluxstreams.state.Batch.Change;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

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
    static final int MAX_BYTES = 1 << 30;

    private static final int HEADER_BYTES = 12;
    private static final byte DELETE = 0;
    private static final byte PUT = 1;
    private static final Comparator<Change> BY_KEY = (a, b) -> Arrays.compareUnsigned(a.key(), b.key());

    private BatchEncoder() {}

    /** Returns the most bytes that {@link #encode} can need. */
    static long sizeOf(Batch batch) {
        byte[] checkpoint = batch.newCheckpoint();
        long size = HEADER_BYTES + (checkpoint == null ? 0 : sizeOf(new byte[0], checkpoint));
        for (Change change : batch.changes()) {
            size += sizeOf(change.key(), change.value());
        }
        return size;
    }

    static byte[] encode(Batch batch, int size) {
        ByteBuffer out =
                ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN).position(HEADER_BYTES);
        Change[] changes = sorted(batch.changes());
        int count = 0;
        for (int i = 0; i < changes.length; i++) {
            byte[] key = changes[i].key();
            boolean superseded = i + 1 < changes.length && Arrays.equals(key, changes[i + 1].key());
            if (!superseded) {
                append(out, RocksKeys.ROW, key, changes[i].value());
                count++;
            }
        }
        byte[] checkpoint = batch.newCheckpoint();
        if (checkpoint != null) {
            append(out, RocksKeys.CHECKPOINT, new byte[0], checkpoint);
            count++;
        }
        out.putInt(Long.BYTES, count);
        return out.hasRemaining() ? Arrays.copyOf(out.array(), out.position()) : out.array();
    }

    /**
     * Sorts stably. Comparing keys chases two pointers each time, so this first sorts plain longs that hold a key's first
     * telling bits above its index, and compares whole keys only where those bits tie.
     */
    private static Change[] sorted(List<Change> changes) {
        int shared = sharedPrefix(changes);
        long indexMask = (1L << (Integer.SIZE - Integer.numberOfLeadingZeros(changes.size()))) - 1;
        long[] order = new long[changes.size()];
        for (int i = 0; i < order.length; i++) {
            order[i] = (leadingBits(changes.get(i).key(), shared) & ~indexMask) | i;
        }
        Arrays.sort(order);

        Change[] sorted = new Change[order.length];
        int tieStart = 0;
        for (int i = 0; i < order.length; i++) {
            sorted[i] = changes.get((int) (order[i] & indexMask));
            if (i + 1 == order.length || ((order[i] ^ order[i + 1]) & ~indexMask) != 0) {
                if (i > tieStart) {
                    Arrays.sort(sorted, tieStart, i + 1, BY_KEY);
                }
                tieStart = i + 1;
            }
        }
        return sorted;
    }

    private static int sharedPrefix(List<Change> changes) {
        if (changes.isEmpty()) {
            return 0;
        }
        byte[] first = changes.get(0).key();
        int shared = first.length;
        for (int i = 1; i < changes.size() && shared > 0; i++) {
            int mismatch = Arrays.mismatch(first, changes.get(i).key());
            if (mismatch >= 0) {
                shared = Math.min(shared, mismatch);
            }
        }
        return shared;
    }

    /** Returns eight bytes of a key, padded with zeros, as a long whose signed order is their unsigned one. */
    private static long leadingBits(byte[] key, int offset) {
        long bits = 0;
        for (int i = offset; i < offset + Long.BYTES; i++) {
            bits = (bits << Byte.SIZE) | (i < key.length ? key[i] & 0xFF : 0);
        }
        return bits ^ Long.MIN_VALUE;
    }

    private static void append(ByteBuffer out, byte keyKind, byte[] key, byte @Nullable [] value) {
        out.put(value == null ? DELETE : PUT);
        putVarint(out, key.length + 1);
        out.put(keyKind).put(key);
        if (value != null) {
            putVarint(out, value.length);
            out.put(value);
        }
    }

    private static void putVarint(ByteBuffer out, int number) {
        int rest = number;
        for (; rest >= 0x80; rest >>>= 7) {
            out.put((byte) (rest | 0x80));
        }
        out.put((byte) rest);
    }

    private static long sizeOf(byte[] key, byte @Nullable [] value) {
        return 1 + withLength(key.length + 1) + (value == null ? 0 : withLength(value.length));
    }

    private static long withLength(int length) {
        int bits = Integer.SIZE - Integer.numberOfLeadingZeros(length | 1);
        return (bits + 6L) / 7 + length;
    }
}
