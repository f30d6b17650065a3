package io.fluxstreams.state;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

/**
 * How a store's contents are keyed in RocksDB. Values are stored as they are.
 *
 * <pre>
 * 0x00 key   a row
 * 0x01       the checkpoint
 * 0x02       how many batches were written, a little-endian int64 that each batch sets
 * 0x03       how many batches are present, a little-endian int64 that each batch increments
 * </pre>
 *
 * <p>RocksDB mistakes a truncated MANIFEST, or a missing log file that has a successor, for the result of a crash. It
 * then opens with batches missing from the middle. The two counts differ in exactly that case.
 *
 * <p>The checkpoint is in nearly every file. It sorts last so that, when keys ascend with time, a new file does not
 * span the old ones and force compaction to rewrite them.
 */
final class RocksKeys {
    static final byte ROW = 0;
    static final byte CHECKPOINT = 1;
    static final byte WRITTEN = 2;
    static final byte PRESENT = 3;

    private RocksKeys() {}

    static byte[] ofRow(byte[] key) {
        byte[] stored = new byte[key.length + 1];
        stored[0] = ROW;
        System.arraycopy(key, 0, stored, 1, key.length);
        return stored;
    }

    static byte[] toRow(byte[] stored) {
        return Arrays.copyOfRange(stored, 1, stored.length);
    }

    static byte[] ofCheckpoint() {
        return new byte[] {CHECKPOINT};
    }

    static byte[] toCount(long count) {
        return ByteBuffer.allocate(Long.BYTES)
                .order(LITTLE_ENDIAN)
                .putLong(count)
                .array();
    }

    static long count(RocksDB db, byte key) throws RocksDBException {
        byte[] count = db.get(new byte[] {key});
        return count == null ? 0 : ByteBuffer.wrap(count).order(LITTLE_ENDIAN).getLong();
    }

    static byte[] lowerBound(KeyRange range) {
        byte[] from = range.from();
        return from == null ? new byte[] {ROW} : ofRow(from);
    }

    static byte[] upperBound(KeyRange range) {
        byte[] to = range.to();
        return to == null ? ofCheckpoint() : ofRow(to);
    }
}
