package io.fluxstreams.internal.operator.table;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * A table that is a function of another, row by row, and so needs no store. The function gives null for no row. It runs
 * on old values too, and again on each lookup.
 */
public final class DerivedTable<K, V, R> {
    private final BiFunction<? super K, ? super V, ? extends R> function;
    private final boolean forwardsRedundantTombstones;

    /** With {@code forwardsRedundantTombstones}, a change is forwarded even if there is no row before or after it. */
    public DerivedTable(BiFunction<? super K, ? super V, ? extends R> function, boolean forwardsRedundantTombstones) {
        this.function = function;
        this.forwardsRedundantTombstones = forwardsRedundantTombstones;
    }

    public Operator<K, RowChange<V>> operator(OperatorContext context) {
        Downstream<K, RowChange<R>> downstream = context.downstream();
        return record -> {
            RowChange<V> change = Objects.requireNonNull(record.value());
            R before = RowChange.reapply(context, record, function, record.key(), change.before());
            R after = null;
            try {
                after = change.after() == null ? null : function.apply(record.key(), change.after());
            } catch (Exception e) {
                context.fail(record, Phase.PROCESSING, e);
                if (before == null) {
                    return;
                }
            }
            if (before != null || after != null || forwardsRedundantTombstones || change.restated()) {
                downstream.forward(record.withValue(new RowChange<>(before, after, change.restated())));
            }
        };
    }

    public TableLookup.Factory<K, R> lookup(TableLookup.Factory<K, V> parent) {
        return new TableLookup.Factory<>() {
            @Override
            public TableLookup<K, R> open(OperatorContext context) {
                return new Derived(
                        parent.open(context), (key, row) -> RowChange.reapply(context, null, function, key, row));
            }

            @Override
            public TableLookup<K, R> openForStream(OperatorContext context) {
                return new Derived(parent.openForStream(context), function);
            }

            @Override
            public VersionHistory.@Nullable Spec history() {
                return parent.history();
            }
        };
    }

    private final class Derived implements TableLookup<K, R> {
        private final TableLookup<K, V> rows;
        private final BiFunction<? super K, ? super V, ? extends R> derivation;

        Derived(TableLookup<K, V> rows, BiFunction<? super K, ? super V, ? extends R> derivation) {
            this.rows = rows;
            this.derivation = derivation;
        }

        @Override
        public @Nullable Found<R> get(K key) {
            return derive(key, rows.get(key));
        }

        @Override
        public @Nullable Found<R> asOf(K key, long timestamp) {
            return derive(key, rows.asOf(key, timestamp));
        }

        private @Nullable Found<R> derive(K key, @Nullable Found<V> row) {
            R value = row == null ? null : derivation.apply(key, row.value());
            return row == null || value == null ? null : new Found<>(value, row.timestamp());
        }
    }
}
