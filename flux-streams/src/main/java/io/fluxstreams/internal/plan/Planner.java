package io.fluxstreams.internal.plan;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.record.OffsetReset;
import io.fluxstreams.record.Topic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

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
        SubTopologies cutting = settle();
        List<String> faults = Graph.faultsOf(cuts);
        if (!faults.isEmpty()) {
            throw new FluxStreamsException("The partition counts call for a repartition: "
                    + describe(
                            nodes.stream().filter(node -> node.source() != null).toList()) + ". "
                    + String.join(" ", faults));
        }
        List<Stage> stages = new ArrayList<>();
        cutting.parts().forEach(part -> stages.add(stage(stages.size(), part)));
        return new Plan(applicationId, List.copyOf(stages), tables, internalTopics(stages), outputTopics());
    }

    /**
     * Decides every cut and count. Each keyed node first looks at its own inputs alone. Where the counts in a stage then
     * disagree, one stream after another is taken out of it by a repartition, and those that did not help are put back.
     */
    private SubTopologies settle() {
        Set<Node> forced = new LinkedHashSet<>();
        SubTopologies.Part part = firstMisfit(attempt(forced));
        String conflict = part == null ? "" : conflict(part);
        for (; part != null; part = firstMisfit(attempt(forced))) {
            List<Node> keyed = part.operators().stream().filter(Node::isKeyed).toList();
            forced.add(lastMovable(misfits(part))
                    .or(() -> lastMovable(keyed))
                    .orElseThrow(() -> new FluxStreamsException(conflict)));
        }
        for (Node node : List.copyOf(forced)) {
            forced.remove(node);
            if (firstMisfit(attempt(forced)) != null) {
                forced.add(node);
            }
        }
        return attempt(forced);
    }

    private SubTopologies.@Nullable Part firstMisfit(SubTopologies cutting) {
        return cutting.parts().stream()
                .filter(part -> !misfits(part).isEmpty())
                .findFirst()
                .orElse(null);
    }

    private Optional<Node> lastMovable(List<Node> keyed) {
        return keyed.stream().flatMap(node -> movable(node).stream()).max(Comparator.comparingInt(Node::id));
    }

    private SubTopologies attempt(Set<Node> forced) {
        counts.clear();
        feeds.clear();
        cuts.clear();
        matched.clear();
        nodes.forEach(node -> trace(node, forced.contains(node)));
        SubTopologies cutting = new SubTopologies(nodes, cuts);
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
        return cutting;
    }

    /** The keyed nodes of a part that have an input with fewer partitions than the part. */
    private List<Node> misfits(SubTopologies.Part part) {
        int partitions = widest(part.sources());
        return part.operators().stream()
                .filter(node -> node.isKeyed() && !fits(feedsOf(node), partitions))
                .toList();
    }

    /** Blames the node at which unequal topics meet, if there is one. */
    private String conflict(SubTopologies.Part part) {
        List<Node> misfits = misfits(part);
        Node blamed = misfits.stream()
                .filter(node -> !fits(feedsOf(node), widest(feedsOf(node))))
                .findFirst()
                .orElse(misfits.get(0));
        return "The inputs of " + blamed + " are not co-partitioned: " + describe(part.sources())
                + ". Give the topics equal counts, or read one as a stream, which can be repartitioned:"
                + " stream(topic).toTable(name).";
    }

    private String describe(List<Node> sources) {
        return countsOf(sources).entrySet().stream()
                .map(topic -> topic.getKey() + " has " + topic.getValue()
                        + (topic.getValue() == 1 ? " partition" : " partitions"))
                .collect(Collectors.joining(", "));
    }

    private boolean fits(Set<Node> sources, int partitions) {
        return countsOf(sources).values().stream().allMatch(count -> count == partitions);
    }

    /** The inputs that are optional repartitions, and not yet made. */
    private List<Node> movable(Node node) {
        return node.inputs().stream()
                .filter(input -> input.repartition() != null && !cuts.contains(input))
                .toList();
    }

    private void trace(Node node, boolean forced) {
        Topic<?, ?> source = node.source();
        Repartition spec = node.repartition();
        if (source != null) {
            counts.put(node, topicsOf(source));
            feeds.put(node, Set.of(node));
        } else if (spec != null && (forced || !spec.optional())) {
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
        List<Node> movable = movable(node);
        List<Node> fixed =
                node.inputs().stream().filter(input -> !movable.contains(input)).toList();
        int fixedCount = widest(feedsOf(fixed));
        int target = fixedCount > 0 ? fixedCount : widest(feedsOf(movable));
        if (target == 0) {
            return;
        }
        for (Node input : movable) {
            if (!fits(feedsOf(input), target)) {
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

    private Stage stage(int id, SubTopologies.Part part) {
        int partitions = widest(part.sources());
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
