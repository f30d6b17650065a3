package io.fluxstreams.internal.operator.join;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.KeyPlacement;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.RepartitionWriter.Addressed;
import io.fluxstreams.internal.operator.join.ForeignKeyMessages.Action;
import io.fluxstreams.internal.operator.join.ForeignKeyMessages.Request;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import java.util.Arrays;
import java.util.Objects;
import org.apache.kafka.common.header.internals.RecordHeaders;

/** Turns the changes of a foreign-key join's left table into requests to the right rows that they refer to. */
public final class ForeignKeySubscriber<K, L, F> implements Operator<K, RowChange<L>> {
    private final OperatorContext context;
    private final Downstream<F, Request> downstream;
    private final ForeignKeyJoin<K, L, F, ?> join;
    private final TopicCodec<K> leftKeys;
    private final TopicCodec<F> rightKeys;
    private final TopicCodec<K> responseKeys;
    private final int responsePartitions;
    private final int fillCount;

    public ForeignKeySubscriber(OperatorContext context, ForeignKeyJoin<K, L, F, ?> join) {
        this.context = context;
        this.downstream = context.downstream();
        this.join = join;
        this.fillCount = context.fillCount(join.name());
        this.leftKeys = join.leftKeyCodec(context);
        this.rightKeys = join.rightKeyCodec(context);
        this.responseKeys = TopicCodec.forKeys(join.leftKeys(), join.responseTopic(context));
        this.responsePartitions = context.partitionCount(join.responseTopic(context));
    }

    @Override
    public void accept(StreamRecord<K, RowChange<L>> record) {
        K key = Objects.requireNonNull(record.key());
        RowChange<L> change = Objects.requireNonNull(record.value());
        F from = RowChange.reapply(context, record, join.foreignKey(), key, change.before());
        F to = null;
        try {
            to = change.after() == null ? null : join.foreignKey().apply(key, change.after());
        } catch (Exception e) {
            context.fail(record, Phase.PROCESSING, e);
        }
        byte[] leftKey = leftKeys.write(key);
        int home = returnAddress(key);
        if (from != null && (to == null || !Arrays.equals(rightKeys.write(from), rightKeys.write(to)))) {
            // In an inner join, the tombstone gets the greater timestamp of the pair. Only the right side knows that,
            // so it must respond.
            Action unsubscribe =
                    to == null && !join.kind().keepsLeft() ? Action.UNSUBSCRIBE_AND_ANSWER : Action.UNSUBSCRIBE;
            downstream.forward(record.with(from, new Request(unsubscribe, leftKey, home, fillCount)));
        }
        if (to != null) {
            downstream.forward(record.with(to, new Request(Action.SUBSCRIBE, leftKey, home, fillCount)));
        } else if (change.after() != null && !join.kind().keepsLeft()) {
            context.drop("null-key");
        }
    }

    /** The left topic may have any partitioner. A row where Kafka's puts it needs no address, as 0.1.0 expects. */
    private int returnAddress(K key) {
        byte[] bytes = responseKeys.write(key, responseKeys.usesHeaders() ? new RecordHeaders() : null);
        return bytes != null && KeyPlacement.DEFAULT.partitionOf(bytes, responsePartitions) == context.partition()
                ? Addressed.BY_KEY
                : context.partition();
    }
}
