package io.fluxstreams.internal.plan;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.KeyPlacement;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.record.Topic;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Inputs of a stage whose records meet by key, and which must therefore put equal keys in the same partition. A topic
 * that is only aggregated is a group of its own.
 */
public final class CoPartitionGroup {
    /** Sources, and the reading ends of repartitions. */
    private final Set<Node> inputs = new TreeSet<>(Comparator.comparingInt(Node::id));

    private final Set<Node> operators = new TreeSet<>(Comparator.comparingInt(Node::id));
    private final Set<StoreSpec<?>> stores = new HashSet<>();
    private final KeySample sample = new KeySample();
    private @Nullable Node join;

    private CoPartitionGroup() {}

    /** The group of each input that has one. Throws if two inputs of a group declare different partitioners. */
    static Map<Node, CoPartitionGroup> byInput(List<Node> nodes, Set<Node> repartitions) {
        List<CoPartitionGroup> groups = new ArrayList<>();
        for (Node node : nodes) {
            if (node.isKeyed()) {
                CoPartitionGroup group = of(node, repartitions);
                List<CoPartitionGroup> touching =
                        groups.stream().filter(group::touches).toList();
                touching.forEach(group::absorb);
                groups.removeAll(touching);
                groups.add(group);
            }
        }
        Map<Node, CoPartitionGroup> byInput = new HashMap<>();
        for (CoPartitionGroup group : groups) {
            group.requireOnePlacement();
            group.inputs.forEach(input -> byInput.put(input, group));
        }
        return byInput;
    }

    /** Where the group's repartitions put keys, and where its topics are expected to have them. */
    public KeyPlacement placement() {
        return declaring().stream().findFirst().map(KeyPlacement::of).orElse(KeyPlacement.DEFAULT);
    }

    /** The topics that declare a partitioner. */
    public List<Topic<?, ?>> declaring() {
        return inputs.stream()
                .<Topic<?, ?>>flatMap(input -> Stream.ofNullable(input.source()))
                .filter(topic -> topic.keyPartitioner() != null)
                .toList();
    }

    /** One of the group's repartitions, if it has any. */
    public @Nullable Repartition repartition() {
        return inputs.stream()
                .flatMap(input -> Stream.ofNullable(input.repartition()))
                .findFirst()
                .orElse(null);
    }

    /** Whether an operator looks for the keys of one input in another. Merged inputs need not share any key. */
    public boolean joins() {
        return join != null;
    }

    /** The operator to name in a message. */
    public Node operator() {
        return join != null ? join : Collections.max(operators, Comparator.comparingInt(Node::id));
    }

    /** What this instance's tasks have seen of the group's keys. */
    public KeySample sample() {
        return sample;
    }

    boolean feeds(StoreSpec<?> store) {
        return stores.contains(store);
    }

    private static CoPartitionGroup of(Node keyed, Set<Node> repartitions) {
        CoPartitionGroup group = new CoPartitionGroup();
        List<Set<Node>> sides = keyed.inputs().stream()
                .map(side -> inputsWithSameKeys(side, repartitions))
                .filter(side -> !side.isEmpty())
                .distinct()
                .toList();
        sides.forEach(group.inputs::addAll);
        group.operators.add(keyed);
        group.stores.addAll(keyed.stores());
        group.join = sides.size() > 1 ? keyed : null;
        return group;
    }

    /** The stage's inputs whose records reach a node's output with the keys that they were read with. */
    private static Set<Node> inputsWithSameKeys(Node node, Set<Node> repartitions) {
        Set<Node> found = Node.reachable(
                List.of(node), next -> repartitions.contains(next) || next.changesKeys() ? List.of() : next.inputs());
        found.removeIf(
                next -> repartitions.contains(next) ? next.isAddressed() : !next.isInput() || next.changesKeys());
        return found;
    }

    private boolean touches(CoPartitionGroup other) {
        return !Collections.disjoint(inputs, other.inputs) || !Collections.disjoint(stores, other.stores);
    }

    private void absorb(CoPartitionGroup other) {
        inputs.addAll(other.inputs);
        operators.addAll(other.operators);
        stores.addAll(other.stores);
        join = other.join != null ? other.join : join;
    }

    private void requireOnePlacement() {
        List<Topic<?, ?>> topics = declaring();
        for (Topic<?, ?> topic : topics) {
            if (!KeyPlacement.of(topic).equals(placement())) {
                throw new FluxStreamsException("The inputs of " + operator() + " are not co-partitioned: "
                        + topics.get(0) + " is partitioned by " + placement() + ", and " + topic + " by "
                        + KeyPlacement.of(topic) + ". If they are partitioned alike, give both the same KeyPartitioner."
                        + " Otherwise read one as a stream, which can be repartitioned: stream(topic).toTable(name).");
            }
        }
    }
}
