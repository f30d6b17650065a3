package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Feeds a stream into a stored table, either replacing rows or aggregating into them. */
public final class TableUpdater<K, I, S> implements Operator<K, I> {
    private final OperatorContext context;
    private final TableWriter<K, S, ?> table;
    private final @Nullable BiFunction<S, I, S> function;

    private TableUpdater(OperatorContext context, StoredTable<K, S, ?> table, @Nullable BiFunction<S, I, S> function) {
        this.context = context;
        this.table = new TableWriter<>(context, table);
        this.function = function;
    }

    /** Each record sets its key's row, and a null value deletes it. */
    public static <K, V> Operator<K, V> replacing(OperatorContext context, StoredTable<K, V, V> table) {
        return new TableUpdater<>(context, table, null);
    }

    /** Each record changes its key's row, as in {@link TableWriter#update}. Null values are dropped. */
    public static <K, I, S> Operator<K, I> aggregating(
            OperatorContext context, StoredTable<K, S, ?> table, BiFunction<S, I, S> function) {
        return new TableUpdater<>(context, table, function);
    }

    @Override
    public void start() {
        table.start();
    }

    @Override
    @SuppressWarnings("unchecked")
    public void accept(StreamRecord<K, I> record) {
        K key = record.key();
        if (key == null) {
            context.drop("null-key");
        } else if (function == null) {
            table.put(record, key, (S) record.value());
        } else if (record.value() == null) {
            context.drop("null-value");
        } else {
            table.update(record, key, function);
        }
    }
}
