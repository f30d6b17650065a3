package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.Repartition;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.window.Windowed;
import io.fluxstreams.window.Windows;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Aggregates a stream into a windowed table. */
public final class WindowOperator<K, I, A, R> implements Operator<K, I> {
    private final OperatorContext context;
    private final WindowRows<K, I, A, R> rows;
    private final WindowLifecycle lifecycle;
    private final Windower<K, I> windower;
    private final boolean dropsNullValues;
    private final String repartition;
    private final @Nullable Downstream<K, I> late;

    /** Either downstream is null if nothing takes those records. */
    public WindowOperator(
            OperatorContext context,
            WindowedStore<K, A, R> spec,
            WindowAggregator.Factory<I, A> fold,
            @Nullable Downstream<Windowed<K>, RowChange<R>> results,
            @Nullable Downstream<K, I> late) {
        WindowSpec windowSpec = WindowSpec.of(spec.windows());
        CachedStore<byte[]> index = context.store(spec.index());
        this.context = context;
        this.late = late;
        this.repartition =
                Repartition.topic(context.applicationId(), spec.table().name());
        this.dropsNullValues = windowSpec.kind() == Windows.Kind.SLIDING;
        this.rows = new WindowRows<>(context, spec, fold, results);
        this.lifecycle = new WindowLifecycle(context, spec, rows::emitFinal, this::expire);
        this.windower = switch (windowSpec.kind()) {
            case TUMBLING, HOPPING, CALENDAR -> new FixedWindower<>(windowSpec, rows, lifecycle);
            case SLIDING -> new SlidingWindower<>(windowSpec.size(), rows, index, lifecycle);
            case SESSION -> new SessionWindower<>(windowSpec.size(), spec.aggregator(), rows, index, lifecycle);
        };
    }

    /** Numbers the spans of time whose records are all in the same windows. Null if windows depend on the records. */
    public static @Nullable LongUnaryOperator panes(Windows windows) {
        return windows.kind() == Windows.Kind.SLIDING || windows.kind() == Windows.Kind.SESSION
                ? null
                : WindowSpec.of(windows)::paneOf;
    }

    @Override
    public void start() {
        lifecycle.start();
    }

    @Override
    public void accept(StreamRecord<K, I> record) {
        K key = record.key();
        if (key == null || (dropsNullValues && record.value() == null)) {
            context.drop(key == null ? "null-key" : "null-value");
            return;
        }
        byte[] keyBytes = rows.serialize(key);
        lifecycle.observe(record.timestamp());
        context.beginEffects();
        Windower.Outcome outcome = windower.add(record, keyBytes);
        if (outcome == Windower.Outcome.SOME) {
            IntStream.range(0, countOf(record)).forEach(each -> context.drop("partly-late"));
        } else if (outcome == Windower.Outcome.NONE) {
            IntStream.range(0, countOf(record)).forEach(each -> context.dropLate(record));
            // An accumulator has no value to route. The version that sent it would have dropped it too.
            if (late != null && !(record.value() instanceof WindowAggregator.Partial)) {
                late.forward(record);
            }
        }
    }

    @Override
    public void flush() {
        rows.flush();
        lifecycle.flush();
    }

    /** An accumulator that has come through the repartition may stand for several records. */
    private int countOf(StreamRecord<K, I> record) {
        return record.origin() instanceof InputRecord raw && raw.topic().equals(repartition)
                ? RepartitionFormat.count(raw)
                : 1;
    }

    private void expire(byte[] rowKey, long timestamp) {
        windower.expire(rowKey, timestamp);
    }
}
