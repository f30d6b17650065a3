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
import org.jspecify.annotations.Nullable;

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
        Indexed<I, K> from = RowChange.<K, V, Indexed<I, K>>reapply(context, record, this::keyOf, key, change.before());
        Indexed<I, K> to = null;
        try {
            to = change.after() == null ? null : keyOf(key, change.after());
        } catch (Exception e) {
            context.fail(record, Phase.PROCESSING, e);
        }
        if (from != null) {
            downstream.forward(record.with(from, null));
        }
        if (to != null) {
            downstream.forward(record.with(to, change.after()));
        }
    }

    /** The value is read back from its bytes, so that the index never has a key that its readers cannot read. */
    private @Nullable Indexed<I, K> keyOf(K key, V value) {
        byte[] sortKey = index.sortKeyOf(key, value);
        return sortKey == null ? null : new Indexed<>(index.order().read(ByteBuffer.wrap(sortKey)), key);
    }
}
