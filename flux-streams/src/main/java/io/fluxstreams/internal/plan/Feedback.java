package io.fluxstreams.internal.plan;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * How a stage keeps order across the feedback edges that it reads, without a commit for each record.
 *
 * <p>An input that waits for a topic which it feeds itself gets one record further with each commit: it is in
 * <em>lock-step</em>. Three things avoid that:
 *
 * <ul>
 *   <li>Inputs whose records never meet do not wait for each other.
 *   <li>A table does not wait for a join that a feedback edge leads to. It keeps its {@link ReplacedRows}.
 *   <li>Any other stream that would be in lock-step at a join is repartitioned there by the {@link Planner}.
 * </ul>
 */
public final class Feedback {
    /**
     * A stream-table join whose stream comes, at least in part, through a feedback edge.
     *
     * @param tables the nodes whose stores it looks up, and that can be ahead of the stream
     */
    public record LaggingJoin(Node join, Stage.Input stream, Set<Node> tables) {}

    /** An input that waits at an operator for a feedback edge, and so keeps that edge from being written. */
    record LockStep(Stage.Input waiting, Stage.Input edge, Node operator) {}

    private final Plan plan;
    private final Stage stage;
    private final List<Stage.Input> edges;
    private final Map<Node, Set<Node>> fedBySource = new HashMap<>();

    /** @param edges the stage's inputs that are ordered feedback edges */
    Feedback(Plan plan, Stage stage, List<Stage.Input> edges) {
        this.plan = plan;
        this.stage = stage;
        this.edges = edges;
    }

    /** Whether the stage reads an ordered feedback edge at all. */
    public boolean exists() {
        return !edges.isEmpty();
    }

    /** Whether a record of one input waits while another input may still bring an earlier one. */
    public boolean waitsFor(Stage.Input waiting, Stage.Input other) {
        if (edges.contains(other)) {
            return !meetings(waiting, other).isEmpty();
        }
        if (!exists() || looksUp(waiting, other)) {
            return true;
        }
        Set<Node> fedByWaiting = fedBy(waiting);
        return fedBy(other).stream()
                .anyMatch(node -> sharesState(node, fedByWaiting)
                        || (!Collections.disjoint(node.reads(), fedByWaiting) && !isFedByEdge(node)));
    }

    /** Whether one input's records are joined to a table that another input changes. */
    boolean looksUp(Stage.Input stream, Stage.Input table) {
        Set<Node> changed = fedBy(table);
        return fedBy(stream).stream().anyMatch(node -> !Collections.disjoint(node.reads(), changed));
    }

    public List<LaggingJoin> laggingJoins() {
        List<LaggingJoin> joins = new ArrayList<>();
        for (Stage.Input edge : edges) {
            Set<Node> fedByOthers = stage.inputs().stream()
                    .filter(input -> !input.equals(edge))
                    .flatMap(input -> fedBy(input).stream())
                    .collect(Collectors.toSet());
            for (Node node : fedBy(edge)) {
                Set<Node> tables = Node.reachable(node.reads(), table -> table.hasRows() ? List.of() : table.parents());
                tables.removeIf(table -> table.stores().isEmpty() || !fedByOthers.contains(table));
                if (!tables.isEmpty()) {
                    joins.add(new LaggingJoin(node, edge, tables));
                }
            }
        }
        return joins;
    }

    List<LockStep> lockSteps() {
        List<LockStep> found = new ArrayList<>();
        for (Stage.Input edge : edges) {
            for (Stage.Input input : stage.inputs()) {
                if (!input.equals(edge) && holdsUpWriters(input, edge)) {
                    meetings(input, edge).forEach(node -> found.add(new LockStep(input, edge, node)));
                }
            }
        }
        return found;
    }

    /** The optional repartitions that would take a waiting input out of lock-step. */
    List<Node> remedies() {
        return lockSteps().stream()
                .flatMap(step -> step.operator().parents().stream()
                        .filter(parent -> parent.repartition() != null
                                && plan.inputOf(parent) == null
                                && fedBy(step.waiting()).contains(parent)
                                && !fedBy(step.edge()).contains(parent)))
                .toList();
    }

    /** Whether the edge depends on this input, or on one that waits for it. */
    private boolean holdsUpWriters(Stage.Input input, Stage.Input edge) {
        List<Stage.Input> held = new ArrayList<>(List.of(input));
        for (int i = 0; i < held.size(); i++) {
            for (Stage.Input other : stage.inputs()) {
                if (!other.equals(edge) && !held.contains(other) && waitsFor(other, held.get(i))) {
                    held.add(other);
                }
            }
        }
        return held.stream().anyMatch(each -> each.source().dependents().contains(edge.source()));
    }

    /** The operators at which an input's records must not overtake those of an edge, upstream first. */
    private List<Node> meetings(Stage.Input waiting, Stage.Input edge) {
        Set<Node> fedByEdge = fedBy(edge);
        return fedBy(waiting).stream()
                .filter(node -> node.orderMatters()
                        && (sharesState(node, fedByEdge) || !Collections.disjoint(node.reads(), fedByEdge)))
                .sorted(Comparator.comparingInt(Node::id))
                .toList();
    }

    private static boolean sharesState(Node node, Set<Node> others) {
        return others.contains(node)
                || others.stream().anyMatch(other -> !Collections.disjoint(node.stores(), other.stores()));
    }

    /** The operators of the stage that an input's records reach. */
    Set<Node> fedBy(Stage.Input input) {
        return fedBySource.computeIfAbsent(
                input.source(),
                source -> Node.reachable(
                        source.children(), node -> plan.inputOf(node) != null ? List.of() : node.children()));
    }

    private boolean isFedByEdge(Node node) {
        return edges.stream().anyMatch(edge -> fedBy(edge).contains(node));
    }
}
