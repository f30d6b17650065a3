package io.fluxstreams.internal.runtime;

import io.fluxstreams.internal.assignment.Shard;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** The stores that this instance follows for other instances' tasks. The poll thread's. */
final class Standbys {
    private final Services services;
    private final Map<Shard, Replay> following = new HashMap<>();

    Standbys(Services services) {
        this.services = services;
    }

    /** Follows exactly those of the shards that the plan has. */
    void follow(Plan plan, Set<Shard> wanted) {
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

    private Replay start(StoreSpec<?> spec, Shard shard) {
        LocalStore.Lease lease = services.stores().get(shard).lease(spec.inMemory());
        return services.restorer().replay(spec, shard.partition(), lease, Replay.Role.STANDBY);
    }
}
