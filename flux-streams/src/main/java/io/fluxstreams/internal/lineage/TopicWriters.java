package io.fluxstreams.internal.lineage;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * For each topic that must hold whole tables, the stores that wrote it last. A topic is remembered after its writers have
 * gone, since their rows stay in it.
 *
 * <p>As text: a line for each topic, with its name and then those of the stores, each after a space.
 */
public record TopicWriters(Map<String, Set<String>> byTopic) {
    public static final TopicWriters NONE = new TopicWriters(Map.of());

    public static TopicWriters parse(String text) {
        Map<String, Set<String>> byTopic = new TreeMap<>();
        text.lines()
                .map(line -> List.of(line.split(" ", -1)))
                .forEach(words -> byTopic.put(words.get(0), new TreeSet<>(words.subList(1, words.size()))));
        return new TopicWriters(byTopic);
    }

    public String text() {
        return byTopic.entrySet().stream()
                .map(topic -> topic.getKey() + " " + String.join(" ", topic.getValue()))
                .collect(Collectors.joining("\n"));
    }

    /** What is to be remembered once a topology has started. */
    public TopicWriters with(FillTargets next) {
        Map<String, Set<String>> merged = new TreeMap<>(byTopic);
        merged.putAll(writersOf(next));
        return new TopicWriters(merged);
    }

    /** The tables of the next topology whose topics would have other rows than they do. */
    public List<StoreChange> refusals(FillTargets next) {
        List<StoreChange> refusals = new ArrayList<>();
        writersOf(next).forEach((topic, stores) -> {
            Set<String> before = byTopic.getOrDefault(topic, Set.of());
            Set<String> gone = new TreeSet<>(before);
            gone.removeAll(stores);
            for (String store : stores) {
                if (before.contains(store) || next.acceptsGap(store)) {
                    continue;
                }
                if (!gone.isEmpty()) {
                    refusals.add(refusal(
                            store,
                            "its topic " + topic + " may hold rows of '" + String.join("', '", gone)
                                    + "', which it would never delete. Give the table a new name and a new topic."
                                    + " Or stop every instance, write a tombstone for each key in that topic, and"));
                } else if (byTopic.values().stream().anyMatch(others -> others.contains(store))) {
                    refusals.add(refusal(
                            store,
                            "the topic " + topic + " lacks the rows that it has written to another. Give the table a"
                                    + " new name too. Or stop every instance, copy those rows, and"));
                }
            }
        });
        return refusals;
    }

    private static Map<String, Set<String>> writersOf(FillTargets targets) {
        Map<String, Set<String>> writers = new TreeMap<>();
        targets.plan().stages().stream()
                .flatMap(stage -> stage.nodes().stream())
                .forEach(table -> FillTargets.outputOf(table)
                        .flatMap(node -> node.outputs().stream())
                        .forEach(topic -> writers.computeIfAbsent(topic, unused -> new TreeSet<>())
                                .add(table.stores().get(0).name())));
        return writers;
    }

    private static StoreChange refusal(String store, String reason) {
        return new StoreChange(store, StoreChange.Action.REFUSED, reason + " set table.accept.gap=" + store);
    }
}
