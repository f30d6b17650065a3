package io.fluxstreams.internal.operator.join;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.join.ForeignKeyMessages.Action;
import io.fluxstreams.internal.operator.join.ForeignKeyMessages.Request;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import java.util.Arrays;
import java.util.Objects;

/** Turns the changes of a foreign-key join's left table into requests to the right rows that they refer to. */
public final class ForeignKeySubscriber<K, L, F> implements Operator<K, RowChange<L>> {
    private final OperatorContext context;
    private final Downstream<F, Request> downstream;
    private final ForeignKeyJoin<K, L, F, ?> join;
    private final TopicCodec<K> leftKeys;
    private final TopicCodec<F> rightKeys;

    public ForeignKeySubscriber(OperatorContext context, ForeignKeyJoin<K, L, F, ?> join) {
        this.context = context;
        this.downstream = context.downstream();
        this.join = join;
        this.leftKeys = join.leftKeyCodec(context);
        this.rightKeys = join.rightKeyCodec(context);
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
        if (from != null && (to == null || !Arrays.equals(rightKeys.write(from), rightKeys.write(to)))) {
            // In an inner join, the tombstone gets the greater timestamp of the pair. Only the right side knows that,
            // so it must respond.
            Action unsubscribe =
                    to == null && !join.kind().keepsLeft() ? Action.UNSUBSCRIBE_AND_ANSWER : Action.UNSUBSCRIBE;
            downstream.forward(record.with(from, new Request(unsubscribe, leftKey)));
        }
        if (to != null) {
            downstream.forward(record.with(to, new Request(Action.SUBSCRIBE, leftKey)));
        } else if (change.after() != null && !join.kind().keepsLeft()) {
            context.drop("null-key");
        }
    }
}
