package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Catalog;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.catalog.View;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.ExpressionCompiler;
import io.fluxstreams.sql.internal.expression.Scope;
import io.fluxstreams.sql.internal.function.FunctionKind;
import io.fluxstreams.sql.internal.plan.Inputs.Slot;
import io.fluxstreams.sql.internal.plan.Relation.KeyColumn;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans one SELECT, clause by clause. */
public final class QueryPlanner {
    private final Block block;
    private final Query query;
    private final Context context;
    private final Inputs inputs;
    private final @Nullable Purpose purpose;
    private final SelectList select;

    /** Where a query's rows go. */
    public enum Purpose {
        /** To a topic, with the key's columns in the key. */
        PERSISTENT,
        /** As {@link #PERSISTENT}, where DISTINCT and the first row by time should give a stream rather than a table. */
        PERSISTENT_STREAM,
        /** To a stream of the DSL, with all columns in the row. */
        PUSH,
        /** To a caller, from a table that is already stored. */
        LOOKUP
    }

    /** The last step, with the selected columns and what its key consists of. */
    private record Result(Step root, SelectList.Split split, List<KeyColumn> key) {}

    /** The function gives a source's partition count, if that is known. */
    public QueryPlanner(
            Query query,
            Purpose purpose,
            Catalog catalog,
            Context context,
            StateNames names,
            Function<Source, @Nullable Integer> partitions) {
        this(
                new Block(
                        new PlanningContext(catalog, context, partitions),
                        query,
                        names,
                        purpose == Purpose.PERSISTENT_STREAM),
                purpose);
    }

    /** For a SELECT inside another. */
    QueryPlanner(Block block) {
        this(block, null);
    }

    private QueryPlanner(Block block, @Nullable Purpose purpose) {
        this.block = block;
        this.query = block.query;
        this.context = block.context;
        this.inputs = block.inputs;
        this.purpose = purpose;
        this.select =
                new SelectList(query, inputs, purpose == Purpose.PERSISTENT || purpose == Purpose.PERSISTENT_STREAM);
    }

    /** Checks the query of a view. */
    public static View view(Query.Named definition, Catalog catalog, Context context) {
        PlanningContext planning = new PlanningContext(catalog, context, source -> null);
        Name name = definition.name();
        Query.From from = new Query.From(name, name, List.of(definition.query()), definition.columns(), null);
        Source shape = new Block(
                        planning, Query.of(List.of(), from, null, name.at()), new StateNames(name.text()), false)
                .inputs.source(name);
        Set<String> reads = new HashSet<>(planning.views);
        planning.sources.forEach(source -> reads.add(source.name()));
        return new View(definition, shape, Set.copyOf(reads));
    }

    public QueryPlan plan() {
        Result result = result(Map.of(), true);
        Step root = result.root;
        List<Column> columns = new ArrayList<>();
        for (int i = 0; i < result.split.keys().size(); i++) {
            columns.add(Column.of(
                    result.split.keys().get(i), known(root.key().type().field(i).type(), query.at()), Column.Role.KEY));
        }
        root.row().fields().forEach(field -> columns.add(Column.of(field.name(), field.type(), Column.Role.VALUE)));
        PlanningContext planning = block.planning;
        return new QueryPlan(
                root,
                columns,
                List.copyOf(planning.sources),
                isUnkeyed(),
                planning.beyondKsql || select.derivesKey(),
                List.copyOf(planning.warnings),
                block.fingerprint());
    }

    /** Plans a subquery, given the greatest values of its columns that the outer query lets through. */
    Nested nested(Map<String, Long> limits) {
        return nested(result(limits, true));
    }

    /** Plans an aggregation in which an outer query looks groups up. Its last step is that aggregation. */
    Nested probe() {
        return nested(result(Map.of(), false));
    }

    static List<Expression> selected(Query query) {
        return query.items().stream()
                .flatMap(item ->
                        item instanceof Query.Selected selected ? Stream.of(selected.expression()) : Stream.empty())
                .toList();
    }

    /** Whether a query's rows are groups. */
    static boolean aggregates(Block block) {
        return !block.query.groupBy().isEmpty()
                || !calls(block, afterGrouping(block.query), FunctionKind.AGGREGATE)
                        .isEmpty();
    }

    private Nested nested(Result result) {
        if (result.root.isTable()) {
            VaryingCalls.refuse(afterGrouping(query));
        }
        List<SelectList.Item> items = result.split.values();
        List<String> forms =
                items.stream().map(item -> inputs.form(item.expression())).toList();
        List<Nested.KeyPart> key = new ArrayList<>();
        for (KeyColumn column : result.key) {
            List<String> equal = column.expressions().stream().map(inputs::form).toList();
            key.add(new Nested.KeyPart(
                    IntStream.range(0, forms.size())
                            .filter(i -> equal.contains(forms.get(i)))
                            .boxed()
                            .toList(),
                    column.label()));
        }
        boolean timed = !result.root.isTable()
                && (query.window() == null || !query.window().processingTime());
        return new Nested(
                result.root,
                items.stream().map(item -> item.name().text()).toList(),
                key,
                IntStream.range(0, items.size())
                        .filter(i -> timed && inputs.isTime(items.get(i).expression()))
                        .findFirst()
                        .orElse(-1),
                StateNames.digest(
                        block.fingerprint()
                                + result.root.row()
                                + result.root.key().type()
                                + result.root.key().encoding(),
                        16));
    }

    /** With {@code evenIfEmpty}, an aggregate of all rows has its one row while there are none. */
    private Result result(Map<String, Long> limits, boolean evenIfEmpty) {
        boolean aggregates = aggregates(block);
        checkClauses(aggregates);
        Set<Slot> used = new HashSet<>();
        query.expressions().forEach(expression -> used.addAll(inputs.read(expression)));
        for (Query.Item item : query.items()) {
            if (item instanceof Query.Star star) {
                used.addAll(select.expand(star));
            }
        }
        JoinPlanner joins = new JoinPlanner(block, used, purpose == Purpose.LOOKUP);
        Relation rows = joins.plan();
        // A push query that only filters keeps no result.
        if (rows.step().isTable() && purpose != Purpose.LOOKUP && (purpose != Purpose.PUSH || aggregates)) {
            VaryingCalls.refuseInClauses(query);
            VaryingCalls.refuse(
                    query.distinct() ? selected(query) : calls(block, selected(query), FunctionKind.AGGREGATE));
        } else if (aggregates && purpose != Purpose.LOOKUP) {
            VaryingCalls.refuseOnGroups(query, calls(block, afterGrouping(query), FunctionKind.AGGREGATE));
        }
        if (query.window() != null && !aggregates) {
            rows = WindowClauses.assigned(block, rows, query.window());
        }
        rows = filter(rows, joins.where(), "WHERE");
        List<Expression> later = afterGrouping(query);
        if (aggregates) {
            List<Expression> grouped = new ArrayList<>(query.groupBy());
            grouped.addAll(calls(block, later, FunctionKind.AGGREGATE));
            rows = prepare(rows, grouped, List.of());
            Grouping grouping = new Grouping(block, rows, query.groupBy(), query.window(), context.isStandard());
            if (!(grouping.isTotal() && evenIfEmpty) && endsWithGroups(later)) {
                return aggregate(grouping, rows);
            }
            rows = filter(grouping.groups(later, rowChoice(rows), evenIfEmpty), query.having(), "HAVING");
        }
        List<Expression> shown = new ArrayList<>(selected(query));
        shown.addAll(query.partitionBy());
        shown.addAll(Expression.conjuncts(query.qualify()));
        if (query.limit() != null) {
            query.orderBy().forEach(sort -> shown.add(sort.expression()));
        }
        rows = new OverPlanner(block).add(prepare(rows, shown, List.of()), shown, rankLimits(limits));
        rows = explode(partition(filter(rows, query.qualify(), "QUALIFY")));
        if (query.distinct()) {
            rows = distinct(rows);
        }
        if (query.limit() != null && purpose != Purpose.LOOKUP) {
            rows = new OverPlanner(block).limit(rows, query.orderBy(), query.limit(), query.offset(), query.at());
        }
        return project(rows);
    }

    private void checkClauses(boolean aggregates) {
        if (!aggregates && query.having() != null) {
            throw query.having().at().error("HAVING needs a GROUP BY. To filter rows, use WHERE.");
        }
        if (!query.partitionBy().isEmpty() && aggregates) {
            throw query.partitionBy().get(0).at().error("GROUP BY already sets the key. Remove PARTITION BY.");
        }
        if (query.emit() == Query.Emit.FINAL && (query.window() == null || !aggregates)) {
            throw query.at()
                    .error("EMIT FINAL needs a WINDOW and an aggregation in the same SELECT, since only windows end.");
        }
        if (purpose != Purpose.LOOKUP
                && query.limit() != null
                && query.orderBy().isEmpty()) {
            throw query.at()
                    .error(
                            "A query that runs in the topology never ends. Remove LIMIT, or add ORDER BY for a live ranking.");
        }
        if (query.limit() == null
                && (query.offset() > 0 || (purpose != null && !query.orderBy().isEmpty()))) {
            throw query.at()
                    .error(
                            "The rows of a query that keeps running have no order. Add LIMIT for a live ranking, or remove ORDER BY and OFFSET.");
        }
        for (List<Expression> keys : List.of(query.groupBy(), query.partitionBy())) {
            Set<String> forms = new HashSet<>();
            for (Expression key : keys) {
                if (!forms.add(inputs.form(key))) {
                    throw key.at().error("This is already part of the key. Remove it.");
                }
            }
        }
    }

    private static List<Expression> afterGrouping(Query query) {
        List<Expression> all = new ArrayList<>(selected(query));
        all.addAll(Expression.conjuncts(query.having()));
        all.addAll(Expression.conjuncts(query.qualify()));
        query.orderBy().forEach(sort -> all.add(sort.expression()));
        return all;
    }

    private static List<Expression> calls(Block block, List<Expression> expressions, FunctionKind kind) {
        return Expression.find(expressions, expression -> block.context.isCall(expression, kind));
    }

    /** Whether HAVING and the selected columns are all that follows the aggregation. */
    private boolean endsWithGroups(List<Expression> later) {
        return !query.distinct()
                && query.qualify() == null
                && query.limit() == null
                && later.stream().allMatch(this::isPlain);
    }

    private boolean isPlain(Expression expression) {
        return context.isCall(expression, FunctionKind.AGGREGATE)
                || (!(expression instanceof Expression.Over || expression instanceof Expression.Subquery)
                        && expression.operands().stream().allMatch(this::isPlain));
    }

    /** The parts that need no subquery or call come first, so that fewer rows reach those. */
    private Relation filter(Relation input, @Nullable Expression condition, String clause) {
        if (condition == null) {
            return input;
        }
        List<Expression> parts = Expression.conjuncts(condition);
        Map<Boolean, List<Expression>> costly = parts.stream()
                .collect(Collectors.partitioningBy(
                        part -> !Expression.find(List.of(part), this::needsStep).isEmpty()));
        Expression last = Expression.all(costly.getOrDefault(true, List.of()));
        Relation rows = last == null
                ? input
                : prepare(filter(input, Expression.all(costly.getOrDefault(false, List.of())), clause), parts, parts);
        return rows.then(new Step.Filter(
                rows.step(), new ExpressionCompiler(context, rows).condition(last == null ? condition : last, clause)));
    }

    private boolean needsStep(Expression expression) {
        return expression instanceof Expression.Subquery || context.isCall(expression, FunctionKind.ASYNCHRONOUS);
    }

    /**
     * The relation with the values of the subqueries and asynchronous calls in some expressions at hand, innermost first.
     *
     * @param conditions those for which false and null come to the same
     */
    private Relation prepare(Relation input, List<Expression> expressions, List<Expression> conditions) {
        Relation rows = input;
        for (Expression expression : expressions) {
            if (purpose == Purpose.LOOKUP
                    || expression instanceof Expression.Lambda
                    || Expression.find(List.of(expression), this::needsStep).isEmpty()
                    || rows.computed(expression, List.of()) != null) {
                continue;
            }
            rows = prepare(rows, expression.operands(), List.of());
            if (expression instanceof Expression.Subquery subquery) {
                String form = inputs.form(subquery);
                boolean onlyTruth = conditions.contains(expression)
                        && Expression.find(
                                                query.expressions(),
                                                other -> other instanceof Expression.Subquery
                                                        && inputs.form(other).equals(form))
                                        .size()
                                == 1;
                rows = Subqueries.add(block, rows, subquery, onlyTruth);
            } else if (needsStep(expression) && !rows.step().isTable()) {
                int position = rows.width();
                rows = rows.then(new Step.Await(
                        rows.step(), new ExpressionCompiler(context, rows).call((Expression.Call) expression)));
                rows = rows.knowing(inputs.form(expression), rows.column(position, expression.at()));
            }
        }
        return rows;
    }

    /** The greatest rank that QUALIFY or an outer query lets through, by the canonical form of the function. */
    private Map<String, Long> rankLimits(Map<String, Long> ofColumns) {
        Map<String, Long> limits = RankLimits.of(
                Expression.conjuncts(query.qualify()),
                context,
                value -> value instanceof Expression.Over ? inputs.form(value) : null);
        for (Query.Item item : query.limit() == null ? query.items() : List.<Query.Item>of()) {
            if (item instanceof Query.Selected selected
                    && selected.alias() != null
                    && ofColumns.containsKey(selected.alias().text())) {
                limits.merge(
                        inputs.form(selected.expression()),
                        ofColumns.get(selected.alias().text()),
                        Math::min);
            }
        }
        return limits;
    }

    private Relation partition(Relation input) {
        List<Expression> keys = isUnkeyed() ? List.of() : query.partitionBy();
        if (query.partitionBy().isEmpty()) {
            return input;
        }
        if (input.step().isTable()) {
            throw query.partitionBy().get(0).at().error("A table keeps its primary key. To change it, use GROUP BY.");
        }
        List<Compiled> columns = block.compile(input, keys);
        Set<Integer> fromKey = IntStream.range(0, keys.size())
                .filter(i -> inputs.read(keys.get(i)).stream()
                        .allMatch(slot -> slot.column().role() == Column.Role.KEY))
                .boxed()
                .collect(Collectors.toSet());
        Key key =
                Key.computed(columns, keys.isEmpty() ? null : input.step().key().window());
        return input.then(new Step.Rekey(input.step(), columns, key, fromKey, false))
                .withKey(KeyColumn.each(keys));
    }

    private boolean isUnkeyed() {
        return query.partitionBy().size() == 1
                && query.partitionBy().get(0) instanceof Expression.Literal literal
                && literal.value() == null;
    }

    private Relation explode(Relation input) {
        Map<String, Compiled> lists = new LinkedHashMap<>();
        for (Expression call :
                input.step().isTable() ? List.<Expression>of() : calls(block, selected(query), FunctionKind.TABLE)) {
            lists.computeIfAbsent(
                    inputs.form(call), unused -> new ExpressionCompiler(context, input).call((Expression.Call) call));
        }
        Relation result =
                lists.isEmpty() ? input : input.then(new Step.Explode(input.step(), List.copyOf(lists.values())));
        int position = input.width();
        for (Map.Entry<String, Compiled> list : lists.entrySet()) {
            result = result.knowing(
                    list.getKey(), result.column(position++, list.getValue().at()));
        }
        return result;
    }

    private Relation distinct(Relation input) {
        Map<String, Expression> values = new LinkedHashMap<>();
        select.items(struct -> block.compile(input, struct).type()).stream()
                .map(SelectList.Item::expression)
                .filter(value -> context.constant(value) == null)
                .forEach(value -> values.putIfAbsent(inputs.form(value), value));
        List<Expression> groups = List.copyOf(values.values());
        if (block.prefersStream && !input.step().isTable()) {
            return new OverPlanner(block).firstOfEach(input, groups, query.at());
        }
        block.dependOn("distinct");
        return new Grouping(block, input, groups, null, true).groups(List.of(), rowChoice(input), false);
    }

    private Result project(Relation input) {
        SelectList.Split split =
                select.split(input.key(), struct -> block.compile(input, struct).type());
        List<Compiled> columns = compile(split, input);
        StructType row = row(split, columns);
        String store = block.names()
                .of(
                        "rows",
                        block.sourceNames(),
                        input.step().key().encoding(),
                        split.values().stream()
                                .map(item -> inputs.form(item.expression()))
                                .toList(),
                        row,
                        rowChoice(input));
        return new Result(new Step.Project(input.step(), columns, row, store), split, input.key());
    }

    private Result aggregate(Grouping grouping, Relation input) {
        SelectList.Split split = select.split(
                grouping.key(), struct -> block.compile(grouping, struct).type());
        List<Compiled> columns = compile(split, grouping);
        Compiled having = query.having() == null
                ? null
                : new ExpressionCompiler(context, grouping).condition(query.having(), "HAVING");
        List<String> choice = rowChoice(input);
        // Under another HAVING, the topic would keep the groups that only the earlier one let through.
        if (purpose != null && query.having() != null && query.window() == null) {
            choice.add("HAVING " + inputs.form(query.having()));
        }
        // Windows that have expired cannot be written again, so the topic would keep them in their earlier form.
        if (purpose != null && query.window() != null) {
            split.values().forEach(item -> choice.add(item.name().text() + " " + inputs.form(item.expression())));
            choice.add(query.having() == null ? "" : "HAVING " + inputs.form(query.having()));
            choice.add(query.emit() == Query.Emit.FINAL ? "FINAL" : "");
        }
        Relation groups = new Relation(
                inputs, grouping.step(having, columns, row(split, columns), choice), List.of(), grouping.key());
        Relation result = purpose == null ? grouping.flattened(groups) : groups;
        return new Result(result.step(), split, result.key());
    }

    /**
     * What decides which of a table's rows a store holds. If that changed under the store, rows would be taken back that
     * were never added, and others never. Nothing is taken back from a stream.
     */
    private List<String> rowChoice(Relation input) {
        List<String> parts = new ArrayList<>();
        if (input.step().isTable()) {
            query.joins().forEach(join -> parts.add(join.type() + " " + inputs.form(join.condition())));
            if (query.where() != null) {
                parts.add(inputs.form(query.where()));
            }
            if (input.grouped() != null && query.having() != null) {
                parts.add("HAVING " + inputs.form(query.having()));
            }
        }
        return parts;
    }

    /** A NULL is a STRING unless something tells its type. A function of nothing but nulls is a mistake. */
    private List<Compiled> compile(SelectList.Split split, Scope scope) {
        List<Expression> selected =
                split.values().stream().map(SelectList.Item::expression).toList();
        List<Compiled> columns = new ArrayList<>(block.compile(scope, selected));
        for (int i = 0; i < columns.size(); i++) {
            Compiled column = columns.get(i);
            if (isUnknown(column.type()) && !(selected.get(i) instanceof Expression.Call)) {
                columns.set(i, column.castTo(Coercions.replace(column.type(), SqlType.NULL, SqlType.STRING)));
            }
        }
        return columns;
    }

    private StructType row(SelectList.Split split, List<Compiled> columns) {
        return new StructType(IntStream.range(0, columns.size())
                .mapToObj(i -> new Field(
                        split.values().get(i).name().text(),
                        known(columns.get(i).type(), columns.get(i).at())))
                .toList());
    }

    /** In a subquery, a bare NULL may yet get its type from a UNION. */
    private boolean isUnknown(SqlType type) {
        return hasNull(type) && !(purpose == null && type.equals(SqlType.NULL));
    }

    private SqlType known(SqlType type, Span at) {
        Catalog.requireModest(type, at);
        if (isUnknown(type)) {
            throw at.error("The type of a column cannot be told from NULL or from nothing, and this one would be "
                    + type + ". Use CAST, as in CAST(NULL AS STRING).");
        }
        return type;
    }

    private static boolean hasNull(SqlType type) {
        return type.equals(SqlType.NULL) || Catalog.parts(type).anyMatch(QueryPlanner::hasNull);
    }
}
