package io.fluxstreams.record;

import org.apache.kafka.common.TopicPartition;

/**
 * The brokers' acknowledgement of a record.
 *
 * @param partition where it was written
 * @param offset its offset there
 */
public record Receipt(TopicPartition partition, long offset) {}
