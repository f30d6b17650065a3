package io.fluxstreams;

import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.processor.ReadableTable;

/**
 * A table that every instance holds whole, so that a stream can join it by any key without a repartition.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class GlobalKTable<K, V> implements Viewable<K, V>, ReadableTable<K, V> {
    final Topology.Builder builder;
    final TableSpec<K, V, V> spec;

    GlobalKTable(Topology.Builder builder, TableSpec<K, V, V> spec) {
        this.builder = builder;
        this.spec = spec;
    }

    /** Keeps the rows on the heap rather than in RocksDB, and so loads them at every start. */
    public GlobalKTable<K, V> inMemory() {
        builder.graph.requireOpen();
        spec.store().keepInMemory();
        return this;
    }
}
