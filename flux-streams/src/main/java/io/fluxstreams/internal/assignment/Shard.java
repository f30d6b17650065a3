package io.fluxstreams.internal.assignment;

/** One partition of a store. */
public record Shard(String store, int partition) {
    @Override
    public String toString() {
        return store + " partition " + partition;
    }
}
