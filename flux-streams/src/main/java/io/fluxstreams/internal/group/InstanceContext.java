package io.fluxstreams.internal.group;

import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.kafka.BrokerLiveness;
import io.fluxstreams.internal.resources.InstanceMeters;
import io.fluxstreams.internal.resources.ThreadPools;
import io.fluxstreams.internal.restore.LocalStores;
import io.fluxstreams.internal.restore.Restorer;
import io.fluxstreams.internal.task.TaskEnvironment;
import io.fluxstreams.internal.topics.ClusterAdmin;
import org.jspecify.annotations.Nullable;

/** What a started instance has open, whichever tasks it owns. */
public record InstanceContext(
        EngineConfig config,
        String instanceId,
        @Nullable String address,
        ClusterAdmin admin,
        ThreadPools threads,
        InstanceMeters meters,
        LocalStores stores,
        Restorer restorer,
        LineageSource lineage,
        BrokerLiveness liveness,
        TaskEnvironment environment) {}
