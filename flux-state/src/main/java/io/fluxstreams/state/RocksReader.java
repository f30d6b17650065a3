package io.fluxstreams.state;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import org.rocksdb.Status;

/** Reads a RocksDB database: its latest rows, or those of the snapshot in the given options. */
class RocksReader implements ByteReader {
    final RocksDB db;
    final Path dir;
    private final ReadOptions options;

    RocksReader(RocksDB db, Path dir, ReadOptions options) {
        this.db = db;
        this.dir = dir;
        this.options = options;
    }

    @Override
    public final byte @Nullable [] get(byte[] key) {
        return read(RocksKeys.ofRow(key));
    }

    @Override
    public final byte @Nullable [] checkpoint() {
        return read(RocksKeys.ofCheckpoint());
    }

    private byte @Nullable [] read(byte[] storedKey) {
        try {
            return db.get(options, storedKey);
        } catch (RocksDBException e) {
            throw failure(dir, e);
        }
    }

    /** Reads key by key, because the binding's multi-get reports a damaged block as a key with no value. */
    @Override
    public List<byte @Nullable []> getAll(List<byte[]> keys) {
        return keys.stream().<byte @Nullable []>map(this::get).collect(Collectors.toList());
    }

    @Override
    public final Cursor scan(KeyRange range) {
        return new RocksCursor(range);
    }

    static StoreException failure(Path dir, RocksDBException e) {
        Status status = e.getStatus();
        String message = String.valueOf(e.getMessage());
        boolean damaged = (status != null && status.getCode() == Status.Code.Corruption)
                || message.contains("No such file")
                || message.contains("does not exist");
        return damaged ? StoreDirectory.damaged(dir, message, e) : StoreDirectory.unusable(dir, e);
    }

    private enum Position {
        BEFORE,
        WITHIN,
        AFTER
    }

    /** RocksDB is given the bounds, so that it does not wade through deleted rows beyond them. */
    private final class RocksCursor implements Cursor {
        private final boolean reversed;
        private final Slice lower;
        private final Slice upper;
        private final ReadOptions bounded;
        private final RocksIterator iterator;
        private Position position;

        RocksCursor(KeyRange range) {
            reversed = range.isReversed();
            position = range.isEmpty() ? Position.AFTER : Position.BEFORE;
            lower = new Slice(RocksKeys.lowerBound(range));
            upper = new Slice(RocksKeys.upperBound(range));
            bounded = new ReadOptions(options).setIterateLowerBound(lower).setIterateUpperBound(upper);
            iterator = db.newIterator(bounded);
        }

        @Override
        public @Nullable Entry next() {
            if (position != Position.AFTER) {
                move();
                if (iterator.isValid()) {
                    position = Position.WITHIN;
                    return new Entry(RocksKeys.toRow(iterator.key()), iterator.value());
                }
                position = Position.AFTER;
            }
            try {
                iterator.status(); // isValid() is false both at the end and after an error.
                return null;
            } catch (RocksDBException e) {
                throw failure(dir, e);
            }
        }

        private void move() {
            if (position == Position.BEFORE) {
                if (reversed) {
                    iterator.seekToLast();
                } else {
                    iterator.seekToFirst();
                }
            } else if (reversed) {
                iterator.prev();
            } else {
                iterator.next();
            }
        }

        @Override
        public void close() {
            iterator.close();
            bounded.close();
            upper.close();
            lower.close();
        }
    }
}
