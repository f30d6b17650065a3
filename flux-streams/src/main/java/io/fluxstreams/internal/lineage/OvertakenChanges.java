package io.fluxstreams.internal.lineage;

import io.fluxstreams.internal.plan.Node;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Says where output would be lost if a fill overtook the changes on their way to a store behind a repartition.
 *
 * <p>The fill applies those changes in silence, and the store then passes on each row that they touch as it is. That is
 * enough for its own topic and stream, through filters and {@code mapValues}. Whatever lies further down needs the row
 * as it was, to know which of its own rows have changed, and that is gone.
 */
public final class OvertakenChanges {
    private static final Set<String> ROW_BY_ROW = Set.of("filter", "mapValues");
    private static final Set<String> OBSERVERS = Set.of("sink", "toStream", "changes");
    private static final int DIGEST_LENGTH = 8;

    private OvertakenChanges() {}

    /** The sinks and streams that would miss a change. There are none unless the node reads a table's repartition. */
    public static Set<Node> missedBy(Node node) {
        // Subscriptions answer a request that was overtaken, so only the join's result, which is filled too, can miss
        // it.
        if (node.stores().isEmpty()
                || !FillTargets.isSender(node.parents().get(0))
                || node.kind().equals("subscriptions")) {
            return Set.of();
        }
        Set<Node> restated = Node.reachable(
                List.of(node),
                table -> table.children().stream()
                        .filter(child -> ROW_BY_ROW.contains(child.kind()))
                        .toList());
        return observersBeyond(node, restated);
    }

    /**
     * The sinks and streams that would miss a change if a source table were filled without some rows, which compaction has
     * removed for the sake of records that are still unread.
     */
    static Set<Node> missedByCompaction(Node table) {
        return observersBeyond(table, Set.of(table));
    }

    /** Whether any sink or stream gets the changes of a table, or of one that derives from it. */
    static boolean isObserved(Node table) {
        return !observersBeyond(table, Set.of()).isEmpty();
    }

    /** @param restated the tables that pass on each row as it is, whatever it was */
    private static Set<Node> observersBeyond(Node node, Set<Node> restated) {
        Set<Node> missing = new LinkedHashSet<>();
        for (Node table : Node.reachable(List.of(node), OvertakenChanges::derivedFrom)) {
            // A stored table's sink reads the store, and is not its child.
            Stream.concat(table.children().stream(), table.readers().stream())
                    .filter(next -> OBSERVERS.contains(next.kind()))
                    .filter(next -> !restated.contains(table) || next.kind().equals("changes"))
                    .forEach(missing::add);
        }
        return missing;
    }

    /** A digest of all that lies upstream of a node. While it stays the same, no change of the topology fills the node. */
    public static String origin(Node node) {
        return origin(node, new HashMap<>());
    }

    private static String origin(Node node, Map<Node, String> known) {
        String digest = known.get(node);
        if (digest == null) {
            String own = node.kind() + " " + node.name() + " " + node.revision() + " " + node.definition() + "(";
            digest = FillTargets.digest(
                    node.parents().stream()
                            .map(parent -> origin(parent, known))
                            .collect(Collectors.joining(",", own, ")")),
                    DIGEST_LENGTH);
            known.put(node, digest);
        }
        return digest;
    }

    private static List<Node> derivedFrom(Node table) {
        return table.children().stream()
                .filter(child -> !OBSERVERS.contains(child.kind()))
                .toList();
    }
}
