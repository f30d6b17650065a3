package io.fluxstreams.internal.restore;

import io.fluxstreams.internal.group.assignment.SubscriptionInfo;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.store.GlobalRows;
import io.fluxstreams.internal.store.StorePartition;
import io.fluxstreams.internal.store.TableSpec;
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
public final class LocalStores implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LocalStores.class);

    private final StateDirectory directory;
    private final Function<Path, ByteStore> opener;
    private final Map<StorePartition, LocalStore> partitioned = new ConcurrentHashMap<>();
    private final Map<String, LocalStore> globals = new ConcurrentHashMap<>();

    public LocalStores(StateDirectory directory, Function<Path, ByteStore> opener) {
        this.directory = directory;
        this.opener = opener;
    }

    public LocalStore get(StorePartition id) {
        return partitioned.computeIfAbsent(id, key -> new LocalStore(directory.store(key), opener));
    }

    /** May wait for a schema registry. */
    LocalStore global(TableSpec<?, ?, ?> table) {
        if (!globals.containsKey(table.name())) {
            directory.keepGlobalStoreIf(table.name(), GlobalRows.keyLayout(table));
        }
        return globals.computeIfAbsent(table.name(), key -> new LocalStore(directory.globalStore(key), opener));
    }

    @Nullable
    public LocalStore find(StorePartition id) {
        LocalStore global = id.partition() == 0 ? globals.get(id.store()) : null;
        return global != null ? global : partitioned.get(id);
    }

    Map<StorePartition, LocalStore> partitioned() {
        return Map.copyOf(partitioned);
    }

    List<StorePartition> onDisk() {
        return directory.storePartitions();
    }

    public List<SubscriptionInfo.StoreOffset> storeOffsets(long acceptableLag) {
        List<SubscriptionInfo.StoreOffset> copies = new ArrayList<>();
        partitioned.forEach((id, store) -> {
            Checkpoint checkpoint = store.checkpoint();
            if (checkpoint != null) {
                long offset = checkpoint.offsets().getOrDefault(id.partition(), 0L);
                copies.add(new SubscriptionInfo.StoreOffset(id, offset, isCaughtUp(id, acceptableLag)));
            }
        });
        return copies;
    }

    public boolean isCaughtUp(StorePartition id, long acceptableLag) {
        long lag = get(id).standbyLag();
        return lag != Long.MAX_VALUE && lag <= acceptableLag;
    }

    public void releaseAllExcept(Set<StorePartition> kept, Executor disk) {
        partitioned.forEach((id, store) -> {
            if (!kept.contains(id)) {
                store.release(disk);
            }
        });
    }

    public void markGlobalsCorrupted() {
        globals.values().forEach(LocalStore::markCorrupted);
    }

    /** Deletes the stores that this instance has not used for this long. */
    public void deleteUnused(Duration delay) {
        for (StorePartition id : directory.storePartitions()) {
            try {
                if (get(id).deleteIfUnusedFor(delay)) {
                    LOG.info("Deleted the local copy of {}, which this instance no longer needs.", id);
                }
            } catch (StoreException e) {
                LOG.warn("Cannot delete the local copy of {}: {}", id, e.getMessage());
            }
        }
    }

    @Override
    public void close() {
        partitioned.values().forEach(LocalStore::shutDown);
        globals.values().forEach(LocalStore::shutDown);
    }
}
