package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.ReplacedRows;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.record.Topic;
import org.jspecify.annotations.Nullable;

/** A table that has a store of its own, with one row per key. Changed only while the topology is being built. */
public final class StoredTable<K, S, V> implements TableLookup.Factory<K, V> {
    private final TableSpec<K, S, V> spec;
    private Expiry.@Nullable Spec expiry;
    private VersionHistory.@Nullable Spec history;
    private boolean mayExpire = true;

    public StoredTable(TableSpec<K, S, V> spec) {
        this.spec = spec;
    }

    public TableSpec<K, S, V> spec() {
        return spec;
    }

    public Expiry.@Nullable Spec expiry() {
        return expiry;
    }

    /** Says that its rows sum up another store, which would not follow their expiry. */
    public void forbidExpiry() {
        mayExpire = false;
    }

    public boolean mayExpire() {
        return mayExpire;
    }

    public void setExpiry(Expiry.Spec expiry) {
        this.expiry = expiry;
    }

    @Override
    public VersionHistory.@Nullable Spec history() {
        return history;
    }

    public void setHistory(VersionHistory.Spec history) {
        this.history = history;
    }

    @Override
    public TableLookup<K, V> open(OperatorContext context) {
        return new Reader(context);
    }

    /** An operator that writes the table's changed rows to a topic. */
    public Operator<?, ?> sink(OperatorContext context, Topic<K, V> topic) {
        CachedStore<S> store = context.store(spec.store());
        TopicCodec<K> keys = store.codec(spec.keySerde());
        return TableSink.ofStored(
                context, topic, spec, row -> row.toRecord(store.decode(keys, row.key(), row.key()), null));
    }

    private final class Reader implements TableLookup<K, V> {
        private final OperatorContext context;
        private final CachedStore<S> store;
        private final @Nullable CachedStore<byte[]> versions;
        private final @Nullable ReplacedRows<S> replaced;
        private final TopicCodec<K> keys;
        private final TopicCodec<S> rows;

        Reader(OperatorContext context) {
            this.context = context;
            this.store = context.store(spec.store());
            this.versions = history == null ? null : context.store(history.store());
            this.replaced = context.replacedRows(spec.store());
            this.keys = store.codec(spec.keySerde());
            this.rows = store.valueCodec(spec.store().serde());
        }

        @Override
        public @Nullable Found<V> get(K key) {
            if (replaced == null) {
                return current(store.entry(keys.write(key)));
            }
            StoredRow<S> row = replaced.get(keys.write(key));
            return row == null ? null : finished(row.value(), row.timestamp());
        }

        @Override
        public @Nullable Found<V> asOf(K key, long timestamp) {
            if (versions == null) {
                return get(key);
            }
            CacheEntry<S> slot = store.entry(keys.write(key));
            if (slot.exists() && slot.timestamp() <= timestamp) {
                return current(slot);
            }
            if (!VersionHistory.covers(versions, timestamp)) {
                context.drop("beyond-history");
                return null;
            }
            Found<S> version = VersionHistory.find(versions, rows, slot.key(), timestamp);
            return version == null ? null : finished(version.value(), version.timestamp());
        }

        private @Nullable Found<V> current(CacheEntry<S> slot) {
            return finished(store.read(slot), slot.timestamp());
        }

        private @Nullable Found<V> finished(@Nullable S stored, long timestamp) {
            V value = stored == null ? null : spec.finish().apply(stored);
            return value == null ? null : new Found<>(value, timestamp);
        }
    }
}
