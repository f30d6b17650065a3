package io.fluxstreams.record;

import java.time.Instant;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * A topic with the types of its keys and values. Immutable.
 *
 * <p>Serdes are given the topic's name and the record's headers, never see null, and are shared between threads. Flux
 * Streams does not configure or close them.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class Topic<K, V> {
    private static final Pattern LEGAL_NAME = Pattern.compile("(?!\\.{1,2}$)[a-zA-Z0-9._-]{1,249}");

    /** A record, so that two reads with the same function have equal extractors. */
    private record EventTime<K, V>(Function<? super V, Instant> time) implements TimestampExtractor<K, V> {
        @Override
        public long extract(@Nullable K key, @Nullable V value, long kafkaTimestamp) {
            return value == null
                    ? kafkaTimestamp
                    : Objects.requireNonNull(time.apply(value), "The value has no event time")
                            .toEpochMilli();
        }
    }

    private final String name;
    private final @Nullable Pattern pattern;
    private final Serde<K> keySerde;
    private final Serde<V> valueSerde;
    private final @Nullable TimestampExtractor<? super K, ? super V> timestamps;
    private final @Nullable OffsetReset offsetReset;
    private final @Nullable Partitioner<? super K, ? super V> partitioner;
    private final @Nullable KeyPartitioner keyPartitioner;

    private Topic(
            String name,
            @Nullable Pattern pattern,
            Serde<K> keySerde,
            Serde<V> valueSerde,
            @Nullable TimestampExtractor<? super K, ? super V> timestamps,
            @Nullable OffsetReset offsetReset,
            @Nullable Partitioner<? super K, ? super V> partitioner,
            @Nullable KeyPartitioner keyPartitioner) {
        this.name = name;
        this.pattern = pattern;
        this.keySerde = keySerde instanceof SchemaSerde<K> schemas
                ? schemas.forKeys(pattern == null ? name : null)
                : Objects.requireNonNull(keySerde, "keySerde");
        this.valueSerde = Objects.requireNonNull(valueSerde, "valueSerde");
        this.timestamps = timestamps;
        this.offsetReset = offsetReset;
        this.partitioner = partitioner;
        this.keyPartitioner = keyPartitioner;
    }

    /** The topic of this name. */
    public static <K, V> Topic<K, V> of(String name, Serde<K> keySerde, Serde<V> valueSerde) {
        if (!LEGAL_NAME.matcher(name).matches()) {
            throw new IllegalArgumentException(
                    "'" + name + "' is not a legal topic name. Use 1 to 249 ASCII letters, digits, '.', '_' and '-'.");
        }
        return new Topic<>(name, null, keySerde, valueSerde, null, null, null, null);
    }

    /** Every topic whose whole name matches, those created later included. It can only be read, and only as a stream. */
    public static <K, V> Topic<K, V> matching(Pattern pattern, Serde<K> keySerde, Serde<V> valueSerde) {
        return new Topic<>(pattern.pattern(), pattern, keySerde, valueSerde, null, null, null, null);
    }

    /** This topic, read with event times from the extractor rather than Kafka's timestamps. */
    public Topic<K, V> withTimestamps(TimestampExtractor<? super K, ? super V> extractor) {
        Objects.requireNonNull(extractor, "extractor");
        return new Topic<>(name, pattern, keySerde, valueSerde, extractor, offsetReset, partitioner, keyPartitioner);
    }

    /**
     * As {@link #withTimestamps}, with the event time that a function finds in each value. A record with a null value
     * keeps Kafka's timestamp.
     */
    public Topic<K, V> withEventTime(Function<? super V, Instant> time) {
        return withTimestamps(new EventTime<>(Objects.requireNonNull(time, "time")));
    }

    /** This topic, read from here rather than from {@code auto.offset.reset} where no offset is committed. */
    public Topic<K, V> withOffsetReset(OffsetReset reset) {
        Objects.requireNonNull(reset, "reset");
        return new Topic<>(name, pattern, keySerde, valueSerde, timestamps, reset, partitioner, keyPartitioner);
    }

    /**
     * This topic, written with a partitioner rather than by the hash of the key. It has no effect on reading, and takes
     * the place of {@link #partitionedBy}.
     */
    public Topic<K, V> withPartitioner(Partitioner<? super K, ? super V> partitioner) {
        Objects.requireNonNull(partitioner, "partitioner");
        return new Topic<>(name, pattern, keySerde, valueSerde, timestamps, offsetReset, partitioner, null);
    }

    /**
     * This topic, whose keys are placed by the given partitioner. What is joined with it is repartitioned to match,
     * lookups go straight to the right partition, and records are written to it the same way. If the application relies
     * on it, a record in another partition stops the application. It takes the place of {@link #withPartitioner}.
     *
     * <p>Keys of {@code WindowedSerdes} are given to the partitioner without their window.
     */
    public Topic<K, V> partitionedBy(KeyPartitioner keyPartitioner) {
        Objects.requireNonNull(keyPartitioner, "keyPartitioner");
        return new Topic<>(name, pattern, keySerde, valueSerde, timestamps, offsetReset, null, keyPartitioner);
    }

    /** The name, or the text of the pattern. */
    public String name() {
        return name;
    }

    /** The pattern, if this stands for several topics. */
    public @Nullable Pattern pattern() {
        return pattern;
    }

    /** The serde of the keys. */
    public Serde<K> keySerde() {
        return keySerde;
    }

    /** The serde of the values. */
    public Serde<V> valueSerde() {
        return valueSerde;
    }

    /** The timestamp extractor, if one is set. */
    public @Nullable TimestampExtractor<? super K, ? super V> timestamps() {
        return timestamps;
    }

    /** The offset reset, if one is set. */
    public @Nullable OffsetReset offsetReset() {
        return offsetReset;
    }

    /** The partitioner, if one is set. */
    public @Nullable Partitioner<? super K, ? super V> partitioner() {
        return partitioner;
    }

    /** The partitioner of {@link #partitionedBy}, if one is set. */
    public @Nullable KeyPartitioner keyPartitioner() {
        return keyPartitioner;
    }

    @Override
    public String toString() {
        return name;
    }
}
