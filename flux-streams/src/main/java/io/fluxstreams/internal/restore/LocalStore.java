package io.fluxstreams.internal.restore;

import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.StoreException;
import io.fluxstreams.state.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This instance's copy of one store, which standby, restore and committer write in turn.
 *
 * <p>Taking a {@link Lease} never waits, so the poll thread may do it. What a lease does to the store happens under the
 * store's monitor and only while it is the newest: a new holder's first step comes after the old one's last.
 */
public final class LocalStore {
    private static final Logger LOG = LoggerFactory.getLogger(LocalStore.class);

    private final Path directory;
    private final Function<Path, ByteStore> opener;
    private volatile @Nullable Lease holder;
    private volatile @Nullable Checkpoint checkpoint;
    private volatile long releasedAt = System.nanoTime();
    private volatile boolean corrupted;

    // Under the monitor.
    private @Nullable ByteStore store;
    private boolean openInMemory;

    LocalStore(Path directory, Function<Path, ByteStore> opener) {
        this.directory = directory;
        this.opener = opener;
    }

    /** Takes the store from whoever has it. */
    public Lease lease(boolean inMemory) {
        Lease lease = new Lease(inMemory);
        holder = lease;
        return lease;
    }

    /** Ends the lease, if there is one, and closes the store unless it is leased again first. */
    void release(Executor disk) {
        if (holder != null) {
            releasedAt = System.nanoTime();
            holder = null;
            disk.execute(this::closeIfUnleased);
        }
    }

    /** Deletes the files if the store has had no lease for this long. */
    synchronized boolean deleteIfUnusedFor(Duration delay) {
        if (holder != null || Duration.ofNanos(System.nanoTime() - releasedAt).compareTo(delay) < 0) {
            return false;
        }
        wipe();
        return true;
    }

    /** Closes the store for good. A copy known to be damaged is deleted, so that the next start rebuilds it. */
    synchronized void shutDown() {
        holder = null;
        if (corrupted) {
            wipe();
        }
        close();
    }

    /** Makes the next holder delete the store and rebuild it. */
    void markCorrupted() {
        corrupted = true;
    }

    /** Stops reporting this copy to the group, because its changelog has been deleted and created again. */
    void forgetCheckpoint() {
        checkpoint = null;
    }

    public Tables.@Nullable Replica replica() {
        Lease lease = holder;
        return lease == null || lease.ended ? null : lease.queryable;
    }

    boolean isInMemory() {
        Lease lease = holder;
        return lease != null && lease.inMemory;
    }

    /** The last known checkpoint, even if the store is closed. */
    @Nullable
    public Checkpoint checkpoint() {
        return corrupted ? null : checkpoint;
    }

    /** The lag of a standby that has caught up at least once; otherwise {@code Long.MAX_VALUE}. */
    long standbyLag() {
        Lease lease = holder;
        Tables.Replica replica = replica();
        return lease != null && replica != null && replica.standby() ? lease.lag : Long.MAX_VALUE;
    }

    private synchronized void closeIfUnleased() {
        if (holder == null) {
            close();
        }
    }

    private void close() {
        ByteStore open = store;
        store = null;
        if (openInMemory) {
            checkpoint = null;
        }
        try {
            if (open != null) {
                open.close();
            }
        } catch (StoreException e) {
            LOG.warn("The store {} did not close cleanly. It is checked when it is next opened.", directory, e);
        }
    }

    /** A deferred batch that cannot be written fails every later read, until the store is opened again. */
    private void closeIfFailed() {
        try {
            if (store != null) {
                store.checkpoint();
            }
        } catch (StoreException e) {
            LOG.warn("Opening the store {} again: {}", directory, e.getMessage());
            close();
        }
    }

    private void wipe() {
        close();
        checkpoint = null;
        Stores.destroy(directory);
        corrupted = false;
    }

    /** The right to write the store. Once it has passed on, blocking methods throw {@link CancellationException}. */
    public final class Lease {
        private final boolean inMemory;
        private volatile Tables.@Nullable Replica queryable;
        private volatile long lag;
        private volatile boolean ended;

        private Lease(boolean inMemory) {
            this.inMemory = inMemory;
        }

        /** Opens the store, empty if it was damaged, and returns its checkpoint. */
        @Nullable
        Checkpoint open() {
            synchronized (LocalStore.this) {
                requireHeld();
                if (corrupted) {
                    queryable = null;
                    wipe();
                }
                closeIfFailed();
                try {
                    return load();
                } catch (StoreException e) {
                    if (e.reason() != StoreException.Reason.DAMAGED) {
                        throw e;
                    }
                    LOG.warn("Rebuilding the store {}, because it is damaged: {}", directory, e.getMessage());
                    wipe();
                    return load();
                }
            }
        }

        /**
         * Moves the files of another store into this one's place and opens it, unless they are damaged or the check
         * throws. A crash half-way leaves a store that is visibly damaged.
         */
        Checkpoint replaceWith(Path other, Consumer<Checkpoint> check) throws IOException {
            // Outside the monitor, since it reads the whole store.
            try (ByteStore candidate = opener.apply(other)) {
                check.accept(Objects.requireNonNull(Checkpoint.of(candidate), "it has no checkpoint"));
                candidate.verify();
            }
            synchronized (LocalStore.this) {
                requireHeld();
                wipe();
                try (Stream<Path> files = Files.list(other)) {
                    Files.createDirectories(directory);
                    for (Path file : files.toList()) {
                        Files.move(file, directory.resolve(file.getFileName()));
                    }
                    return Objects.requireNonNull(load());
                } catch (IOException | RuntimeException | Error e) {
                    corrupted = true;
                    throw e;
                }
            }
        }

        boolean isInMemory() {
            return inMemory;
        }

        /** Writes rows together with the checkpoint that describes them. */
        public void write(Batch batch, Checkpoint next) {
            write(batch, next, ByteStore::write);
        }

        /** As {@link #write}, when more will soon follow. After a crash, the changelog supplies what was deferred. */
        public void writeDeferred(Batch batch, Checkpoint next) {
            write(batch, next, ByteStore::writeDeferred);
        }

        private void write(Batch batch, Checkpoint next, BiConsumer<ByteStore, Batch> writer) {
            synchronized (LocalStore.this) {
                ByteStore open = store();
                try {
                    writer.accept(open, batch.checkpoint(next.encode()));
                    checkpoint = next;
                } catch (RuntimeException e) {
                    // RocksDB refuses all writes after a failed one, until it is opened again.
                    queryable = null;
                    close();
                    throw e;
                }
            }
        }

        public ByteStore store() {
            synchronized (LocalStore.this) {
                requireHeld();
                return Objects.requireNonNull(store, "The store is not open");
            }
        }

        public Checkpoint checkpoint() {
            synchronized (LocalStore.this) {
                requireHeld();
                return Objects.requireNonNull(checkpoint, "The store has no checkpoint");
            }
        }

        /** Lets queries read the store. */
        void enableQueries(boolean standby) {
            queryable = new Tables.Replica(store(), standby);
        }

        /** Keeps queries away. Does not wait. */
        void disableQueries() {
            queryable = null;
        }

        /** Gives up the right to write and to be read, though the store stays open. Does not wait. */
        public void end() {
            ended = true;
        }

        void setLag(long offsets) {
            lag = offsets;
        }

        public void markCorrupted() {
            LocalStore.this.markCorrupted();
        }

        private void requireHeld() {
            if (holder != this || ended) {
                throw new CancellationException("The store " + directory + " has passed to another holder.");
            }
        }

        private @Nullable Checkpoint load() {
            if (store == null) {
                openInMemory = inMemory;
                store = inMemory ? Stores.inMemory() : opener.apply(directory);
            }
            checkpoint = Checkpoint.of(store);
            return checkpoint;
        }
    }
}
