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
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * Aggregates before a repartition, and sends accumulators across it: one for each key and epoch, or one for each record
 * where something downstream sees every update. The reader merges them either way.
 *
 * <p>Before windows, it keeps one for each key and <em>pane</em>, a span of time whose records are all in the same
 * windows. It sends them before each watermark too, so that holding a record back cannot make it late.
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

        final byte[] recordKey;
        int count;

        Partial(byte[] key, byte[] recordKey) {
            super(key);
            this.recordKey = recordKey;
        }
    }

    private final OperatorContext context;
    private final OperatorContext.Shuffle shuffle;
    private final Aggregator<V, A, ?> aggregator;
    private final TopicCodec<K> keys;
    private final TopicCodec<A> accumulators;
    private final boolean everyRecord;
    private final @Nullable LongUnaryOperator panes;
    private final ByteMap<Partial<A>> byKey = new ByteMap<>();
    private final List<Partial<A>> partials = new ArrayList<>();

    private @Nullable StreamRecord<K, V> last;
    private boolean several;

    /** @param panes gives the number of a timestamp's pane; null if there are no windows */
    public PreAggregator(
            OperatorContext context,
            Serde<K> keySerde,
            Aggregator<V, A, ?> aggregator,
            boolean everyRecord,
            @Nullable LongUnaryOperator panes) {
        this.context = context;
        this.shuffle = context.shuffle();
        this.aggregator = aggregator;
        this.keys = TopicCodec.forKeys(keySerde, shuffle.topic());
        this.accumulators = new TopicCodec<>(aggregator.serde(), shuffle.topic());
        this.everyRecord = everyRecord || (panes != null && shuffle.isOrdered());
        this.panes = panes;
        if (panes != null) {
            shuffle.beforeWatermarks(this::flush);
        }
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        K key = record.key();
        V value = record.value();
        if (key == null || (value == null && panes == null)) {
            context.drop(key == null ? "null-key" : "null-value");
            return;
        }
        byte[] keyBytes = keys.write(key);
        Headers headers = record.hasHeaders() ? record.headers() : null;
        // A window may find a record late, which must then be known by its source.
        boolean alone = everyRecord || (panes != null && shuffle.sourceOf(record.origin()) != null);
        byte[] slot = alone || panes == null ? keyBytes : withPane(keyBytes, panes.applyAsLong(record.timestamp()));
        Partial<A> partial = alone ? null : byKey.get(slot);
        A accumulator;
        try {
            accumulator = aggregator.add(partial == null ? null : partial.accumulator, value);
        } catch (Exception e) {
            context.fail(record, Phase.PROCESSING, e);
            return;
        }
        if (alone) {
            send(keyBytes, accumulator, 1, record.timestamp(), headers, shuffle.sourceOf(record.origin()));
            return;
        }
        // The accumulator may be the record's value, or contain it. Copy it, so that later updates do not change an
        // object that other operators also hold.
        if ((partial == null || accumulator == value)
                && accumulator != null
                && !Immutables.test(accumulator)
                && (value == null || !Immutables.test(value))) {
            accumulator = accumulators.read(accumulators.write(accumulator));
        }
        if (partial == null) {
            partial = new Partial<>(slot, keyBytes);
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
        if (panes != null) {
            partial.count++;
            shuffle.holdBack(record.timestamp());
        }
    }

    @Override
    public void flush() {
        for (Partial<A> partial : partials) {
            try {
                send(
                        partial.recordKey,
                        partial.accumulator,
                        partial.count,
                        partial.timestamp,
                        partial.headers,
                        partial.source);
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

    private static byte[] withPane(byte[] key, long pane) {
        return ByteBuffer.allocate(key.length + Long.BYTES)
                .put(key)
                .putLong(pane)
                .array();
    }

    private void send(
            byte[] key,
            @Nullable A accumulator,
            int count,
            long timestamp,
            @Nullable Headers headers,
            @Nullable SourceRecord source) {
        if (accumulator != null) {
            boolean usesHeaders = keys.usesHeaders() || accumulators.usesHeaders();
            Headers all = headers == null && usesHeaders ? new RecordHeaders() : headers;
            byte[] keyBytes = all != null && keys.usesHeaders() ? HeaderEnvelope.unwrap(key, all) : key;
            byte[] value = accumulators.write(accumulator, all);
            if (count > 1 && value != null) {
                shuffle.sendSeveral(keyBytes, value, count, timestamp, all);
            } else {
                shuffle.send(keyBytes, value, timestamp, all, source);
            }
        }
    }
}
