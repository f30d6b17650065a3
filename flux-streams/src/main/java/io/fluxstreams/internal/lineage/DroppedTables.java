package io.fluxstreams.internal.lineage;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.plan.Effects;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** What goes when some tables of a plan are dropped. A pure function of the two. */
public final class DroppedTables {
    private static final Set<String> JOIN_PARTS = Set.of("subscriptions", "joinSide", "pairs");

    private final Plan plan;
    private final boolean abandoned;
    private final Set<String> topics = new TreeSet<>();
    private final Set<String> toDrain = new TreeSet<>();
    private final Set<String> toFinish = new TreeSet<>();
    private final Set<String> keptIds = new HashSet<>();
    private final Set<String> droppedIds = new HashSet<>();

    /** @param abandoned whether what the plan lacks is dropped too */
    public DroppedTables(FillTargets targets, Collection<String> tables, boolean abandoned) {
        this.plan = targets.plan();
        this.abandoned = abandoned;
        Set<Node> nodes = nodesOf(tables);
        nodes.forEach(this::addTopics);
        Set<Node> upstream = Node.reachable(
                nodes.stream()
                        .filter(node -> !Effects.after(node).equals(Effects.NONE))
                        .toList(),
                Node::parents);
        plan.stages().stream()
                .flatMap(stage -> stage.inputs().stream())
                .filter(input -> upstream.contains(input.source()))
                .forEach(input -> toFinish.add(input.topic()));
        plan.stages().stream()
                .flatMap(stage -> targets.of(stage).stream())
                .forEach(target -> (nodes.contains(target.node()) ? droppedIds : keptIds).add(target.id()));
    }

    public static FluxStreamsException refusal(String applicationId, String reason) {
        return new FluxStreamsException("Cannot drop tables of application " + applicationId + ": " + reason);
    }

    /** Those of the plan's topics that go. */
    public Set<String> topics() {
        return topics;
    }

    /** The repartitions among them whose records are on their way to an output or a call. */
    public Set<String> toDrain() {
        return toDrain;
    }

    /** The inputs whose records may have left work, such as a join's fan-out, on its way to an output or a call. */
    public Set<String> toFinish() {
        return toFinish;
    }

    /** Whether the entry of this id leaves the lineage. */
    public boolean forgets(String id) {
        return abandoned ? !keptIds.contains(id) : droppedIds.contains(id);
    }

    public boolean isInTopology(String id) {
        return keptIds.contains(id) || droppedIds.contains(id);
    }

    /** The tables, all that their changes reach, and the repartitions and parts of joins that serve only those. */
    private Set<Node> nodesOf(Collection<String> tables) {
        List<Node> all = plan.stages().stream()
                .flatMap(stage -> stage.nodes().stream())
                .distinct()
                .sorted(Comparator.comparingInt(Node::id).reversed())
                .toList();
        List<Node> named = new ArrayList<>();
        for (String table : tables) {
            named.add(all.stream()
                    .filter(node -> node.stores().stream()
                            .anyMatch(store -> store.name().equals(table)))
                    .findFirst()
                    .orElseThrow(() -> refusal(
                            plan.applicationId(),
                            "the topology has no table '" + table + "' with a changelog. Correct the name, or"
                                    + " give --abandoned to drop what the topology no longer has.")));
        }
        Set<Node> nodes = Node.reachable(named, Node::children);
        for (Node node : all) {
            boolean serves = node.repartition() != null || JOIN_PARTS.contains(node.kind());
            if (serves && !node.children().isEmpty() && nodes.containsAll(node.children())) {
                nodes.add(node);
            }
        }
        for (Node node : all) {
            if (!nodes.contains(node)
                    && nodes.stream().anyMatch(other -> !Collections.disjoint(node.stores(), other.stores()))) {
                throw refusal(
                        plan.applicationId(),
                        node + " shares a store with what would be dropped. Drop that store too, with --table.");
            }
        }
        return nodes;
    }

    private void addTopics(Node node) {
        node.stores().forEach(store -> topics.add(store.changelog(plan.applicationId())));
        StoreSpec<?> time = node.timeStore();
        // A repartition that stays may share the store of its operator's time.
        if (time != null
                && (node.repartition() != null
                        || node.parents().stream().noneMatch(parent -> time.equals(parent.timeStore())))) {
            topics.add(time.changelog(plan.applicationId()));
        }
        Stage.Input input = node.repartition() == null ? null : plan.inputOf(node);
        if (input != null) {
            topics.add(input.topic());
            if (!Effects.after(node).equals(Effects.NONE)) {
                toDrain.add(input.topic());
            }
        }
    }
}
