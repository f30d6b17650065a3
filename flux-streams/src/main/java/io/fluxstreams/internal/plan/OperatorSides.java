package io.fluxstreams.internal.plan;

import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How many operators of one sort a record meets before a repartition topic, and how many after it. Such operators have
 * no names. So a move across the topic shows only as one count that falls while the other rises.
 */
public record OperatorSides(int before, int after) {
    public static final OperatorSides NONE = new OperatorSides(0, 0);

    private static final String OUTPUT = "to.";

    /** The sort of each kind of operator that changes or drops a record, and does nothing else. */
    private static final Map<String, String> PURE = Map.of(
            "filter", "filter",
            "branch", "filter",
            "map", "map",
            "mapValues", "map",
            "flatMap", "map",
            "flatMapValues", "map",
            "selectKey", "map",
            "join", "join",
            "leftJoin", "join");

    /** By sort: {@code call}, {@code filter}, {@code map}, {@code join}, and {@code to.<topic>} for each output. */
    public static Map<String, OperatorSides> of(Node repartition) {
        Set<Node> way = repartition.ancestors(Effects::isTable);
        // A record on its way through the topic has also been given to whatever branches off before it.
        Set<Node> branches = new HashSet<>();
        way.forEach(node -> branches.addAll(node.children()));
        Set<Node> before =
                Node.reachable(branches, node -> node.equals(repartition) ? List.of() : Effects.sameRecords(node));
        Set<Node> after = Node.reachable(List.of(repartition), Effects::sameRecords);
        before.removeAll(after);
        // A filter, a map or a join on a branch has not touched it.
        before.removeIf(node -> !way.contains(node) && PURE.containsKey(node.kind()));

        Map<String, OperatorSides> sides = new TreeMap<>();
        before.stream()
                .flatMap(OperatorSides::sortsOf)
                .forEach(sort -> sides.merge(sort, new OperatorSides(1, 0), OperatorSides::plus));
        after.stream()
                .flatMap(OperatorSides::sortsOf)
                .forEach(sort -> sides.merge(sort, new OperatorSides(0, 1), OperatorSides::plus));
        return Collections.unmodifiableMap(sides);
    }

    /** Describes what has moved, as something that the topic does; null if nothing has. */
    public @Nullable String moveSince(OperatorSides earlier, String sort) {
        String what = sort.startsWith(OUTPUT) ? "the output to " + sort.substring(OUTPUT.length()) : "a " + sort;
        if (before < earlier.before && after > earlier.after) {
            return "now comes before " + what + " that it used to follow";
        }
        return before > earlier.before && after < earlier.after
                ? "now follows " + what + " that it used to feed"
                : null;
    }

    private OperatorSides plus(OperatorSides other) {
        return new OperatorSides(before + other.before, after + other.after);
    }

    private static Stream<String> sortsOf(Node node) {
        if (Effects.isCall(node)) {
            return Stream.of("call");
        }
        String sort = PURE.get(node.kind());
        return sort != null ? Stream.of(sort) : node.outputs().stream().map(topic -> OUTPUT + topic);
    }
}
