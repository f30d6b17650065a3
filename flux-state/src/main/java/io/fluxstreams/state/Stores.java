package io.fluxstreams.state;

import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Opens stores, and owns the one memory budget that those on disk share. Thread-safe; its methods may block.
 *
 * <pre>{@code
 * try (Stores stores = Stores.create(256 << 20)) {
 *     ByteStore store = stores.open(Path.of("state/orders"));
 *     store.write(new Batch().put(key, value).checkpoint(offset));
 * }
 * }</pre>
 */
public final class Stores implements AutoCloseable {
    /** The smallest budget, in bytes: 4 MiB. */
    public static final long MIN_MEMORY_BUDGET = 4 << 20;

    private final long memoryBudget;
    private final RocksOptions options;
    private final Lifetime lifetime = new Lifetime(() -> "this group of stores", this::freeResources);
    private final Semaphore deferrable = new Semaphore(DeferringBackend.maxTotalBytes());
    private volatile @Nullable RocksResources resources;

    private Stores(long memoryBudget, RocksOptions options) {
        this.options = Objects.requireNonNull(options, "options");
        this.memoryBudget = memoryBudget;
    }

    /**
     * Sets aside native memory for the cached blocks, indexes, filters and unflushed writes of every store opened here.
     * It is taken as it is needed, and RocksDB's native library is loaded only when the first store is opened.
     *
     * @param memoryBudget in bytes, and at least {@link #MIN_MEMORY_BUDGET}
     */
    public static Stores create(long memoryBudget) {
        return create(memoryBudget, RocksOptions.defaults());
    }

    /** As {@link #create(long)}, with changes to the tuning of every store opened here. */
    public static Stores create(long memoryBudget, RocksOptions options) {
        if (memoryBudget < MIN_MEMORY_BUDGET) {
            throw new IllegalArgumentException("A memory budget of " + memoryBudget
                    + " bytes is too small for RocksDB. Give at least " + MIN_MEMORY_BUDGET + " (4 MiB).");
        }
        return new Stores(memoryBudget, options);
    }

    /** Returns a new, empty store on the heap. It counts against no budget, and its rows go when it is closed. */
    public static ByteStore inMemory() {
        MemoryBackend backend = new MemoryBackend();
        return new GuardedStore(backend, new Lifetime(() -> "an in-memory store", backend::close));
    }

    /**
     * Deletes a closed store, damaged or not, and its directory if nothing else is in it. Does nothing if there is no such
     * directory.
     *
     * @throws StoreException if the store is open, or the directory holds something other than a store
     */
    public static void destroy(Path dir) {
        if (Files.notExists(dir)) {
            return;
        }
        try (StoreDirectory directory = StoreDirectory.lock(dir)) {
            directory.delete();
        }
        try {
            if (!Files.isSymbolicLink(dir)) {
                Files.deleteIfExists(dir);
            }
        } catch (DirectoryNotEmptyException expected) {
            // What remains is not ours to delete.
        } catch (IOException e) {
            throw StoreDirectory.unusable(dir, e);
        }
    }

    /**
     * Opens the store in a directory, creating both if need be, and locks it until it is closed.
     *
     * @throws StoreException if it is locked, damaged, in a newer format, not a store, or not writable, or if
     *     RocksDB's native library cannot be loaded
     */
    public ByteStore open(Path dir) {
        return lifetime.use(() -> {
            Backend backend = new DeferringBackend(RocksBackend.open(dir, resources()), deferrable);
            return new GuardedStore(backend, lifetime.child(() -> "the store " + dir, backend::close));
        });
    }

    /** Returns how many bytes of the budget are in use, which is none after closing. */
    public long memoryUsed() {
        try {
            return lifetime.use(() -> {
                RocksResources created = resources;
                return created == null ? 0 : created.cache.getUsage();
            });
        } catch (StoreException closed) {
            return 0;
        }
    }

    /** Closes every store that is still open, and frees the budget. Closing again does nothing. */
    @Override
    public void close() {
        lifetime.end();
    }

    private synchronized RocksResources resources() {
        RocksResources created = resources != null ? resources : new RocksResources(memoryBudget, options);
        resources = created;
        return created;
    }

    private void freeResources() {
        RocksResources created = resources;
        if (created != null) {
            created.close();
        }
    }
}
