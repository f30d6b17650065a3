package io.fluxstreams.internal.operator;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.processor.KeyValueStore;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.state.KeyRange;
import java.util.Iterator;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** A cached store with typed keys, for a processor. */
final class ProcessorStore<K, V> implements KeyValueStore<K, V> {
    private final CachedStore<V> store;
    private final TopicCodec<K> keys;
    private final LongSupplier timestamp;
    private final Runnable guard;

    /** {@code timestamp} gives that of a row written now, and {@code guard} throws where the store must not be used. */
    ProcessorStore(CachedStore<V> store, Serde<K> keySerde, LongSupplier timestamp, Runnable guard) {
        this.guard = guard;
        this.store = store;
        this.keys = store.codec(keySerde);
        this.timestamp = timestamp;
    }

    @Override
    public @Nullable V get(K key) {
        guard.run();
        return store.read(store.entry(bytes(key)));
    }

    @Override
    public void put(K key, @Nullable V value) {
        guard.run();
        store.put(bytes(key), value, timestamp.getAsLong());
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

    KeyValue<K, V> typed(StoredRow<V> row) {
        return new KeyValue<>(keys.read(row.key().clone()), row.value());
    }

    private byte[] bytes(K key) {
        return keys.write(Objects.requireNonNull(key, "A store's key cannot be null"));
    }

    private Iterable<KeyValue<K, V>> rows(KeyRange range) {
        return () -> new Iterator<>() {
            private final PagedScan<V> scan = new PagedScan<>(store, range, PagedScan.MAX_PAGE);

            @Override
            public boolean hasNext() {
                guard.run();
                return scan.hasNext();
            }

            @Override
            public KeyValue<K, V> next() {
                guard.run();
                return typed(scan.next());
            }
        };
    }
}
