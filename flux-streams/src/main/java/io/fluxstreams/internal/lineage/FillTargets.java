package io.fluxstreams.internal.lineage;

import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.lineage.FillTarget.Action;
import io.fluxstreams.internal.lineage.FillTarget.Kind;
import io.fluxstreams.internal.lineage.FillTarget.Step;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.TableSpec;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds what each stage of a plan feeds, and how that could be filled. */
public final class FillTargets {
    /** Stream operators that keep nothing and have no effect, and so may see a record twice. */
    private static final Set<String> PURE =
            Set.of("filter", "map", "mapValues", "flatMap", "flatMapValues", "selectKey", "repartition");

    /** Operators whose results cross a repartition as the changes of a table. */
    private static final Set<String> SENDING = Set.of("groupBy", "subscribe", "subscriptions", "indexRows", "pairs");

    private static final Set<String> OUTPUT = Set.of("toStream", "sink");

    private static final Set<String> SIGNALS = Set.of("beforeChange", "afterChange");

    private static final int ID_LENGTH = InputLineage.ID_LENGTH;
    private static final int SHAPE_LENGTH = 5;

    private final Plan plan;
    private final FillOptions options;
    private final Map<Node, String> shapes = new HashMap<>();
    private final List<List<FillTarget>> byStage = new ArrayList<>();

    public FillTargets(Plan plan, FillOptions options) {
        this.options = options;
        this.plan = plan;
        plan.stages().forEach(stage -> byStage.add(find(stage)));
    }

    public Plan plan() {
        return plan;
    }

    /** Upstream first. */
    public List<FillTarget> of(Stage stage) {
        return byStage.get(stage.id());
    }

    /** Whether any table's changes cross a repartition, so that tasks must keep learning of each other's rounds. */
    public boolean hasRounds() {
        return byStage.stream().flatMap(List::stream).anyMatch(target -> target.kind() == Kind.SENDER);
    }

    /** Whether the offsets of a stage have room for its lineage. */
    boolean isRecorded(Stage stage) {
        return stage.inputs().stream()
                .allMatch(input -> of(stage).stream()
                                .filter(target -> target.inputs().contains(input))
                                .count()
                        <= TaskLineage.MAX_TARGETS);
    }

    /** Whether the user has said that a table may go on without what it has missed. */
    boolean acceptsGap(FillTarget target) {
        return acceptsGap(target.name());
    }

    boolean acceptsGap(String table) {
        return options.acceptedGaps().contains(table);
    }

    /** The nodes whose stores have all the keys of a table, upstream first. */
    public static List<Node> keySources(Node table) {
        return upToStores(table).stream()
                .filter(node -> !node.stores().isEmpty())
                .sorted(Comparator.comparingInt(Node::id))
                .toList();
    }

    /** Null if the node's store is no table that can be queried. */
    public static @Nullable TableSpec<?, ?, ?> tableOf(Plan plan, Node node) {
        return plan.tables().stream()
                .filter(table -> node.stores().contains(table.store()))
                .findFirst()
                .orElse(null);
    }

    /**
     * Whether a table that is made from this one, in any stage, could not be filled on finding that it has to be: it
     * cannot be filled at all, or only before the tasks upstream of it read on.
     */
    boolean hasDependentThatCannotFollow(FillTarget table) {
        return byStage.stream()
                .flatMap(List::stream)
                .filter(target -> !target.kind().isStream())
                .filter(target -> target.obstacle() != null
                        || !OvertakenChanges.missedBy(target.node()).isEmpty())
                .anyMatch(target -> table.node().anyDescendant(target.node()::equals));
    }

    /** Why a table's rows cannot be migrated; null if they can. */
    @Nullable
    String migrationObstacle(Node node) {
        Stage.Input input = plan.inputOf(node.parents().get(0));
        if (node.migration() == null) {
            return "it is given no migration";
        }
        if (!options.exactlyOnce()) {
            return "a migration needs processing.guarantee to be exactly_once_v2";
        }
        if (input != null && input.accumulators()) {
            return "its repartition may still hold accumulators of the earlier type. First deploy a version that calls"
                    + " repartition(name) before the aggregation";
        }
        boolean versioned = node.stores().stream()
                .anyMatch(store -> store.name().equals(node.stores().get(0).name() + "-history"));
        return versioned ? "the history of a versioned table cannot be migrated" : null;
    }

    /** How many tasks write the repartition that a target reads. */
    int writersOf(FillTarget receiver) {
        Stage.Input topic = Objects.requireNonNull(receiver.topic());
        return of(plan.writerOf(topic)).stream()
                .filter(target -> target.kind() == Kind.SENDER && topic.equals(target.topic()))
                .flatMap(sender -> sender.inputs().stream())
                .mapToInt(Stage.Input::partitions)
                .max()
                .orElse(0);
    }

    private static Set<Node> upToStores(Node table) {
        return Node.reachable(List.of(table), node -> node.hasRows() ? List.of() : node.parents());
    }

    private List<FillTarget> find(Stage stage) {
        List<FillTarget> targets = new ArrayList<>();
        Set<String> ids = new HashSet<>();
        Node.reachable(stage.sources(), Node::children).stream()
                .sorted(Comparator.comparingInt(Node::id))
                .forEach(node -> {
                    Kind kind = kindOf(node);
                    if (kind != null && (kind.isStream() || stage.nodes().contains(node))) {
                        FillTarget target =
                                kind.isStream() ? streamTarget(stage, node, kind) : tableTarget(stage, node, kind);
                        // Processors can share a store.
                        if (!target.inputs().isEmpty() && ids.add(target.id())) {
                            targets.add(target);
                            Optional.ofNullable(outputTarget(stage, node)).ifPresent(targets::add);
                        }
                    }
                });
        return List.copyOf(targets);
    }

    private @Nullable Kind kindOf(Node node) {
        if (node.stores().isEmpty()) {
            return isSender(node) ? Kind.SENDER : null;
        }
        Node parent = node.parents().isEmpty() ? node : node.parents().get(0);
        if (parent.isTable()) {
            return Kind.SOURCE_TABLE;
        }
        if (parent.kind().equals("materialize") || !node.hasRows()) {
            return Kind.DERIVED_TABLE;
        }
        if (isSender(parent)) {
            return Kind.RECEIVER;
        }
        TableSpec<?, ?, ?> table = tableOf(plan, node);
        // An attached aggregate that has a gap would be wrong in every later record, as a table would in every read.
        String name = table != null ? table.name() : node.kind().equals("attach") ? node.name() : null;
        return name != null && !options.acceptedGaps().contains(name) ? Kind.STREAM_TABLE : Kind.STREAM_STATE;
    }

    /** Whether a node with a store is fed by a stream, rather than by a table's topic or changes. */
    public static boolean isMadeFromStream(Node node) {
        Node parent = node.parents().get(0);
        return !parent.isTable() && !parent.kind().equals("materialize") && !isSender(parent);
    }

    static boolean isSender(Node node) {
        return node.repartition() != null
                && SENDING.contains(node.parents().get(0).kind());
    }

    private FillTarget tableTarget(Stage stage, Node node, Kind kind) {
        Node parent = node.parents().get(0);
        List<Step> steps = new ArrayList<>();
        Set<Node> tables = new HashSet<>();
        if (node.hasRows()) {
            steps.add(new Step(Action.CLEAR, node, List.of()));
        }
        if (kind == Kind.DERIVED_TABLE && !node.hasRows()) {
            // It holds changes back, and emptying it would lose them.
            steps.add(new Step(Action.SWEEP, node, List.of(node)));
        } else if (kind == Kind.SOURCE_TABLE) {
            steps.add(new Step(Action.REPLAY, parent, List.of(node)));
        } else if (kind == Kind.RECEIVER) {
            steps.add(new Step(Action.RECEIVE, parent, List.of(node)));
            if (node.kind().equals("leftJoin")) {
                // A row without a foreign key gets no response.
                steps.add(new Step(Action.SWEEP, node.parents().get(1), List.of(node)));
            }
        } else if (parent.kind().equals("subscriptions")) {
            steps.add(new Step(Action.SWEEP, parent, List.of(parent, node)));
            tables.addAll(keySources(parent.parents().get(1)));
        } else if (parent.kind().equals("pairs")) {
            steps.add(new Step(Action.SWEEP, parent, List.of(parent, node)));
        } else {
            steps.add(new Step(Action.SWEEP, parent.parents().get(0), List.of(parent, node)));
        }
        steps.stream()
                .filter(step -> step.action() == Action.SWEEP)
                .forEach(step -> tables.addAll(keySources(step.from())));
        Stage.Input topic = plan.inputOf(kind == Kind.SENDER ? node : parent);
        String name = kind == Kind.SENDER
                ? Objects.requireNonNull(topic).topic()
                : node.stores().get(0).name();
        return new FillTarget(
                kind,
                node,
                name,
                digest(name, ID_LENGTH),
                shapeOfParents(node),
                inputsOf(stage, node.ancestors(stage.sources()::contains)),
                tables,
                topic,
                steps.stream().map(step -> withOutput(step, node)).toList(),
                tableObstacle(node, kind, tables));
    }

    /** Null unless the node is a table of the stage that would write its rows again. */
    private @Nullable FillTarget outputTarget(Stage stage, Node table) {
        List<Node> path = outputOf(table).toList();
        if (table.outputDefinition() == null || path.isEmpty() || !stage.nodes().contains(table) || isWindowed(table)) {
            return null;
        }
        String name = table.stores().get(0).name() + "#output";
        return new FillTarget(
                Kind.OUTPUT,
                table,
                name,
                digest(name, ID_LENGTH),
                outputShapeOf(table),
                inputsOf(stage, table.ancestors(stage.sources()::contains)),
                Set.of(),
                null,
                List.of(new Step(Action.SWEEP, table, path)),
                null);
    }

    static String outputShapeOf(Node table) {
        return digest(String.valueOf(table.outputDefinition()), SHAPE_LENGTH);
    }

    /** Adds the way from a table to its topics, if its fills are to be written. */
    private static Step withOutput(Step step, Node table) {
        return new Step(
                step.action(),
                step.from(),
                Stream.concat(step.path().stream(), outputOf(table)).toList());
    }

    /** The operators from a table to the topics that get its fills, upstream first. */
    static Stream<Node> outputOf(Node table) {
        if (!table.writesFills()) {
            return Stream.empty();
        }
        Set<Node> rowByRow = Node.reachable(
                List.of(table),
                node -> node.children().stream()
                        .filter(child -> child.repartition() == null
                                && (PURE.contains(child.kind()) || OUTPUT.contains(child.kind())))
                        .toList());
        return Stream.concat(table.readers().stream().filter(FillTargets::isSink), rowByRow.stream())
                .filter(node -> node != table && (isSink(node) || node.anyDescendant(FillTargets::isSink)))
                .sorted(Comparator.comparingInt(Node::id));
    }

    private static boolean isSink(Node node) {
        return node.kind().equals("sink");
    }

    private @Nullable String tableObstacle(Node node, Kind kind, Set<Node> tables) {
        if (node.hasRows() && node.hasClock() && kind != Kind.SOURCE_TABLE) {
            return "its history, or its expiry by stream time, depends on changes that are gone. Give those to the table"
                    + " of the topic, or expire it by the wall clock";
        }
        if (kind == Kind.RECEIVER) {
            String name = node.stores().get(0).name();
            Node sender = node.parents().get(0).parents().get(0);
            if (keySources(sender).stream().anyMatch(this::isWindowed)
                    && !options.acceptedGaps().contains(name)) {
                return "the windows that have expired are gone. To fill it from those that are left, set"
                        + " table.accept.gap=" + name;
            }
        }
        return kind == Kind.DERIVED_TABLE && !node.hasRows()
                ? null
                : tables.stream()
                        .map(Node::sweepObstacle)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null);
    }

    /** Whether a node has a windowed table. */
    boolean isWindowed(Node node) {
        TableSpec<?, ?, ?> table = tableOf(plan, node);
        return table != null && table.kind() == TableSpec.Kind.WINDOWED;
    }

    private static boolean isCall(Node node) {
        return node.kind().equals("peek") || node.kind().endsWith("Async");
    }

    /** The target is recorded with every input upstream, in any stage, so that it can move to another repartition. */
    private FillTarget streamTarget(Stage stage, Node node, Kind kind) {
        TableSpec<?, ?, ?> table = tableOf(plan, node);
        String name = table != null ? table.name() : node.stores().get(0).name();
        List<Stage.Input> inputs = inputsOf(stage, node.ancestors(unused -> false));
        List<Node> line = new ArrayList<>(List.of(node));
        while (line.get(0).parents().size() == 1
                && (line.size() == 1 || PURE.contains(line.get(0).kind()) || isCall(line.get(0)))) {
            line.add(0, line.get(0).parents().get(0));
        }
        Node source = line.remove(0);
        int end = 0;
        while (end < line.size() - 1 && plan.inputOf(line.get(end)) == null) {
            end++;
        }
        String obstacle = null;
        if (source.source() == null
                || inputs.size() != 1
                || !inputs.get(0).reads().contains(source)) {
            obstacle = "it is not fed by one source topic through filters and maps alone";
        } else if (line.subList(end, line.size() - 1).stream()
                .anyMatch(between -> between.children().size() > 1)) {
            obstacle = "its repartition also feeds other operators";
        } else if (node.kind().equals("attach") && end < line.size() - 1) {
            obstacle = "it is behind a repartition, and would pass the records on a second time";
        } else if (!Set.of("table", "aggregate", "window", "attach").contains(node.kind())) {
            obstacle = "only an aggregation or toTable can be given records a second time";
        } else if (!node.repeatsCalls() && line.stream().anyMatch(FillTargets::isCall)) {
            obstacle = "the calls on the way would be made again, which only fromStartRepeatingCalls() allows";
        } else if (end == line.size() - 1
                && node.sweepObstacle() != null
                && !node.children().isEmpty()) {
            obstacle =
                    "the windows that closed meanwhile would give no final results, unless a repartition(name) came before them";
        }
        Step replay =
                new Step(Action.REPLAY, source, obstacle != null ? List.of() : List.copyOf(line.subList(0, end + 1)));
        List<Step> steps = List.of(
                replay.path().contains(node) ? withOutput(replay, node) : replay,
                new Step(Action.MIGRATE, node, List.of(node)));
        String shape = stage.nodes().contains(node) ? StreamShape.of(node).text() : StreamShape.REMOTE;
        return new FillTarget(
                kind, node, name, digest(name, ID_LENGTH), shape, inputs, Set.of(), null, steps, obstacle);
    }

    private static List<Stage.Input> inputsOf(Stage stage, Set<Node> upstream) {
        return stage.inputs().stream()
                .filter(input -> upstream.contains(input.source()))
                .toList();
    }

    /** A source table's own name is left out: under any name it has the same rows. */
    private String shapeOf(Node node) {
        String known = shapes.get(node);
        if (known == null) {
            Kind kind = kindOf(node);
            if (node.source() != null) {
                known = "topic " + node.name();
            } else if (node.kind().equals("side") || node.kind().equals("results") || node.repartition() != null) {
                known = shapeOf(node.parents().get(0));
            } else if (node.hasRows() && kind != Kind.SOURCE_TABLE) {
                known = node.stores().get(0).name() + " " + node.revision() + " "
                        + (kind == Kind.DERIVED_TABLE || kind == Kind.RECEIVER ? shapeOfParents(node) : "");
            } else {
                known = shapeOfParents(node);
            }
            shapes.put(node, known);
        }
        return known;
    }

    private String shapeOfParents(Node node) {
        return digest(
                node.parents().stream()
                        .filter(parent -> !SIGNALS.contains(parent.kind()))
                        .map(this::shapeOf)
                        .collect(Collectors.joining(",", node.kind() + node.revision() + node.definition() + "(", ")")),
                SHAPE_LENGTH);
    }

    static String digest(String text, int length) {
        try {
            byte[] hash = MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8));
            return Base64.getUrlEncoder().encodeToString(hash).substring(0, length);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM has SHA-256", e);
        }
    }
}
