package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Where in the graph a table's rows come from. */
public final class TableOrigin {
    private TableOrigin() {}

    /** The store of the stored table that a table is, or is first derived from. It has that table's name. */
    public static StoreSpec<?> store(Node table) {
        Node node = table;
        while (!isStored(node)) {
            node = node.parents().get(0);
        }
        return node.stores().get(0);
    }

    /** The stored tables in the task of two tables whose changes reach both. */
    public static List<Node> shared(Node left, Node right) {
        // Beyond a repartition, even an optional one, a node may be in another task.
        Set<Node> shared = upstream(left, node -> node.repartition() != null);
        shared.addAll(upstream(right, node -> node.repartition() != null));
        shared.retainAll(upstream(left, node -> false));
        shared.retainAll(upstream(right, node -> false));
        return shared.stream().filter(TableOrigin::isStored).toList();
    }

    private static boolean isStored(Node node) {
        return !node.stores().isEmpty();
    }

    /** A node and its ancestors, as far as those that pass the test. */
    private static Set<Node> upstream(Node start, Predicate<Node> last) {
        Set<Node> seen = new LinkedHashSet<>(List.of(start));
        Deque<Node> open = new ArrayDeque<>(seen);
        for (Node node = open.poll(); node != null; node = open.poll()) {
            if (!last.test(node)) {
                node.parents().stream().filter(seen::add).forEach(open::add);
            }
        }
        return seen;
    }
}
