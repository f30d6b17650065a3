package io.fluxstreams.internal.operator.table;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.operator.RepartitionWriter;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import java.util.Objects;
import org.apache.kafka.common.serialization.Serde;

/**
 * Writes a grouped table's changes to a repartition. Dropping an update would leave its old value in the group for good.
 * So one that cannot be written is sent as a removal and an addition, and a value that fails alone counts as absent.
 */
public final class ChangeSender<G, V> implements Operator<G, RowChange<V>> {
    private final OperatorContext context;
    private final RepartitionWriter<G, RowChange<V>> writer;

    public ChangeSender(OperatorContext context, Serde<G> keys, Serde<RowChange<V>> changes) {
        this.context = context;
        this.writer = new RepartitionWriter<>(context, keys, changes, false, false);
    }

    @Override
    public void accept(StreamRecord<G, RowChange<V>> record) {
        try {
            writer.accept(record);
        } catch (Exception e) {
            RowChange<V> change = Objects.requireNonNull(record.value());
            if (change.before() == null || change.after() == null) {
                throw e;
            }
            sendHalf(record.withValue(new RowChange<>(change.before(), null)));
            sendHalf(record.withValue(new RowChange<>(null, change.after())));
        }
    }

    private void sendHalf(StreamRecord<G, RowChange<V>> half) {
        try {
            writer.accept(half);
        } catch (Exception e) {
            context.fail(half, Phase.WRITING, e);
        }
    }
}
