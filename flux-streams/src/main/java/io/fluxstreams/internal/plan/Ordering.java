package io.fluxstreams.internal.plan;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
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
    private final Map<Integer, Feedback> feedbackByStage = new HashMap<>();
    private final Map<Node, Boolean> orderedBySource = new HashMap<>();

    /** @param enabled false if the application prefers arrival order */
    public Ordering(Plan plan, boolean enabled) {
        this.plan = plan;
        this.enabled = enabled;
    }

    /** Whether an input is a repartition topic whose readers merge the upstream tasks' records by position. */
    public boolean isOrdered(Stage.Input input) {
        return enabled
                && orderedBySource.computeIfAbsent(
                        input.source(),
                        node -> node.carriesOrder() && (!isFeedback(input) || node.orderDecidesResults()));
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
        return feedbackByStage.computeIfAbsent(stage.id(), id -> {
            List<Stage.Input> edges = stage.inputs().stream()
                    .filter(input -> isFeedback(input) && isOrdered(input))
                    .toList();
            return new Feedback(plan, stage, edges);
        });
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

    /**
     * A stage's inputs in the order that decides between records with equal positions. A table comes before the streams
     * that look it up, so that a join sees its row.
     */
    public List<Stage.Input> inTieOrder(Stage stage) {
        Feedback paths = feedback(stage);
        List<Stage.Input> open = new ArrayList<>(stage.inputs());
        open.sort(Comparator.comparing((Stage.Input input) -> !input.isTable())
                .thenComparing(input -> !feedsTable(stage, input)));
        List<Stage.Input> sorted = new ArrayList<>();
        while (!open.isEmpty()) {
            // Two inputs can each look up the other's table.
            Stage.Input next = open.stream()
                    .filter(input -> open.stream()
                            .noneMatch(other -> paths.looksUp(input, other) && !paths.looksUp(other, input)))
                    .findFirst()
                    .orElse(open.get(0));
            open.remove(next);
            sorted.add(next);
        }
        return sorted;
    }

    /** Whether an input changes a table. */
    public boolean feedsTable(Stage stage, Stage.Input input) {
        return input.isTable() || feedback(stage).fedBy(input).stream().anyMatch(Node::hasReaders);
    }
}
