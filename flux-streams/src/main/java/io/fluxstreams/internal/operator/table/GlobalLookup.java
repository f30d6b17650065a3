package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.state.ByteReader;
import org.jspecify.annotations.Nullable;

/** Reads a global table. Another thread writes its store, so nothing is cached here. */
public final class GlobalLookup<K, V> implements TableLookup<K, V> {
    private final ByteReader store;
    private final TopicCodec<K> keys;
    private final TopicCodec<V> values;

    public GlobalLookup(OperatorContext context, TableSpec<K, V, V> table) {
        String topic = table.changelog(context.applicationId());
        this.store = context.globalStore(table);
        this.keys = TopicCodec.forKeys(table.keySerde(), topic);
        this.values = new TopicCodec<>(table.store().serde(), topic);
    }

    @Override
    public @Nullable Found<V> get(K key) {
        byte[] row = store.get(keys.write(key));
        if (row == null) {
            return null;
        }
        V value = values.read(RowLayout.value(row));
        return value == null ? null : new Found<>(value, RowLayout.timestamp(row));
    }
}
