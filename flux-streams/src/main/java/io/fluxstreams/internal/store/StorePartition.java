package io.fluxstreams.internal.store;

/** One partition of a store. */
public record StorePartition(String store, int partition) {
    @Override
    public String toString() {
        return store + " partition " + partition;
    }
}
