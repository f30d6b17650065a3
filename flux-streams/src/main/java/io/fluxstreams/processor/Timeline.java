package io.fluxstreams.processor;

import java.time.Duration;
import java.util.Objects;
import org.apache.kafka.common.serialization.Serde;

/**
 * Describes a named, changelogged store of timestamped entries for each key, such as a card's recent payments. An entry
 * is deleted when stream time is the retention past it. The store belongs to one processor, which finds it by this
 * instance. Immutable.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class Timeline<K, V> implements Attachment {
    private final String name;
    private final Serde<K> keySerde;
    private final Serde<V> valueSerde;
    private final Duration retention;

    private Timeline(String name, Serde<K> keySerde, Serde<V> valueSerde, Duration retention) {
        this.name = Objects.requireNonNull(name, "name");
        this.keySerde = Objects.requireNonNull(keySerde, "keySerde");
        this.valueSerde = Objects.requireNonNull(valueSerde, "valueSerde");
        this.retention = Store.period("The retention of timeline '" + name + "'", retention);
    }

    /** A timeline on RocksDB. */
    public static <K, V> Timeline<K, V> of(String name, Serde<K> keySerde, Serde<V> valueSerde, Duration retention) {
        return new Timeline<>(name, keySerde, valueSerde, retention);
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

    /** How long an entry is kept, from its timestamp. */
    public Duration retention() {
        return retention;
    }
}
