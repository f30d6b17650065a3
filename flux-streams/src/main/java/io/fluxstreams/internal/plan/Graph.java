package io.fluxstreams.internal.plan;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.store.ViewSpec;
import io.fluxstreams.internal.time.TimeStoreSerde;
import io.fluxstreams.record.Topic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/**
 * The nodes of a topology as the DSL adds them. It collects validation errors, which {@link #build} reports together.
 */
public final class Graph implements LogicalPlan {
    private static final Pattern LEGAL_NAME = Pattern.compile("[a-zA-Z0-9_][a-zA-Z0-9._-]{0,127}");

    private final List<Node> nodes = new ArrayList<>();
    private final List<TableSpec<?, ?, ?>> tables = new ArrayList<>();
    private final Map<String, ViewSpec> viewsByStore = new HashMap<>();
    private final Set<String> storeNames = new HashSet<>();
    private final Map<String, StoreSpec<long[]>> timeStores = new HashMap<>();
    private final Set<String> sourceNames = new LinkedHashSet<>();
    private final Set<String> errors = new LinkedHashSet<>();
    private boolean built;

    public Node add(String kind, Node... parents) {
        requireOpen();
        for (Node parent : parents) {
            requireOwn(parent, kind);
        }
        Node node = new Node(nodes.size(), kind, List.of(parents));
        nodes.add(node);
        return node;
    }

    /** Adds a read of a topic. See {@link SharedTopic} for one that is read already. */
    public Node source(Topic<?, ?> topic, boolean asTable) {
        Node first = nodes.stream()
                .filter(other -> other.isInput() && SharedTopic.isSame(Objects.requireNonNull(other.source()), topic))
                .findFirst()
                .orElse(null);
        Node node = (first == null ? add("source") : add("source", first)).named(topic.name());
        node.readsTopic(topic, asTable);
        registerSourceTopic(topic, asTable);
        return node;
    }

    /** Adds a node whose operator writes to {@link OperatorContext#shuffle}, and whose children read that topic. */
    public Node repartition(Node parent, Repartition spec) {
        Node node = add("repartition", parent).named(spec.name());
        node.repartitions(spec);
        return node;
    }

    /** Declares a store, whose name must be legal and unused. */
    public <S> StoreSpec<S> store(String name, Serde<S> serde) {
        requireOpen();
        checkName(name);
        // Directories and topics whose names differ only in case, or in '.' and '_', can collide.
        if (!storeNames.add(name.toLowerCase(Locale.ROOT).replace('.', '_'))) {
            addError("The name '" + name + "' is used by two tables or stores. Give each its own.");
        }
        return new StoreSpec<>(name, serde);
    }

    /** The store that keeps the event time of the operator with this name. The operator's repartition shares it. */
    public StoreSpec<long[]> timeStore(String name) {
        return timeStores.computeIfAbsent(name, unused -> store(name + "-time", TimeStoreSerde.SERDE));
    }

    /** Makes a store one that users can query. */
    public void expose(TableSpec<?, ?, ?> table) {
        tables.add(table);
    }

    /** Shows a table to its readers in another form. */
    public void show(ViewSpec view) {
        requireOpen();
        if (viewsByStore.put(view.table().name(), view) != null) {
            addError("Table '" + view.table().name() + "' is given two views. Call viewAs once.");
        }
    }

    /** Each table as its readers know it. */
    public List<ViewSpec> views() {
        return tables.stream()
                .map(table -> viewsByStore.getOrDefault(table.name(), ViewSpec.of(table)))
                .toList();
    }

    /** Registers a source topic. */
    public void registerSourceTopic(Topic<?, ?> topic, boolean asTable) {
        if (topic.pattern() != null && asTable) {
            addError("A table reads one topic, but '" + topic + "' is a pattern.");
        } else if (topic.pattern() == null) {
            sourceNames.add(topic.name());
        }
    }

    /** Returns the serde. If it is unknown, adds an error that names the operator, and returns a placeholder. */
    public <T> Serde<T> require(@Nullable Serde<T> serde, String keyOrValue, String operator) {
        if (serde != null) {
            return serde;
        }
        addError(missingSerde(keyOrValue, operator));
        return Serdes.serdeFrom((topic, value) -> null, (topic, bytes) -> null);
    }

    /** The node that was added last. */
    public Node last() {
        if (nodes.isEmpty()) {
            throw new IllegalStateException("The topology has no operator yet. Add one first.");
        }
        return nodes.get(nodes.size() - 1);
    }

    /** Names an operator for errors, dead letters, metrics and descriptions. */
    public void label(Node node, String label) {
        requireOpen();
        checkName(label);
        Node operator = node.principal();
        if (operator.label() != null) {
            addError(operator + " is named again, as '" + label + "'. Name each operator once.");
        } else if (nodes.stream().anyMatch(other -> label.equals(other.label()))) {
            addError("Two operators are named '" + label + "'. Give each its own name.");
        } else {
            operator.setLabel(label);
        }
    }

    /** Gives an operator an error policy in place of the application's. */
    public void setPolicy(Node node, ErrorPolicy policy) {
        requireOpen();
        node.principal().setPolicy(Objects.requireNonNull(policy, "policy"));
    }

    /** Adds a validation error, for {@link #build} to report with the others. */
    public void addError(String message) {
        errors.add(message);
    }

    public void requireOpen() {
        if (built) {
            throw new IllegalStateException("The topology is built and cannot change. Start a new builder.");
        }
    }

    /** Validates the graph and freezes it. Throws with every error that was found. */
    public void build() {
        requireOpen();
        if (sourceNames.isEmpty() && sourcePatterns().isEmpty()) {
            addError("The topology reads no topic. Add a stream or a table.");
        }
        Map<StoreSpec<?>, Node> clocks = new HashMap<>();
        for (Node node : nodes) {
            StoreSpec<?> time = node.repartition() == null ? node.timeStore() : null;
            Node other = time == null ? null : clocks.putIfAbsent(time, node);
            if (other != null) {
                addError(other + " and " + node + " would keep their time under one name. Give each its own.");
            }
            node.inputs().forEach(input -> requireOwn(input, node.kind()));
            if (node.isInput()) {
                SharedTopic.reconcile(node, this::addError);
            }
            Repartition spec = node.repartition();
            if (spec != null) {
                checkName(spec.name());
                if (node.anyDescendant(after -> after.hasClock() || after.carriesOrder())) {
                    node.usesTime(timeStore(spec.name()));
                }
            }
        }
        Set<String> viewNames = new HashSet<>();
        tables.forEach(table -> viewNames.add(table.name()));
        for (ViewSpec view : viewsByStore.values()) {
            if (view.name().isEmpty() || !viewNames.add(view.name())) {
                addError("The view of table '" + view.table().name() + "' needs a name that no table or view has, not '"
                        + view.name() + "'.");
            }
        }
        errors.addAll(repartitionErrors(requiredRepartitions()));
        if (!errors.isEmpty()) {
            throw new FluxStreamsException("The topology is not valid:\n- " + String.join("\n- ", errors));
        }
        built = true;
    }

    /** The stages as they are when all partition counts agree. */
    public SubTopologies subTopologies() {
        return new SubTopologies(nodes, requiredRepartitions());
    }

    @Override
    public Set<String> sourceTopics() {
        return Collections.unmodifiableSet(sourceNames);
    }

    @Override
    public List<Pattern> sourcePatterns() {
        return nodes.stream()
                .filter(Node::isInput)
                .map(Node::source)
                .flatMap(topic -> topic == null ? Stream.empty() : Stream.ofNullable(topic.pattern()))
                .toList();
    }

    @Override
    public List<TableSpec<?, ?, ?>> tables() {
        return Collections.unmodifiableList(tables);
    }

    @Override
    public Plan plan(String applicationId, Map<String, Integer> topics) {
        return new Planner(applicationId, nodes, sourceNames, topics).plan(tables());
    }

    /** The errors that prevent these repartitions from having topics: unknown serdes and duplicate names. */
    static List<String> repartitionErrors(Collection<Node> repartitions) {
        List<String> errors = new ArrayList<>();
        Set<String> names = new HashSet<>();
        for (Node node : repartitions) {
            Repartition spec = Objects.requireNonNull(node.repartition());
            if (spec.keySerde() == null || spec.valueSerde() == null) {
                errors.add(missingSerde(spec.keySerde() == null ? "key" : "value", "The " + node));
            }
            if (!names.add(spec.name())) {
                errors.add(
                        "Two repartitions are named '" + spec.name() + "'. Call repartition(name) before one of them.");
            }
        }
        return errors;
    }

    private static String missingSerde(String keyOrValue, String operator) {
        return operator + " needs a " + keyOrValue + " serde, which is unknown after an operator that changes the "
                + keyOrValue + ". Call with" + (keyOrValue.equals("key") ? "Key" : "Value") + "Serde before it.";
    }

    private Set<Node> requiredRepartitions() {
        Set<Node> repartitions = new LinkedHashSet<>();
        for (Node node : nodes) {
            Repartition spec = node.repartition();
            if (spec != null && !spec.optional()) {
                repartitions.add(node);
            }
        }
        return repartitions;
    }

    private void checkName(String name) {
        if (!LEGAL_NAME.matcher(Objects.requireNonNull(name, "name")).matches()) {
            addError(
                    "The name '" + name
                            + "' is not legal. Use up to 128 ASCII letters, digits, '.', '_' and '-', and do not begin with '.' or '-'.");
        }
    }

    private void requireOwn(Node node, String user) {
        if (node.id() >= nodes.size() || nodes.get(node.id()) != node) {
            throw new IllegalArgumentException(user + " was given a stream or table of another builder.");
        }
    }
}
