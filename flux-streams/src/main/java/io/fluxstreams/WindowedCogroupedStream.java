package io.fluxstreams;

import io.fluxstreams.internal.operator.window.WindowAggregator;
import io.fluxstreams.window.Windows;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Several streams that are grouped by key and window, ready to be aggregated into one table. Nulls and timestamps are as
 * in {@link WindowedStream}.
 *
 * @param <K> the type of the keys
 * @param <A> the type of the accumulator
 * @param <R> the type of the result
 */
public final class WindowedCogroupedStream<K, A, R> {
    private final CogroupedStream<K, A, R> streams;
    private final Windows windows;
    private final @Nullable Consumer<KStream<K, Object>> late;

    WindowedCogroupedStream(
            CogroupedStream<K, A, R> streams, Windows windows, @Nullable Consumer<KStream<K, Object>> late) {
        this.streams = streams;
        this.windows = Objects.requireNonNull(windows, "windows");
        this.late = late;
    }

    /** As {@link WindowedStream#onLate}, with the late records of all the streams. */
    public WindowedCogroupedStream<K, A, R> onLate(Consumer<KStream<K, Object>> route) {
        Objects.requireNonNull(route, "route");
        return new WindowedCogroupedStream<>(streams, windows, late == null ? route : late.andThen(route));
    }

    /** The aggregate of each key in each window, over all the streams. Sessions need an aggregation with a merge. */
    public WindowedTable<K, R> aggregate(String name) {
        Consumer<KStream<K, Object>> route = late;
        return WindowedTable.aggregated(
                name,
                streams.inputs(name, windows.kind() != Windows.Kind.SLIDING),
                windows,
                streams.aggregator,
                WindowAggregator.adding(streams.aggregator),
                route == null ? null : inputs -> route.accept(inputs.mapValues((key, input) -> input.value())));
    }
}
