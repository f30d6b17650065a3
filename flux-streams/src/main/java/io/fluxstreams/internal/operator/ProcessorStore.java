package io.fluxstreams.internal.operator;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.NewerFormatException;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.store.UnreadableRowException;
import io.fluxstreams.processor.KeyValueStore;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.state.KeyRange;
import io.fluxstreams.state.StoreException;
import java.util.Iterator;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** A cached store with typed keys, for a processor. */
final class ProcessorStore<K, V> implements KeyValueStore<K, V> {
    private final CachedStore<V> store;
    private final TopicCodec<K> keys;
    private final LongSupplier timestamp;
    private final Runnable guard;
    private final OperatorContext context;

    /** {@code timestamp} gives that of a row written now, and {@code guard} throws where the store must not be used. */
    ProcessorStore(
            OperatorContext context, CachedStore<V> store, Serde<K> keySerde, LongSupplier timestamp, Runnable guard) {
        this.context = context;
        this.guard = guard;
        this.store = store;
        this.keys = store.codec(keySerde);
        this.timestamp = timestamp;
    }

    @Override
    public @Nullable V get(K key) {
        return reading(() -> store.read(store.entry(bytes(key))));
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
        return new KeyValue<>(store.decode(keys, row.key().clone(), row.key()), row.value());
    }

    /** Reports a fault of the store before the processor sees it, since that could catch it or hide its cause. */
    private <T extends @Nullable Object> T reading(Supplier<T> read) {
        guard.run();
        try {
            return read.get();
        } catch (StoreException | UnreadableRowException | NewerFormatException e) {
            context.fail(null, Phase.PROCESSING, e);
            throw e;
        }
    }

    private byte[] bytes(K key) {
        return keys.write(Objects.requireNonNull(key, "A store's key cannot be null"));
    }

    private Iterable<KeyValue<K, V>> rows(KeyRange range) {
        return () -> new Iterator<>() {
            private final PagedScan<V> scan = new PagedScan<>(store, range, PagedScan.MAX_PAGE);

            @Override
            public boolean hasNext() {
                return reading(scan::hasNext);
            }

            @Override
            public KeyValue<K, V> next() {
                return reading(() -> typed(scan.next()));
            }
        };
    }
}
