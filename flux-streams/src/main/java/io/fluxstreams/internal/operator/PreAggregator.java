package io.fluxstreams.internal.operator;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.format.HeaderEnvelope;
import io.fluxstreams.internal.format.SourceRecord;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.ByteMap;
import io.fluxstreams.internal.store.Immutables;
import io.fluxstreams.record.StreamRecord;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * Aggregates before a repartition, and sends accumulators across it: one for each key and epoch, or one for each record
 * where something downstream sees every update. The reader merges them either way.
 */
public final class PreAggregator<K, V, A> implements Operator<K, V> {
    private static final int PARTIAL_BYTES = 112;

    private static final class Partial<A> extends ByteMap.Entry {
        @Nullable
        A accumulator;

        long timestamp;

        @Nullable
        Headers headers;

        /** Known only while it holds a single record. */
        @Nullable
        SourceRecord source;

        Partial(byte[] key) {
            super(key);
        }
    }

    private final OperatorContext context;
    private final OperatorContext.Shuffle shuffle;
    private final Aggregator<V, A, ?> aggregator;
    private final TopicCodec<K> keys;
    private final TopicCodec<A> accumulators;
    private final boolean everyRecord;
    private final ByteMap<Partial<A>> byKey = new ByteMap<>();
    private final List<Partial<A>> partials = new ArrayList<>();

    private @Nullable StreamRecord<K, V> last;
    private boolean several;

    public PreAggregator(
            OperatorContext context, Serde<K> keySerde, Aggregator<V, A, ?> aggregator, boolean everyRecord) {
        this.context = context;
        this.shuffle = context.shuffle();
        this.aggregator = aggregator;
        this.keys = TopicCodec.forKeys(keySerde, shuffle.topic());
        this.accumulators = new TopicCodec<>(aggregator.serde(), shuffle.topic());
        this.everyRecord = everyRecord;
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        K key = record.key();
        V value = record.value();
        if (key == null || value == null) {
            context.drop(key == null ? "null-key" : "null-value");
            return;
        }
        byte[] keyBytes = keys.write(key);
        Headers headers = record.hasHeaders() ? record.headers() : null;
        Partial<A> partial = everyRecord ? null : byKey.get(keyBytes);
        A accumulator;
        try {
            accumulator = aggregator.add(partial == null ? null : partial.accumulator, value);
        } catch (Exception e) {
            context.fail(record, Phase.PROCESSING, e);
            return;
        }
        if (everyRecord) {
            send(keyBytes, accumulator, record.timestamp(), headers, shuffle.sourceOf(record.origin()));
            return;
        }
        // The accumulator may be the record's value, or contain it. Copy it, so that later updates do not change an
        // object that other operators also hold.
        if ((partial == null || accumulator == value)
                && accumulator != null
                && !Immutables.test(accumulator)
                && !Immutables.test(value)) {
            accumulator = accumulators.read(accumulators.write(accumulator));
        }
        if (partial == null) {
            partial = new Partial<>(keyBytes);
            byKey.add(partial);
            partials.add(partial);
            partial.source = shuffle.sourceOf(record.origin());
            context.retain(PARTIAL_BYTES + keyBytes.length);
        } else {
            partial.source = null;
        }
        several = last != null;
        last = record;
        partial.accumulator = accumulator;
        partial.timestamp = Math.max(partial.timestamp, record.timestamp());
        partial.headers = headers;
    }

    @Override
    public void flush() {
        for (Partial<A> partial : partials) {
            try {
                send(partial.key(), partial.accumulator, partial.timestamp, partial.headers, partial.source);
            } catch (Exception e) {
                // The accumulator may hold many records, and the policy must not drop them as one.
                context.isolateRecord();
                // One input can have become several records. A copy tells that a replay of the last would not do.
                context.fail(several && last != null ? last.withValue(null) : last, Phase.WRITING, e);
            }
        }
        last = null;
        partials.clear();
        byKey.clear();
    }

    private void send(
            byte[] key,
            @Nullable A accumulator,
            long timestamp,
            @Nullable Headers headers,
            @Nullable SourceRecord source) {
        if (accumulator != null) {
            boolean usesHeaders = keys.usesHeaders() || accumulators.usesHeaders();
            Headers all = headers == null && usesHeaders ? new RecordHeaders() : headers;
            byte[] keyBytes = all != null && keys.usesHeaders() ? HeaderEnvelope.unwrap(key, all) : key;
            shuffle.send(keyBytes, accumulators.write(accumulator, all), timestamp, all, source);
        }
    }
}
