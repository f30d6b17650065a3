package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.ReplacedRows;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.record.StreamRecord;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes every change to a {@link StoredTable}: updates the store, its expiry and its history, and forwards the change.
 */
public final class TableWriter<K, S, V> {
    private final OperatorContext context;
    private final CachedStore<S> store;
    private final TopicCodec<K> keys;
    private final Function<S, V> finish;
    private final @Nullable ReplacedRows<S> replaced;
    private final @Nullable Expiry expiry;
    private final @Nullable VersionHistory<S> history;

    /** Null if the table has no children. The old and new values are then never computed. */
    private final @Nullable Downstream<K, RowChange<V>> downstream;

    private boolean restating;

    public TableWriter(OperatorContext context, StoredTable<K, S, V> table) {
        this.context = context;
        this.store = context.store(table.spec().store());
        this.keys = store.codec(table.spec().keySerde());
        this.replaced = context.replacedRows(table.spec().store());
        this.finish = table.spec().finish();
        this.downstream = context.hasChildren() ? context.downstream() : null;
        Expiry.Spec spec = table.expiry();
        this.expiry = spec == null ? null : new Expiry(context, spec, this::expire).checkedAgainst(store);
        VersionHistory.Spec versions = table.history();
        if (versions == null) {
            this.history = null;
        } else {
            EventClock clock = expiry == null ? null : expiry.clock();
            TopicCodec<S> rows = store.valueCodec(table.spec().store().serde());
            this.history = new VersionHistory<>(
                    context, versions, rows, clock != null ? clock : context.clock(now -> {}), replaced);
        }
    }

    /** An operator by which each record sets its key's row. A null value deletes the row. */
    public static <K, V> Operator<K, V> replacing(OperatorContext context, StoredTable<K, V, V> table) {
        TableWriter<K, V, V> writer = new TableWriter<>(context, table);
        return writer.<V>operator((record, key) -> writer.put(record, key, record.value()));
    }

    /** An operator by which each record changes its key's row, as in {@link #update}. Null values are dropped. */
    public static <K, I, S, V> Operator<K, I> aggregating(
            OperatorContext context, StoredTable<K, S, V> table, BiFunction<S, I, S> function) {
        TableWriter<K, S, V> writer = new TableWriter<>(context, table);
        return writer.<I>operator((record, key) -> {
            if (record.value() == null) {
                context.drop("null-value");
            } else {
                writer.update(record, key, function);
            }
        });
    }

    public void start() {
        if (expiry != null) {
            expiry.start();
        }
    }

    /**
     * Replaces a row with a copy of the value, or deletes it. In a versioned table, an update that is older than the
     * row changes only the history, and one that is older than the history is dropped as late.
     */
    public void put(StreamRecord<K, ?> record, K key, @Nullable S value) {
        CacheEntry<S> slot = slotForUpdate(record, key);
        if (history != null && !history.observe(record.timestamp())) {
            context.dropLate(record);
            return;
        }
        VersionHistory.Version<S> old = latestVersion(slot);
        if (history != null && old != null && record.timestamp() < old.validFrom()) {
            history.insert(slot.key(), value, record.timestamp(), old.validFrom());
            return;
        }
        V before = valueForChildren(slot);
        store.write(slot, value, record.timestamp());
        archive(slot, old);
        afterUpdate(record, slot, before);
    }

    /**
     * Changes a row by a function of its stored value, null if none, and the record's value. The function may work in
     * place. The row's timestamp becomes the greatest so far.
     */
    public <I> void update(StreamRecord<K, I> record, K key, BiFunction<S, I, S> function) {
        CacheEntry<S> slot = slotForUpdate(record, key);
        if (history != null) {
            history.observe(record.timestamp());
        }
        VersionHistory.Version<S> old = latestVersion(slot);
        V before = valueForChildren(slot);
        long validFrom = old != null ? old.validFrom() : slot.exists() ? slot.timestamp() : 0;
        long timestamp = Math.max(validFrom, record.timestamp());
        // A new accumulator may share objects with the record's value, which other operators hold too, so it is copied.
        boolean fresh = !slot.exists();
        S after = function.apply(store.edit(slot), record.value());
        if (fresh || after == record.value()) {
            store.write(slot, after, timestamp);
        } else {
            store.update(slot, after, timestamp);
        }
        archive(slot, old);
        afterUpdate(record, slot, before);
    }

    /** Makes an update, and passes the row on as {@link #restate} does, whether or not the update changes it. */
    public void restateAfter(StreamRecord<K, ?> cause, K key, BooleanSupplier update) {
        restating = true;
        try {
            if (!update.getAsBoolean()) {
                restate(cause, key);
            }
        } finally {
            restating = false;
        }
    }

    /** Passes on a row, or its absence, as it is. It is for a row that a fill has changed in silence. */
    public void restate(StreamRecord<K, ?> cause, K key) {
        CacheEntry<S> slot = store.entry(keys.write(key));
        long timestamp = slot.exists() ? slot.timestamp() : cause.timestamp();
        store.write(slot, store.read(slot), timestamp);
        slot.causedBy(cause);
        if (downstream != null) {
            downstream.forward(cause.withValue(new RowChange<>(valueForChildren(slot), valueForChildren(slot), true))
                    .withTimestamp(timestamp));
        }
    }

    private <I> Operator<K, I> operator(BiConsumer<StreamRecord<K, I>, K> write) {
        return new Operator<>() {
            @Override
            public void start() {
                TableWriter.this.start();
            }

            @Override
            public void accept(StreamRecord<K, I> record) {
                K key = record.key();
                if (key == null) {
                    context.drop("null-key");
                } else {
                    write.accept(record, key);
                }
            }
        };
    }

    /** The row's latest version; null if it has none, or the table is not versioned. */
    private VersionHistory.@Nullable Version<S> latestVersion(CacheEntry<S> slot) {
        return history == null ? null : history.latest(slot, store.read(slot));
    }

    private void archive(CacheEntry<S> slot, VersionHistory.@Nullable Version<S> old) {
        if (history != null) {
            history.replaced(slot, old);
        }
    }

    private CacheEntry<S> slotForUpdate(StreamRecord<K, ?> record, K key) {
        byte[] bytes = keys.write(key);
        if (expiry != null) {
            expiry.beforeUpdate(bytes, record.timestamp());
            context.beginEffects();
        }
        CacheEntry<S> slot = store.entry(bytes);
        beforeChange(slot);
        return slot;
    }

    private void beforeChange(CacheEntry<S> slot) {
        if (replaced != null) {
            replaced.keep(slot);
        }
    }

    private void afterUpdate(StreamRecord<K, ?> record, CacheEntry<S> slot, @Nullable V before) {
        slot.causedBy(record);
        if (expiry != null) {
            expiry.afterUpdate(slot.key(), slot.timestamp());
        }
        if (downstream != null) {
            StreamRecord<K, RowChange<V>> change =
                    record.withValue(new RowChange<>(before, valueForChildren(slot), restating));
            downstream.forward(
                    slot.timestamp() == record.timestamp() ? change : change.withTimestamp(slot.timestamp()));
        }
    }

    private void expire(byte[] key, long timestamp) {
        CacheEntry<S> slot = store.entry(key);
        if (slot.exists()) {
            beforeChange(slot);
            V before = valueForChildren(slot);
            VersionHistory.Version<S> old = latestVersion(slot);
            store.update(slot, null, old == null ? timestamp : Math.max(timestamp, old.validFrom()));
            archive(slot, old);
            if (downstream != null) {
                downstream.forward(StreamRecord.of(
                        store.decode(keys, key.clone(), key), new RowChange<>(before, null), timestamp));
            }
        }
    }

    /** A copy of the row's value for the children, if there are any. */
    private @Nullable V valueForChildren(CacheEntry<S> slot) {
        S stored = downstream == null ? null : store.read(slot);
        return stored == null ? null : finish.apply(stored);
    }
}
