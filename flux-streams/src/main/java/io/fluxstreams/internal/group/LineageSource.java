package io.fluxstreams.internal.group;

import io.fluxstreams.internal.lineage.FillOptions;
import io.fluxstreams.internal.lineage.FillTargets;
import io.fluxstreams.internal.lineage.GroupLineage;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.topics.ClusterAdmin;
import org.jspecify.annotations.Nullable;

/** Reads the lineage of the whole group. The tasks of one rebalance share a reading. Thread-safe. */
public final class LineageSource {
    private final ClusterAdmin admin;
    private final FillOptions options;
    private volatile @Nullable GroupLineage latest;
    private long requestedAt;

    public LineageSource(ClusterAdmin admin, FillOptions options) {
        this.options = options;
        this.admin = admin;
    }

    /** A reading that began no earlier than the given {@link System#nanoTime}. Blocks. */
    @SuppressWarnings("ReferenceEquality")
    public synchronized GroupLineage since(long time, Plan plan) {
        GroupLineage known = latest;
        FillTargets targets =
                known != null && known.targets().plan() == plan ? known.targets() : new FillTargets(plan, options);
        if (known == null || known.targets() != targets || requestedAt - time < 0) {
            long now = System.nanoTime();
            known = new GroupLineage(targets, admin.committed());
            requestedAt = now;
            latest = known;
        }
        return known;
    }

    /** The last reading, if there has been one. */
    public @Nullable GroupLineage latest() {
        return latest;
    }
}
