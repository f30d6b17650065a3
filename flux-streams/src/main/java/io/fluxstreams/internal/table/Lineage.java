package io.fluxstreams.internal.table;

import io.fluxstreams.internal.plan.Node;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** Where in the graph a table's rows come from. */
public final class Lineage {
    private Lineage() {}

    /** The name of the stored table that a table is, or is first derived from. */
    public static String name(Node table) {
        Node node = table;
        while (node.stores().isEmpty()) {
            node = node.parents().get(0);
        }
        return Objects.requireNonNull(node.name(), "the name of a stored table");
    }

    /** The stored tables that a lookup in one of two tables reads, and whose changes reach the other too. */
    public static List<Node> shared(Node left, Node right) {
        Set<Node> read = upstream(left, Lineage::isStored);
        read.addAll(upstream(right, Lineage::isStored));
        read.retainAll(upstream(left, node -> false));
        read.retainAll(upstream(right, node -> false));
        return read.stream().filter(Lineage::isStored).toList();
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
