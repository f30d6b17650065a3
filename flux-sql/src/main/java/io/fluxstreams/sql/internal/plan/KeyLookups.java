package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Expression.Operation;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the few keys that a WHERE can be true for, so that a pull query need not scan its table. */
final class KeyLookups {
    private static final int MOST_KEYS = 1_000;

    private KeyLookups() {}

    /** All keys whose rows can meet the condition, or null if any might. The condition must still be applied. */
    static @Nullable List<Row> keys(Source table, @Nullable Expression where, Context context) {
        List<List<Object>> keys = List.of(List.of());
        for (Column column : table.columns(Column.Role.KEY)) {
            // Several doubles can equal one number, as 0.0 and -0.0 do.
            keys = column.type().equals(SqlType.DOUBLE) ? null : extend(keys, values(column, where, context));
            if (keys == null) {
                return null;
            }
        }
        return table.keyType().size() == 0
                ? null
                : keys.stream()
                        .map(key -> Row.of(table.keyType(), key.toArray()))
                        .toList();
    }

    /** Each list followed by each value, or null if the values are unknown or that would be too many. */
    static @Nullable List<List<Object>> extend(List<List<Object>> starts, @Nullable Set<Object> values) {
        if (values == null || (long) starts.size() * values.size() > MOST_KEYS) {
            return null;
        }
        return starts.stream()
                .flatMap(start -> values.stream()
                        .map(value ->
                                Stream.concat(start.stream(), Stream.of(value)).toList()))
                .toList();
    }

    /** All values that a column can have where the condition is true, or null if they are unknown. */
    static @Nullable Set<Object> values(Column column, @Nullable Expression condition, Context context) {
        if (!(condition instanceof Operation operation)) {
            return null;
        }
        List<Expression> operands = operation.operands();
        return switch (operation.operator()) {
            case AND ->
                operands.stream()
                        .map(term -> values(column, term, context))
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null);
            case OR -> union(operands, term -> values(column, term, context));
            case IN ->
                names(operands.get(0), column)
                        ? union(operands.subList(1, operands.size()), value -> constant(column, value, context))
                        : null;
            case EQUAL ->
                names(operands.get(0), column)
                        ? constant(column, operands.get(1), context)
                        : names(operands.get(1), column) ? constant(column, operands.get(0), context) : null;
            default -> null;
        };
    }

    private static @Nullable Set<Object> union(
            List<Expression> parts, Function<Expression, @Nullable Set<Object>> find) {
        Set<Object> all = new LinkedHashSet<>();
        for (Expression part : parts) {
            Set<Object> values = find.apply(part);
            if (values == null) {
                return null;
            }
            all.addAll(values);
        }
        return all;
    }

    static boolean names(Expression expression, Column column) {
        return expression instanceof Expression.Reference reference
                && reference.name().text().equals(column.name());
    }

    static @Nullable Set<Object> constant(Column column, Expression expression, Context context) {
        Context.Value constant = context.constant(expression);
        // Several exact numbers can equal one double.
        if (constant == null
                || (constant.type().equals(SqlType.DOUBLE) && !column.type().equals(SqlType.DOUBLE))) {
            return null;
        }
        try {
            Object value = Coercions.literal(constant.value(), column.type());
            return value == null ? Set.of() : Set.of(value instanceof Double number ? (Object) (number + 0.0) : value);
        } catch (IllegalArgumentException notOfThatType) {
            return null;
        }
    }
}
