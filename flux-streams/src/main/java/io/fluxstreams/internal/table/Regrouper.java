package io.fluxstreams.internal.table;

import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import java.util.Objects;
import java.util.function.BiFunction;

/**
 * Gives a table's changes new keys. A row that stays in its group gives one change; one that moves is first taken out
 * of the old group and then put into the new.
 */
public final class Regrouper<K, V, G> implements Operator<K, Change<V>> {
    private final OperatorContext context;
    private final Downstream<G, Change<V>> downstream;
    private final BiFunction<? super K, ? super V, ? extends G> selector;

    public Regrouper(OperatorContext context, BiFunction<? super K, ? super V, ? extends G> selector) {
        this.context = context;
        this.downstream = context.downstream();
        this.selector = selector;
    }

    @Override
    public void accept(StreamRecord<K, Change<V>> record) {
        Change<V> change = Objects.requireNonNull(record.value());
        G from = change.before() == null ? null : selector.apply(record.key(), change.before());
        G to = change.after() == null ? null : selector.apply(record.key(), change.after());
        if (from != null && Objects.deepEquals(from, to)) {
            downstream.forward(record.withKey(to));
            return;
        }
        if (from != null) {
            downstream.forward(record.with(from, new Change<>(change.before(), null)));
        }
        if (to != null) {
            downstream.forward(record.with(to, new Change<>(null, change.after())));
        } else if (change.after() != null) {
            context.drop("null-key");
        }
    }
}
