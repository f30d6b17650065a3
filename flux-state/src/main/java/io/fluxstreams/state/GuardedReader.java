package io.fluxstreams.state;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/** Reads a backend or one of its snapshots, and keeps it from being closed during a call. */
abstract class GuardedReader implements ByteReader, AutoCloseable {
    final Lifetime lifetime;
    private final ByteReader reader;

    GuardedReader(ByteReader reader, Lifetime lifetime) {
        this.reader = reader;
        this.lifetime = lifetime;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        Lock use = lifetime.enter();
        try {
            return reader.get(requireNonNull(key, "key"));
        } finally {
            use.unlock();
        }
    }

    @Override
    public List<byte @Nullable []> getAll(List<byte[]> keys) {
        keys.forEach(key -> requireNonNull(key, "key"));
        return lifetime.use(() -> keys.isEmpty() ? List.of() : reader.getAll(keys));
    }

    @Override
    public Cursor scan(KeyRange range) {
        return lifetime.use(() -> {
            Cursor cursor = reader.scan(requireNonNull(range, "range"));
            return new GuardedCursor(cursor, lifetime.child(() -> "a scan of " + this, cursor::close));
        });
    }

    @Override
    public byte @Nullable [] checkpoint() {
        Lock use = lifetime.enter();
        try {
            return reader.checkpoint();
        } finally {
            use.unlock();
        }
    }

    @Override
    public void close() {
        lifetime.end();
    }

    @Override
    public String toString() {
        return lifetime.name();
    }

    private record GuardedCursor(Cursor cursor, Lifetime lifetime) implements Cursor {
        @Override
        public @Nullable Entry next() {
            Lock use = lifetime.enterExclusively();
            try {
                return cursor.next();
            } finally {
                use.unlock();
            }
        }

        @Override
        public void close() {
            lifetime.end();
        }
    }
}
