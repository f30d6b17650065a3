package io.fluxstreams.internal.operator.table;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.operator.RepartitionWriter;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import java.util.Objects;
import org.apache.kafka.common.serialization.Serde;

/**
 * Writes the changes of index entries to a repartition. Where a row cannot be written and the error policy goes on, it
 * counts as absent: dropping the whole change would leave the row's old entry in place for good.
 */
public final class EntrySender<G, E> implements Operator<G, RowChange<IndexEntry<E>>> {
    private final OperatorContext context;
    private final RepartitionWriter<G, RowChange<IndexEntry<E>>> writer;

    public EntrySender(OperatorContext context, Serde<G> keys, Serde<RowChange<IndexEntry<E>>> changes) {
        this.context = context;
        this.writer = new RepartitionWriter<>(context, keys, changes, false, false);
    }

    @Override
    public void accept(StreamRecord<G, RowChange<IndexEntry<E>>> record) {
        try {
            writer.accept(record);
        } catch (Exception e) {
            context.fail(record, Phase.WRITING, e);
            RowChange<IndexEntry<E>> change = Objects.requireNonNull(record.value());
            IndexEntry<E> old = Objects.requireNonNull(change.before() != null ? change.before() : change.after());
            if (change.after() != null) {
                writer.accept(record.withValue(new RowChange<>(new IndexEntry<>(old.position(), null), null)));
            }
        }
    }
}
