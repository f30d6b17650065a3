package io.fluxstreams.internal.operator.table;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;

/**
 * Turns a change of one row into those of the rows that a function makes of it: first the deletions, and then what is new
 * or different. An entry's position is the key of the row that it comes from. A row on which the function fails gives none.
 */
public final class RowSplitter<K, V, K2, R> implements Operator<K, RowChange<V>> {
    private final OperatorContext context;
    private final Downstream<K2, RowChange<IndexEntry<R>>> downstream;
    private final TopicCodec<K> keys;
    private final BiFunction<? super K, ? super V, ? extends Map<K2, R>> mapper;

    public RowSplitter(
            OperatorContext context,
            TopicCodec<K> keys,
            BiFunction<? super K, ? super V, ? extends Map<K2, R>> mapper) {
        this.context = context;
        this.downstream = context.downstream();
        this.keys = keys;
        this.mapper = mapper;
    }

    @Override
    public void accept(StreamRecord<K, RowChange<V>> record) {
        K key = Objects.requireNonNull(record.key());
        RowChange<V> change = Objects.requireNonNull(record.value());
        Map<K2, R> before = Objects.requireNonNullElse(
                RowChange.reapply(context, record, this::split, key, change.before()), Map.of());
        Map<K2, R> after = Map.of();
        try {
            after = change.after() == null ? after : split(key, change.after());
        } catch (Exception e) {
            context.fail(record, Phase.PROCESSING, e);
        }
        byte[] position = keys.write(key);
        for (K2 old : before.keySet()) {
            if (!after.containsKey(old)) {
                downstream.forward(record.with(old, new RowChange<>(new IndexEntry<>(position, null), null)));
            }
        }
        after.forEach((newKey, row) -> {
            if (change.restated() || !row.equals(before.get(newKey))) {
                downstream.forward(record.with(newKey, new RowChange<>(null, new IndexEntry<>(position, row))));
            }
        });
    }

    private Map<K2, R> split(K key, V value) {
        Map<K2, R> rows = Objects.requireNonNull(
                mapper.apply(key, value), "The function gave null. For no rows, give an empty map");
        rows.forEach((newKey, row) -> {
            Objects.requireNonNull(newKey, "The function gave a null key");
            Objects.requireNonNull(row, "The function gave a null value");
        });
        return rows;
    }
}
