package io.fluxstreams.record;

import org.apache.kafka.common.TopicPartition;

/** The input record that a record stems from. */
public interface Origin {
    /** The topic and partition that it was read from. After a repartition this is the repartition topic. */
    TopicPartition partition();

    /** Its offset there. */
    long offset();
}
