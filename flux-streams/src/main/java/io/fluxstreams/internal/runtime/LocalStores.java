package io.fluxstreams.internal.runtime;

import io.fluxstreams.internal.assignment.Offer;
import io.fluxstreams.internal.assignment.Shard;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.StoreException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Every store that this instance has, or has had. Thread-safe. */
final class LocalStores implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LocalStores.class);

    private final StateDirectory directory;
    private final Function<Path, ByteStore> opener;
    private final Map<Shard, LocalStore> shards = new ConcurrentHashMap<>();
    private final Map<String, LocalStore> globals = new ConcurrentHashMap<>();

    LocalStores(StateDirectory directory, Function<Path, ByteStore> opener) {
        this.directory = directory;
        this.opener = opener;
    }

    LocalStore get(Shard shard) {
        return shards.computeIfAbsent(shard, key -> new LocalStore(directory.store(key), opener));
    }

    LocalStore global(String name) {
        return globals.computeIfAbsent(name, key -> new LocalStore(directory.globalStore(key), opener));
    }

    @Nullable
    LocalStore find(Shard shard) {
        LocalStore global = shard.partition() == 0 ? globals.get(shard.store()) : null;
        return global != null ? global : shards.get(shard);
    }

    List<Shard> onDisk() {
        return directory.shards();
    }

    List<Offer.Copy> copies(long acceptableLag) {
        List<Offer.Copy> copies = new ArrayList<>();
        shards.forEach((shard, store) -> {
            Checkpoint checkpoint = store.checkpoint();
            if (checkpoint != null) {
                long offset = checkpoint.offsets().getOrDefault(shard.partition(), 0L);
                copies.add(new Offer.Copy(shard, offset, keepsUp(shard, acceptableLag)));
            }
        });
        return copies;
    }

    boolean keepsUp(Shard shard, long acceptableLag) {
        long lag = get(shard).standbyLag();
        return lag != Long.MAX_VALUE && lag <= acceptableLag;
    }

    void releaseAllBut(Set<Shard> kept, Executor disk) {
        shards.forEach((shard, store) -> {
            if (!kept.contains(shard)) {
                store.release(disk);
            }
        });
    }

    void condemnGlobals() {
        globals.values().forEach(LocalStore::condemn);
    }

    /** Deletes the stores that have been another instance's, or no one's, for so long. */
    void clean(Duration delay) {
        for (Shard shard : directory.shards()) {
            try {
                if (get(shard).deleteIfUnusedFor(delay)) {
                    LOG.info("Deleted the local copy of {}, which this instance no longer needs.", shard);
                }
            } catch (StoreException e) {
                LOG.warn("Cannot delete the local copy of {}: {}", shard, e.getMessage());
            }
        }
    }

    @Override
    public void close() {
        shards.values().forEach(LocalStore::shutDown);
        globals.values().forEach(LocalStore::shutDown);
    }
}
