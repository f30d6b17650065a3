package io.fluxstreams.internal.table;

import io.fluxstreams.internal.log.Codec;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.Slot;
import io.fluxstreams.internal.store.TableSpec;
import org.jspecify.annotations.Nullable;

/** A table that has a store of its own, with one row per key. Changed only while the topology is being built. */
public final class StoredTable<K, S, V> implements Lookup.Factory<K, V> {
    private final TableSpec<K, S, V> spec;
    private Expiry.@Nullable Spec expiry;

    public StoredTable(TableSpec<K, S, V> spec) {
        this.spec = spec;
    }

    public TableSpec<K, S, V> spec() {
        return spec;
    }

    public Expiry.@Nullable Spec expiry() {
        return expiry;
    }

    public void expire(Expiry.Spec expiry) {
        this.expiry = expiry;
    }

    @Override
    public Lookup<K, V> open(OperatorContext context) {
        CachedStore<S> store = context.store(spec.store());
        Codec<K> keys = store.codec(spec.keySerde());
        return key -> {
            Slot<S> slot = store.slot(keys.write(key));
            S stored = store.read(slot);
            V value = stored == null ? null : spec.finish().apply(stored);
            return value == null ? null : new Lookup.Found<>(value, slot.timestamp());
        };
    }
}
