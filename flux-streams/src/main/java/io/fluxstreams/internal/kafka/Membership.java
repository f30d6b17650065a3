package io.fluxstreams.internal.kafka;

import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;

/** A member of the group in one generation. The brokers take offsets only from the current one. */
public final class Membership {
    final ConsumerGroupMetadata metadata;

    Membership(ConsumerGroupMetadata metadata) {
        this.metadata = metadata;
    }

    public int generation() {
        return metadata.generationId();
    }
}
