package io.fluxstreams;

import io.fluxstreams.internal.plan.Blueprint;

/** Lets the runtime's tests, which are in another package, give a topology to an engine of their own making. */
public final class Blueprints {
    private Blueprints() {}

    public static Blueprint of(Topology topology) {
        return topology.graph;
    }
}
