package io.fluxstreams.internal.plan;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a stage's shape says about replaying a record into one of its operators. Not thread-safe. */
public final class ReplayRoutes {
    /** These pass a record on unchanged, and a record that failed after them has passed them once already. */
    private static final Set<String> PASSING =
            Set.of("filter", "peek", "deduplicate", "branch", "when", "otherwise", "merge", "inOrder", "repartition");

    /** These make one record of one, and keep nothing. A source that follows another reads its topic again. */
    private static final Set<String> MAPPING = Set.of("map", "mapValues", "selectKey", "source");

    /** These can give a stream that the DSL never hands to the user. */
    private static final Set<String> UNTYPED_STREAMS = Set.of("process", "grace", "branch");

    private static final Set<String> AGGREGATING = Set.of("aggregate", "window");

    /** These give the changes of a table in the form of a stream, to send them through a repartition. */
    private static final Set<String> CHANGE_STREAMS =
            Set.of("groupBy", "subscribe", "subscriptions", "indexRows", "pairs");

    private final Stage stage;
    private final Set<Node> sources;
    private final Map<Node, String> fingerprints = new HashMap<>();
    private final Map<Node, String> ways = new HashMap<>();
    private final Map<List<Node>, Set<List<Node>>> routes = new HashMap<>();

    public ReplayRoutes(Stage stage) {
        this.stage = stage;
        this.sources = stage.sources();
    }

    /** Why a record that could not be read from this source cannot be replayed; null if it can. */
    public @Nullable String refusalAtSource(Node source) {
        return givesChanges(source) || replacesRows(source) ? staleRow(source) : null;
    }

    /** Why a record cannot be replayed into this operator; null if it can. */
    public @Nullable String refusalAt(Node operator, int parent) {
        if (givesChanges(operator.parents().get(parent)) || replacesRows(operator)) {
            return staleRow(operator);
        }
        return operator.isKeyed()
                        && operator.parents().size() > 1
                        && !operator.kind().equals("process")
                ? "It failed in " + operator + ", which may have stored it and made other pairs of it."
                : null;
    }

    /**
     * The operators that turn a source's record into a node's result, upstream first. Null unless there is one such
     * sequence, and it can be run again.
     */
    public @Nullable List<Node> mappings(Node source, Node node) {
        Set<List<Node>> all = routes(source, node);
        List<Node> route = all.size() == 1 ? all.iterator().next() : null;
        return route != null && route.stream().allMatch(step -> MAPPING.contains(step.kind())) ? route : null;
    }

    /** The operator with this label or, failing that, this fingerprint. */
    public @Nullable Node find(String fingerprint, @Nullable String label) {
        return stage.nodes().stream()
                .filter(node -> label != null && label.equals(node.label()))
                .findFirst()
                .or(() -> stage.nodes().stream()
                        .filter(node -> fingerprint(node).equals(fingerprint))
                        .findFirst())
                .orElse(null);
    }

    /**
     * Identifies an operator by the way that leads to it and by all that follows it. Either alone would fit another
     * operator of its kind, once one has been added before or beside it. Unlike its id, this survives changes elsewhere.
     */
    public String fingerprint(Node node) {
        return fingerprints.computeIfAbsent(
                node,
                unused -> hash(wayTo(node)
                        + Node.reachable(List.of(node), Node::children).stream()
                                .map(next -> next.kind() + " " + next.name() + " " + next.outputs())
                                .toList()));
    }

    private String wayTo(Node node) {
        String known = ways.get(node);
        if (known != null) {
            return known;
        }
        StringBuilder text = new StringBuilder(node.kind() + " " + node.name());
        for (Node parent : node.parents()) {
            int place = parent.children().stream()
                    .filter(child -> child.kind().equals(node.kind()) && Objects.equals(child.name(), node.name()))
                    .toList()
                    .indexOf(node);
            text.append(" ").append(wayTo(parent)).append(" ").append(place);
        }
        String way = hash(text.toString());
        ways.put(node, way);
        return way;
    }

    private static String hash(String text) {
        return HexFormat.of()
                .toHexDigits(UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8))
                        .getMostSignificantBits());
    }

    /** At most two, since that is already one too many. */
    private Set<List<Node>> routes(Node source, Node node) {
        if (sources.contains(node)) {
            return node == source ? Set.of(List.of()) : Set.of();
        }
        Set<List<Node>> found = routes.get(List.of(source, node));
        if (found == null) {
            found = node.parents().stream()
                    .flatMap(parent -> routes(source, parent).stream())
                    .map(route -> PASSING.contains(node.kind())
                            ? route
                            : Stream.concat(route.stream(), Stream.of(node)).toList())
                    .distinct()
                    .limit(2)
                    .collect(Collectors.toSet());
            routes.put(List.of(source, node), found);
        }
        return found;
    }

    /** Whether a node's results are changes of a table, which are right only in their order and only once. */
    private static boolean givesChanges(Node node) {
        if (node.repartition() != null) {
            return givesChanges(node.parents().get(0));
        }
        return CHANGE_STREAMS.contains(node.kind())
                || !(node.isStream() || node.source() != null || UNTYPED_STREAMS.contains(node.kind()));
    }

    /** Whether a record that enters here becomes a table's row, rather than a part of an aggregate. */
    private static boolean replacesRows(Node node) {
        return Node.reachable(List.of(node), next -> AGGREGATING.contains(next.kind()) ? List.of() : next.receivers())
                .stream()
                .anyMatch(next -> next.kind().equals("table"));
    }

    private static String staleRow(Node operator) {
        return "It failed in " + operator
                + " as a change of a table, and a later change may have replaced it. Write the"
                + " row's current value to the table's topic instead.";
    }
}
