package io.fluxstreams.internal.plan;

import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** A topic that moves records to the partition of their key. Changed only while the topology is being built. */
public final class Repartition {
    /**
     * How to read what another version of the topology writes: values where this one sends accumulators, or the reverse.
     *
     * @param convert gives the value that the aggregation takes in its place
     */
    public record OtherKind<T>(Serde<T> serde, Function<@Nullable T, @Nullable Object> convert) {}

    private final String name;
    private final @Nullable Serde<?> keySerde;
    private final @Nullable Serde<?> valueSerde;
    private final int partitions;
    private final boolean optional;
    private final boolean accumulators;
    private @Nullable OtherKind<?> otherKind;

    public Repartition(
            String name,
            @Nullable Serde<?> keySerde,
            @Nullable Serde<?> valueSerde,
            int partitions,
            boolean optional,
            boolean accumulators) {
        this.name = name;
        this.keySerde = keySerde;
        this.valueSerde = valueSerde;
        this.partitions = partitions;
        this.optional = optional;
        this.accumulators = accumulators;
    }

    public static Repartition ofAccumulators(String name, @Nullable Serde<?> keySerde, Serde<?> serde) {
        return new Repartition(name, keySerde, serde, 0, false, true);
    }

    /** Lets its aggregation read the {@link OtherKind} too, if the serde is known. */
    public <T> Repartition alsoReading(@Nullable Serde<T> serde, Function<@Nullable T, @Nullable Object> convert) {
        otherKind = serde == null ? null : new OtherKind<>(serde, convert);
        return this;
    }

    public String name() {
        return name;
    }

    /** Null if unknown, which is an error as soon as the topic is needed; likewise the value's. */
    public @Nullable Serde<?> keySerde() {
        return keySerde;
    }

    public @Nullable Serde<?> valueSerde() {
        return valueSerde;
    }

    /** Zero to take the count of the topics that the records are joined with, or else of their source. */
    public int partitions() {
        return partitions;
    }

    /** Whether the keys are in place already, so that the topic is needed only if partition counts differ. */
    public boolean optional() {
        return optional;
    }

    /** Whether it carries an aggregation's accumulators rather than values. */
    public boolean accumulators() {
        return accumulators;
    }

    @Nullable
    OtherKind<?> otherKind() {
        return otherKind;
    }

    public String topic(String applicationId) {
        return topic(applicationId, name);
    }

    public static String topic(String applicationId, String name) {
        return applicationId + "-" + name + "-repartition";
    }
}
