package io.fluxstreams.internal.format;

import io.fluxstreams.record.Origin;

/** Where a record of one of the user's topics is, and its Kafka timestamp. */
public record SourceRecord(
        @Override String topic,
        @Override int partition,
        @Override long offset,
        long timestamp) implements Origin {}
