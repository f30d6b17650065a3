package io.fluxstreams.internal.plan;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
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
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/** The nodes of a topology as the DSL adds them, and the mistakes made on the way. */
public final class Graph implements LogicalPlan {
    private static final Pattern LEGAL_NAME = Pattern.compile("[a-zA-Z0-9_][a-zA-Z0-9._-]{0,127}");

    private final List<Node> nodes = new ArrayList<>();
    private final List<TableSpec<?, ?, ?>> tables = new ArrayList<>();
    private final Set<String> storeNames = new HashSet<>();
    private final Map<String, StoreSpec<long[]>> timeStores = new HashMap<>();
    private final Set<String> sourceNames = new LinkedHashSet<>();
    private final Set<String> mistakes = new LinkedHashSet<>();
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

    public Node source(Topic<?, ?> topic, boolean asTable) {
        Node node = add("source").named(topic.name());
        node.readsTopic(topic, asTable);
        claimTopic(topic, asTable);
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
            mistake("The name '" + name + "' is used by two tables or stores. Give each its own.");
        }
        return new StoreSpec<>(name, serde);
    }

    /** The store for the time of whatever has this name. An operator and its repartition share one. */
    public StoreSpec<long[]> timeStore(String name) {
        return timeStores.computeIfAbsent(name, unused -> store(name + "-time", TimeStoreSerde.SERDE));
    }

    /** Makes a store one that users can query. */
    public void expose(TableSpec<?, ?, ?> table) {
        tables.add(table);
    }

    /** Notes that a topic is read, which it may be only once. */
    public void claimTopic(Topic<?, ?> topic, boolean asTable) {
        if (topic.pattern() != null && asTable) {
            mistake("A table reads one topic, but '" + topic + "' is a pattern.");
        } else if (topic.pattern() == null && !sourceNames.add(topic.name())) {
            mistake("Topic '" + topic + "' is read by two sources. Read it once, and use that stream or table twice.");
        }
    }

    /** The serde; if it is unknown, a stand-in, and {@link #build} fails with a message that names the operator. */
    public <T> Serde<T> require(@Nullable Serde<T> serde, String keyOrValue, String operator) {
        if (serde != null) {
            return serde;
        }
        mistake(missingSerde(keyOrValue, operator));
        return Serdes.serdeFrom((topic, value) -> null, (topic, bytes) -> null);
    }

    /** Notes a mistake, for {@link #build} to report with the others. */
    public void mistake(String message) {
        mistakes.add(message);
    }

    public void requireOpen() {
        if (built) {
            throw new IllegalStateException("The topology is built and cannot change. Start a new builder.");
        }
    }

    /** Ends the building, or throws with every mistake. */
    public void build() {
        requireOpen();
        if (sourceNames.isEmpty() && !hasPatterns()) {
            mistake("The topology reads no topic. Add a stream or a table.");
        }
        Map<StoreSpec<?>, Node> clocks = new HashMap<>();
        for (Node node : nodes) {
            StoreSpec<?> time = node.repartition() == null ? node.timeStore() : null;
            Node namesake = time == null ? null : clocks.putIfAbsent(time, node);
            if (namesake != null) {
                mistake(namesake + " and " + node + " would keep their time under one name. Give each its own.");
            }
            node.inputs().forEach(input -> requireOwn(input, node.kind()));
            Repartition spec = node.repartition();
            if (spec != null) {
                checkName(spec.name());
                if (node.anyDescendant(after -> after.timeStore() != null)) {
                    node.usesTime(timeStore(spec.name()));
                }
            }
        }
        mistakes.addAll(faultsOf(necessaryCuts()));
        if (!mistakes.isEmpty()) {
            throw new FluxStreamsException("The topology is not valid:\n- " + String.join("\n- ", mistakes));
        }
        built = true;
    }

    /** The stages as they are when all partition counts agree. */
    public SubTopologies subTopologies() {
        return new SubTopologies(nodes, necessaryCuts());
    }

    @Override
    public Set<String> sourceTopics() {
        return Collections.unmodifiableSet(sourceNames);
    }

    @Override
    public boolean hasPatterns() {
        return nodes.stream().map(Node::source).anyMatch(topic -> topic != null && topic.pattern() != null);
    }

    @Override
    public List<TableSpec<?, ?, ?>> tables() {
        return Collections.unmodifiableList(tables);
    }

    @Override
    public Plan plan(String applicationId, Map<String, Integer> topics) {
        return new Planner(applicationId, nodes, sourceNames, topics).plan(tables());
    }

    /** What stands in the way of really having these repartition topics. */
    static List<String> faultsOf(Collection<Node> cuts) {
        List<String> faults = new ArrayList<>();
        Set<String> names = new HashSet<>();
        for (Node node : cuts) {
            Repartition spec = Objects.requireNonNull(node.repartition());
            if (spec.keySerde() == null || spec.valueSerde() == null) {
                faults.add(missingSerde(spec.keySerde() == null ? "key" : "value", "The " + node));
            }
            if (!names.add(spec.name())) {
                faults.add(
                        "Two repartitions are named '" + spec.name() + "'. Call repartition(name) before one of them.");
            }
        }
        return faults;
    }

    private static String missingSerde(String keyOrValue, String operator) {
        return operator + " needs a " + keyOrValue + " serde, which is unknown after an operator that changes the "
                + keyOrValue + ". Call with" + (keyOrValue.equals("key") ? "Key" : "Value") + "Serde before it.";
    }

    private Set<Node> necessaryCuts() {
        Set<Node> cuts = new LinkedHashSet<>();
        for (Node node : nodes) {
            Repartition spec = node.repartition();
            if (spec != null && !spec.optional()) {
                cuts.add(node);
            }
        }
        return cuts;
    }

    private void checkName(String name) {
        if (!LEGAL_NAME.matcher(Objects.requireNonNull(name, "name")).matches()) {
            mistake(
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
