package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputLineage.Cursor;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Deletes every row of an operator's stores. What is left in them is its cursor. */
final class ClearStep implements FillStep {
    private final Pipeline pipeline;
    private final Node node;
    private final Queue<StoreSpec<?>> stores;
    private @Nullable StoredKeys keys;
    private long rows;

    ClearStep(Pipeline pipeline, Node node) {
        this.pipeline = pipeline;
        this.node = node;
        this.stores = new ArrayDeque<>(node.stores());
        if (node.timeStore() != null) {
            stores.add(node.timeStore());
        }
    }

    @Override
    public Result advance() {
        if (stores.isEmpty()) {
            return Result.FINISHED;
        }
        if (keys == null) {
            keys = new StoredKeys(pipeline.stores().committedRows(stores.element()), new byte[0]);
        }
        byte[] key = keys.poll();
        if (key == null) {
            stores.remove();
            keys = null;
        } else if (!node.isKeptThroughFills(key)) {
            CachedStore<?> store = pipeline.stores().get(stores.element());
            store.put(key, null, Math.max(0, pipeline.timers().wallClock()));
            rows++;
        }
        return Result.MOVED;
    }

    @Override
    public Cursor cursor(int step) {
        return new Cursor(step, 0, "");
    }

    @Override
    public long done() {
        return rows;
    }
}
