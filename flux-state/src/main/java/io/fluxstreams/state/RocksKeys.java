package io.fluxstreams.state;

import java.util.Arrays;

/**
 * How a store's contents are keyed in RocksDB. Values are stored as they are.
 *
 * <pre>
 * 0x00 key   a row
 * 0x01       the checkpoint
 * </pre>
 *
 * <p>The checkpoint is in nearly every file. It sorts last so that, when keys ascend with time, a new file does not span
 * the old ones and force compaction to rewrite them.
 */
final class RocksKeys {
    static final byte ROW = 0;
    static final byte CHECKPOINT = 1;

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

    static byte[] lowerBound(KeyRange range) {
        byte[] from = range.from();
        return from == null ? new byte[] {ROW} : ofRow(from);
    }

    static byte[] upperBound(KeyRange range) {
        byte[] to = range.to();
        return to == null ? ofCheckpoint() : ofRow(to);
    }
}
