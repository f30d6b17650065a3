package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.TopicEncoder;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.Phase;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.util.function.Function;

/** Writes a stored table to a topic straight from the rows that an epoch changed, at no cost per update. */
public final class StoreSink<K, S, V> implements Operator<Void, Void> {
    private final OperatorContext context;
    private final CachedStore<S> store;
    private final Function<byte[], K> keys;
    private final Function<S, V> finish;
    private final TopicEncoder<K, V> encoder;

    /** The function turns a row's key into the table's. */
    public StoreSink(
            OperatorContext context,
            CachedStore<S> store,
            Function<byte[], K> keys,
            Function<S, V> finish,
            Topic<K, V> topic) {
        this.context = context;
        this.store = store;
        this.keys = keys;
        this.finish = finish;
        this.encoder = new TopicEncoder<>(topic, context::partitionCount);
    }

    @Override
    public void accept(StreamRecord<Void, Void> record) {
        throw new IllegalStateException("A store sink has no parent");
    }

    @Override
    public void flush() {
        for (CacheEntry<S> slot : store.changed()) {
            try {
                S stored = store.read(slot);
                context.write(encoder.encode(
                        slot.toRecord(keys.apply(slot.key()), stored == null ? null : finish.apply(stored))));
            } catch (RuntimeException e) {
                context.fail(null, Phase.WRITING, e);
            }
        }
    }
}
