package io.fluxstreams.state;

import java.util.concurrent.locks.Lock;
import org.rocksdb.FlushOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

/**
 * A database's memtables, as the flushing thread sees them.
 *
 * <p>It has a lifetime apart from the store's. A writer waits for room while using the store, and a close queues behind
 * that writer; a flush that queued behind the close would complete a deadlock.
 */
final class RocksBuffer implements WriteBuffers.Buffer {
    private static final String SIZE = "rocksdb.cur-size-all-mem-tables";

    private final Lifetime lifetime = new Lifetime(() -> "a write buffer", () -> {});
    private final RocksDB db;
    private final FlushOptions options;

    /** What an empty memtable takes, with some slack. No flush can free it. */
    private final long floor;

    private volatile boolean closing;

    RocksBuffer(RocksDB db, FlushOptions options) throws RocksDBException {
        this.db = db;
        this.options = options;
        this.floor = db.getLongProperty(SIZE) + 2048;
    }

    @Override
    public long bytes() {
        if (closing) {
            return 0; // Without queueing behind a close that is waiting for a flush.
        }
        try {
            Lock use = lifetime.enter();
            try {
                return Math.max(0, db.getLongProperty(SIZE) - floor);
            } finally {
                use.unlock();
            }
        } catch (RocksDBException | StoreException closedOrFailed) {
            return 0;
        }
    }

    @Override
    public boolean flush() {
        try {
            Lock use = lifetime.enter();
            try {
                db.flush(options);
                return true;
            } finally {
                use.unlock();
            }
        } catch (RocksDBException | StoreException closedOrFailed) {
            // The rows are safe in the log, and RocksDB reports a failed flush to the store's next writer.
            return false;
        }
    }

    /** Waits for a flush in progress. After this the database may be closed. */
    void close() {
        closing = true;
        lifetime.end();
    }
}
