package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Expression.Operation;
import io.fluxstreams.sql.internal.syntax.Expression.Operator;
import io.fluxstreams.sql.internal.value.Comparisons;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.view.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the range of a column that a WHERE can be true in, and the range of a store that holds such keys. */
public final class KeyRanges {
    private final Column column;
    private final Context context;
    private final List<Object> lows = new ArrayList<>();
    private final List<Object> highs = new ArrayList<>();

    /** The least and the greatest value, both included. Null leaves an end open. */
    public record Bounds(@Nullable Object low, @Nullable Object high) {
        static final Bounds NONE = new Bounds(null, null);

        public boolean any() {
            return low != null || high != null;
        }
    }

    private KeyRanges(Column column, Context context) {
        this.column = column;
        this.context = context;
    }

    static Bounds bounds(Column column, @Nullable Expression where, Context context) {
        KeyRanges ranges = new KeyRanges(column, context);
        ranges.collect(where);
        Object low = ranges.lows.stream().max(Comparisons.NATURAL).orElse(null);
        Object high = ranges.highs.stream().min(Comparisons.NATURAL).orElse(null);
        return new Bounds(low, low != null && high != null && Comparisons.NATURAL.compare(low, high) > 0 ? low : high);
    }

    /** The range of a table that is stored under this key, or null if any row might match. It may hold others too. */
    static @Nullable Selection<Object> range(Source table, Key key, @Nullable Expression where, Context context) {
        if (!key.isPlain() || table.keyType().size() != 1) {
            return null;
        }
        Bounds bounds = bounds(table.columns(Column.Role.KEY).get(0), where, context);
        return selection(table, inStoreOrder(bounds.low), inStoreOrder(bounds.high));
    }

    private void collect(@Nullable Expression condition) {
        if (!(condition instanceof Operation operation)) {
            return;
        }
        List<Expression> operands = operation.operands();
        Operator operator = operation.operator();
        if (operator == Operator.AND) {
            operands.forEach(this::collect);
        } else if (operator == Operator.LESS || operator == Operator.LESS_OR_EQUAL) {
            ordered(operands.get(0), operands.get(1));
        } else if (operator == Operator.GREATER || operator == Operator.GREATER_OR_EQUAL) {
            ordered(operands.get(1), operands.get(0));
        } else if (operator == Operator.BETWEEN) {
            ordered(operands.get(1), operands.get(0));
            ordered(operands.get(0), operands.get(2));
        }
    }

    private void ordered(Expression lower, Expression higher) {
        if (KeyLookups.names(lower, column)) {
            add(higher, highs);
        } else if (KeyLookups.names(higher, column)) {
            add(lower, lows);
        }
    }

    private void add(Expression bound, List<Object> bounds) {
        Set<Object> values = KeyLookups.constant(column, bound, context);
        bounds.addAll(values == null ? Set.of() : values);
    }

    /** From the surrogates on, UTF-8 has another order than Java's strings. */
    private static @Nullable Object inStoreOrder(@Nullable Object bound) {
        return bound instanceof String text && text.chars().anyMatch(c -> c >= Character.MIN_SURROGATE) ? null : bound;
    }

    private static @Nullable Selection<Object> selection(Source table, @Nullable Object low, @Nullable Object high) {
        if (low instanceof String || high instanceof String) {
            return between(table, low, high == null ? null : high + "\0");
        }
        // In a store the negative numbers follow the others, so a range that spans zero is not in one piece.
        Object least = low instanceof Integer || high instanceof Integer
                ? (Object) Integer.MIN_VALUE
                : (Object) Long.MIN_VALUE;
        if (low instanceof Number from && from.longValue() >= 0) {
            return between(table, low, high == null ? least : next(high));
        }
        if (high instanceof Number to && to.longValue() < 0) {
            return between(table, low == null ? least : low, to.longValue() == -1 ? null : next(high));
        }
        return null;
    }

    /** After the greatest number comes the least, as in the store. */
    private static Object next(Object number) {
        return number instanceof Integer small ? (Object) (small + 1) : (Object) ((Long) number + 1);
    }

    private static Selection<Object> between(Source table, @Nullable Object from, @Nullable Object to) {
        return Selection.range(
                from == null ? null : Row.of(table.keyType(), from), to == null ? null : Row.of(table.keyType(), to));
    }
}
