package io.fluxstreams.internal.restore;

import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.StorePartition;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** The stores that this instance follows for other instances' tasks. Used on the poll thread only. */
public final class Standbys {
    private final LocalStores stores;
    private final Restorer restorer;
    private final Map<StorePartition, StoreRestoration> restorations = new HashMap<>();

    public Standbys(LocalStores stores, Restorer restorer) {
        this.stores = stores;
        this.restorer = restorer;
    }

    /** Follows exactly those of the wanted stores that the plan has. */
    public void follow(Plan plan, Set<StorePartition> wanted) {
        restorations.forEach((id, restoration) -> {
            if (!wanted.contains(id)) {
                restoration.cancel();
            }
        });
        restorations.keySet().retainAll(wanted);
        for (Stage stage : plan.stages()) {
            for (StoreSpec<?> spec : stage.stores()) {
                wanted.stream()
                        .filter(id -> id.store().equals(spec.name()) && id.partition() < stage.partitions())
                        .forEach(id -> restorations.computeIfAbsent(id, key -> start(spec, key)));
            }
        }
    }

    private StoreRestoration start(StoreSpec<?> spec, StorePartition id) {
        LocalStore.Lease lease = stores.get(id).lease(spec.inMemory());
        return restorer.restore(spec, id.partition(), lease, StoreRestoration.Role.STANDBY);
    }
}
