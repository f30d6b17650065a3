package io.fluxstreams.internal.task;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.Migration;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.state.ByteReader;
import java.util.Objects;
import java.util.function.Consumer;

/** Replaces the value under each key that it is given by that of the next revision. */
final class RowMigrator<T> implements Consumer<byte[]> {
    private final Pipeline pipeline;
    private final Migration<T> migration;
    private final CachedStore<Object> store;
    private final ByteReader committed;
    private final TopicCodec<T> previous;

    @SuppressWarnings("unchecked")
    RowMigrator(Pipeline pipeline, Node table, Migration<T> migration) {
        this.pipeline = pipeline;
        this.migration = migration;
        this.store = (CachedStore<Object>) pipeline.stores().get(table.stores().get(0));
        this.committed = pipeline.stores().committedRows(store.spec());
        this.previous = store.valueCodec(migration.serde());
    }

    @Override
    public void accept(byte[] key) {
        byte[] row = Objects.requireNonNull(committed.get(key));
        try {
            T old = previous.read(RowLayout.value(row));
            store.put(key, old == null ? null : migration.function().apply(old), RowLayout.timestamp(row));
        } catch (Exception e) {
            // No error policy may skip a row, which would keep its old bytes.
            throw pipeline.errors()
                    .abort(new FluxStreamsException(
                            "A row of table '" + store.spec().name() + "' cannot be migrated: " + e + ". Mend the serde"
                                    + " or the function that migrate is given. The next start goes on from there.",
                            e));
        }
    }
}
