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
 * gone, and after a reset, since their rows stay in it.
 *
 * <p>As text: a line for each topic, with its name and then each store after a space: its name, {@code =} and the shape of
 * its output. If the application has been reset since, {@code !} takes the place of {@code =}.
 *
 * @param byTopic the writers by the names of their stores
 */
public record TopicWriters(Map<String, Map<String, Writer>> byTopic) {
    public static final TopicWriters NONE = new TopicWriters(Map.of());

    /**
     * A store that has written a topic.
     *
     * @param shape a digest of the definition of its output
     * @param reset whether it has since lost the rows that it wrote
     */
    public record Writer(String shape, boolean reset) {}

    public static TopicWriters parse(String text) {
        Map<String, Map<String, Writer>> byTopic = new TreeMap<>();
        text.lines().map(line -> List.of(line.split(" ", -1))).forEach(words -> {
            Map<String, Writer> writers = new TreeMap<>();
            for (String word : words.subList(1, words.size())) {
                String[] parts = word.split("[=!]", 2);
                writers.put(parts[0], new Writer(parts[parts.length - 1], word.contains("!")));
            }
            byTopic.put(words.get(0), writers);
        });
        return new TopicWriters(byTopic);
    }

    /** The text, once the application has been reset. */
    public static String afterReset(String text) {
        return text.replace('=', '!');
    }

    public String text() {
        return byTopic.entrySet().stream()
                .map(topic -> topic.getValue().entrySet().stream()
                        .map(store -> store.getKey() + (store.getValue().reset ? "!" : "=") + store.getValue().shape)
                        .collect(Collectors.joining(" ", topic.getKey() + " ", "")))
                .collect(Collectors.joining("\n"));
    }

    /** What is to be remembered once a topology has started. */
    public TopicWriters with(FillTargets next) {
        Map<String, Map<String, Writer>> merged = new TreeMap<>(byTopic);
        merged.putAll(writersOf(next));
        return new TopicWriters(merged);
    }

    /** The tables of the next topology whose topics would have other rows than they do. */
    public List<StoreChange> refusals(FillTargets next) {
        List<StoreChange> refusals = new ArrayList<>();
        writersOf(next).forEach((topic, stores) -> {
            Map<String, Writer> before = byTopic.getOrDefault(topic, Map.of());
            Set<String> gone = new TreeSet<>(before.keySet());
            gone.removeAll(stores.keySet());
            stores.forEach((store, now) -> {
                Writer earlier = before.get(store);
                if (next.acceptsGap(store)
                        || (earlier != null && (!earlier.reset || earlier.shape.equals(now.shape)))) {
                    return;
                }
                if (earlier != null || !gone.isEmpty()) {
                    String origin = earlier != null
                            ? "from before the reset, when it had another definition"
                            : "of '" + String.join("', '", gone) + "'";
                    refusals.add(refusal(
                            store,
                            "its topic " + topic + " may hold rows " + origin
                                    + ", which it would never delete. Give the table a new name and a new topic."
                                    + " Or stop every instance, write a tombstone for each key in that topic, and"));
                } else if (byTopic.values().stream()
                        .map(others -> others.get(store))
                        .anyMatch(other -> other != null && !other.reset)) {
                    refusals.add(refusal(
                            store,
                            "the topic " + topic + " lacks the rows that it has written to another. Give the table a"
                                    + " new name too. Or stop every instance, copy those rows, and"));
                }
            });
        });
        return refusals;
    }

    private static Map<String, Map<String, Writer>> writersOf(FillTargets targets) {
        Map<String, Map<String, Writer>> writers = new TreeMap<>();
        targets.plan().stages().stream()
                .flatMap(stage -> stage.nodes().stream())
                .forEach(table -> FillTargets.outputOf(table)
                        .flatMap(node -> node.outputs().stream())
                        .forEach(topic -> writers.computeIfAbsent(topic, unused -> new TreeMap<>())
                                .put(
                                        table.stores().get(0).name(),
                                        new Writer(FillTargets.outputShapeOf(table), false))));
        return writers;
    }

    private static StoreChange refusal(String store, String reason) {
        return new StoreChange(store, StoreChange.Action.REFUSED, reason + " set table.accept.gap=" + store);
    }
}
