package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.table.TableLookup;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windowed;
import io.fluxstreams.window.Windows;
import java.util.ArrayList;
import java.util.List;

/** A windowed aggregation's stores, and the topics that mirror it. Changed only while the topology is being built. */
public final class WindowedStore<K, A, R> implements TableLookup.Factory<Windowed<K>, R> {
    private final TableSpec<K, A, R> table;
    private final StoreSpec<byte[]> index;
    private final Windows windows;
    private final Aggregator<?, A, R> aggregator;
    private final List<Topic<Windowed<K>, R>> topics = new ArrayList<>();

    public WindowedStore(
            TableSpec<K, A, R> table, StoreSpec<byte[]> index, Windows windows, Aggregator<?, A, R> aggregator) {
        this.table = table;
        this.index = index;
        this.windows = windows;
        this.aggregator = aggregator;
        index.setRowCheck(WindowMetadata.rowCheck(table.name(), windows));
    }

    public TableSpec<K, A, R> table() {
        return table;
    }

    public StoreSpec<byte[]> index() {
        return index;
    }

    /** Adds a topic to which each epoch's changed rows are written, straight from the store. */
    public void writeTo(Topic<Windowed<K>, R> topic) {
        topics.add(topic);
    }

    Windows windows() {
        return windows;
    }

    Aggregator<?, A, R> aggregator() {
        return aggregator;
    }

    List<Topic<Windowed<K>, R>> topics() {
        return topics;
    }

    @Override
    public TableLookup<Windowed<K>, R> open(OperatorContext context) {
        CachedStore<A> store = context.store(table.store());
        TopicCodec<K> keys = store.codec(table.keySerde());
        return key -> {
            Window window = key.window();
            CacheEntry<A> slot = store.entry(WindowKeys.encode(keys.write(key.key()), window.start(), window.end()));
            A stored = store.read(slot);
            R value = stored == null ? null : table.finish().apply(stored);
            return value == null ? null : new TableLookup.Found<>(value, slot.timestamp());
        };
    }
}
