package io.fluxstreams.internal.operator;

import io.fluxstreams.internal.format.SourceRecord;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Serde;

/** Sends records to the partition of their key. */
public final class RepartitionWriter<K, V> implements Operator<K, V> {
    /** The value of a record in an addressed repartition. */
    public interface Addressed {
        /** Stands for the partition of the record's key. */
        int BY_KEY = -1;

        int partition();
    }

    private final OperatorContext context;
    private final OperatorContext.Shuffle shuffle;
    private final TopicCodec<K> keys;
    private final TopicCodec<V> values;
    private final boolean keepNullKeys;
    private final boolean addressed;

    public RepartitionWriter(
            OperatorContext context, Serde<K> keySerde, Serde<V> valueSerde, boolean keepNullKeys, boolean addressed) {
        this.context = context;
        this.shuffle = context.shuffle();
        this.keys = TopicCodec.forKeys(keySerde, shuffle.topic());
        this.values = new TopicCodec<>(valueSerde, shuffle.topic());
        this.keepNullKeys = keepNullKeys;
        this.addressed = addressed;
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        if (record.key() == null && !keepNullKeys) {
            context.drop("null-key");
            return;
        }
        Headers headers = record.hasHeaders() || keys.usesHeaders() || values.usesHeaders() ? record.headers() : null;
        byte[] key = keys.write(record.key(), headers);
        byte[] value = values.write(record.value(), headers);
        SourceRecord source = shuffle.sourceOf(record.origin());
        if (addressed && record.value() instanceof Addressed to && to.partition() != Addressed.BY_KEY) {
            shuffle.sendTo(to.partition(), key, value, record.timestamp(), headers, source);
        } else {
            shuffle.send(key, value, record.timestamp(), headers, source);
        }
    }
}
