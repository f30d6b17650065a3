package io.fluxstreams;

import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Repartition;
import io.fluxstreams.internal.plan.SubTopologies;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A topology's shape. {@link #toString} gives it as text. Internal topics are named without the application's id.
 * Ids, kinds and the text are for people and diagrams, and may differ in a later release.
 *
 * @param stages the parts between repartitions, each of which runs as one task per partition
 * @param globalTables the source topic of each global table, by name
 */
public record TopologyDescription(List<Stage> stages, Map<String, String> globalTables) {
    /**
     * A part between repartitions.
     *
     * @param id its number, which may change with the topology
     * @param operators upstream first
     */
    public record Stage(int id, List<Operator> operators) {}

    /**
     * A source, operator or sink.
     *
     * @param id unique in the topology
     * @param kind such as {@code source}, {@code filter} or {@code aggregate}
     * @param name the name that it was given, if any
     * @param inputs the ids of the operators that feed it, or whose state it reads
     * @param stores the stores that it uses
     * @param reads the topic or pattern that it reads, if any
     * @param writes the topic that it writes, if that is fixed
     */
    public record Operator(
            String id,
            String kind,
            @Nullable String name,
            List<String> inputs,
            List<String> stores,
            @Nullable String reads,
            @Nullable String writes) {
        private String label() {
            return name == null || name.equals(reads) || name.equals(writes) ? kind : kind + " " + name;
        }
    }

    static TopologyDescription of(Graph graph) {
        List<SubTopologies.Part> parts = graph.subTopologies().parts();
        List<Stage> stages = new ArrayList<>();
        for (SubTopologies.Part part : parts) {
            Stream<Operator> sources = part.sources().stream()
                    .map(node -> new Operator(
                            outputId(node),
                            "source",
                            node.source() == null ? null : node.label(),
                            List.of(),
                            List.of(),
                            node.source() == null ? internalTopic(node) : node.name(),
                            null));
            Stream<Operator> operators =
                    part.operators().stream().filter(node -> !isOptional(node)).map(TopologyDescription::describe);
            stages.add(
                    new Stage(stages.size(), Stream.concat(sources, operators).toList()));
        }
        Map<String, String> globals = new TreeMap<>();
        graph.tables().stream()
                .filter(table -> table.globalTopic() != null)
                .forEach(table -> globals.put(table.name(), table.globalTopic()));
        return new TopologyDescription(List.copyOf(stages), Collections.unmodifiableMap(globals));
    }

    /** The topology as a Mermaid flowchart. */
    public String toMermaid() {
        StringBuilder out = new StringBuilder("flowchart TD\n");
        Map<String, String> shapes = new LinkedHashMap<>();
        StringBuilder edges = new StringBuilder();
        for (Stage stage : stages) {
            out.append("  subgraph stage" + stage.id() + "[\"stage " + stage.id() + "\"]\n");
            for (Operator operator : stage.operators()) {
                out.append("    " + operator.id() + "(" + quoted(operator.label()) + ")\n");
                operator.inputs().forEach(input -> edges.append("  " + input + " --> " + operator.id() + "\n"));
                operator.stores()
                        .forEach(store -> edges.append(
                                "  " + operator.id() + " -.- " + shape(shapes, "[(" + quoted(store) + ")]") + "\n"));
                if (operator.reads() != null) {
                    edges.append("  " + shape(shapes, "[" + quoted(operator.reads()) + "]") + " --> " + operator.id()
                            + "\n");
                }
                if (operator.writes() != null) {
                    edges.append("  " + operator.id() + " --> " + shape(shapes, "[" + quoted(operator.writes()) + "]")
                            + "\n");
                }
            }
            out.append("  end\n");
        }
        globalTables.forEach((table, topic) -> edges.append("  " + shape(shapes, "[" + quoted(topic) + "]") + " --> "
                + shape(shapes, "[(" + quoted(table) + ")]") + "\n"));
        shapes.forEach((shape, id) -> out.append("  " + id + shape + "\n"));
        return out.append(edges).toString();
    }

    @Override
    public String toString() {
        StringBuilder out = new StringBuilder();
        for (Stage stage : stages) {
            out.append("stage " + stage.id() + "\n");
            for (Operator operator : stage.operators()) {
                out.append("  " + operator.id() + " " + operator.label())
                        .append(operator.inputs().isEmpty() ? "" : " <- " + String.join(", ", operator.inputs()))
                        .append(operator.reads() == null ? "" : " reads " + operator.reads())
                        .append(operator.stores().isEmpty() ? "" : " stores " + String.join(", ", operator.stores()))
                        .append(operator.writes() == null ? "" : " writes " + operator.writes())
                        .append('\n');
            }
        }
        globalTables.forEach((table, topic) -> out.append("global table " + table + " reads " + topic + "\n"));
        return out.toString();
    }

    private static Operator describe(Node node) {
        return new Operator(
                "n" + node.id(),
                node.kind(),
                node.displayName(),
                node.isReread()
                        ? List.of()
                        : node.inputs().stream()
                                .map(TopologyDescription::outputId)
                                .toList(),
                node.stores().stream().map(StoreSpec::name).toList(),
                node.isReread() ? node.name() : null,
                node.repartition() != null
                        ? internalTopic(node)
                        : node.outputs().stream().findFirst().orElse(null));
    }

    /** The id of the operator that a node's results come from. */
    private static String outputId(Node node) {
        return isOptional(node)
                ? outputId(node.parents().get(0))
                : (node.repartition() == null ? "n" : "r") + node.id();
    }

    private static boolean isOptional(Node node) {
        Repartition spec = node.repartition();
        return spec != null && spec.optional();
    }

    private static String internalTopic(Node repartition) {
        return repartition.name() + "-repartition";
    }

    private static String shape(Map<String, String> shapes, String shape) {
        return shapes.computeIfAbsent(shape, unused -> "s" + shapes.size());
    }

    /** Writes all but plain characters as entities, so that a pattern cannot break out of its label. */
    private static String quoted(String text) {
        return text.codePoints()
                .mapToObj(c ->
                        Character.isLetterOrDigit(c) || " ._-".indexOf(c) >= 0 ? Character.toString(c) : "#" + c + ";")
                .collect(Collectors.joining("", "\"", "\""));
    }
}
