package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.CompositeSerdes;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** The value of a record that leaves a table: the row as it was and as it is. Null means no row. */
public record RowChange<V>(@Nullable V before, @Nullable V after) {
    /**
     * Applies a user's function to a value that it has been given before, as for an old row or a lookup. A failure went
     * to the error policy when the value was new, so now it gives null, as a null value does.
     */
    public static <K, V, R> @Nullable R reapply(
            BiFunction<? super K, ? super V, ? extends R> function, @Nullable K key, @Nullable V value) {
        try {
            return value == null ? null : function.apply(key, value);
        } catch (RuntimeException alreadyReported) {
            return null;
        }
    }

    public static <V> Serde<RowChange<V>> serde(Serde<V> values) {
        return CompositeSerdes.pairOf(values, values, RowChange::new, RowChange::before, RowChange::after);
    }
}
