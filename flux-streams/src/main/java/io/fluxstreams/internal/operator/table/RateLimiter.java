package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.ReplacedRows;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.record.StreamRecord;
import java.util.Objects;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** Holds each key's changes in a store for an interval, and then passes them on as one. */
public final class RateLimiter<K, V> implements Operator<K, RowChange<V>>, Operator.Sweepable {
    private final Downstream<K, RowChange<V>> downstream;
    private final CachedStore<RowChange<V>> held;
    private final @Nullable ReplacedRows<RowChange<V>> replaced;
    private final TopicCodec<K> keys;
    private final Expiry intervals;
    private final @Nullable TableLookup<K, V> sweptParent;

    public RateLimiter(
            OperatorContext context,
            StoreSpec<RowChange<V>> store,
            Serde<K> keySerde,
            Expiry.Spec spec,
            TableLookup.Factory<K, V> parent) {
        this.sweptParent = context.isFilling() ? parent.open(context) : null;
        this.downstream = context.downstream();
        this.held = context.store(store);
        this.replaced = context.replacedRows(store);
        this.keys = held.codec(keySerde);
        this.intervals = new Expiry(context, spec, (key, time) -> release(key)).withWatermarkHold();
    }

    /** A lookup that gives each row as it was last emitted, hiding the changes that still wait. */
    public static <K, V> TableLookup.Factory<K, V> lookup(
            TableLookup.Factory<K, V> parent, StoreSpec<RowChange<V>> store, Serde<K> keySerde) {
        return context -> {
            TableLookup<K, V> current = parent.open(context);
            CachedStore<RowChange<V>> held = context.store(store);
            TopicCodec<K> keys = held.codec(keySerde);
            ReplacedRows<RowChange<V>> replaced = context.replacedRows(store);
            return key -> {
                byte[] bytes = keys.write(key);
                StoredRow<RowChange<V>> change = replaced == null ? held.get(bytes) : replaced.get(bytes);
                if (change == null) {
                    return current.get(key);
                }
                V before = change.value().before();
                return before == null ? null : new TableLookup.Found<>(before, change.timestamp());
            };
        };
    }

    @Override
    public void start() {
        intervals.start();
    }

    @Override
    public void accept(StreamRecord<K, RowChange<V>> record) {
        RowChange<V> change = Objects.requireNonNull(record.value());
        CacheEntry<RowChange<V>> slot = held.entry(keys.write(Objects.requireNonNull(record.key())));
        beforeChange(slot);
        RowChange<V> earlier = held.read(slot);
        held.write(
                slot, earlier == null ? change : new RowChange<>(earlier.before(), change.after()), record.timestamp());
        if (earlier == null) {
            intervals.afterUpdate(slot.key(), record.timestamp());
        }
        // Time moves only after the write, so that an update which ends an interval is still emitted with it.
        intervals.beforeUpdate(slot.key(), record.timestamp());
    }

    /** The tables that derive from this one are filled with the parent's row, and the rest get it when it is due. */
    @Override
    public void passOn(int source, byte[] key) {
        TableLookup.Found<V> row = Objects.requireNonNull(sweptParent).get(held.decode(keys, key.clone(), key));
        V value = row == null ? null : row.value();
        held.put(
                key,
                new RowChange<>(value, value),
                row == null ? held.entry(key).timestamp() : row.timestamp());
    }

    private void beforeChange(CacheEntry<RowChange<V>> slot) {
        if (replaced != null) {
            replaced.keep(slot);
        }
    }

    private void release(byte[] key) {
        StoredRow<RowChange<V>> change = held.get(key);
        if (change != null) {
            beforeChange(held.entry(key));
            held.put(key, null, change.timestamp());
            downstream.forward(
                    StreamRecord.of(held.decode(keys, key.clone(), key), change.value(), change.timestamp()));
        }
    }
}
