package io.fluxstreams.state;

import org.rocksdb.FlushOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

/**
 * Measures and flushes the memtables of one database, for {@link WriteBuffers}.
 *
 * <p>It has its own {@link Lifetime}, because sharing the store's could deadlock: a writer holds the store's lock while
 * it waits for a flush, a close waits for that writer, and the flush would wait behind the close.
 */
final class RocksMemtables implements WriteBuffers.Buffer {
    private static final String SIZE = "rocksdb.cur-size-all-mem-tables";

    private final Lifetime lifetime = new Lifetime(() -> "a write buffer", () -> {});
    private final RocksDB db;
    private final FlushOptions options;

    /** What an empty memtable takes, with some slack. No flush can free it. */
    private final long emptySize;

    private volatile boolean closing;

    RocksMemtables(RocksDB db, FlushOptions options) throws RocksDBException {
        this.db = db;
        this.options = options;
        this.emptySize = db.getLongProperty(SIZE) + 2048;
    }

    @Override
    public long bytes() {
        if (closing) {
            return 0; // Taking the lock would wait behind the close, which may be waiting for a flush.
        }
        try {
            return Math.max(0, lifetime.use(() -> db.getLongProperty(SIZE)) - emptySize);
        } catch (RocksDBException | StoreException closedOrFailed) {
            return 0;
        }
    }

    @Override
    public boolean flush() {
        try {
            return lifetime.use(() -> {
                db.flush(options);
                return true;
            });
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
