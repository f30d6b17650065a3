package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.time.OperatorClock;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.window.Windowed;
import io.fluxstreams.window.Windows;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * Stands before a join of windowed tables, and drops as late each change of a window that the other side has expired. The
 * join would take that side's row to be absent, and retract or spoil a result that was right.
 */
public final class ExpiredWindowFilter<K, V> implements Operator<Windowed<K>, V> {
    /** A windowed aggregation that a table derives from. */
    public record Source(Windows windows, StoreSpec<long[]> time) {}

    private record Horizon(CachedStore<long[]> time, WindowSpec windows) {}

    private final OperatorContext context;
    private final Downstream<Windowed<K>, V> downstream;
    private final List<Horizon> horizons;

    public ExpiredWindowFilter(OperatorContext context, List<Source> otherSide) {
        this.context = context;
        this.downstream = context.downstream();
        this.horizons = otherSide.stream()
                .map(source -> new Horizon(context.store(source.time), WindowSpec.of(source.windows)))
                .toList();
    }

    /** Whether two definitions give windows that begin and end alike. */
    public static boolean sameBounds(Windows a, Windows b) {
        return a.kind() == b.kind()
                && a.size().equals(b.size())
                && a.advance().equals(b.advance())
                && Arrays.equals(
                        WindowMetadata.alignment(WindowSpec.of(a)), WindowMetadata.alignment(WindowSpec.of(b)));
    }

    /** Whether each of these keeps its windows for as long as any of the others takes records for them. */
    public static boolean outlast(List<Source> sources, List<Source> others) {
        return sources.stream()
                .allMatch(source -> others.stream()
                        .allMatch(other -> WindowSpec.of(source.windows).leastExpiryDelay()
                                >= WindowSpec.of(other.windows).closeDelay()));
    }

    @Override
    public void accept(StreamRecord<Windowed<K>, V> record) {
        long end = Objects.requireNonNull(record.key()).window().end();
        for (Horizon horizon : horizons) {
            // Windows expire by the time of the last seal, which is the time that is stored.
            long time = OperatorClock.storedTime(horizon.time);
            if (end <= horizon.windows.lastEndExpired(time)) {
                context.dropLate(record, time);
                return;
            }
        }
        downstream.forward(record);
    }
}
