package io.fluxstreams.internal.restore;

import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.StorePartition;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** The stores that this instance follows for other instances' tasks. The poll thread's. */
public final class Standbys {
    private final LocalStores stores;
    private final Restorer restorer;
    private final Map<StorePartition, StoreRestoration> following = new HashMap<>();

    public Standbys(LocalStores stores, Restorer restorer) {
        this.stores = stores;
        this.restorer = restorer;
    }

    /** Follows exactly those of the shards that the plan has. */
    public void follow(Plan plan, Set<StorePartition> wanted) {
        following.forEach((shard, replay) -> {
            if (!wanted.contains(shard)) {
                replay.cancel();
            }
        });
        following.keySet().retainAll(wanted);
        for (Stage stage : plan.stages()) {
            for (StoreSpec<?> spec : stage.stores()) {
                wanted.stream()
                        .filter(shard -> shard.store().equals(spec.name()) && shard.partition() < stage.partitions())
                        .forEach(shard -> following.computeIfAbsent(shard, key -> start(spec, key)));
            }
        }
    }

    private StoreRestoration start(StoreSpec<?> spec, StorePartition shard) {
        LocalStore.Lease lease = stores.get(shard).lease(spec.inMemory());
        return restorer.replay(spec, shard.partition(), lease, StoreRestoration.Role.STANDBY);
    }
}
