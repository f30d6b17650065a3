package io.fluxstreams.internal.operator.window;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.operator.table.TableSink;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.Immutables;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.window.Windowed;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes every change to a windowed table: updates the store, forwards the change, and writes the output topics. */
final class WindowRows<K, I, A, R> {
    private final OperatorContext context;
    private final CachedStore<A> store;
    private final TopicCodec<K> keys;
    private final TopicCodec<A> accumulators;
    private final WindowAggregator<I, A> fold;
    private final Function<A, R> finish;
    private final WindowSpec windowSpec;
    private final List<Operator<Windowed<K>, RowChange<R>>> sinks;

    /** Null if there are no children. Otherwise one of these two is set, depending on whether results are final. */
    private final @Nullable Downstream<Windowed<K>, RowChange<R>> updates;

    private final @Nullable Downstream<Windowed<K>, RowChange<R>> finals;

    /** Sessions created in this epoch. If one is also deleted in it, the output topics need no tombstone. */
    private final Set<CacheEntry<A>> unpublished = Collections.newSetFromMap(new IdentityHashMap<>());

    WindowRows(
            OperatorContext context,
            WindowedStore<K, A, R> spec,
            WindowAggregator.Factory<I, A> fold,
            @Nullable Downstream<Windowed<K>, RowChange<R>> children) {
        this.windowSpec = WindowSpec.of(spec.windows());
        this.context = context;
        this.store = context.store(spec.table().store());
        this.keys = store.codec(spec.table().keySerde());
        this.accumulators = store.valueCodec(store.spec().serde());
        this.fold = fold.create(accumulators);
        this.finish = spec.table().finish();
        this.sinks = spec.topics().stream()
                .map(topic -> TableSink.ofStored(context, topic, spec.table(), this::toRecord))
                .toList();
        this.updates = windowSpec.finalResults() ? null : children;
        this.finals = windowSpec.finalResults() ? children : null;
    }

    CachedStore<A> store() {
        return store;
    }

    byte[] serialize(K key) {
        return keys.write(key);
    }

    /** An accumulator, which may be changed in place, with the record's value added. */
    @Nullable
    A fold(@Nullable A accumulator, StreamRecord<K, I> record) {
        A result = fold.apply(accumulator, record.value());
        // A first accumulator may share objects with the value, which other windows and operators hold too, so it is
        // copied.
        boolean shared = accumulator == null || result == record.value();
        return shared && result != null && !Immutables.test(result)
                ? accumulators.read(accumulators.write(result))
                : result;
    }

    /** Sets a row to what a fold gave. */
    void set(CacheEntry<A> slot, @Nullable A accumulator, long timestamp, StreamRecord<K, I> cause) {
        store.update(slot, accumulator, timestamp);
        slot.causedBy(cause);
    }

    /** A copy of a row's value, if the children will be told of its change. */
    @Nullable
    R valueForChildren(CacheEntry<A> slot) {
        return updates == null ? null : result(slot);
    }

    /** Tells the children that a row has changed from {@code before} to what it is now. */
    void forwardChange(CacheEntry<A> slot, @Nullable R before, StreamRecord<K, I> cause) {
        if (updates != null) {
            forward(slot, before, result(slot), cause);
        }
    }

    void forward(CacheEntry<A> slot, @Nullable R before, @Nullable R after, StreamRecord<K, I> cause) {
        if (updates != null) {
            Windowed<K> key = new Windowed<>(Objects.requireNonNull(cause.key()), WindowKeys.window(slot.key()));
            updates.forward(cause.with(key, new RowChange<>(before, after)).withTimestamp(slot.timestamp()));
        }
    }

    /** Call before a session's row is set. Remembers it if it is new, since a merge may delete it within the epoch. */
    void markNewSession(CacheEntry<A> slot) {
        if (!sinks.isEmpty() && slot.timestamp() < 0) {
            unpublished.add(slot);
        }
    }

    /** Gives the children a closed window's result. */
    void emitFinal(byte[] rowKey) {
        if (finals == null) {
            return;
        }
        StreamRecord<Windowed<K>, RowChange<R>> record;
        try {
            CacheEntry<A> slot = store.entry(rowKey);
            R value = result(slot);
            if (value == null) {
                return;
            }
            record = StreamRecord.of(keyOf(slot), new RowChange<>(null, value), slot.timestamp());
        } catch (Exception e) {
            context.fail(null, Phase.PROCESSING, e);
            return;
        }
        finals.forward(record);
    }

    /** Writes the epoch's changes to the topics. */
    void flush() {
        sinks.forEach(Operator::flush);
        if (!unpublished.isEmpty()) {
            unpublished.clear();
        }
    }

    private @Nullable StreamRecord<Windowed<K>, R> toRecord(CacheEntry<A> slot) {
        boolean silent = !slot.exists() && (isExpiry(slot) || unpublished.contains(slot));
        return silent ? null : slot.toRecord(keyOf(slot), null);
    }

    /** Tells expiry from other deletions, whose timestamps lie inside the window. */
    private boolean isExpiry(CacheEntry<A> deleted) {
        return WindowKeys.window(deleted.key()).end() <= windowSpec.lastEndExpired(deleted.timestamp());
    }

    private Windowed<K> keyOf(CacheEntry<A> slot) {
        return new Windowed<>(
                store.decode(keys, WindowKeys.key(slot.key()), slot.key()), WindowKeys.window(slot.key()));
    }

    private @Nullable R result(CacheEntry<A> slot) {
        A stored = store.read(slot);
        return stored == null ? null : finish.apply(stored);
    }
}
