package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.CompositeSerdes;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** The value of a record that leaves a table: the row as it was and as it is. Null means no row. */
public record RowChange<V>(@Nullable V before, @Nullable V after) {
    public static <V> Serde<RowChange<V>> serde(Serde<V> values) {
        return CompositeSerdes.pairOf(values, values, RowChange::new, RowChange::before, RowChange::after);
    }
}
