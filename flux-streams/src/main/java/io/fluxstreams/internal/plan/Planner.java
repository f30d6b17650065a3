package io.fluxstreams.internal.plan;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.record.OffsetReset;
import io.fluxstreams.record.Topic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Fits a graph to the topics that exist: which repartitions are needed, and how many partitions everything has. */
final class Planner {
    private static final int MAX_TOPIC_NAME = 249;

    private final String applicationId;
    private final List<Node> nodes;
    private final Set<String> namedSources;
    private final Map<String, Integer> topics;

    /** For each source, and each repartition once its count is decided: its topics and their partition counts. */
    private final Map<Node, Map<String, Integer>> counts = new HashMap<>();

    /** For each node, the sources and repartitions that feed it within its stage. */
    private final Map<Node, Set<Node>> feeds = new HashMap<>();

    private final Set<Node> cuts = new LinkedHashSet<>();
    private final Set<String> matched = new HashSet<>();

    Planner(String applicationId, List<Node> nodes, Set<String> namedSources, Map<String, Integer> topics) {
        this.applicationId = applicationId;
        this.nodes = nodes;
        this.namedSources = namedSources;
        this.topics = topics;
    }

    Plan plan(List<TableSpec<?, ?, ?>> tables) {
        List<String> missing = namedSources.stream()
                .filter(topic -> !topics.containsKey(topic))
                .toList();
        if (!missing.isEmpty()) {
            throw new FluxStreamsException("Source topic " + String.join(", ", missing)
                    + " does not exist. Create it, or correct its name in the topology.");
        }
        nodes.forEach(this::trace);
        List<String> faults = Graph.faultsOf(cuts);
        if (!faults.isEmpty()) {
            throw new FluxStreamsException("The partition counts call for a repartition. " + String.join(" ", faults));
        }
        Cutting cutting = new Cutting(nodes, cuts);
        for (Node node : nodes) {
            if (cuts.contains(node) && !counts.containsKey(node)) {
                int neighbours = widest(cutting.partOf(node).sources());
                decide(
                        node,
                        neighbours > 0
                                ? neighbours
                                : widest(feedsOf(node.parents().get(0))));
            }
        }
        List<Stage> stages = new ArrayList<>();
        cutting.parts().forEach(part -> stages.add(stage(stages.size(), part)));
        return new Plan(applicationId, List.copyOf(stages), tables, internalTopics(stages), outputTopics());
    }

    private void trace(Node node) {
        Topic<?, ?> source = node.source();
        Repartition spec = node.repartition();
        if (source != null) {
            counts.put(node, topicsOf(source));
            feeds.put(node, Set.of(node));
        } else if (spec != null && !spec.optional()) {
            cut(node, spec.partitions());
        } else {
            if (node.isKeyed()) {
                align(node);
            }
            feeds.put(node, feedsOf(node.inputs()));
        }
    }

    /** Brings the inputs of a keyed node to one count: that of the inputs that cannot move, or else the greatest. */
    private void align(Node node) {
        List<Node> movable = node.inputs().stream()
                .filter(input -> input.repartition() != null && !cuts.contains(input))
                .toList();
        List<Node> fixed =
                node.inputs().stream().filter(input -> !movable.contains(input)).toList();
        int fixedCount = widest(feedsOf(fixed));
        int target = fixedCount > 0 ? fixedCount : widest(feedsOf(movable));
        if (target == 0) {
            return;
        }
        for (Node input : movable) {
            if (countsOf(feedsOf(input)).values().stream().anyMatch(count -> count != target)) {
                cut(input, target);
            }
        }
        for (Node feed : feedsOf(node.inputs())) {
            if (!counts.containsKey(feed)) {
                decide(feed, target);
            }
        }
    }

    private void cut(Node node, int partitions) {
        cuts.add(node);
        feeds.put(node, Set.of(node));
        if (partitions > 0) {
            decide(node, partitions);
        }
    }

    private void decide(Node repartition, int partitions) {
        counts.put(
                repartition,
                Map.of(Objects.requireNonNull(repartition.repartition()).topic(applicationId), partitions));
    }

    private Stage stage(int id, Cutting.Part part) {
        int partitions = widest(part.sources());
        for (Node node : part.operators()) {
            if (node.isKeyed() && countsOf(feedsOf(node)).values().stream().anyMatch(count -> count != partitions)) {
                throw new FluxStreamsException("The inputs of " + node + " are not co-partitioned: "
                        + countsOf(part.sources()).entrySet().stream()
                                .map(topic -> topic.getKey() + " has " + topic.getValue() + " partitions")
                                .collect(Collectors.joining(", "))
                        + ". Give the topics equal counts, or pass one side through repartition(name, partitions).");
            }
        }
        List<Stage.Input> inputs = new ArrayList<>();
        for (Node node : part.sources()) {
            Topic<?, ?> source = node.source();
            OffsetReset reset = source == null ? OffsetReset.EARLIEST : source.offsetReset();
            countsOf(List.of(node))
                    .forEach((topic, count) -> inputs.add(new Stage.Input(topic, count, source == null, reset, node)));
        }
        return new Stage(id, partitions, List.copyOf(inputs), List.copyOf(part.operators()), part.stores());
    }

    private List<Plan.InternalTopic> internalTopics(List<Stage> stages) {
        List<Plan.InternalTopic> internal = new ArrayList<>();
        for (Stage stage : stages) {
            stage.inputs().stream()
                    .filter(Stage.Input::repartition)
                    .forEach(input -> internal.add(new Plan.InternalTopic(input.topic(), input.partitions(), false)));
            stage.stores()
                    .forEach(store -> internal.add(
                            new Plan.InternalTopic(store.changelog(applicationId), stage.partitions(), true)));
        }
        for (Plan.InternalTopic topic : internal) {
            if (topic.partitions() == 0) {
                throw new FluxStreamsException(
                        "No topic matches the source pattern yet, so the partition count of " + topic.name()
                                + " is unknown. Create a matching topic, or call repartition(name, partitions) first.");
            }
            if (topic.name().length() > MAX_TOPIC_NAME) {
                throw new FluxStreamsException("The name of topic " + topic.name() + " is longer than " + MAX_TOPIC_NAME
                        + " characters. Shorten application.id or the operator's name.");
            }
        }
        return List.copyOf(internal);
    }

    private Set<String> outputTopics() {
        return nodes.stream().flatMap(node -> node.outputs().stream()).collect(Collectors.toUnmodifiableSet());
    }

    /** A pattern leaves out internal topics, and those that are read by name or by an earlier pattern. */
    private Map<String, Integer> topicsOf(Topic<?, ?> source) {
        Pattern pattern = source.pattern();
        Map<String, Integer> found = new TreeMap<>();
        topics.forEach((topic, count) -> {
            if (pattern == null
                    ? topic.equals(source.name())
                    : pattern.matcher(topic).matches()
                            && !namedSources.contains(topic)
                            && !isInternal(topic)
                            && matched.add(topic)) {
                found.put(topic, count);
            }
        });
        return found;
    }

    private boolean isInternal(String topic) {
        return topic.startsWith("__")
                || (topic.startsWith(applicationId + "-")
                        && (topic.endsWith("-changelog") || topic.endsWith("-repartition")));
    }

    private Set<Node> feedsOf(Node node) {
        return feeds.getOrDefault(node, Set.of());
    }

    private Set<Node> feedsOf(List<Node> inputs) {
        return inputs.stream().flatMap(input -> feedsOf(input).stream()).collect(Collectors.toSet());
    }

    private Map<String, Integer> countsOf(Collection<Node> sources) {
        Map<String, Integer> all = new TreeMap<>();
        sources.forEach(source -> all.putAll(counts.getOrDefault(source, Map.of())));
        return all;
    }

    private int widest(Collection<Node> sources) {
        return countsOf(sources).values().stream().max(Integer::compare).orElse(0);
    }
}
