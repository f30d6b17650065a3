package io.fluxstreams.internal.plan;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Which repartition topics of a plan are read in order, and which of a task's inputs wait for each other.
 *
 * <p>A repartition is a feedback edge if its writers depend on its readers, as when a stream is joined to a table, given
 * a new key, and joined to that table again. To wait for such a topic costs a commit each time. So it is ordered only
 * where that decides results, and {@link Feedback} says how its readers then avoid waiting.
 */
public final class Ordering {
    private final Plan plan;
    private final boolean enabled;

    /** @param enabled false if the application prefers arrival order */
    public Ordering(Plan plan, boolean enabled) {
        this.plan = plan;
        this.enabled = enabled;
    }

    /** Whether an input is a repartition topic whose readers merge the upstream tasks' records by position. */
    public boolean isOrdered(Stage.Input input) {
        Node node = input.source();
        return enabled && node.carriesOrder() && (!isFeedback(input) || node.orderDecidesResults());
    }

    /** Whether an input is a repartition topic whose writers send watermarks. */
    public boolean hasWatermarks(Stage.Input input) {
        return input.repartition()
                && input.source().anyDescendant(node -> {
                    Stage.Input topic = plan.inputOf(node);
                    return node.hasClock() || (topic != null && isOrdered(topic));
                });
    }

    /** Whether any task must prove that its input is empty: one that sends watermarks, or merges inputs for a clock. */
    public boolean needsProofs() {
        return plan.stages().stream()
                .anyMatch(stage -> stage.inputs().stream().anyMatch(this::hasWatermarks)
                        || (stage.inputs().size() > 1 && stage.nodes().stream().anyMatch(Node::hasClock)));
    }

    public boolean isFeedback(Stage.Input input) {
        if (!input.repartition()) {
            return false;
        }
        Set<Stage> upstream = new HashSet<>(Set.of(plan.writerOf(input)));
        Deque<Stage> open = new ArrayDeque<>(upstream);
        for (Stage stage = open.poll(); stage != null; stage = open.poll()) {
            if (stage.inputs().contains(input)) {
                return true;
            }
            stage.inputs().stream()
                    .filter(Stage.Input::repartition)
                    .map(plan::writerOf)
                    .filter(upstream::add)
                    .forEach(open::add);
        }
        return false;
    }

    /** The ordered feedback edges of a stage. */
    public Feedback feedback(Stage stage) {
        return new Feedback(
                plan,
                stage,
                stage.inputs().stream()
                        .filter(input -> isFeedback(input) && isOrdered(input))
                        .toList());
    }

    /** A warning for each feedback edge that holds its stage to one commit for each record of a backlog. */
    public List<String> warnings() {
        Map<Stage.Input, String> byEdge = new LinkedHashMap<>();
        for (Stage stage : plan.stages()) {
            for (Feedback.LockStep step : feedback(stage).lockSteps()) {
                byEdge.putIfAbsent(
                        step.edge(),
                        "Catching up will be slow, at worst one commit for each record: the records of "
                                + step.waiting().topic() + " wait at " + step.operator() + " for "
                                + step.edge().topic() + ", which depends on the same tasks. Call repartition(name) on"
                                + " the stream that brings them to that operator.");
            }
        }
        return List.copyOf(byEdge.values());
    }

    /** Whether an input changes a table. Of records with equal positions these go first, so that a join sees them. */
    public boolean feedsTable(Stage stage, Stage.Input input) {
        Node source = input.source();
        return source.isTable()
                || source.hasReaders()
                || feedback(stage).affectedBy(input).stream().anyMatch(node -> node.hasReaders() && isFedBy(node, source));
    }

    private boolean isFedBy(Node node, Node source) {
        return node.ancestors(ancestor -> plan.inputOf(ancestor) != null).contains(source);
    }
}
