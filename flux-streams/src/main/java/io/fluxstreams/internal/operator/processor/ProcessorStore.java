package io.fluxstreams.internal.operator.processor;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.PagedScan;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.processor.KeyValueStore;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.state.KeyRange;
import java.util.Objects;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** A cached store with typed keys, for a processor. */
final class ProcessorStore<K, V> implements KeyValueStore<K, V> {
    private final ProcessorCalls calls;
    private final CachedStore<V> store;
    private final TopicCodec<K> keys;
    private final @Nullable StoreExpiry expiry;

    ProcessorStore(ProcessorCalls calls, CachedStore<V> store, Serde<K> keySerde, @Nullable StoreExpiry expiry) {
        this.calls = calls;
        this.store = store;
        this.keys = store.codec(keySerde);
        this.expiry = expiry;
    }

    @Override
    public @Nullable V get(K key) {
        return calls.reading(() -> {
            byte[] bytes = bytes(key);
            return isLive(bytes) ? store.read(store.entry(bytes)) : null;
        });
    }

    @Override
    public void put(K key, @Nullable V value) {
        long timestamp = calls.beforeWrite();
        byte[] bytes = bytes(key);
        store.put(bytes, value, timestamp);
        StoreExpiry deadlines = expiry;
        if (deadlines != null && value == null) {
            calls.writing(unused -> deadlines.forget(bytes));
        } else if (deadlines != null) {
            calls.writing(unused -> deadlines.renew(bytes, timestamp));
        }
    }

    @Override
    public void delete(K key) {
        put(key, null);
    }

    @Override
    public Iterable<KeyValue<K, V>> range(@Nullable K from, @Nullable K to) {
        return rows(KeyRange.range(from == null ? null : bytes(from), to == null ? null : bytes(to)));
    }

    @Override
    public Iterable<KeyValue<K, V>> prefix(K prefix) {
        return rows(KeyRange.prefix(bytes(prefix)));
    }

    CachedStore<V> cached() {
        return store;
    }

    boolean isLive(byte[] key) {
        return expiry == null || expiry.isLive(key);
    }

    KeyValue<K, V> typed(StoredRow<V> row) {
        return new KeyValue<>(store.decode(keys, row.key().clone(), row.key()), row.value());
    }

    private byte[] bytes(K key) {
        return keys.write(Objects.requireNonNull(key, "A store's key cannot be null"));
    }

    private Iterable<KeyValue<K, V>> rows(KeyRange range) {
        return () ->
                calls.iterate(new PagedScan<>(store, range, PagedScan.MAX_PAGE), row -> isLive(row.key()), this::typed);
    }
}
