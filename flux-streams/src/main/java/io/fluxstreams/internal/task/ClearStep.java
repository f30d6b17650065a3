package io.fluxstreams.internal.task;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.InputLineage.Cursor;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.lineage.FillTargets;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.TableRows;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.record.StreamRecord;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** Deletes every row of an operator's stores. What is left in them is its cursor. */
final class ClearStep implements FillStep {
    private final Pipeline pipeline;
    private final Node node;
    private final Queue<StoreSpec<?>> stores;
    private final Consumer<byte[]> passOn;
    private @Nullable StoredKeys keys;
    private long rows;

    ClearStep(Pipeline pipeline, Node node) {
        this.pipeline = pipeline;
        this.node = node;
        this.stores = new ArrayDeque<>(node.stores());
        if (node.timeStore() != null) {
            stores.add(node.timeStore());
        }
        this.passOn = node.writesFills() ? deletions() : key -> {};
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
            store.put(key, null, now());
            if (stores.element().equals(node.stores().get(0))) {
                passOn.accept(key);
            }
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

    /** Tells the operators on the way to the table's topics. Its own sink finds the deletions in the store. */
    @SuppressWarnings("unchecked")
    private Consumer<byte[]> deletions() {
        TableSpec<?, ?, ?> table = Objects.requireNonNull(FillTargets.tableOf(pipeline.plan(), node));
        CachedStore<?> store = pipeline.stores().get(table.store());
        TopicCodec<Object> codec = store.codec((Serde<Object>) table.keySerde());
        Function<Object, @Nullable StreamRecord<Object, ?>> deletions =
                ((TableRows<Object>) Objects.requireNonNull(node.deletions())).open(new NodeContext(node, pipeline));
        Downstream<Object, Object> downstream = pipeline.downstreamOf(node);
        return key -> {
            try {
                StreamRecord<Object, ?> deletion =
                        Objects.requireNonNull(deletions.apply(store.decode(codec, key.clone(), key)));
                downstream.forward((StreamRecord<Object, Object>) deletion.withTimestamp(now()));
            } catch (Exception e) {
                pipeline.errors().handle(node, null, Phase.PROCESSING, e);
            }
        };
    }

    private long now() {
        return Math.max(0, pipeline.timers().wallClock());
    }
}
