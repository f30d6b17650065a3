package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.TimelineRows;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.PagedSweep;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windows;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * Joins each record to the aggregate of its key's records from the start of its window up to itself. The records are
 * kept as {@link TimelineRows}, defined by the bytes of {@link WindowMetadata#definition}.
 *
 * <p>A record has a <em>horizon</em>: the end of its tumbling or calendar window, or for sliding windows the millisecond
 * after it. It needs the entries that expire at or after that, and is late once time is the grace period beyond it.
 */
public final class TrailingAggregate<K, V, R, O> implements Operator<K, V>, EventClock.Listener {
    /** What all of an operator's tasks have in common. */
    public record Spec<K, V, R>(
            StoreSpec<byte[]> store, Windows windows, Serde<K> keys, Serde<V> values, Aggregator<V, ?, R> aggregator) {
        public Spec {
            store.setRowCheck(TimelineRows.rowCheck(store.name(), WindowMetadata.definition(WindowSpec.of(windows))));
        }
    }

    private final OperatorContext context;
    private final Downstream<K, O> downstream;
    private final @Nullable Downstream<K, V> late;
    private final BiFunction<? super V, ? super R, ? extends O> joiner;
    private final WindowSpec windows;
    private final long grace;
    private final TopicCodec<K> keys;
    private final TopicCodec<V> values;
    private final TimelineRows rows;
    private final TrailingFolds<V, ?, R> folds;
    private final PagedSweep expiry;
    private final EventClock clock;

    /** @param late null if nothing takes the late records */
    public TrailingAggregate(
            OperatorContext context,
            Spec<K, V, R> spec,
            BiFunction<? super V, ? super R, ? extends O> joiner,
            Downstream<K, O> downstream,
            @Nullable Downstream<K, V> late) {
        CachedStore<byte[]> store = context.store(spec.store());
        this.context = context;
        this.downstream = downstream;
        this.late = late;
        this.joiner = joiner;
        this.windows = WindowSpec.of(spec.windows());
        this.grace = spec.windows().grace().toMillis();
        this.keys = store.codec(spec.keys());
        this.values = store.valueCodec(spec.values());
        this.rows = new TimelineRows(store, WindowMetadata.definition(windows));
        // A minimum or a distinct count can subtract only with a table's ordered index, and there is none here.
        Aggregator<V, ?, R> exact = spec.aggregator().forTables();
        this.folds = exact.multisets().isEmpty() ? foldsOf(store, exact) : foldsOf(store, spec.aggregator());
        this.expiry = new PagedSweep(context, this::expireOne);
        this.clock = context.clock(this);
    }

    /** A schema registry may allow one value schema for each topic, so accumulators are copied under another name. */
    private <A> TrailingFolds<V, A, R> foldsOf(CachedStore<byte[]> store, Aggregator<V, A, R> aggregator) {
        String topic = store.spec().changelog(context.applicationId()) + "-aggregate";
        return new TrailingFolds<>(store, rows, aggregator, values, new TopicCodec<>(aggregator.serde(), topic));
    }

    @Override
    public void start() {
        expiry.runLater();
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        K key = record.key();
        V value = record.value();
        if (key == null || value == null) {
            context.drop(key == null ? "null-key" : "null-value");
            return;
        }
        long timestamp = record.timestamp();
        onEventTime(clock.observe(timestamp));
        context.beginEffects();
        Window window = windows.kind() == Windows.Kind.SLIDING ? null : windows.windowAt(timestamp);
        long horizon = window == null ? Times.plus(timestamp, 1) : window.end();
        // What expired under a shorter grace period is gone.
        if (horizon <= Math.max(lastPassed(), rows.expired())) {
            context.dropLate(record);
            if (late != null) {
                late.forward(record);
            }
            return;
        }
        byte[] keyBytes = keys.write(key);
        byte[] valueBytes = values.write(value);
        TrailingFolds<V, ?, R>.Fold fold =
                folds.take(keyBytes, window == null ? timestamp - windows.size() : window.start(), timestamp);
        fold.add(valueBytes, timestamp, keyBytes);
        O result = joiner.apply(value, fold.result());
        rows.add(keyBytes, timestamp, valueBytes, Times.plus(horizon, window == null ? windows.size() : 0));
        fold.giveBack(keyBytes);
        downstream.forward(record.withValue(result));
    }

    @Override
    public void onEventTime(long now) {
        expiry.run();
    }

    @Override
    public void flush() {
        rows.flush();
    }

    private long lastPassed() {
        return WindowSpec.lastEndPassed(clock.now(), grace);
    }

    private boolean expireOne() {
        if (rows.firstExpiryTime() > lastPassed()) {
            return false;
        }
        folds.beforeExpiry(rows.firstToExpire());
        rows.expireFirst();
        return true;
    }
}
