package io.fluxstreams.internal.operator.processor;

import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.processor.ReadableTable;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.Timeline;
import io.fluxstreams.processor.Timers;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What has been given to one processor, in the order that it was given. Changed only while the topology is being built. */
public final class Attachments {
    /** @param deadlines null unless its rows expire */
    record StoreOf<K, V>(
            Store<K, V> store, StoreSpec<V> rows, @Nullable StoreSpec<Long> deadlines) {}

    /** A table in one task. */
    public interface Lookup {
        /** The value of a key's row, as of the timestamp if the table is versioned. */
        @Nullable
        Object find(Object key, long timestamp);
    }

    record TableOf(Function<OperatorContext, Lookup> lookup, boolean global) {}

    final List<StoreOf<?, ?>> stores = new ArrayList<>();
    final Map<Timers<?>, StoreSpec<Long>> timers = new LinkedHashMap<>();
    final Map<Timeline<?, ?>, StoreSpec<byte[]>> timelines = new LinkedHashMap<>();
    final Map<ReadableTable<?, ?>, TableOf> tables = new LinkedHashMap<>();

    public <K, V> void add(Store<K, V> store, StoreSpec<V> rows, @Nullable StoreSpec<Long> deadlines) {
        stores.add(new StoreOf<>(store, rows, deadlines));
    }

    public void add(Timers<?> given, StoreSpec<Long> spec) {
        timers.put(given, spec);
    }

    public void add(Timeline<?, ?> timeline, StoreSpec<byte[]> spec) {
        timelines.put(timeline, spec);
    }

    public void add(ReadableTable<?, ?> table, Function<OperatorContext, Lookup> lookup, boolean global) {
        tables.put(table, new TableOf(lookup, global));
    }
}
