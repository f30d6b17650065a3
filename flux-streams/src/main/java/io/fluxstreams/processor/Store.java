package io.fluxstreams.processor;

import java.util.Objects;
import org.apache.kafka.common.serialization.Serde;

/**
 * Describes a named, changelogged key-value store for processors. Processors that are given the same instance share the
 * store, and find it by that instance, so keep it in a constant. Immutable.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class Store<K, V> {
    private final String name;
    private final Serde<K> keySerde;
    private final Serde<V> valueSerde;
    private final boolean inMemory;
    private final boolean queryable;

    private Store(String name, Serde<K> keySerde, Serde<V> valueSerde, boolean inMemory, boolean queryable) {
        this.name = Objects.requireNonNull(name, "name");
        this.keySerde = Objects.requireNonNull(keySerde, "keySerde");
        this.valueSerde = Objects.requireNonNull(valueSerde, "valueSerde");
        this.inMemory = inMemory;
        this.queryable = queryable;
    }

    /** A store on RocksDB. */
    public static <K, V> Store<K, V> of(String name, Serde<K> keySerde, Serde<V> valueSerde) {
        return new Store<>(name, keySerde, valueSerde, false, false);
    }

    /** A store on the heap, outside any memory budget, and restored from its changelog at every start. */
    public static <K, V> Store<K, V> inMemory(String name, Serde<K> keySerde, Serde<V> valueSerde) {
        return new Store<>(name, keySerde, valueSerde, true, false);
    }

    /** This store as a table that can be viewed by name. Rows are looked for in the partition of their key. */
    public Store<K, V> queryable() {
        return new Store<>(name, keySerde, valueSerde, inMemory, true);
    }

    /** The name. */
    public String name() {
        return name;
    }

    /** The serde of the keys. */
    public Serde<K> keySerde() {
        return keySerde;
    }

    /** The serde of the values. */
    public Serde<V> valueSerde() {
        return valueSerde;
    }

    /** Whether it is kept on the heap. */
    public boolean isInMemory() {
        return inMemory;
    }

    /** Whether it can be viewed as a table. */
    public boolean isQueryable() {
        return queryable;
    }
}
