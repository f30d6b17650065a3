package io.fluxstreams.internal.plan;

import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * What records do outside the application's own state.
 *
 * @param outputs the user's topics that they are written to, sorted
 * @param calls whether they reach code that may act on them. Such code has no name to know it by in another version.
 */
public record Effects(Set<String> outputs, boolean calls) {
    public static final Effects NONE = new Effects(Set.of(), false);

    private static final Set<String> CALLING = Set.of("foreach", "peek", "toFlux", "transform", "process");
    private static final Set<String> TABLES = Set.of("table", "aggregate", "window", "subscriptions", "joinSide");

    public Effects {
        outputs = Collections.unmodifiableSet(new TreeSet<>(outputs));
    }

    /** Those of a node's records, in any stage. A call on a table's changes is the table's, and goes when that does. */
    public static Effects after(Node node) {
        Set<String> outputs = new TreeSet<>();
        for (Node next : Node.reachable(List.of(node), Node::children)) {
            outputs.addAll(next.outputs());
            // A stored table's sink reads the store, and is not its child.
            next.readers().forEach(reader -> outputs.addAll(reader.outputs()));
        }
        return new Effects(outputs, anyCalls(Node.reachable(List.of(node), Effects::sameRecords)));
    }

    /** Those of a whole plan. */
    public static Effects of(Plan plan) {
        return new Effects(plan.outputTopics(), plan.stages().stream().anyMatch(stage -> anyCalls(stage.nodes())));
    }

    /** Names those that the other has too. */
    public List<String> sharedWith(Effects other) {
        Set<String> shared = new TreeSet<>();
        outputs.stream().filter(other.outputs::contains).forEach(topic -> shared.add("topic " + topic));
        if (calls && other.calls) {
            shared.add("a call or processor that the topology may still have");
        }
        return List.copyOf(shared);
    }

    /** The children that get a node's records themselves, rather than the changes of a table. */
    static List<Node> sameRecords(Node node) {
        return node.children().stream()
                .filter(child -> !isTable(node) || child.kind().equals("late"))
                .toList();
    }

    private static boolean anyCalls(Collection<Node> nodes) {
        return nodes.stream().anyMatch(Effects::isCall);
    }

    static boolean isTable(Node node) {
        return TABLES.contains(node.kind());
    }

    static boolean isCall(Node node) {
        return CALLING.contains(node.kind())
                || node.kind().endsWith("Async")
                || (node.kind().equals("sink") && node.outputs().isEmpty());
    }
}
