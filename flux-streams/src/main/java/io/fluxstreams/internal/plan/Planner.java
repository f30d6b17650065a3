package io.fluxstreams.internal.plan;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.KeyPlacement;
import io.fluxstreams.internal.format.ReplayRequest;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a graph into a {@link Plan}: decides which repartitions are needed, and how many partitions each topic has. */
final class Planner {
    private static final int MAX_TOPIC_NAME = 249;

    private final String applicationId;
    private final List<Node> nodes;
    private final Set<String> namedSources;
    private final Map<String, Integer> topics;

    /** For each source, and each repartition once its count is decided: its topics and their partition counts. */
    private final Map<Node, Map<String, Integer>> counts = new HashMap<>();

    /** For each node, the sources and repartitions that feed it within its stage. */
    private final Map<Node, Set<Node>> sourcesByNode = new HashMap<>();

    /** Where each source has its keys, and each repartition that must follow a source. */
    private final Map<Node, KeyPlacement> placements = new HashMap<>();

    private final Set<Node> repartitions = new LinkedHashSet<>();
    private final Set<String> matchedByPattern = new HashSet<>();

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
        SubTopologies subTopologies = chooseRepartitions();
        List<String> errors = Graph.repartitionErrors(repartitions);
        if (!errors.isEmpty()) {
            boolean alike = Set.copyOf(placements.values()).size() <= 1;
            throw new FluxStreamsException("The partition counts" + (alike ? "" : " or partitioners")
                    + " call for a repartition: "
                    + describe(nodes.stream().filter(Node::isInput).toList()) + ". "
                    + String.join(" ", errors));
        }
        Plan plan = planOf(subTopologies, tables);
        while (endLockStep(plan)) {
            plan = planOf(new SubTopologies(nodes, repartitions), tables);
        }
        return plan;
    }

    /** Turns on one optional repartition that keeps a stream from waiting for its own {@link Feedback}, if there is one. */
    private boolean endLockStep(Plan plan) {
        Ordering ordering = new Ordering(plan, true);
        for (Stage stage : plan.stages()) {
            for (Node node : ordering.feedback(stage).remedies()) {
                List<Node> all = new ArrayList<>(repartitions);
                all.add(node);
                if (Graph.repartitionErrors(all).isEmpty()) {
                    enableRepartition(node, stage.partitions());
                    return true;
                }
            }
        }
        return false;
    }

    private Plan planOf(SubTopologies subTopologies, List<TableSpec<?, ?, ?>> tables) {
        List<Stage> stages = new ArrayList<>();
        Map<Node, CoPartitionGroup> groups = CoPartitionGroup.byInput(nodes, repartitions);
        subTopologies.parts().forEach(part -> stages.add(stage(stages.size(), part, groups)));
        return new Plan(applicationId, List.copyOf(stages), tables, internalTopics(stages), outputTopics());
    }

    /**
     * Chooses the repartitions and their partition counts. First each keyed node co-partitions its own inputs. If the
     * counts within a stage still differ, optional repartitions are turned on one by one until they agree. Finally,
     * those that turn out not to be needed are turned off again.
     */
    private SubTopologies chooseRepartitions() {
        Set<Node> forced = new LinkedHashSet<>();
        SubTopologies.Part part = firstConflict(planWith(forced));
        String message = part == null ? "" : conflictMessage(part);
        for (; part != null; part = firstConflict(planWith(forced))) {
            List<Node> keyed = part.operators().stream().filter(Node::isKeyed).toList();
            forced.add(lastOptionalRepartition(notCoPartitioned(part))
                    .or(() -> lastOptionalRepartition(keyed))
                    .orElseThrow(() -> new FluxStreamsException(message)));
        }
        for (Node node : List.copyOf(forced)) {
            forced.remove(node);
            if (firstConflict(planWith(forced)) != null) {
                forced.add(node);
            }
        }
        return planWith(forced);
    }

    private SubTopologies.@Nullable Part firstConflict(SubTopologies subTopologies) {
        return subTopologies.parts().stream()
                .filter(part -> !notCoPartitioned(part).isEmpty())
                .findFirst()
                .orElse(null);
    }

    private Optional<Node> lastOptionalRepartition(List<Node> keyed) {
        return keyed.stream()
                .flatMap(node -> optionalRepartitions(node).stream())
                .max(Comparator.comparingInt(Node::id));
    }

    private SubTopologies planWith(Set<Node> forced) {
        counts.clear();
        placements.clear();
        sourcesByNode.clear();
        repartitions.clear();
        matchedByPattern.clear();
        nodes.forEach(node -> visit(node, forced.contains(node)));
        SubTopologies subTopologies = new SubTopologies(nodes, repartitions);
        for (Node node : nodes) {
            if (repartitions.contains(node) && !counts.containsKey(node)) {
                int neighbours = maxPartitions(subTopologies.partOf(node).sources());
                setPartitionCount(
                        node,
                        neighbours > 0
                                ? neighbours
                                : maxPartitions(sourcesOf(node.parents().get(0))));
            }
        }
        return subTopologies;
    }

    /** The keyed nodes of a sub-topology that have an input with fewer partitions than the sub-topology. */
    private List<Node> notCoPartitioned(SubTopologies.Part part) {
        int partitions = maxPartitions(part.sources());
        return part.operators().stream()
                .filter(node -> node.isKeyed() && !allHaveCount(sourcesOf(node), partitions))
                .toList();
    }

    /** The error message. It names the node at which the unequal topics meet, if there is one. */
    private String conflictMessage(SubTopologies.Part part) {
        List<Node> notCoPartitioned = notCoPartitioned(part);
        Node blamed = notCoPartitioned.stream()
                .filter(node -> !allHaveCount(sourcesOf(node), maxPartitions(sourcesOf(node))))
                .findFirst()
                .orElse(notCoPartitioned.get(0));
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

    private boolean allHaveCount(Set<Node> sources, int partitions) {
        return countsOf(sources).values().stream().allMatch(count -> count == partitions);
    }

    /** The inputs that are optional repartitions, and not yet turned on. */
    private List<Node> optionalRepartitions(Node node) {
        return node.inputs().stream()
                .filter(input -> input.repartition() != null && !repartitions.contains(input))
                .toList();
    }

    private void visit(Node node, boolean forced) {
        Topic<?, ?> source = node.source();
        Repartition spec = node.repartition();
        if (source != null && node.isInput()) {
            counts.put(node, topicsOf(source));
            placements.put(node, KeyPlacement.of(source));
            sourcesByNode.put(node, Set.of(node));
        } else if (spec != null && (forced || !spec.optional())) {
            enableRepartition(node, spec.partitions());
        } else {
            if (node.isKeyed()) {
                coPartition(node);
            }
            sourcesByNode.put(node, sourcesOf(node.inputs()));
        }
    }

    /**
     * Gives a keyed node's inputs one partition count and one partitioner: those of the inputs that cannot be
     * repartitioned, or else the greatest count and the first declared partitioner.
     */
    private void coPartition(Node node) {
        List<Node> optionalRepartitions = optionalRepartitions(node);
        List<Node> fixed = node.inputs().stream()
                .filter(input -> !optionalRepartitions.contains(input))
                .toList();
        int fixedCount = maxPartitions(sourcesOf(fixed));
        int target = fixedCount > 0 ? fixedCount : maxPartitions(sourcesOf(optionalRepartitions));
        if (target == 0) {
            return;
        }
        Optional<KeyPlacement> placement = placementOf(fixed).or(() -> placementOf(optionalRepartitions));
        for (Node input : optionalRepartitions) {
            boolean placedAlike = placementsOf(List.of(input)).allMatch(own -> own.equals(placement.orElse(own)));
            if (!placedAlike || !allHaveCount(sourcesOf(input), target)) {
                enableRepartition(input, target);
            }
        }
        placementOf(node.inputs())
                .ifPresent(followed ->
                        sourcesOf(node.inputs()).forEach(source -> placements.putIfAbsent(source, followed)));
        for (Node source : sourcesOf(node.inputs())) {
            if (!counts.containsKey(source)) {
                setPartitionCount(source, target);
            }
        }
    }

    /** Empty if the nodes are fed only by repartitions that can still follow any partitioner. */
    private Optional<KeyPlacement> placementOf(List<Node> inputs) {
        return placementsOf(inputs).reduce((first, next) -> first.equals(KeyPlacement.DEFAULT) ? next : first);
    }

    private Stream<KeyPlacement> placementsOf(List<Node> inputs) {
        return sourcesOf(inputs).stream()
                .sorted(Comparator.comparingInt(Node::id))
                .flatMap(source -> Stream.ofNullable(placements.get(source)));
    }

    private void enableRepartition(Node node, int partitions) {
        repartitions.add(node);
        sourcesByNode.put(node, Set.of(node));
        if (partitions > 0) {
            setPartitionCount(node, partitions);
        }
    }

    private void setPartitionCount(Node repartition, int partitions) {
        counts.put(
                repartition,
                Map.of(Objects.requireNonNull(repartition.repartition()).topic(applicationId), partitions));
    }

    private Stage stage(int id, SubTopologies.Part part, Map<Node, CoPartitionGroup> groups) {
        int partitions = maxPartitions(part.sources());
        List<Stage.Input> inputs = new ArrayList<>();
        for (Node node : part.sources()) {
            Topic<?, ?> source = node.source();
            OffsetReset reset = source == null ? OffsetReset.EARLIEST : source.offsetReset();
            countsOf(List.of(node))
                    .forEach((topic, count) ->
                            inputs.add(new Stage.Input(topic, count, source == null, reset, node, groups.get(node))));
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
                            && matchedByPattern.add(topic)) {
                found.put(topic, count);
            }
        });
        return found;
    }

    private boolean isInternal(String topic) {
        return topic.startsWith("__")
                || topic.endsWith(ReplayRequest.TOPIC_SUFFIX)
                || (topic.startsWith(applicationId + "-")
                        && (topic.endsWith("-changelog") || topic.endsWith("-repartition")));
    }

    private Set<Node> sourcesOf(Node node) {
        return sourcesByNode.getOrDefault(node, Set.of());
    }

    private Set<Node> sourcesOf(List<Node> inputs) {
        return inputs.stream().flatMap(input -> sourcesOf(input).stream()).collect(Collectors.toSet());
    }

    private Map<String, Integer> countsOf(Collection<Node> sources) {
        Map<String, Integer> all = new TreeMap<>();
        sources.forEach(source -> all.putAll(counts.getOrDefault(source, Map.of())));
        return all;
    }

    private int maxPartitions(Collection<Node> sources) {
        return countsOf(sources).values().stream().max(Integer::compare).orElse(0);
    }
}
