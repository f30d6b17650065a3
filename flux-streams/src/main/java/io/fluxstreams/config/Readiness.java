package io.fluxstreams.config;

/** When an instance tells its readiness probe that it can take requests. The setting is {@code health.readiness}. */
public enum Readiness {
    /** While every task runs and none is stalled. A rebalance or a stall can make all instances unready at once. */
    RUNNING,
    /** From when all its tasks have first run until it begins to stop, through any rebalance, restore or stall. */
    STARTED
}
