package io.fluxstreams.internal.restore;

import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.kafka.Causes;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.store.StorePartition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies the active tasks' stores to {@code state.snapshot.dir}, and gives those copies to instances that have none.
 *
 * <p>A snapshot is only ever a shortcut. It becomes a local store, which must pass every check that one from an earlier
 * run must, and the changelog then supplies the rest. No failure here stops an instance.
 */
public final class Snapshots {
    private static final Logger LOG = LoggerFactory.getLogger(Snapshots.class);

    private final Path root;
    private final Path scratch;
    private final LocalStores stores;

    // Only writeAll uses this, on one thread at a time.
    private final Map<StorePartition, SnapshotRepository> repositories = new HashMap<>();

    /** @param root the application's directory among the snapshots */
    public Snapshots(Path root, StateDirectory directory, LocalStores stores) {
        this.root = root;
        this.scratch = directory.scratch();
        this.stores = stores;
        delete(scratch);
    }

    /** Takes a snapshot of each active store on disk that has changed since its last. Blocks. */
    public void writeAll() {
        stores.partitioned().forEach((id, store) -> {
            Tables.Replica replica = store.replica();
            Checkpoint checkpoint = store.checkpoint();
            if (replica != null
                    && !replica.standby()
                    && !store.isInMemory()
                    && checkpoint != null
                    // Without an id, nothing would show which topic a snapshot belongs to.
                    && !checkpoint.topicId().equals(Uuid.ZERO_UUID)
                    && !Thread.currentThread().isInterrupted()) {
                write(id, store, replica, checkpoint);
            }
        });
    }

    private void write(StorePartition id, LocalStore store, Tables.Replica replica, Checkpoint checkpoint) {
        Path copy = scratch.resolve(UUID.randomUUID().toString());
        try {
            SnapshotRepository repository = repositories.computeIfAbsent(id, this::repository);
            if (!repository.hasSnapshotAt(checkpoint)) {
                Files.createDirectories(scratch);
                replica.store().copyTo(copy);
                repository.write(copy, checkpoint);
            }
        } catch (IOException | RuntimeException e) {
            if (replica.equals(store.replica())) {
                LOG.warn("Cannot write a snapshot of {} to {}: {}", id, root, Causes.describe(e));
            }
        } finally {
            delete(copy);
        }
    }

    /**
     * Fills an empty store from the newest snapshot that can be used. Returns its checkpoint, or null if it stays empty.
     *
     * @param objection says why a store with that checkpoint cannot be continued, or gives null
     */
    @Nullable
    Checkpoint load(
            StorePartition id,
            LocalStore.Lease lease,
            Function<Checkpoint, @Nullable String> objection,
            BooleanSupplier cancelled) {
        SnapshotRepository repository = repository(id);
        for (String name : list(id, repository)) {
            Path copy = scratch.resolve(UUID.randomUUID().toString());
            try {
                SnapshotManifest manifest = repository.read(name);
                require(id, manifest.checkpoint(), objection);
                repository.download(manifest, copy, cancelled);
                Checkpoint loaded = lease.replaceWith(copy, found -> require(id, found, objection));
                LOG.info("Loaded {} from its snapshot {}.", id, name);
                return loaded;
            } catch (CancellationException e) {
                throw e;
            } catch (IOException | RuntimeException e) {
                LOG.warn("Passing over the snapshot {} of {}: {}", name, id, Causes.describe(e));
            } finally {
                delete(copy);
            }
        }
        return lease.open();
    }

    private static void require(
            StorePartition id, Checkpoint checkpoint, Function<Checkpoint, @Nullable String> objection) {
        String reason = checkpoint.offsets().keySet().equals(Set.of(id.partition()))
                ? objection.apply(checkpoint)
                : "it belongs to another partition";
        if (reason != null) {
            throw new IllegalStateException(reason);
        }
    }

    private List<String> list(StorePartition id, SnapshotRepository repository) {
        try {
            return repository.list();
        } catch (IOException | RuntimeException e) {
            LOG.warn("Cannot list the snapshots of {} in {}: {}", id, root, Causes.describe(e));
            return List.of();
        }
    }

    private SnapshotRepository repository(StorePartition id) {
        return new SnapshotRepository(root.resolve(id.store() + "-" + id.partition()));
    }

    private static void delete(Path local) {
        try {
            Utils.delete(local.toFile());
        } catch (IOException e) {
            LOG.warn("Cannot delete {}: {}", local, Causes.describe(e));
        }
    }
}
