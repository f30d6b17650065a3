package io.fluxstreams.state;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/** Reads a backend, or a snapshot of one, only within its lifetime. */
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
        Lock use = lifetime.enter();
        try {
            return keys.isEmpty() ? List.of() : reader.getAll(keys);
        } finally {
            use.unlock();
        }
    }

    @Override
    public Cursor scan(KeyRange range) {
        Lock use = lifetime.enter();
        try {
            Cursor cursor = reader.scan(requireNonNull(range, "range"));
            return new GuardedCursor(cursor, lifetime.child(() -> "a scan of " + this, cursor::close));
        } finally {
            use.unlock();
        }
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
            Lock use = lifetime.enterAlone();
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
