package io.fluxstreams.internal.plan;

import io.fluxstreams.internal.format.KeyPlacement;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.record.OffsetReset;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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
     * @param group null if nothing relies on which partition a key is in
     */
    public record Input(
            String topic,
            int partitions,
            boolean repartition,
            @Nullable OffsetReset reset,
            Node source,
            @Nullable CoPartitionGroup group) {
        /** The nodes that each get its records, in that order. There are several if a topic is read more than once. */
        public List<Node> reads() {
            return SharedTopic.reads(source);
        }

        /** Whether a table reads it. */
        public boolean isTable() {
            return reads().get(0).isTable();
        }

        /** Where its keys belong. */
        public KeyPlacement placement() {
            return group == null ? KeyPlacement.DEFAULT : group.placement();
        }

        /** Whether its records change a store under the keys that they are read with. */
        public boolean feeds(StoreSpec<?> store) {
            return group != null
                    && group.feeds(store)
                    && source.storesDownstream().contains(store);
        }

        /** Whether it is a repartition topic that carries accumulators rather than values. */
        public boolean accumulators() {
            Repartition spec = source.repartition();
            return spec != null && spec.accumulators();
        }

        /** Null unless it can be read as that too, which only an aggregation that has the topic to itself can do. */
        public Repartition.@Nullable OtherKind<?> otherKind() {
            Repartition spec = source.repartition();
            return spec != null && source.children().size() == 1 ? spec.otherKind() : null;
        }
    }

    /** What the task of a partition number reads. */
    public List<TopicPartition> partitionsOf(int partition) {
        return inputs.stream()
                .filter(input -> partition < input.partitions())
                .map(input -> new TopicPartition(input.topic(), partition))
                .toList();
    }

    /** Where the keys of one of its stores are expected to be. */
    public KeyPlacement placementOf(StoreSpec<?> store) {
        return inputs.stream()
                .flatMap(input -> Stream.ofNullable(input.group()))
                .filter(group -> group.feeds(store))
                .map(CoPartitionGroup::placement)
                .findFirst()
                .orElse(KeyPlacement.DEFAULT);
    }

    /** The nodes that records enter by. */
    public Set<Node> sources() {
        return inputs.stream().map(Input::source).collect(Collectors.toSet());
    }

    /**
     * The operators upstream of a merge: their results later meet records, or shared state, from a source that does not
     * feed them. The task drains their asynchronous work before it reads another input, to keep timestamp order.
     */
    public Set<Node> upstreamOfMerges() {
        Set<Node> sources = sources();
        Function<Node, List<Node>> upstream = node -> sources.contains(node) ? List.of() : node.inputs();
        Map<Node, Set<Node>> sourcesOf = new HashMap<>();
        for (Node node : nodes) {
            Set<Node> own = Node.reachable(node.inputs(), upstream);
            own.retainAll(sources);
            sourcesOf.put(node, own);
        }
        Set<Node> merging = new HashSet<>();
        for (Node node : nodes) {
            Set<Node> merged = new HashSet<>();
            sourcesOf.forEach((other, itsSources) -> {
                if (other.equals(node) || !Collections.disjoint(other.stores(), node.stores())) {
                    merged.addAll(itsSources);
                }
            });
            node.inputs().stream()
                    .filter(input -> !merged.equals(sourcesOf.get(input)))
                    .forEach(merging::add);
        }
        Set<Node> operators = Node.reachable(merging, upstream);
        operators.removeAll(sources);
        return operators;
    }
}
