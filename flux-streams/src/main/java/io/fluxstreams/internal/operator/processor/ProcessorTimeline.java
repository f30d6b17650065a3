package io.fluxstreams.internal.operator.processor;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.TimelineRows;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.processor.Timeline;
import io.fluxstreams.processor.TimelineStore;
import io.fluxstreams.record.StreamRecord;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A timeline with typed keys and values, for a processor. An entry's expiry counts from its timestamp. */
final class ProcessorTimeline<K, V> implements TimelineStore<K, V>, Deadlines {
    private final OperatorContext context;
    private final ProcessorCalls calls;
    private final DeadlineScheduler.Clock clock;
    private final CachedStore<byte[]> store;
    private final TimelineRows rows;
    private final TopicCodec<K> keys;
    private final TopicCodec<V> values;
    private final long retention;

    ProcessorTimeline(
            OperatorContext context,
            ProcessorCalls calls,
            DeadlineScheduler.Clock clock,
            StoreSpec<byte[]> spec,
            Timeline<K, V> timeline) {
        this.context = context;
        this.calls = calls;
        this.clock = clock;
        this.store = context.store(spec);
        this.rows = new TimelineRows(store, new byte[0]);
        this.keys = store.codec(timeline.keySerde());
        this.values = store.valueCodec(timeline.valueSerde());
        this.retention = Times.millis(timeline.retention());
    }

    @Override
    public boolean add(K key, V value, Instant time) {
        Objects.requireNonNull(value, "An entry's value cannot be null");
        calls.beforeWrite();
        long timestamp = time.toEpochMilli();
        if (timestamp < 0) {
            throw new IllegalArgumentException("An entry cannot have the time " + time + ", which is before the epoch");
        }
        if (timestamp < oldest()) {
            context.drop("beyond-retention");
            return false;
        }
        rows.add(bytes(key), timestamp, values.write(value), timestamp);
        return true;
    }

    @Override
    public Iterable<StreamRecord<K, V>> range(K key, @Nullable Instant since, @Nullable Instant until) {
        byte[] bytes = bytes(key);
        return () -> calls.iterate(rows.scan(bytes, first(since), last(until)), row -> true, row -> typed(key, row));
    }

    @Override
    public @Nullable StreamRecord<K, V> last(K key, @Nullable Instant until) {
        return calls.<@Nullable StreamRecord<K, V>>reading(() -> {
            StoredRow<byte[]> row = rows.last(bytes(key), oldest(), last(until));
            return row == null ? null : typed(key, row);
        });
    }

    @Override
    public void delete(K key, @Nullable Instant since, @Nullable Instant until) {
        // Entries that are too old for this record go too, since one with an earlier timestamp could still find them.
        long first = since == null ? 0 : Math.max(0, Times.millisRoundedUp(since));
        calls.iterate(rows.scan(bytes(key), first, last(until)), row -> true, row -> row)
                .forEachRemaining(row -> calls.writing(unused -> rows.delete(row, TimelineRows.timestampOf(row))));
    }

    @Override
    public long firstTime() {
        return Times.plus(rows.firstExpiryTime(), retention);
    }

    @Override
    public void fireFirst() {
        rows.expireFirst();
    }

    void flush() {
        rows.flush();
    }

    /** The earliest timestamp that is within the retention. */
    private long oldest() {
        return retention == Long.MAX_VALUE ? 0 : Math.max(0, clock.readTime() - retention + 1);
    }

    private long first(@Nullable Instant since) {
        return since == null ? oldest() : Math.max(oldest(), Times.millisRoundedUp(since));
    }

    private static long last(@Nullable Instant until) {
        return until == null ? Long.MAX_VALUE : Times.minus(Times.millisRoundedUp(until), 1);
    }

    private StreamRecord<K, V> typed(K key, StoredRow<byte[]> row) {
        return StreamRecord.of(key, store.decode(values, row.value(), row.key()), TimelineRows.timestampOf(row));
    }

    private byte[] bytes(K key) {
        return keys.write(Objects.requireNonNull(key, "A timeline's key cannot be null"));
    }
}
