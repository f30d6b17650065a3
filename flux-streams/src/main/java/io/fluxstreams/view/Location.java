package io.fluxstreams.view;

import io.fluxstreams.status.Instance;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a key is kept, as of the last rebalance. A global table is kept whole on this instance, as partition 0.
 *
 * @param partition the partition of the table
 * @param owner the instance that processes it, or null while none does
 * @param standbys the instances that keep a standby copy
 */
public record Location(int partition, @Nullable Instance owner, List<Instance> standbys) {}
