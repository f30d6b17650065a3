package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Evaluator;
import io.fluxstreams.sql.internal.expression.ExpressionCompiler;
import io.fluxstreams.sql.internal.function.FunctionKind;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Expression.Operator;
import io.fluxstreams.sql.internal.syntax.Expression.Subquery;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Query.JoinType;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans one subquery in an expression. It is grouped by the values on which it depends on the outer row, and each outer
 * row looks its group up with a left join.
 */
final class Subqueries {
    private final Block block;
    private final Subquery subquery;
    private final Span at;

    /** Whether it is an aggregate of all its rows, and so always has one. */
    private final boolean total;

    /** The query whose rows are grouped, less its correlation. */
    private final Query rows;

    private final @Nullable Expression value;
    private final List<Match> matches = new ArrayList<>();

    /** The parts of its WHERE that read only the outer row. */
    private final List<Expression> guards = new ArrayList<>();

    private Relation relation;

    private record Match(Expression inner, String form, Expression outer) {}

    /** Columns of a group, and what they are for a group without rows. */
    private record Found(List<Compiled> columns, @Nullable Row otherwise) {}

    private Subqueries(Block block, Relation outer, Subquery subquery) {
        this.block = block;
        this.subquery = subquery;
        this.at = subquery.at();
        this.relation = outer;
        Query query = subquery.query();
        Block inner = block.inner(query);
        List<Expression> local = correlate(inner, query);
        boolean plain = query.groupBy().isEmpty()
                && query.having() == null
                && query.qualify() == null
                && query.window() == null
                && query.limit() == null
                && query.offset() == 0
                && Expression.find(
                                QueryPlanner.selected(query),
                                part -> part instanceof Expression.Over
                                        || part instanceof Subquery
                                        || block.context.isCall(part, FunctionKind.TABLE))
                        .isEmpty();
        boolean aggregates = QueryPlanner.aggregates(inner);
        boolean scalar = subquery.use() == Subquery.Use.VALUE;
        this.total = plain && aggregates && scalar;
        Expression only = subquery.use() == Subquery.Use.EXISTS ? null : onlyColumn(inner, query);
        if (total || (plain && !aggregates && !(scalar && query.distinct()))) {
            this.rows = select(query, List.of(), Expression.all(local), List.of());
            this.value = only;
        } else if (matches.isEmpty() && guards.isEmpty()) {
            Name name = new Name("SUBQUERY", at);
            Name column = new Name("SUBQUERY_VALUE", at);
            this.rows =
                    Query.of(List.of(), new Query.From(name, name, List.of(query), List.of(column), null), null, at);
            this.value = new Expression.Reference(null, column, at);
        } else {
            throw at.error(
                    "A subquery that reads the outer row cannot have GROUP BY, HAVING, WINDOW, OVER or LIMIT, nor an aggregate"
                            + " after IN or EXISTS. Put that part in a subquery of its FROM.");
        }
    }

    /**
     * The relation with a subquery's value at hand.
     *
     * @param onlyTruth whether false and null come to the same
     */
    static Relation add(Block block, Relation outer, Subquery subquery, boolean onlyTruth) {
        UnaryOperator<Relation> work = input -> {
            Subqueries planner = new Subqueries(block, input, subquery);
            Compiled result = switch (subquery.use()) {
                case EXISTS -> planner.exists(planner.matches);
                case IN -> planner.in(onlyTruth || !block.context.isStandard());
                case VALUE -> planner.value();
            };
            return planner.relation.knowing(block.inputs.form(subquery), result);
        };
        return outer.step().isTable() ? work.apply(outer) : outer.keepingKey(subquery.at(), work);
    }

    /** Sorts the parts of WHERE, and gives those that do not read the outer row. */
    private List<Expression> correlate(Block inner, Query query) {
        Predicate<Expression.Reference> isOuter =
                name -> inner.inputs.candidates(name).isEmpty()
                        && !block.inputs.candidates(name).isEmpty();
        Predicate<Expression> readsOuter = part -> shallow(inner, part).anyMatch(isOuter);
        Predicate<Expression> readsInner = part -> shallow(inner, part)
                .anyMatch(name -> !inner.inputs.candidates(name).isEmpty());
        List<Expression> local = new ArrayList<>();
        for (Expression part : Expression.conjuncts(query.where())) {
            if (!readsOuter.test(part)) {
                local.add(part);
            } else if (!readsInner.test(part)) {
                guards.add(part);
            } else if (part instanceof Expression.Operation test
                    && test.operator() == Operator.EQUAL
                    && test.operands().stream().noneMatch(readsOuter.and(readsInner))) {
                int outer = readsOuter.test(test.operands().get(0)) ? 0 : 1;
                Expression own = test.operands().get(1 - outer);
                matches.add(
                        new Match(own, inner.inputs.form(own), test.operands().get(outer)));
            } else {
                throw part.at()
                        .error(
                                "A subquery can be compared with the outer row only by =, as in a.id = b.id. Write this as a join.");
            }
        }
        for (Expression selected : QueryPlanner.selected(query)) {
            if (readsOuter.test(selected)) {
                throw selected.at().error("A subquery can read the outer row only in its WHERE. Move this out of it.");
            }
        }
        return local;
    }

    /** The names that an expression reads outside any further subquery. */
    private static Stream<Expression.Reference> shallow(Block inner, Expression expression) {
        List<Expression> own = Expression.find(List.of(expression), Expression.Reference.class::isInstance);
        return inner.inputs.references(expression).stream().filter(own::contains);
    }

    private Expression onlyColumn(Block inner, Query query) {
        List<Expression> columns = new ArrayList<>(QueryPlanner.selected(query));
        for (Query.Item item : query.items()) {
            if (item instanceof Query.Star star) {
                new SelectList(query, inner.inputs, false)
                        .expand(star)
                        .forEach(slot -> columns.add(slot.reference(star.at())));
            }
        }
        if (columns.size() != 1) {
            throw at.error("This subquery must select one column, but has " + columns.size() + ".");
        }
        return columns.get(0);
    }

    private Compiled exists(List<Match> by) {
        Compiled any = lookUp(by, List.of(hasMore(count(), new Expression.Literal(0, at))))
                .columns
                .get(0);
        return new Compiled(SqlType.BOOLEAN, any::holds, at);
    }

    private Compiled in(boolean twoValued) {
        Expression column = Objects.requireNonNull(value);
        Expression sought = subquery.operands().get(0);
        List<Match> by = new ArrayList<>(matches);
        by.add(new Match(column, block.inner(rows).inputs.form(column), sought));
        Compiled found = exists(by);
        if (twoValued) {
            return found;
        }
        List<Compiled> all = lookUp(
                        matches,
                        List.of(
                                hasMore(count(), new Expression.Literal(0, at)),
                                hasMore(count(), call("COUNT", column))))
                .columns;
        Compiled given = block.compile(relation, sought);
        return new Compiled(
                SqlType.BOOLEAN,
                frame -> {
                    if (found.holds(frame)) {
                        return true;
                    }
                    boolean unknown =
                            all.get(0).holds(frame) && (all.get(1).holds(frame) || given.evaluate(frame) == null);
                    return unknown ? null : Boolean.FALSE;
                },
                at);
    }

    private Compiled value() {
        Expression column = Objects.requireNonNull(value);
        Found found = lookUp(matches, List.of(total ? column : call("MAX", column), count()));
        Compiled result = found.columns.get(0);
        Compiled count = found.columns.get(1);
        Object otherwise = Objects.requireNonNull(found.otherwise).get(0);
        boolean many = total;
        Evaluator evaluator = frame -> {
            if (!(count.evaluate(frame) instanceof Long number)) {
                return otherwise;
            } else if (number > 1 && !many) {
                throw new IllegalArgumentException("The subquery has " + number + " rows, where one value is needed.");
            }
            return result.evaluate(frame);
        };
        return block.context.failures().guard(new Compiled(result.type(), evaluator, at));
    }

    private Found lookUp(List<Match> by, List<Expression> aggregates) {
        List<Expression> groupBy = new ArrayList<>();
        List<Expression> outer = new ArrayList<>();
        List<Expression> conditions = new ArrayList<>(guards);
        Map<String, Expression> earlier = new HashMap<>();
        for (Match match : by) {
            Expression same = earlier.putIfAbsent(match.form, match.outer);
            if (same != null) {
                conditions.add(new Expression.Operation(Operator.EQUAL, List.of(same, match.outer), match.outer.at()));
            } else {
                // A bare number in GROUP BY would be a position.
                boolean number =
                        match.inner instanceof Expression.Literal literal && literal.value() instanceof Integer;
                groupBy.add(
                        number ? new Expression.Operation(Operator.POSITIVE, List.of(match.inner), at) : match.inner);
                outer.add(match.outer);
            }
        }
        List<Query.Item> items = IntStream.range(0, aggregates.size())
                .<Query.Item>mapToObj(i -> new Query.Selected(aggregates.get(i), new Name("SUBQUERY_" + i, at)))
                .toList();
        Step.Aggregate groups = (Step.Aggregate)
                block.subquery(select(rows, items, rows.where(), groupBy)).step();
        Key key = groups.key();
        List<Compiled> values = new ArrayList<>(
                outer.isEmpty()
                        ? List.of(Key.constant(at))
                        : JoinValues.as(key.types(), block.compile(relation, outer)));
        Expression guard = Expression.all(conditions);
        if (guard != null) {
            values.set(
                    0,
                    JoinValues.onlyIf(
                            new ExpressionCompiler(block.context, relation).condition(guard, "WHERE"), values.get(0)));
        }
        Step left = relation.step();
        StructType row =
                Step.extended(left.row(), groups.row().fields().stream().map(Field::type));
        String store = block.store("subquery", left);
        // An update of the only group goes to every row of the table, so one that changes nothing is held back.
        Step right = (left.isTable() && outer.isEmpty()) ? new Step.Flatten(groups, key, store + "-changed") : groups;
        int first = relation.width();
        relation = relation.then(
                left.isTable()
                        ? new Step.Join(
                                left,
                                right,
                                JoinType.LEFT,
                                new Step.Matching.ByForeignKey(values),
                                null,
                                left.key(),
                                store,
                                row)
                        : new Step.Join(
                                new Step.Rekey(left, values, key, Set.of(), true),
                                right,
                                JoinType.LEFT,
                                new Step.Matching.ByKey(null),
                                null,
                                key,
                                store,
                                row));
        return new Found(
                IntStream.range(first, row.size())
                        .mapToObj(i -> relation.column(i, at))
                        .toList(),
                groups.ofNoRows());
    }

    private Expression count() {
        return new Expression.Call(new Name("COUNT", at), List.of(), true, at);
    }

    private Expression call(String function, Expression argument) {
        return new Expression.Call(new Name(function, at), List.of(argument), false, at);
    }

    private Expression hasMore(Expression first, Expression second) {
        return new Expression.Operation(Operator.GREATER, List.of(first, second), at);
    }

    /** Another SELECT from the sources of a query. */
    private static Query select(
            Query from, List<Query.Item> items, @Nullable Expression where, List<Expression> groupBy) {
        return new Query(
                from.with(),
                false,
                items,
                from.from(),
                from.joins(),
                null,
                where,
                groupBy,
                List.of(),
                null,
                null,
                List.of(),
                null,
                null,
                0,
                from.at());
    }
}
