package io.fluxstreams.state;

import java.util.function.Consumer;
import java.util.concurrent.locks.Lock;

/** Turns a backend into a store that any thread may close at any moment. */
final class GuardedStore extends GuardedReader implements ByteStore {
    private final Backend backend;

    GuardedStore(Backend backend, Lifetime lifetime) {
        super(backend, lifetime);
        this.backend = backend;
    }

    @Override
    public void write(Batch batch) {
        write(batch, backend::write);
    }

    @Override
    public void writeDeferred(Batch batch) {
        write(batch, backend::writeDeferred);
    }

    private void write(Batch batch, Consumer<Batch> writer) {
        Lock use = lifetime.enter();
        try {
            if (!batch.isEmpty()) {
                writer.accept(batch);
            }
        } finally {
            use.unlock();
        }
    }

    @Override
    public Snapshot snapshot() {
        return lifetime.use(() -> {
            Snapshot snapshot = backend.snapshot();
            return new GuardedSnapshot(snapshot, lifetime.child(() -> "a snapshot of " + this, snapshot::close));
        });
    }

    @Override
    public int openReaders() {
        return lifetime.descendants();
    }

    private static final class GuardedSnapshot extends GuardedReader implements Snapshot {
        GuardedSnapshot(Snapshot snapshot, Lifetime lifetime) {
            super(snapshot, lifetime);
        }
    }
}
