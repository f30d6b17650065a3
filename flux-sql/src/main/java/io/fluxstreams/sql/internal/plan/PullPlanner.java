package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Catalog;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.ExpressionCompiler;
import io.fluxstreams.sql.internal.function.FunctionKind;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.view.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Plans a query on one stored table. */
public final class PullPlanner {
    private final Query query;
    private final Source table;
    private final Context context;
    private final Inputs inputs;
    private final Function<Query, Step.Project> plain;

    /** The function plans a query that only filters and projects the table. */
    public PullPlanner(Query query, Catalog catalog, Context context, Function<Query, Step.Project> plain) {
        this.query = query;
        this.table = catalog.source(query.from().source());
        this.context = context;
        this.inputs = new Inputs(query, catalog, context);
        this.plain = plain;
    }

    /** The first thing in a query that only one in the topology can have, or null. */
    public static @Nullable String unsupported(Query query) {
        if (!query.with().isEmpty()
                || query.from().isSubquery()
                || contains(query.expressions(), Expression.Subquery.class::isInstance)) {
            return "WITH, UNION or subquery";
        } else if (!query.joins().isEmpty() || query.from().asOf() != null) {
            return "JOIN";
        } else if (query.qualify() != null || contains(query.expressions(), Expression.Over.class::isInstance)) {
            return "OVER or QUALIFY";
        }
        return query.window() != null ? "WINDOW" : query.partitionBy().isEmpty() ? null : "PARTITION BY";
    }

    /** Whether each row of the result comes from one row of the table, whatever the others are. */
    public static boolean isRowByRow(Query query, Context context) {
        return !aggregates(query, context)
                && !query.distinct()
                && query.orderBy().isEmpty()
                && query.offset() == 0;
    }

    /** The plan for a table that is stored under this key, and has these indexes. */
    public PullPlan plan(Key key, List<Index> indexes) {
        boolean aggregates = aggregates(query, context);
        PullScope scope = aggregates ? new PullScope(inputs, context, groupBy(), this::compile) : null;
        ExpressionCompiler afterGroups = scope == null ? null : new ExpressionCompiler(context, scope);
        List<SelectList.Item> items = new SelectList(query, inputs, false)
                .split(
                        List.of(),
                        struct -> (afterGroups == null
                                        ? compile(List.of(struct)).get(0)
                                        : afterGroups.compile(struct))
                                .type())
                .values();
        List<Expression> selected =
                new ArrayList<>(items.stream().map(SelectList.Item::expression).toList());
        List<PullPlan.Sort> order = new ArrayList<>();
        for (Query.Sort sort : query.orderBy()) {
            int column = position(sort.expression(), items, selected);
            order.add(new PullPlan.Sort(
                    column,
                    sort.descending(),
                    sort.nullsFirst(),
                    sort.expression().at()));
        }

        PullPlan.Grouping grouping = scope == null ? null : grouping(scope, selected);
        Step.Project input = project(scope == null ? selected : scope.read(), query.where());
        List<Compiled> columns = grouping == null ? input.columns() : grouping.columns();
        for (PullPlan.Sort sort : order) {
            SqlType type = columns.get(sort.column()).type();
            if (type.kind().isNested()) {
                throw sort.at().error("Values of " + type + " have no order. Sort by a part of them.");
            }
        }
        PullPlan.Access access = access(key, indexes, aggregates ? List.of() : byColumns(order, selected));
        return new PullPlan(
                access,
                input,
                grouping,
                query.distinct(),
                order,
                query.offset(),
                query.limit() == null ? Long.MAX_VALUE : query.limit(),
                new StructType(IntStream.range(0, items.size())
                        .mapToObj(i -> new Field(
                                items.get(i).name().text(), columns.get(i).type()))
                        .toList()),
                query.at());
    }

    private PullPlan.Access access(Key key, List<Index> indexes, List<Index.Part> order) {
        List<Row> keys = KeyLookups.keys(table, query.where(), context);
        if (keys != null) {
            return new PullPlan.Access(keys, null, null);
        }
        IndexScan index = IndexScan.best(indexes, query.where(), order, context);
        Selection<Object> range = KeyRanges.range(table, key, query.where(), context);
        return index != null && (index.narrows() || range == null)
                ? new PullPlan.Access(null, range, index)
                : new PullPlan.Access(null, range, null);
    }

    private PullPlan.Grouping grouping(PullScope scope, List<Expression> selected) {
        ExpressionCompiler compiler = new ExpressionCompiler(context, scope);
        List<Compiled> columns = selected.stream().map(compiler::compile).toList();
        for (Compiled column : columns) {
            if (column.type().equals(SqlType.NULL)) {
                throw column.at().error("The type of NULL cannot be told. Use CAST, as in CAST(NULL AS STRING).");
            }
        }
        Compiled having = query.having() == null ? null : compiler.condition(query.having(), "HAVING");
        return new PullPlan.Grouping(query.groupBy().size(), scope.calls(), having, columns, Step.rowOf(scope.types()));
    }

    /** GROUP BY can give an item's alias, or its number. */
    private List<Expression> groupBy() {
        List<Query.Item> items = query.items();
        return query.groupBy().stream()
                .map(group -> IntStream.range(0, items.size())
                        .filter(i -> items.get(i) instanceof Query.Selected item
                                && !contains(List.of(item.expression()), e -> context.isCall(e, FunctionKind.AGGREGATE))
                                && (Integer.valueOf(i + 1).equals(number(group))
                                        || (item.alias() != null
                                                && names(group, item.alias())
                                                && inputs.named(item.alias().text())
                                                        .isEmpty())))
                        .mapToObj(i -> ((Query.Selected) items.get(i)).expression())
                        .findFirst()
                        .orElse(group))
                .toList();
    }

    /** Where an item of ORDER BY is among the columns, to which it is added if it is not selected. */
    private int position(Expression sort, List<SelectList.Item> items, List<Expression> selected) {
        Integer number = number(sort);
        if (number != null) {
            if (number < 1 || number > items.size()) {
                throw sort.at().error("ORDER BY can give the number of a column, from 1 to " + items.size() + ".");
            }
            return number - 1;
        }
        for (int i = 0; i < items.size(); i++) {
            if (names(sort, items.get(i).name())) {
                return i;
            }
        }
        int position = selected.stream().map(inputs::form).toList().indexOf(inputs.form(sort));
        if (position >= 0) {
            return position;
        } else if (query.distinct()) {
            throw sort.at().error("With DISTINCT, ORDER BY can have only what is selected. Add this to SELECT.");
        }
        selected.add(sort);
        return selected.size() - 1;
    }

    /** The order as an index would have it, or nothing if it is not just of the table's columns. */
    private List<Index.Part> byColumns(List<PullPlan.Sort> order, List<Expression> selected) {
        List<Index.Part> parts = new ArrayList<>();
        for (PullPlan.Sort sort : order) {
            if (!(selected.get(sort.column()) instanceof Expression.Reference reference)) {
                return List.of();
            }
            Column column = inputs.resolve(reference).column();
            parts.add(new Index.Part(column, sort.descending(), sort.nullsFirst()));
        }
        return parts;
    }

    private List<Compiled> compile(List<Expression> expressions) {
        return expressions.isEmpty() ? List.of() : project(expressions, null).columns();
    }

    private Step.Project project(List<Expression> expressions, @Nullable Expression where) {
        List<Query.Item> items = new ArrayList<>();
        // A row needs a column, even if it is only counted.
        for (Expression expression :
                expressions.isEmpty() ? List.of(new Expression.Literal(1, query.at())) : expressions) {
            items.add(new Query.Selected(expression, new Name("#" + items.size(), expression.at())));
        }
        return plain.apply(Query.of(items, query.from(), where, query.at()));
    }

    private static boolean aggregates(Query query, Context context) {
        return !query.groupBy().isEmpty()
                || query.having() != null
                || contains(query.expressions(), expression -> context.isCall(expression, FunctionKind.AGGREGATE));
    }

    private static boolean contains(List<Expression> expressions, Predicate<Expression> wanted) {
        return expressions.stream().anyMatch(next -> wanted.test(next) || contains(next.operands(), wanted));
    }

    private static boolean names(Expression expression, Name name) {
        return expression instanceof Expression.Reference reference
                && reference.source() == null
                && reference.name().text().equals(name.text());
    }

    private static @Nullable Integer number(Expression expression) {
        return expression instanceof Expression.Literal literal && literal.value() instanceof Integer number
                ? number
                : null;
    }
}
