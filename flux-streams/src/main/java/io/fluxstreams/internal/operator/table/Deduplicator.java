package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.LengthPrefixed;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.SecondKeyTopic;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.record.StreamRecord;
import java.nio.ByteBuffer;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * Drops a record whose key and id were seen within a period. The ids are the keys of an {@link Expiry}, each laid out as
 * the length of the record's key (big-endian int32; -1 for null), that key, and the id. The id's serde may be given a
 * {@link SecondKeyTopic}: the changelog's name and {@code -id}.
 */
public final class Deduplicator<K, V, I> implements Operator<K, V> {
    private final OperatorContext context;
    private final Downstream<K, V> downstream;
    private final BiFunction<? super K, ? super V, ? extends I> idOf;
    private final TopicCodec<K> keys;
    private final Expiry seen;
    private final StoreSpec<Long> store;
    private final Serde<I> idSerde;
    private final boolean serdesMayClash;
    private TopicCodec<I> ids;

    public Deduplicator(
            OperatorContext context,
            Expiry.Spec spec,
            BiFunction<? super K, ? super V, ? extends I> idOf,
            Serde<K> keySerde,
            Serde<I> idSerde) {
        this.context = context;
        this.downstream = context.downstream();
        this.idOf = idOf;
        this.keys = context.store(spec.store()).codec(keySerde);
        this.ids = context.store(spec.store()).codec(idSerde);
        this.store = spec.store();
        this.idSerde = idSerde;
        this.serdesMayClash = SecondKeyTopic.isNeeded(keySerde, idSerde);
        this.seen = new Expiry(context, spec, (key, time) -> {});
    }

    @Override
    public void start() {
        seen.start();
        if (serdesMayClash && SecondKeyTopic.adopt(context.store(store), Expiry.DEADLINE, 0L)) {
            ids = TopicCodec.forKeys(idSerde, store.changelog(context.applicationId()) + "-id");
        }
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        I id = idOf.apply(record.key(), record.value());
        if (id != null) {
            byte[] identity = identity(record.key(), id);
            seen.beforeUpdate(identity, record.timestamp());
            if (seen.isLiveAt(identity, record.timestamp())) {
                context.drop("duplicate");
                return;
            }
            seen.afterUpdate(identity, record.timestamp());
        }
        downstream.forward(record);
    }

    private byte[] identity(@Nullable K key, I id) {
        byte[] keyBytes = key == null ? null : keys.write(key);
        byte[] idBytes = ids.write(id);
        ByteBuffer out = ByteBuffer.allocate(LengthPrefixed.size(keyBytes) + idBytes.length);
        return LengthPrefixed.put(out, keyBytes).put(idBytes).array();
    }
}
