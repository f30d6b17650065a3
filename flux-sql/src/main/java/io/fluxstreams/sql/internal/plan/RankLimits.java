package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Expression.Operator;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Query.JoinType;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.type.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds the conditions, such as {@code place <= 3}, by which only the first rows of a ranking need be worked out. */
final class RankLimits {
    private RankLimits() {}

    /** The greatest value that a query lets through, for the columns of something that it reads. */
    static Map<String, Long> ofColumns(Query query, Query.From from, Context context) {
        List<Expression> conditions = new ArrayList<>(Expression.conjuncts(query.where()));
        for (Query.Join join : query.joins()) {
            if (join.from().alias().equals(from.alias())
                    && (join.type() == JoinType.INNER || join.type() == JoinType.LEFT)) {
                conditions.addAll(Expression.conjuncts(join.condition()));
            }
        }
        return of(
                conditions,
                context,
                value -> (value instanceof Expression.Reference column
                                && (column.source() == null
                                        || column.source()
                                                .text()
                                                .equals(from.alias().text())))
                        ? column.name().text()
                        : null);
    }

    /** The greatest value that conditions let through, for each expression to which the function gives a name. */
    static Map<String, Long> of(
            List<Expression> conditions, Context context, Function<Expression, @Nullable String> naming) {
        Map<String, Long> limits = new HashMap<>();
        for (Expression condition : conditions) {
            if (!(condition instanceof Expression.Operation test)) {
                continue;
            }
            Operator operator = test.operator();
            for (int side = 0; side < 2 && side < test.operands().size(); side++) {
                boolean strict = operator == (side == 0 ? Operator.LESS : Operator.GREATER);
                boolean bounds = strict
                        || operator == Operator.EQUAL
                        || operator == (side == 0 ? Operator.LESS_OR_EQUAL : Operator.GREATER_OR_EQUAL)
                        || (side == 0 && operator == Operator.BETWEEN);
                String name = bounds ? naming.apply(test.operands().get(side)) : null;
                Context.Value most = name == null
                        ? null
                        : context.constant(
                                test.operands().get(side == 0 ? test.operands().size() - 1 : 0));
                if (name != null
                        && most != null
                        && most.value() instanceof Number number
                        && Coercions.widens(most.type(), SqlType.BIGINT)) {
                    limits.merge(name, Math.max(0, number.longValue()) - (strict ? 1 : 0), Math::min);
                }
            }
        }
        return limits;
    }
}
