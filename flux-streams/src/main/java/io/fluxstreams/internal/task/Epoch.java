package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/**
 * A sealed unit of a task's work, which commits whole or not at all.
 *
 * @param output records for output, repartition and dead-letter topics, in order
 * @param changes the changed rows of each store that has any
 * @param offsets the next offset of every input of the task, unchanged ones too
 * @param unannounced goes with each of the offsets
 * @param bytes the size of output and changes, as the epoch limit counts it
 * @param lineage what each input has fed, as far as that is recorded
 */
public record Epoch(
        TaskId task,
        Collection<OutputRecord> output,
        List<Changes> changes,
        Map<TopicPartition, Long> offsets,
        PendingWatermarks unannounced,
        long bytes,
        Map<TopicPartition, InputLineage> lineage) {
    public Epoch(
            TaskId task,
            Collection<OutputRecord> output,
            List<Changes> changes,
            Map<TopicPartition, Long> offsets,
            PendingWatermarks unannounced,
            long bytes) {
        this(task, output, changes, offsets, unannounced, bytes, Map.of());
    }

    public Epoch withLineage(Map<TopicPartition, InputLineage> fed) {
        return new Epoch(task, output, changes, offsets, unannounced, bytes, fed);
    }

    /** One changelog record for each changed row. They go to the changelog, and then through {@link RowLayout} to disk. */
    public record Changes(StoreSpec<?> store, Collection<OutputRecord> records) {}

    /** What the group is to keep. */
    public Map<TopicPartition, CommittedOffset> toCommit() {
        Map<TopicPartition, CommittedOffset> result = new HashMap<>();
        offsets.forEach((partition, offset) -> result.put(
                partition,
                new CommittedOffset(
                        offset, unannounced.forInput(partition.topic()), Uuid.ZERO_UUID, lineage.get(partition))));
        return result;
    }
}
