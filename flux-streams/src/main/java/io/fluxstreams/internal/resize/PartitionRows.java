package io.fluxstreams.internal.resize;

import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.time.TimeStoreSerde;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;

/**
 * Merges the rows that stand for a whole partition. A new partition has keys of many old ones, so its time is the
 * latest of theirs: what has closed or expired in any of them must not open again.
 */
final class PartitionRows {
    /** Where a window index has its close delay. The latest closed end, the greatest end and the blocks follow. */
    private static final int CLOSE_DELAY_AT = ValueFormat.HEADER_BYTES + 2 + 2 * Long.BYTES;

    private static final int WATERMARK_FIELDS = 6;

    private PartitionRows() {}

    /** For a sequence number or a horizon. */
    static byte[] greatest(Collection<byte[]> rows) {
        return rows.stream()
                .max((a, b) -> Long.compare(lastLong(a), lastLong(b)))
                .orElseThrow();
    }

    /** A timeline's row ends with how far its entries have expired and a sequence number, which are unrelated. */
    static byte[] timeline(Collection<byte[]> rows) {
        ByteBuffer merged = ByteBuffer.wrap(greatest(rows).clone());
        long expired = rows.stream()
                .mapToLong(row -> ByteBuffer.wrap(row).getLong(row.length - 2 * Long.BYTES))
                .max()
                .orElseThrow();
        return merged.putLong(merged.limit() - 2 * Long.BYTES, expired).array();
    }

    /** @param partitions the old count, by which {@link StoreMover} multiplies the blocks' serial numbers */
    static byte[] windowMetadata(Collection<byte[]> rows, int partitions) {
        byte[] first = rows.iterator().next();
        int progressAt = CLOSE_DELAY_AT + Long.BYTES;
        ByteBuffer merged = ByteBuffer.wrap(first.clone());
        for (byte[] row : rows) {
            if (!Arrays.equals(first, 0, progressAt, row, 0, progressAt)) {
                throw new IllegalStateException("its partitions differ in their windows or grace period. Run the"
                        + " application until every task has started");
            }
            for (int at = progressAt; at < progressAt + 3 * Long.BYTES; at += Long.BYTES) {
                merged.putLong(
                        at, Math.max(merged.getLong(at), ByteBuffer.wrap(row).getLong(at)));
            }
        }
        int blocksAt = progressAt + 2 * Long.BYTES;
        return merged.putLong(blocksAt, Math.multiplyExact(merged.getLong(blocksAt), partitions))
                .array();
    }

    static byte[] clock(Collection<byte[]> rows) {
        long[] merged = {Watermark.UNKNOWN, Watermark.UNKNOWN};
        for (long[] row : decode(rows)) {
            Arrays.setAll(merged, i -> Math.max(merged[i], row[i]));
        }
        return encode(merged);
    }

    /**
     * Any upstream task may now have what the slowest one held back. So each is given the lowest time, bound and
     * position of them all, and no proof.
     */
    static byte[] watermarks(Collection<byte[]> rows) {
        long[] lowest = {
            Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE, Watermark.UNKNOWN, 0, Watermark.Status.BEHIND.code
        };
        int length = 0;
        for (long[] row : decode(rows)) {
            length = Math.max(length, row.length);
            for (int at = 0; at < row.length; at += WATERMARK_FIELDS) {
                for (int field = 0; field < 3; field++) {
                    lowest[field] = Math.min(lowest[field], row[at + field]);
                }
            }
        }
        long[] merged = new long[length];
        Arrays.setAll(merged, i -> lowest[i % WATERMARK_FIELDS]);
        return encode(merged);
    }

    private static long lastLong(byte[] row) {
        return ByteBuffer.wrap(row).getLong(row.length - Long.BYTES);
    }

    private static List<long[]> decode(Collection<byte[]> rows) {
        return rows.stream()
                .map(row -> TimeStoreSerde.SERDE.deserializer().deserialize("a time store", row))
                .toList();
    }

    private static byte[] encode(long[] row) {
        return TimeStoreSerde.SERDE.serializer().serialize("a time store", row);
    }
}
