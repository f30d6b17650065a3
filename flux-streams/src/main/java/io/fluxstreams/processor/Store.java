package io.fluxstreams.processor;

import java.time.Duration;
import java.util.Objects;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * Describes a named, changelogged key-value store for processors. Processors that are given the same instance share the
 * store, and find it by that instance, so keep it in a constant. Immutable.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class Store<K, V> implements Attachment {
    private final String name;
    private final Serde<K> keySerde;
    private final Serde<V> valueSerde;
    private final boolean inMemory;
    private final boolean queryable;
    private final @Nullable Duration timeToLive;
    private final TimeDomain expiryDomain;

    private Store(
            String name,
            Serde<K> keySerde,
            Serde<V> valueSerde,
            boolean inMemory,
            boolean queryable,
            @Nullable Duration timeToLive,
            TimeDomain expiryDomain) {
        this.name = Objects.requireNonNull(name, "name");
        this.keySerde = Objects.requireNonNull(keySerde, "keySerde");
        this.valueSerde = Objects.requireNonNull(valueSerde, "valueSerde");
        this.inMemory = inMemory;
        this.queryable = queryable;
        this.timeToLive = timeToLive;
        this.expiryDomain = Objects.requireNonNull(expiryDomain, "domain");
    }

    /** A store on RocksDB. */
    public static <K, V> Store<K, V> of(String name, Serde<K> keySerde, Serde<V> valueSerde) {
        return new Store<>(name, keySerde, valueSerde, false, false, null, TimeDomain.STREAM_TIME);
    }

    /** A store on the heap, outside any memory budget, and restored from its changelog at every start. */
    public static <K, V> Store<K, V> inMemory(String name, Serde<K> keySerde, Serde<V> valueSerde) {
        return new Store<>(name, keySerde, valueSerde, true, false, null, TimeDomain.STREAM_TIME);
    }

    /** This store as a table that can be viewed by name. Rows are looked for in the partition of their key. */
    public Store<K, V> queryable() {
        return new Store<>(name, keySerde, valueSerde, inMemory, true, timeToLive, expiryDomain);
    }

    /**
     * This store, with rows that are deleted when they have not been put for so long. Such a store cannot be shared. Rows
     * that it already has get a whole time-to-live when the expiry is new, has changed or comes back.
     */
    public Store<K, V> expireAfter(Duration timeToLive, TimeDomain domain) {
        Duration checked = period("The time-to-live of store '" + name + "'", timeToLive);
        return new Store<>(name, keySerde, valueSerde, inMemory, queryable, checked, domain);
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

    /** How long a row lives after it was last put; null if for ever. */
    public @Nullable Duration timeToLive() {
        return timeToLive;
    }

    /** The clock that rows expire by, if they do. */
    public TimeDomain expiryDomain() {
        return expiryDomain;
    }

    static Duration period(String what, Duration period) {
        if (period.compareTo(Duration.ofMillis(1)) < 0) {
            throw new IllegalArgumentException(what + " must be a millisecond or more, not " + period + ".");
        }
        return period;
    }
}
