package io.fluxstreams.state;

import java.nio.file.Path;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;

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
        run(() -> {
            if (!batch.isEmpty()) {
                writer.accept(batch);
            }
        });
    }

    @Override
    public Snapshot snapshot() {
        return lifetime.use(() -> {
            Snapshot snapshot = backend.snapshot();
            return new GuardedSnapshot(snapshot, lifetime.child(() -> "a snapshot of " + this, snapshot::close));
        });
    }

    @Override
    public void copyTo(Path directory) {
        run(() -> backend.copyTo(directory));
    }

    @Override
    public void verify() {
        run(backend::verify);
    }

    private void run(Runnable work) {
        Lock use = lifetime.enter();
        try {
            work.run();
        } finally {
            use.unlock();
        }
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
