package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a table's current rows, uncommitted ones included, inside a task that holds it. */
@FunctionalInterface
public interface TableLookup<K, V> {
    /** The row of a key, or null. The caller may keep and change the value. */
    @Nullable
    Found<V> get(K key);

    /** The row as it was at a time if the table is versioned, and otherwise as it is. */
    default @Nullable Found<V> asOf(K key, long timestamp) {
        return get(key);
    }

    record Found<V>(V value, long timestamp) {}

    /** Binds a table to a task. */
    @FunctionalInterface
    interface Factory<K, V> {
        TableLookup<K, V> open(OperatorContext context);

        /**
         * As {@link #open}, but a derived table's function that fails throws. The stream's record then meets the error
         * policy, rather than being joined as if the row were absent.
         */
        default TableLookup<K, V> openForStream(OperatorContext context) {
            return open(context);
        }

        /** For each key, the change that would insert its current row. */
        default Function<K, @Nullable StreamRecord<K, ?>> insertions(OperatorContext context) {
            TableLookup<K, V> rows = open(context);
            return key -> {
                Found<V> row = rows.get(key);
                return row == null ? null : StreamRecord.of(key, new RowChange<>(null, row.value()), row.timestamp());
            };
        }

        /** The history behind {@link TableLookup#asOf}; null if the table is not versioned. */
        default VersionHistory.@Nullable Spec history() {
            return null;
        }
    }
}
