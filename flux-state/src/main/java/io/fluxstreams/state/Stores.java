package io.fluxstreams.state;

import java.nio.file.Path;

/** Opens stores. */
public final class Stores implements AutoCloseable {
    private Stores() {}

    public static Stores withMemoryBudget(long bytes) {
        return new Stores();
    }

    public static ByteStore inMemory() {
        MemoryBackend backend = new MemoryBackend();
        return new GuardedStore(backend, new Lifetime(() -> "an in-memory store", backend::close));
    }

    @SuppressWarnings("DoNotCallSuggester")
    public static void destroy(Path dir) {
        throw new UnsupportedOperationException("Stores on disk are not built yet");
    }

    @SuppressWarnings("DoNotCallSuggester")
    public ByteStore open(Path dir) {
        throw new UnsupportedOperationException("Stores on disk are not built yet");
    }

    public long memoryUsed() {
        return 0;
    }

    @Override
    public void close() {}
}
