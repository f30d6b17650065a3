package io.fluxstreams.internal.plan;

import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.record.OffsetReset;
import java.util.List;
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
            Node source) {}

    /** What the task of a partition number reads. */
    public List<TopicPartition> partitionsOf(int partition) {
        return inputs.stream()
                .filter(input -> partition < input.partitions())
                .map(input -> new TopicPartition(input.topic(), partition))
                .toList();
    }
}
