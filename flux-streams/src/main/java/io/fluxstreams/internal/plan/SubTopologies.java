package io.fluxstreams.internal.plan;

import io.fluxstreams.internal.store.StoreSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The graph, split into stages at the given repartitions. A repartition node has two ends: it is an operator in the
 * stage that writes its topic, and a source in the stage that reads it. These may be the same stage.
 */
public final class SubTopologies {
    /**
     * What one stage is made of.
     *
     * @param sources topic sources, and the reading ends of repartitions
     * @param operators upstream first
     */
    public record Part(List<Node> sources, List<Node> operators) {
        public List<StoreSpec<?>> stores() {
            Set<StoreSpec<?>> stores = new LinkedHashSet<>();
            for (Node node : operators) {
                stores.addAll(node.stores());
                if (node.repartition() == null && node.timeStore() != null) {
                    stores.add(node.timeStore());
                }
            }
            sources.stream().map(Node::timeStore).filter(Objects::nonNull).forEach(stores::add);
            return List.copyOf(stores);
        }
    }

    private final Set<Node> repartitions;

    /** A union-find forest over the node ids. A repartition's id stands for its reading end. */
    private final int[] parent;

    private final Map<Integer, Part> parts = new LinkedHashMap<>();

    SubTopologies(List<Node> nodes, Set<Node> repartitions) {
        this.repartitions = repartitions;
        this.parent = IntStream.range(0, nodes.size()).toArray();
        Map<StoreSpec<?>, Node> firstUser = new HashMap<>();
        for (Node node : nodes) {
            boolean repartition = repartitions.contains(node);
            if (!repartition) {
                node.inputs().forEach(input -> union(node, input));
            }
            node.stores().forEach(store -> union(node, firstUser.computeIfAbsent(store, unused -> node)));
            StoreSpec<?> time = node.timeStore();
            if (time != null && (repartition || node.repartition() == null)) {
                union(node, firstUser.computeIfAbsent(time, unused -> node));
            }
        }
        for (Node node : nodes) {
            if (repartitions.contains(node)) {
                partOf(node.parents().get(0)).operators().add(node);
            }
            (isSource(node) ? partOf(node).sources() : partOf(node).operators()).add(node);
        }
    }

    public List<Part> parts() {
        return List.copyOf(parts.values());
    }

    /** The part in which the node's results appear. */
    Part partOf(Node node) {
        return parts.computeIfAbsent(find(node.id()), unused -> new Part(new ArrayList<>(), new ArrayList<>()));
    }

    private boolean isSource(Node node) {
        return node.isInput() || repartitions.contains(node);
    }

    private void union(Node a, Node b) {
        parent[find(a.id())] = find(b.id());
    }

    private int find(int id) {
        int root = id;
        while (parent[root] != root) {
            root = parent[root];
        }
        return root;
    }
}
