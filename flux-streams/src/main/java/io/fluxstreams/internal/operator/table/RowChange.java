package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.CompositeSerdes;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.TableRows;
import io.fluxstreams.record.StreamRecord;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * The value of a record that leaves a table: the row as it was and as it is. Null means no row.
 *
 * @param restated whether a fill has changed the row in silence, so that topics and streams may know an earlier one
 */
public record RowChange<V>(@Nullable V before, @Nullable V after, boolean restated) implements TableRows.Restatable {
    public RowChange(@Nullable V before, @Nullable V after) {
        this(before, after, false);
    }

    @Override
    public RowChange<V> restate() {
        return new RowChange<>(null, after, true);
    }

    /**
     * Applies a user's function to a row that the table already had, as its old value or for a lookup. No row gives
     * null. So does a failure, if the error policy lets the task go on: the row then counts as absent.
     *
     * @param cause the record that is being processed, if the caller knows it
     */
    public static <K, V, R> @Nullable R reapply(
            OperatorContext context,
            @Nullable StreamRecord<?, ?> cause,
            BiFunction<? super K, ? super V, ? extends R> function,
            @Nullable K key,
            @Nullable V value) {
        try {
            return value == null ? null : function.apply(key, value);
        } catch (Exception e) {
            context.failOldRow(cause, e);
            return null;
        }
    }

    public static <V> Serde<RowChange<V>> serde(Serde<V> values) {
        return CompositeSerdes.pairOf(values, values, RowChange::new, RowChange::before, RowChange::after);
    }
}
