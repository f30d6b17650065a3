package io.fluxstreams.internal.operator.table;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.IndexKeys;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.table.Indexed;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * Turns a table's changes into the updates of its secondary index. The old row is always deleted first, so that a
 * row on which the function fails, or that cannot be written, counts as absent.
 */
public final class IndexRekeyer<I, K, V> implements Operator<K, RowChange<V>> {
    private final OperatorContext context;
    private final Downstream<Indexed<I, K>, V> downstream;
    private final IndexKeys<I, K, V> index;

    public IndexRekeyer(OperatorContext context, IndexKeys<I, K, V> index) {
        this.context = context;
        this.downstream = context.downstream();
        this.index = index;
    }

    @Override
    public void accept(StreamRecord<K, RowChange<V>> record) {
        K key = Objects.requireNonNull(record.key());
        RowChange<V> change = Objects.requireNonNull(record.value());
        byte[] from = RowChange.<K, V, byte[]>reapply(context, record, index::sortKeyOf, key, change.before());
        byte[] to = null;
        try {
            to = change.after() == null ? null : index.sortKeyOf(key, change.after());
        } catch (Exception e) {
            context.fail(record, Phase.PROCESSING, e);
        }
        if (from != null) {
            downstream.forward(record.with(keyAt(from, key), null));
        }
        if (to != null) {
            downstream.forward(record.with(keyAt(to, key), change.after()));
        }
    }

    private Indexed<I, K> keyAt(byte[] sortKey, K key) {
        return new Indexed<>(index.order().read(ByteBuffer.wrap(sortKey)), key);
    }
}
