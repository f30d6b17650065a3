package io.fluxstreams.internal.plan;

import io.fluxstreams.internal.format.SerdeTraits;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The unnamed operators that a record meets before a repartition topic and after it. Each is known only by its kind, its
 * order, and the named things that it serves. So a move across the topic can be ruled out, but never proved.
 *
 * @param names digests of the stores, outputs, repartitions and late routes around the topic
 * @param steps upstream first
 * @param layout the {@linkplain SerdeTraits#withLayout layout} of the topic's values, or empty. It settles what the maps
 *     before the topic do
 */
public record OperatorSides(Set<String> names, List<Step> steps, String layout) {
    public static final OperatorSides NONE = new OperatorSides(Set.of(), List.of(), "");

    private static final String OUTPUT = "to.";
    private static final String TOPIC_ITSELF = "0";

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

    /**
     * One operator.
     *
     * @param kind that of its node, or {@code to.<topic>} for an output
     * @param serves some of the names
     */
    public record Step(boolean before, String kind, Set<String> serves) {
        /** An operator may be rewritten as another of its sort while it moves. */
        private String sort() {
            return kind.startsWith(OUTPUT)
                    ? "the output to " + kind.substring(OUTPUT.length())
                    : "a " + PURE.getOrDefault(kind, "call");
        }
    }

    public static OperatorSides of(Node repartition) {
        Set<Node> way = repartition.ancestors(Effects::isTable);
        // A record on its way through the topic has also been given to whatever branches off before it.
        Set<Node> branches = new HashSet<>();
        way.forEach(node -> branches.addAll(node.children()));
        Set<Node> around =
                Node.reachable(branches, node -> node.equals(repartition) ? List.of() : Effects.sameRecords(node));
        // A filter, a map or a join on a branch has not touched it.
        around.removeIf(node -> !way.contains(node) && PURE.containsKey(node.kind()));
        Set<Node> after = Node.reachable(List.of(repartition), Effects::sameRecords);
        around.addAll(after);

        Set<String> names = new TreeSet<>(Set.of(TOPIC_ITSELF));
        Stream.concat(way.stream(), around.stream())
                .flatMap(OperatorSides::namesOf)
                .forEach(names::add);
        List<Step> steps = new ArrayList<>();
        for (Node node :
                around.stream().sorted(Comparator.comparingInt(Node::id)).toList()) {
            kindsOf(node)
                    .forEach(kind -> steps.add(new Step(
                            !after.contains(node), kind, way.contains(node) ? Set.of(TOPIC_ITSELF) : servedBy(node))));
        }
        Repartition topic = repartition.repartition();
        return new OperatorSides(names, steps, SerdeTraits.layoutOf(topic == null ? null : topic.valueSerde()));
    }

    /** Describes what has or may have moved, as things that the topic does. */
    public List<String> movesSince(OperatorSides earlier) {
        if (layout.isEmpty() || earlier.layout.isEmpty()) {
            return stepsMovedSince(earlier);
        }
        return layout.equals(earlier.layout)
                ? withoutMaps().stepsMovedSince(earlier.withoutMaps())
                : List.of("now carries other columns");
    }

    private OperatorSides withoutMaps() {
        return new OperatorSides(names, only(steps, step -> !"map".equals(PURE.get(step.kind()))), layout);
    }

    private List<String> stepsMovedSince(OperatorSides earlier) {
        Set<String> kept = new HashSet<>(names);
        kept.retainAll(earlier.names);
        List<Step> old = earlier.serving(kept);
        List<Step> now = serving(kept);
        // What comes or goes together with all that it serves is an addition or a removal.
        Predicate<Step> stays = step -> kept.containsAll(step.serves());
        Set<String> sorts = now.stream().map(Step::sort).collect(Collectors.toCollection(TreeSet::new));
        Set<String> alike = sorts.stream()
                .filter(sort -> only(old, stays.and(isOf(sort))).equals(only(now, stays.and(isOf(sort)))))
                .collect(Collectors.toSet());
        Predicate<Step> settled = stays.and(step -> alike.contains(step.sort()));
        boolean reordered = !only(old, settled).equals(only(now, settled));

        List<String> moves = new ArrayList<>();
        for (String sort : sorts) {
            for (boolean forward : List.of(true, false)) {
                Predicate<Step> from = isOf(sort).and(step -> step.before() == forward);
                Predicate<Step> to = isOf(sort).and(step -> step.before() != forward);
                String rest = sort + " that it used to " + (forward ? "follow" : "feed");
                if (exceeds(only(old, from), now) && exceeds(only(now, to), old)) {
                    moves.add((forward ? "now comes before " : "now follows ") + rest);
                } else if ((reordered || !alike.contains(sort))
                        && shareAKind(only(old, from.and(stays)), only(now, to.and(stays)))) {
                    moves.add((forward ? "may now come before " : "may now follow ") + rest);
                }
            }
        }
        return moves;
    }

    /** The steps with only those of their names, if they have any, in an order that ignores that of the branches. */
    private List<Step> serving(Set<String> kept) {
        return steps.stream()
                .map(step -> {
                    Set<String> serves = new TreeSet<>(step.serves());
                    if (!Collections.disjoint(serves, kept)) {
                        serves.retainAll(kept);
                    }
                    return new Step(step.before(), step.kind(), serves);
                })
                .sorted(Comparator.comparing(Step::before)
                        .thenComparing(step -> step.serves().toString()))
                .toList();
    }

    private static Predicate<Step> isOf(String sort) {
        return step -> step.sort().equals(sort);
    }

    private static List<Step> only(List<Step> steps, Predicate<Step> test) {
        return steps.stream().filter(test).toList();
    }

    private static boolean exceeds(List<Step> some, List<Step> others) {
        return some.stream().anyMatch(step -> Collections.frequency(some, step) > Collections.frequency(others, step));
    }

    private static boolean shareAKind(List<Step> some, List<Step> others) {
        return some.stream()
                .anyMatch(step -> others.stream().anyMatch(other -> other.kind().equals(step.kind())));
    }

    private static Stream<String> kindsOf(Node node) {
        return Effects.isCall(node) || PURE.containsKey(node.kind())
                ? Stream.of(node.kind())
                : node.outputs().stream().map(topic -> OUTPUT + topic);
    }

    /** The names that its records reach. An end without a name, such as a {@code foreach}, has the nearest upstream. */
    private static Set<String> servedBy(Node node) {
        Set<String> served = new TreeSet<>();
        for (Node next : Node.reachable(List.of(node), Effects::sameRecords)) {
            Collection<Node> named = next.children().isEmpty() && !hasName(next)
                    ? next.ancestors(OperatorSides::hasName)
                    : List.of(next);
            named.stream().flatMap(OperatorSides::namesOf).forEach(served::add);
        }
        return served.isEmpty() ? Set.of(TOPIC_ITSELF) : served;
    }

    private static boolean hasName(Node node) {
        return namesOf(node).findAny().isPresent();
    }

    private static Stream<String> namesOf(Node node) {
        List<String> names = new ArrayList<>();
        node.stores().stream().limit(1).forEach(store -> names.add("store " + store.name()));
        node.outputs().forEach(topic -> names.add("output " + topic));
        Repartition repartition = node.repartition();
        if (repartition != null) {
            names.add("repartition " + repartition.name());
        }
        if (node.kind().equals("late")) {
            // A join's second route must not pass for a change of its first.
            Node operator = node.parents().get(0);
            long routes = operator.children().stream()
                    .filter(child -> child.kind().equals("late"))
                    .count();
            names.add("late " + routes + " " + operator.name());
        }
        return names.stream().map(name -> Integer.toHexString(name.hashCode()));
    }
}
