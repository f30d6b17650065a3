package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.List;
import java.util.Set;

/** Where in the graph a table's rows come from. */
public final class TableOrigin {
    private TableOrigin() {}

    /** The table's own store or, for a derived table, that of the nearest stored table along its first parents. */
    public static StoreSpec<?> store(Node table) {
        Node node = table;
        while (!isStored(node)) {
            node = node.parents().get(0);
        }
        return node.stores().get(0);
    }

    /** The stored tables whose changes reach both of these tables, and that run in their task. */
    public static List<Node> shared(Node left, Node right) {
        // Beyond a repartition, even an optional one, a node may be in another task.
        Set<Node> shared =
                Node.reachable(List.of(left, right), node -> node.repartition() == null ? node.parents() : List.of());
        shared.retainAll(Node.reachable(List.of(left), Node::parents));
        shared.retainAll(Node.reachable(List.of(right), Node::parents));
        return shared.stream().filter(TableOrigin::isStored).toList();
    }

    private static boolean isStored(Node node) {
        return !node.stores().isEmpty();
    }
}
