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
 * The graph cut at some of its repartitions. Such a node has two ends: its operator writes the topic in one stage, and
 * it is a source of another stage, or of the same.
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

    private final Set<Node> cuts;

    /** A union-find forest over the nodes; a cut node stands for its reading end. */
    private final int[] leader;

    private final Map<Integer, Part> parts = new LinkedHashMap<>();

    SubTopologies(List<Node> nodes, Set<Node> cuts) {
        this.cuts = cuts;
        this.leader = IntStream.range(0, nodes.size()).toArray();
        Map<StoreSpec<?>, Node> firstUser = new HashMap<>();
        for (Node node : nodes) {
            boolean cut = cuts.contains(node);
            if (!cut) {
                node.inputs().forEach(input -> unite(node, input));
            }
            node.stores().forEach(store -> unite(node, firstUser.computeIfAbsent(store, unused -> node)));
            StoreSpec<?> time = node.timeStore();
            if (time != null && (cut || node.repartition() == null)) {
                unite(node, firstUser.computeIfAbsent(time, unused -> node));
            }
        }
        for (Node node : nodes) {
            if (cuts.contains(node)) {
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
        return node.source() != null || cuts.contains(node);
    }

    private void unite(Node a, Node b) {
        leader[find(a.id())] = find(b.id());
    }

    private int find(int id) {
        int root = id;
        while (leader[root] != root) {
            root = leader[root];
        }
        return root;
    }
}
