package io.fluxstreams.internal.plan;

import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * A topic that moves records to the partition of their key.
 *
 * @param keySerde null if unknown, which is an error as soon as the topic is needed; likewise the value's
 * @param partitions zero to take the count of the topics that the records are joined with, or else of their source
 * @param optional whether the keys are in place already, so that the topic is needed only if partition counts differ
 * @param accumulators whether it carries an aggregation's accumulators rather than values
 */
public record Repartition(
        String name,
        @Nullable Serde<?> keySerde,
        @Nullable Serde<?> valueSerde,
        int partitions,
        boolean optional,
        boolean accumulators) {
    public static Repartition ofAccumulators(String name, @Nullable Serde<?> keySerde, Serde<?> serde) {
        return new Repartition(name, keySerde, serde, 0, false, true);
    }

    public String topic(String applicationId) {
        return applicationId + "-" + name + "-repartition";
    }
}
