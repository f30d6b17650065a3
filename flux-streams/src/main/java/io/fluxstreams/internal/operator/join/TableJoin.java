package io.fluxstreams.internal.operator.join;

import io.fluxstreams.internal.operator.table.TableLookup;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** A table that is a function of two others, key by key, and so needs no store. */
public final class TableJoin<K, L, R, O> implements TableLookup.Factory<K, O> {
    final JoinKind kind;
    final TableLookup.Factory<K, L> left;
    final TableLookup.Factory<K, R> right;
    private final BiFunction<? super L, ? super R, ? extends O> joiner;

    public TableJoin(
            JoinKind kind,
            TableLookup.Factory<K, L> left,
            TableLookup.Factory<K, R> right,
            BiFunction<? super L, ? super R, ? extends O> joiner) {
        this.kind = kind;
        this.left = left;
        this.right = right;
        this.joiner = joiner;
    }

    @Override
    public TableLookup<K, O> open(OperatorContext context) {
        return lookup(left.open(context), right.open(context), (l, r) -> applyAgain(context, null, l, r));
    }

    @Override
    public TableLookup<K, O> openForStream(OperatorContext context) {
        return lookup(left.openForStream(context), right.openForStream(context), this::apply);
    }

    private TableLookup<K, O> lookup(TableLookup<K, L> lefts, TableLookup<K, R> rights, BiFunction<L, R, O> pairs) {
        return key -> {
            TableLookup.Found<L> l = lefts.get(key);
            TableLookup.Found<R> r = rights.get(key);
            O value = pairs.apply(l == null ? null : l.value(), r == null ? null : r.value());
            long timestamp = Math.max(l == null ? 0 : l.timestamp(), r == null ? 0 : r.timestamp());
            return value == null ? null : new TableLookup.Found<>(value, timestamp);
        };
    }

    /** Whether these two make a row of the join. */
    boolean hasRow(@Nullable L l, @Nullable R r) {
        return l != null ? r != null || kind.keepsLeft() : r != null && kind.keepsRight();
    }

    @Nullable
    O apply(@Nullable L l, @Nullable R r) {
        return hasRow(l, r) ? joiner.apply(l, r) : null;
    }

    /** For a pair of rows that the tables already had. One that fails goes to the error policy, and makes no row. */
    @Nullable
    O applyAgain(OperatorContext context, @Nullable StreamRecord<?, ?> cause, @Nullable L l, @Nullable R r) {
        try {
            return apply(l, r);
        } catch (Exception e) {
            context.failOldRow(cause, e);
            return null;
        }
    }
}
