package io.fluxstreams.internal.operator;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Serde;

/** Sends records to the partition of their key. */
public final class RepartitionWriter<K, V> implements Operator<K, V> {
    private final OperatorContext context;
    private final OperatorContext.Shuffle shuffle;
    private final TopicCodec<K> keys;
    private final TopicCodec<V> values;
    private final boolean keepNullKeys;

    public RepartitionWriter(OperatorContext context, Serde<K> keySerde, Serde<V> valueSerde, boolean keepNullKeys) {
        this.context = context;
        this.shuffle = context.shuffle();
        this.keys = TopicCodec.forKeys(keySerde, shuffle.topic());
        this.values = new TopicCodec<>(valueSerde, shuffle.topic());
        this.keepNullKeys = keepNullKeys;
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        if (record.key() == null && !keepNullKeys) {
            context.drop("null-key");
            return;
        }
        Headers headers = record.hasHeaders() || keys.usesHeaders() || values.usesHeaders() ? record.headers() : null;
        shuffle.send(
                keys.write(record.key(), headers), values.write(record.value(), headers), record.timestamp(), headers, shuffle.sourceOf(record.origin()));
    }
}
