package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.plan.CoPartitionGroup;
import io.fluxstreams.internal.plan.Stage;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Checks, as records are read, that an input has its keys where the operators after it need them. A failure is no fault
 * of one record, so it stops the task whatever the error policy.
 */
interface PartitioningCheck {
    /** Checks the record that the input's {@code peek} gave, whose key has been deserialized. */
    void check(InputRecord record, @Nullable Object key);

    /** Null if there is nothing to check. */
    static @Nullable PartitioningCheck of(
            Stage.Input topic, TopicPartition partition, InputPartition input, String applicationId) {
        CoPartitionGroup group = topic.group();
        if (group == null || topic.partitions() == 1) {
            return null;
        }
        boolean declared = !group.declaring().isEmpty();
        if (topic.repartition() && !declared) {
            return null;
        }
        return declared || group.repartition() != null
                ? new PlacementCheck(topic, group, input, applicationId)
                : new AgreementCheck(topic, group, partition, input);
    }

    /**
     * The key that decides a record's partition, or null. librdkafka spreads empty keys like null ones. A tombstone may
     * rightly follow a row that an earlier partitioner or partition count placed.
     */
    static byte @Nullable [] keyOf(InputRecord record) {
        byte[] key = record.key();
        return key == null || key.length == 0 || record.value() == null ? null : key;
    }
}
