package io.fluxstreams.internal.store;

import io.fluxstreams.internal.format.CompositeSerdes;
import io.fluxstreams.internal.format.SerdeTraits;
import io.fluxstreams.table.JoinedKey;
import org.apache.kafka.common.serialization.Serde;

/** The serde of a many-to-many join's keys. It shows those of the two tables, by which a key in a URL is parsed. */
public record JoinedKeys<L, R>(
        Serde<L> left, Serde<R> right, @Override Serde<JoinedKey<L, R>> delegate)
        implements SerdeTraits.Delegating<JoinedKey<L, R>> {
    public static <L, R> JoinedKeys<L, R> of(Serde<L> left, Serde<R> right) {
        Serde<JoinedKey<L, R>> pairs = CompositeSerdes.pairOf(
                SerdeTraits.forKeys(left),
                SerdeTraits.forKeys(right),
                JoinedKey::new,
                JoinedKey::left,
                JoinedKey::right);
        return new JoinedKeys<>(left, right, pairs);
    }
}
