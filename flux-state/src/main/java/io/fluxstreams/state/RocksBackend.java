package io.fluxstreams.state;

import io.fluxstreams.state.StoreException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.rocksdb.Checkpoint;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.WriteBatch;

/**
 * Rows in a RocksDB database of their own. A batch and its checkpoint are one record of the write-ahead log, which is
 * handed to the operating system but not synced: a killed process loses nothing, and a power cut loses whole batches.
 * A large batch is a {@link SstIngester} instead.
 */
final class RocksBackend extends RocksReader implements Backend {
    private final StoreDirectory directory;
    private final RocksResources resources;
    private final RocksMemtables buffer;
    private final boolean filtered;
    private long batches;

    private RocksBackend(RocksDB db, StoreDirectory directory, RocksResources resources, boolean filtered)
            throws RocksDBException {
        super(db, directory.path(), resources.toRead);
        batches = RocksKeys.count(db, RocksKeys.WRITTEN);
        long missing = batches - RocksKeys.count(db, RocksKeys.PRESENT);
        if (missing != 0) {
            throw StoreDirectory.damaged(dir, missing + " of its " + batches + " batches are missing", null);
        }
        this.directory = directory;
        this.resources = resources;
        this.buffer = new RocksMemtables(db, resources.toFlush);
        this.filtered = filtered;
    }

    static RocksBackend open(Path dir, RocksResources resources) {
        StoreDirectory directory = StoreDirectory.lock(dir);
        boolean filtered = resources.bufferFilters.tryAcquire();
        RocksDB db = null;
        try {
            boolean isNew = directory.isNew();
            try (Options options = resources.toOpen(isNew, filtered)) {
                db = RocksDB.open(options, nativePath(directory.database()));
            }
            if (isNew) {
                directory.markCreated();
            }
            return new RocksBackend(db, directory, resources, filtered);
        } catch (RocksDBException | RuntimeException e) {
            if (db != null) {
                db.close();
            }
            if (filtered) {
                resources.bufferFilters.release();
            }
            directory.close();
            throw e instanceof RocksDBException rocks ? failure(directory.path(), rocks) : (RuntimeException) e;
        }
    }

    /** The binding passes paths as modified UTF-8, which spells characters beyond U+FFFF as no file system does. */
    private static String nativePath(Path path) {
        String text = path.toString();
        if (text.codePoints().anyMatch(Character::isSupplementaryCodePoint)) {
            throw new StoreException(
                    Reason.IO,
                    "RocksDB cannot open " + path + ": the path has a character beyond U+FFFF, such as an emoji. Choose"
                            + " another directory.",
                    null);
        }
        return text;
    }

    @Override
    public void write(Batch batch) {
        long size = BatchEncoder.sizeOf(batch);
        if (size > PackedChanges.MAX_BYTES) {
            throw new StoreException(
                    Reason.TOO_LARGE,
                    "A batch of " + size + " bytes for the store " + dir + " is above the limit of 1 GiB. Split it.",
                    null);
        }
        try {
            if (SstIngester.shouldIngest(size, db)) {
                ingest(batch);
            } else {
                resources.writeBuffers.awaitRoom();
                try (WriteBatch encoded = new WriteBatch(BatchEncoder.encode(batch, (int) size))) {
                    writeCounted(encoded);
                }
            }
        } catch (RocksDBException e) {
            throw failure(dir, e);
        } catch (IOException e) {
            throw StoreDirectory.unusable(dir, e);
        }
        resources.writeBuffers.measure(buffer);
    }

    private synchronized void ingest(Batch batch) throws RocksDBException, IOException {
        SstIngester.ingest(batch, batches + 1, directory.database().resolve("incoming"), db, resources);
        batches++;
    }

    private synchronized void writeCounted(WriteBatch batch) throws RocksDBException {
        batch.put(new byte[] {RocksKeys.WRITTEN}, RocksKeys.toCount(batches + 1));
        batch.merge(new byte[] {RocksKeys.PRESENT}, RocksKeys.toCount(1));
        db.write(resources.toWrite, batch);
        batches++;
    }

    @Override
    public List<byte @Nullable []> getAll(List<byte[]> keys) {
        try (Snapshot moment = snapshot()) {
            return moment.getAll(keys);
        }
    }

    @Override
    public Snapshot snapshot() {
        org.rocksdb.Snapshot frozen = db.getSnapshot();
        return new RocksSnapshot(db, dir, new ReadOptions().setSnapshot(frozen), frozen);
    }

    @Override
    public void copyTo(Path target) {
        try (StoreDirectory copy = StoreDirectory.lock(Files.createDirectory(target));
                Checkpoint files = Checkpoint.create(db)) {
            // Writers wait only for the flush of what they write during this one.
            buffer.flush();
            synchronized (this) {
                files.createCheckpoint(nativePath(copy.database()));
            }
            copy.markCreated();
        } catch (RocksDBException e) {
            throw failure(dir, e);
        } catch (IOException e) {
            throw StoreDirectory.unusable(target, e);
        }
        resources.writeBuffers.measure(buffer);
    }

    @Override
    public void verify() {
        try {
            db.verifyChecksum();
        } catch (RocksDBException e) {
            throw failure(dir, e);
        }
    }

    @Override
    public void close() {
        buffer.close();
        try (directory) {
            db.closeE();
        } catch (RocksDBException e) {
            throw failure(dir, e);
        } finally {
            resources.writeBuffers.measure(buffer);
            if (filtered) {
                resources.bufferFilters.release();
            }
        }
    }

    private static final class RocksSnapshot extends RocksReader implements Snapshot {
        private final ReadOptions atSnapshot;
        private final org.rocksdb.Snapshot frozen;

        RocksSnapshot(RocksDB db, Path dir, ReadOptions atSnapshot, org.rocksdb.Snapshot frozen) {
            super(db, dir, atSnapshot);
            this.atSnapshot = atSnapshot;
            this.frozen = frozen;
        }

        @Override
        public void close() {
            atSnapshot.close();
            db.releaseSnapshot(frozen);
        }
    }
}
