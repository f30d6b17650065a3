package io.fluxstreams;

import io.fluxstreams.internal.plan.LogicalPlan;

/** Lets the runtime's tests, which are in another package, give a topology to an engine of their own making. */
public final class Blueprints {
    private Blueprints() {}

    public static LogicalPlan of(Topology topology) {
        return topology.graph;
    }
}
