package io.fluxstreams.internal.operator.join;

import io.fluxstreams.internal.operator.table.TableLookup;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import java.util.function.BiFunction;

/** Joins each record of a stream to the row that a table has for it. It keeps nothing. */
public final class LookupJoin<K, V, G, T, R> implements Operator<K, V> {
    private final OperatorContext context;
    private final Downstream<K, R> downstream;
    private final boolean keepUnmatched;
    private final TableLookup<G, T> table;
    private final BiFunction<? super K, ? super V, ? extends G> rowKey;
    private final BiFunction<? super V, ? super T, ? extends R> joiner;

    public LookupJoin(
            OperatorContext context,
            JoinKind kind,
            TableLookup<G, T> table,
            BiFunction<? super K, ? super V, ? extends G> rowKey,
            BiFunction<? super V, ? super T, ? extends R> joiner) {
        this.context = context;
        this.downstream = context.downstream();
        this.keepUnmatched = kind.keepsLeft();
        this.table = table;
        this.rowKey = rowKey;
        this.joiner = joiner;
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        V value = record.value();
        if (value == null) {
            context.drop("null-value");
            return;
        }
        G key = rowKey.apply(record.key(), value);
        TableLookup.Found<T> row = key == null ? null : table.asOf(key, record.timestamp());
        if (row != null || keepUnmatched) {
            downstream.forward(record.withValue(joiner.apply(value, row == null ? null : row.value())));
        } else {
            context.drop(key == null ? "null-key" : "no-match");
        }
    }
}
