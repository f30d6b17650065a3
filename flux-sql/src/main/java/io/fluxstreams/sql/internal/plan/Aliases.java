package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Query;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts the expressions of a SELECT where later clauses name them by alias or by position. ORDER BY and QUALIFY always can;
 * GROUP BY and HAVING can in standard SQL, since in ksqlDB {@code GROUP BY 1} is one group.
 */
final class Aliases {
    private final Query query;
    private final Inputs inputs;
    private final Map<String, Expression> named = new HashMap<>();

    private Aliases(Query query, Inputs inputs) {
        this.query = query;
        this.inputs = inputs;
        for (Query.Item item : query.items()) {
            if (item instanceof Query.Selected selected && selected.alias() != null) {
                named.putIfAbsent(selected.alias().text(), selected.expression());
            }
        }
    }

    static Query resolve(Query query, Inputs inputs, Context context) {
        Aliases aliases = new Aliases(query, inputs);
        boolean standard = context.isStandard();
        return new Query(
                query.with(),
                query.distinct(),
                query.items(),
                query.from(),
                query.joins(),
                query.window(),
                query.where(),
                standard
                        ? query.groupBy().stream()
                                .map(group -> aliases.replace(aliases.positioned(group), group))
                                .toList()
                        : query.groupBy(),
                query.partitionBy(),
                (standard && query.having() != null) ? aliases.replace(query.having()) : query.having(),
                query.qualify() == null ? null : aliases.replace(query.qualify()),
                query.orderBy().stream()
                        .map(sort ->
                                new Query.Sort(aliases.sorted(sort.expression()), sort.descending(), sort.nullsFirst()))
                        .toList(),
                query.emit(),
                query.limit(),
                query.offset(),
                query.at());
    }

    /** A name that stands alone in ORDER BY means a selected column before it means a source's. */
    private Expression sorted(Expression expression) {
        if (expression instanceof Expression.Reference reference && reference.source() == null) {
            Expression alias = named.get(reference.name().text());
            if (alias != null) {
                return alias;
            }
            List<Expression> same = selected().stream()
                    .filter(item -> item instanceof Expression.Reference other
                            && other.name().text().equals(reference.name().text()))
                    .toList();
            return same.size() == 1 ? same.get(0) : expression;
        }
        return replace(positioned(expression), expression);
    }

    private @Nullable Expression positioned(Expression expression) {
        if (!(expression instanceof Expression.Literal literal && literal.value() instanceof Integer position)) {
            return null;
        }
        List<Expression> selected = selected();
        if (position < 1 || position > selected.size()) {
            throw expression
                    .at()
                    .error("A number here is the position of a selected column, from 1 to " + selected.size() + ".");
        }
        return selected.get(position - 1);
    }

    private List<Expression> selected() {
        SelectList select = new SelectList(query, inputs, false);
        return query.items().stream()
                .flatMap(item -> item instanceof Query.Star star
                        ? select.expand(star).stream().<Expression>map(slot -> slot.reference(star.at()))
                        : Stream.of(((Query.Selected) item).expression()))
                .toList();
    }

    private Expression replace(@Nullable Expression known, Expression otherwise) {
        return known != null ? known : replace(otherwise);
    }

    private Expression replace(Expression expression) {
        if (expression instanceof Expression.Reference reference) {
            return (reference.source() == null && inputs.candidates(reference).isEmpty())
                    ? named.getOrDefault(reference.name().text(), expression)
                    : expression;
        } else if (expression instanceof Expression.Operation operation) {
            return new Expression.Operation(operation.operator(), replace(operation.operands()), operation.at());
        } else if (expression instanceof Expression.Cast cast) {
            return new Expression.Cast(replace(cast.operand()), cast.type(), cast.at());
        } else if (expression instanceof Expression.Call call) {
            return new Expression.Call(
                    call.function(), replace(call.arguments()), call.star(), call.distinct(), call.filter(), call.at());
        } else if (expression instanceof Expression.Over over) {
            List<Query.Sort> order = over.orderBy().stream()
                    .map(sort -> new Query.Sort(replace(sort.expression()), sort.descending(), sort.nullsFirst()))
                    .toList();
            return new Expression.Over(
                    over.call(), replace(over.partitionBy()), order, over.bounds(), over.grace(), over.at());
        }
        return expression;
    }

    private List<Expression> replace(List<Expression> expressions) {
        return expressions.stream().map(this::replace).toList();
    }
}
