package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Refuses the clock and chance where a table's row is computed again in order to take it back. */
final class VaryingCalls {
    /** These vary only without arguments. */
    private static final Set<String> NAMES = Set.of("RANDOM", "UUID", "UNIX_DATE", "UNIX_TIMESTAMP");

    private VaryingCalls() {}

    /** For the clauses that choose, match and group the rows of tables. */
    static void refuseInClauses(Query query) {
        List<Expression> parts = new ArrayList<>(query.groupBy());
        parts.addAll(Expression.conjuncts(query.where()));
        query.joins().forEach(join -> parts.add(join.condition()));
        parts.addAll(afterGrouping(query));
        refuse(parts);
    }

    /** For the clauses that choose among a stream's groups. The arguments of its aggregates are computed only once. */
    static void refuseOnGroups(Query query, List<Expression> aggregates) {
        List<Expression> parts = afterGrouping(query);
        if (query.distinct()) {
            parts.addAll(QueryPlanner.selected(query));
        }
        refuse(parts, Expression.find(aggregates, Expression.Call.class::isInstance));
    }

    static void refuse(List<Expression> expressions) {
        refuse(expressions, List.of());
    }

    static boolean varies(Expression.Call call) {
        return call.arguments().isEmpty() && NAMES.contains(call.function().text());
    }

    private static List<Expression> afterGrouping(Query query) {
        List<Expression> parts = new ArrayList<>(Expression.conjuncts(query.having()));
        parts.addAll(Expression.conjuncts(query.qualify()));
        query.orderBy().forEach(sort -> parts.add(sort.expression()));
        parts.addAll(Expression.find(QueryPlanner.selected(query), Expression.Over.class::isInstance));
        return parts;
    }

    private static void refuse(List<Expression> expressions, List<Expression> allowed) {
        for (Expression found : Expression.find(expressions, Expression.Call.class::isInstance)) {
            Expression.Call call = (Expression.Call) found;
            if (varies(call) && !allowed.contains(call)) {
                throw call.at()
                        .error(call.function().text()
                                + "() gives another value when a table's row is updated or deleted, so"
                                + " the old row could not be taken back. Select it as a column in a CREATE TABLE of its own, or"
                                + " use it in a pull query. To drop old rows, use EXPIRE_AFTER.");
            }
        }
    }
}
