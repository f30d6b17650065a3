package io.fluxstreams.state;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileWriter;

/**
 * Writes a large batch as an SST file, which RocksDB ingests atomically. That skips the write-ahead log, the memtable
 * and the flush, which together cost several times as much. RocksDB flushes earlier batches first, so their order is
 * kept.
 */
final class SstIngester {
    /** Smaller files would be compacted more often than flushed write buffers are. */
    static final long MIN_BYTES = 6 << 20;

    /** RocksDB stalls ordinary writes when compaction falls behind, but puts no such limit on ingestion. */
    static final int MAX_UNCOMPACTED_FILES = 16;

    private SstIngester() {}

    /** Whether a batch of this size should become a file now. */
    static boolean shouldIngest(long bytes, RocksDB db) throws RocksDBException {
        return bytes >= MIN_BYTES
                && Integer.parseInt(db.getProperty("rocksdb.num-files-at-level0")) < MAX_UNCOMPACTED_FILES;
    }

    /** Takes the batch's number, counted from 1, and a scratch path on the database's file system. */
    static void ingest(Batch batch, long number, Path file, RocksDB db, RocksResources resources)
            throws RocksDBException, IOException {
        // A file left by a crash may be a hard link to a live SST file, so unlink it rather than overwrite it.
        Files.deleteIfExists(file);
        try {
            try (SstFileWriter writer = resources.newFileWriter()) {
                writer.open(file.toString());
                write(batch, number, writer);
                writer.finish();
            }
            db.ingestExternalFile(List.of(file.toString()), resources.toIngest);
        } finally {
            Files.deleteIfExists(file);
        }
    }

    private static void write(Batch batch, long number, SstFileWriter writer) throws RocksDBException {
        PackedChanges changes = batch.changes();
        int[] sorted = changes.sorted();
        for (int from = 0; from < sorted.length; from += PackedChanges.PREFETCH_ROWS) {
            writeRows(changes, sorted, from, Math.min(sorted.length, from + PackedChanges.PREFETCH_ROWS), writer);
        }
        byte[] checkpoint = batch.newCheckpoint();
        if (checkpoint != null) {
            writer.put(RocksKeys.ofCheckpoint(), checkpoint);
        }
        writer.put(new byte[] {RocksKeys.WRITTEN}, RocksKeys.toCount(number));
        writer.merge(new byte[] {RocksKeys.PRESENT}, RocksKeys.toCount(1));
    }

    private static void writeRows(PackedChanges changes, int[] sorted, int from, int to, SstFileWriter writer)
            throws RocksDBException {
        changes.prefetch(sorted, from, to);
        for (int i = from; i < to; i++) {
            byte[] key = RocksKeys.ofRow(changes.key(sorted[i]));
            byte[] value = changes.value(sorted[i]);
            if (value == null) {
                writer.delete(key);
            } else {
                writer.put(key, value);
            }
        }
    }
}
