package io.fluxstreams;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;

/** An operator of a topology that is being built. It comes from {@link Topology.Builder#lastOperator}. */
public final class OperatorHandle {
    private final Graph graph;
    private final Node node;

    OperatorHandle(Graph graph, Node node) {
        this.graph = graph;
        this.node = node;
    }

    /** As {@link KStream#named}. */
    public OperatorHandle named(String name) {
        graph.label(node, name);
        return this;
    }

    /** As {@link KStream#onError}. */
    public OperatorHandle onError(ErrorPolicy policy) {
        graph.setPolicy(node, policy);
        return this;
    }
}
