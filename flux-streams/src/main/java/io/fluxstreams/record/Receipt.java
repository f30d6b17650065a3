package io.fluxstreams.record;

/**
 * The brokers' acknowledgement of a record.
 *
 * @param topic the topic that it was written to
 * @param partition its partition
 * @param offset its offset there
 */
public record Receipt(String topic, int partition, long offset) {}
