package io.fluxstreams.internal.plan;

import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.record.OffsetReset;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The operators between repartitions. It runs as one task for each partition number.
 *
 * @param nodes the operators, upstream first
 * @param stores each has a changelog with as many partitions as the stage
 */
public record Stage(int id, int partitions, List<Input> inputs, List<Node> nodes, List<StoreSpec<?>> stores) {

    /**
     * A topic that a stage reads. It may have fewer partitions than the stage.
     *
     * @param reset null for the application's {@code auto.offset.reset}
     * @param source the node that its records enter by
     */
    public record Input(
            String topic,
            int partitions,
            boolean repartition,
            @Nullable OffsetReset reset,
            Node source) {
        /** Whether it is a repartition topic that carries accumulators rather than values. */
        public boolean accumulators() {
            Repartition spec = source.repartition();
            return spec != null && spec.accumulators();
        }
    }

    /** What the task of a partition number reads. */
    public List<TopicPartition> partitionsOf(int partition) {
        return inputs.stream()
                .filter(input -> partition < input.partitions())
                .map(input -> new TopicPartition(input.topic(), partition))
                .toList();
    }

    /** The nodes that records enter by. */
    public Set<Node> sources() {
        return inputs.stream().map(Input::source).collect(Collectors.toSet());
    }

    /** The operators whose results go on to meet records, or state, from a source that does not feed them. */
    public Set<Node> upstreamOfMerges() {
        Set<Node> sources = sources();
        Map<Node, Set<Node>> feeds = new HashMap<>();
        Map<StoreSpec<?>, Set<Node>> feedsOfStore = new HashMap<>();
        for (Node node : nodes) {
            Set<Node> own = new HashSet<>();
            node.inputs()
                    .forEach(input ->
                            own.addAll(sources.contains(input) ? Set.of(input) : feeds.getOrDefault(input, Set.of())));
            feeds.put(node, own);
            node.stores()
                    .forEach(store -> feedsOfStore
                            .computeIfAbsent(store, unused -> new HashSet<>())
                            .addAll(own));
        }
        Set<Node> before = new HashSet<>();
        for (int i = nodes.size() - 1; i >= 0; i--) {
            Node node = nodes.get(i);
            Set<Node> met = new HashSet<>(feeds.getOrDefault(node, Set.of()));
            node.stores().forEach(store -> met.addAll(feedsOfStore.getOrDefault(store, Set.of())));
            for (Node input : node.inputs()) {
                if (!sources.contains(input) && (before.contains(node) || !met.equals(feeds.get(input)))) {
                    before.add(input);
                }
            }
        }
        return before;
    }
}
