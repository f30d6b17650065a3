package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.store.UnreadableRowException;
import io.fluxstreams.state.ByteReader;
import org.jspecify.annotations.Nullable;

/** Reads a global table. Another thread writes its store, so nothing is cached here. */
public final class GlobalLookup<K, V> implements TableLookup<K, V> {
    private final String name;
    private final ByteReader store;
    private final TopicCodec<K> keys;
    private final TopicCodec<V> values;

    public GlobalLookup(OperatorContext context, TableSpec<K, V, V> table) {
        String topic = table.changelog(context.applicationId());
        this.name = table.name();
        this.store = context.globalStore(table);
        this.keys = TopicCodec.forKeys(table.keySerde(), topic);
        this.values = new TopicCodec<>(table.store().serde(), topic);
    }

    @Override
    public @Nullable Found<V> get(K key) {
        byte[] keyBytes = keys.write(key);
        byte[] row = store.get(keyBytes);
        if (row == null) {
            return null;
        }
        V value = UnreadableRowException.read(values, RowLayout.value(row), name, keyBytes);
        return value == null ? null : new Found<>(value, RowLayout.timestamp(row));
    }
}
