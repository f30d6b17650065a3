package io.fluxstreams.internal.operator.table;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Gives a table's changes new keys. A row that stays in its group gives one change; one that moves is first taken out
 * of the old group and then put into the new.
 */
public final class Regrouper<K, V, G> implements Operator<K, RowChange<V>> {
    private final OperatorContext context;
    private final Downstream<G, RowChange<V>> downstream;
    private final BiFunction<? super K, ? super V, ? extends G> selector;

    public Regrouper(OperatorContext context, BiFunction<? super K, ? super V, ? extends G> selector) {
        this.context = context;
        this.downstream = context.downstream();
        this.selector = selector;
    }

    @Override
    public void accept(StreamRecord<K, RowChange<V>> record) {
        RowChange<V> change = Objects.requireNonNull(record.value());
        G from = RowChange.reapply(context, record, selector, record.key(), change.before());
        G to = select(record, change.after());
        if (from != null && Objects.deepEquals(from, to)) {
            downstream.forward(record.withKey(to));
            return;
        }
        if (from != null) {
            downstream.forward(record.with(from, new RowChange<>(change.before(), null)));
        }
        if (to != null) {
            downstream.forward(record.with(to, new RowChange<>(null, change.after())));
        }
    }

    private @Nullable G select(StreamRecord<K, ?> record, @Nullable V value) {
        if (value == null) {
            return null;
        }
        try {
            G group = selector.apply(record.key(), value);
            if (group == null) {
                context.drop("null-key");
            }
            return group;
        } catch (Exception e) {
            context.fail(record, Phase.PROCESSING, e);
            return null;
        }
    }
}
