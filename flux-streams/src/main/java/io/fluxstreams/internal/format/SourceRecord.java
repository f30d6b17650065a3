package io.fluxstreams.internal.format;

import io.fluxstreams.record.Origin;

/**
 * Where a record is in one of the user's topics.
 *
 * @param replay the {@linkplain ReplayRequest#tagOf tag} of the dead letter as which it is being replayed, or zero
 */
public record SourceRecord(
        @Override String topic,
        @Override int partition,
        @Override long offset,
        long timestamp,
        long replay) implements Origin {
    public SourceRecord(String topic, int partition, long offset, long timestamp) {
        this(topic, partition, offset, timestamp, 0);
    }

    public SourceRecord withReplay(long tag) {
        return new SourceRecord(topic, partition, offset, timestamp, tag);
    }
}
