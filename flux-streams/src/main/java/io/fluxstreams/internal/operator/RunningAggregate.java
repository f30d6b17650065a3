package io.fluxstreams.internal.operator;

import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.record.StreamRecord;
import java.util.function.BiFunction;

/** Joins each record to the aggregate of its key's records so far. A record that fails leaves the aggregate as it was. */
public final class RunningAggregate<K, V, A, R, O> implements Operator<K, V> {
    private final OperatorContext context;
    private final Downstream<K, O> downstream;
    private final CachedStore<A> store;
    private final TopicCodec<K> keys;
    private final Aggregator<V, A, R> aggregator;
    private final BiFunction<? super V, ? super R, ? extends O> joiner;

    public RunningAggregate(
            OperatorContext context,
            TableSpec<K, A, R> table,
            Aggregator<V, A, R> aggregator,
            BiFunction<? super V, ? super R, ? extends O> joiner) {
        this.context = context;
        this.downstream = context.downstream();
        this.store = context.store(table.store());
        this.keys = store.codec(table.keySerde());
        this.aggregator = aggregator;
        this.joiner = joiner;
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        K key = record.key();
        V value = record.value();
        if (key == null || value == null) {
            context.drop(key == null ? "null-key" : "null-value");
            return;
        }
        CacheEntry<A> slot = store.entry(keys.write(key));
        long timestamp = slot.exists() ? Math.max(slot.timestamp(), record.timestamp()) : record.timestamp();
        A accumulator = aggregator.add(store.read(slot), value);
        O result = joiner.apply(value, accumulator == null ? null : aggregator.finish(accumulator));
        store.write(slot, accumulator, timestamp);
        downstream.forward(record.withValue(result));
    }
}
