package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.Evaluator;
import io.fluxstreams.sql.internal.function.AggregateForms;
import io.fluxstreams.sql.internal.function.BoundAggregate;
import io.fluxstreams.sql.internal.function.FunctionKind;
import io.fluxstreams.sql.internal.plan.Analytic.Rank;
import io.fluxstreams.sql.internal.plan.Relation.KeyColumn;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Expression.Bounds;
import io.fluxstreams.sql.internal.syntax.Expression.Over;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.internal.value.Conversion;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Plans functions with OVER. On a table they follow every change. On a stream they either look back from each record, and
 * give a stream, or keep the first rows of a ranking, and give a table.
 */
final class OverPlanner {
    /** The most rows of a ranking, and of a stream's frame. They are kept as one record. */
    static final int MOST_ROWS = 10_000;

    private static final Set<String> SHIFTS = Set.of("LAG", "LEAD");
    private static final Set<String> PICKS = Set.of("LAG", "LEAD", "FIRST_VALUE", "LAST_VALUE");

    private final Block block;

    OverPlanner(Block block) {
        this.block = block;
    }

    /**
     * The relation with the values of all such functions in some expressions at hand.
     *
     * @param limits the greatest rank that is wanted, by a function's canonical form
     */
    Relation add(Relation input, List<Expression> expressions, Map<String, Long> limits) {
        Map<String, Map<String, Over>> bySpecification = new LinkedHashMap<>();
        for (Expression found : Expression.find(expressions, Over.class::isInstance)) {
            Over over = (Over) found;
            String specification = Arrays.asList(
                            over.partitionBy().stream().map(block.inputs::form).toList(),
                            over.orderBy().stream()
                                    .map(sort -> block.inputs.form(sort.expression()))
                                    .toList(),
                            Inputs.directions(over.orderBy()),
                            over.grace())
                    .toString();
            bySpecification
                    .computeIfAbsent(specification, unused -> new LinkedHashMap<>())
                    .putIfAbsent(block.inputs.form(over), over);
        }
        Relation result = input;
        List<Over> ranked = List.of();
        Step.Top top = null;
        for (Map<String, Over> each : bySpecification.values()) {
            List<Over> functions = List.copyOf(each.values());
            Step.Top first = top == null ? top(functions, limits) : null;
            if (first != null
                    && !(block.prefersStream
                            && !input.step().isTable()
                            && functions.stream().allMatch(this::canRun))) {
                // The rows that it leaves out still count for the other functions, so it comes last.
                ranked = functions;
                top = first;
            } else {
                result = result.step().isTable() ? ordered(result, functions, null) : running(result, functions);
            }
        }
        return top == null ? result : ordered(result, ranked, top);
    }

    /** ORDER BY with LIMIT and OFFSET. */
    Relation limit(Relation input, List<Query.Sort> order, long limit, long offset, Span at) {
        if (limit > MOST_ROWS || offset > MOST_ROWS - limit) {
            throw at.error("A live ranking can have at most " + MOST_ROWS
                    + " rows, with those of OFFSET. To page through more, use" + " CREATE INDEX and a pull query.");
        }
        Over position = new Over(
                new Expression.Call(new Name("ROW_NUMBER", at), List.of(), false, at),
                List.of(),
                order,
                null,
                null,
                at);
        Relation ranked =
                ordered(input, List.of(position), new Step.Top(Rank.ROW_NUMBER, (int) Math.max(1, limit + offset)));
        Compiled number = block.compile(ranked, position);
        return (offset == 0 && limit > 0)
                ? ranked
                : ranked.then(new Step.Filter(
                        ranked.step(),
                        new Compiled(
                                SqlType.BOOLEAN,
                                frame -> limit > 0 && number.evaluate(frame) instanceof Long n && n > offset,
                                at)));
    }

    /** The first record of a stream with each combination of values. */
    Relation firstOfEach(Relation input, List<Expression> values, Span at) {
        Over number = new Over(
                new Expression.Call(new Name("ROW_NUMBER", at), List.of(), false, at),
                values,
                List.of(),
                null,
                null,
                at);
        Relation numbered = running(input, List.of(number));
        Compiled count = block.compile(numbered, number);
        return numbered.then(new Step.Filter(
                numbered.step(),
                new Compiled(SqlType.BOOLEAN, frame -> Objects.equals(count.evaluate(frame), 1L), at)));
    }

    private Step.@Nullable Top top(List<Over> functions, Map<String, Long> limits) {
        Step.Top top = null;
        for (Over over : functions) {
            Rank rank = rank(over);
            Long most = limits.get(block.inputs.form(over));
            if (rank == null) {
                return null;
            } else if (most != null && most <= MOST_ROWS && top == null) {
                top = new Step.Top(rank, (int) Math.max(1, most));
            }
        }
        return top;
    }

    private Relation ordered(Relation input, List<Over> functions, Step.@Nullable Top top) {
        Over first = functions.get(0);
        if (first.grace() != null) {
            throw first.at().error("This gives a table, which a row that comes late corrects. Remove GRACE PERIOD.");
        }
        List<Compiled> partition = partition(input, first);
        Key groups = Key.of(
                partition.stream().map(Compiled::type).toList(),
                !first.partitionBy().isEmpty());
        List<Step.Order> order = new ArrayList<>();
        for (Query.Sort sort : first.orderBy()) {
            Compiled value = block.compile(input, sort.expression());
            if (value.type().kind().isNested()) {
                throw value.at().error("Values of " + value.type() + " have no order. Order by their parts.");
            }
            order.add(new Step.Order(value, sort.descending(), sort.nullsFirst()));
        }
        List<Analytic> analytics = new ArrayList<>();
        for (Over over : functions) {
            Rank rank = rank(over);
            analytics.add(
                    rank != null ? rank : new Analytic.Framed(call(input, over, 0), checked(bounds(over), order)));
        }
        Step rows = input.step();
        Step.Identity identity = rows.isTable() ? Step.Identity.ROW : Step.Identity.POSITION;
        Key key = rows.key();
        List<KeyColumn> columns = input.key();
        if (new Step.Top(Rank.ROW_NUMBER, 1).equals(top) && !first.partitionBy().isEmpty()) {
            identity = Step.Identity.PARTITION;
            key = groups;
            columns = KeyColumn.each(first.partitionBy());
        } else if (!rows.isTable()) {
            List<SqlType> types = new ArrayList<>(first.partitionBy().isEmpty() ? List.of() : groups.types());
            types.add(SqlType.BIGINT);
            key = Key.of(types, groups.nullable());
            columns = new ArrayList<>(KeyColumn.each(first.partitionBy()));
            columns.add(new KeyColumn(
                    functions.stream()
                            .filter(over -> rank(over) == Rank.ROW_NUMBER)
                            .map(Expression.class::cast)
                            .toList(),
                    "POSITION"));
        }
        Step insertions = top == null ? null : insertions(rows);
        block.dependOn(String.valueOf(top));
        String store = block.store(top == null ? "over" : insertions == null ? "top" : "first", rows);
        rows = insertions == null ? rows : insertions;
        Relation result = input.then(
                        new Step.Over(rows, partition, groups, order, analytics, top, identity, key, store))
                .withKey(columns);
        for (int i = 0; i < functions.size(); i++) {
            result = withValue(
                    result,
                    functions.get(i),
                    result.column(input.width() + i, functions.get(i).at()));
        }
        return result;
    }

    /**
     * The rows of a table as a stream, if they never change or go, and otherwise null. A ranking of those can forget a row
     * that has fallen out of it.
     */
    private static @Nullable Step insertions(Step table) {
        if (table instanceof Step.Flatten flatten && flatten.input() instanceof Step.Aggregate groups) {
            Windows windows = groups.windows();
            return (windows != null && windows.givesFinalResults()) ? new Step.Finals(groups, flatten.key()) : null;
        }
        Step input = table instanceof Step.Unary unary ? insertions(unary.input()) : null;
        if (input == null) {
            return null;
        } else if (table instanceof Step.Read read) {
            return new Step.Read(input, read.shape(), read.columns());
        } else if (table instanceof Step.Project project) {
            return new Step.Project(input, project.columns(), project.row(), project.store());
        }
        return table instanceof Step.Filter filter ? new Step.Filter(input, filter.condition()) : null;
    }

    private Relation running(Relation input, List<Over> functions) {
        Map<Long, List<Over>> byReach = new LinkedHashMap<>();
        for (Over over : functions) {
            if (!canRun(over)) {
                throw over.at()
                        .error(
                                rank(over) != null
                                        ? "A stream's rows can be ranked only with a limit of up to " + MOST_ROWS
                                                + ", as in QUALIFY place <= 10, or by ROW_NUMBER"
                                                + " in the order of ROWTIME. Otherwise each new row could change all results."
                                        : "On a stream, OVER can only look back: ORDER BY ROWTIME, and rows that end with the current one or up to "
                                                + MOST_ROWS
                                                + " before it. For anything else, read the topic as a table.");
            }
            Bounds bounds = bounds(over);
            byReach.computeIfAbsent(
                            (bounds.range() && rank(over) == null) ? bounds.from() : Long.MIN_VALUE,
                            unused -> new ArrayList<>())
                    .add(over);
        }
        return input.keepingKey(functions.get(0).at(), given -> {
            Relation result = given;
            for (Map.Entry<Long, List<Over>> each : byReach.entrySet()) {
                result = running(
                        result,
                        each.getValue(),
                        each.getKey() == Long.MIN_VALUE ? null : Duration.ofMillis(-each.getKey()));
            }
            return result;
        });
    }

    private Relation running(Relation input, List<Over> functions, @Nullable Duration trailing) {
        AggregateCalls binder = new AggregateCalls(block, input);
        List<Step.Call> calls = new ArrayList<>();
        for (Over over : functions) {
            Step.Call call =
                    rank(over) != null ? binder.count(null, calls.size(), over.at()) : call(input, over, calls.size());
            Bounds bounds = bounds(over);
            if (rank(over) == null && !bounds.range() && bounds.from() != Long.MIN_VALUE) {
                StructType arguments =
                        Step.rowOf(call.arguments().stream().map(Compiled::type).toList());
                BoundAggregate recent =
                        AggregateForms.lastRows(call.function(), arguments, (int) -bounds.from(), (int) -bounds.to());
                call = binder.of(recent, call.arguments(), null, calls.size(), over.at());
            }
            calls.add(call);
        }
        List<Compiled> partition = partition(input, functions.get(0));
        Key key = Key.of(partition.stream().map(Compiled::type).toList(), true);
        Relation result = input.then(new Step.Running(
                input.step(),
                partition,
                calls,
                trailing,
                functions.get(0).grace(),
                key,
                block.store("running", input.step())));
        Evaluator results = new Evaluator.Column(input.width());
        for (int i = 0; i < calls.size(); i++) {
            int field = i;
            Evaluator value = frame -> results.evaluate(frame) instanceof Row row ? row.get(field) : null;
            result = withValue(
                    result,
                    functions.get(i),
                    new Compiled(
                            calls.get(i).function().type(),
                            value,
                            functions.get(i).at()));
        }
        return result;
    }

    /** Whether each record of a stream can get its value at once. Without ORDER BY, the order is that of arrival. */
    private boolean canRun(Over over) {
        List<Query.Sort> order = over.orderBy();
        boolean byTime = order.size() == 1
                && !order.get(0).descending()
                && block.inputs.isTime(order.get(0).expression());
        if (!order.isEmpty() && !byTime) {
            return false;
        } else if (rank(over) != null) {
            return rank(over) == Rank.ROW_NUMBER;
        }
        Bounds bounds = bounds(over);
        if (bounds.range()) {
            return byTime && bounds.to() == 0 && bounds.from() < 0;
        }
        return bounds.from() == Long.MIN_VALUE ? bounds.to() == 0 : (bounds.to() <= 0 && bounds.from() >= -MOST_ROWS);
    }

    private List<Compiled> partition(Relation input, Over over) {
        return over.partitionBy().isEmpty()
                ? List.of(Key.constant(over.at()))
                : block.compile(input, over.partitionBy());
    }

    private static @Nullable Rank rank(Over over) {
        Expression.Call call = over.call();
        for (Rank rank : Rank.values()) {
            if (rank.name().equals(call.function().text())) {
                if (!call.operands().isEmpty() || call.star()) {
                    throw over.at().error(rank + " takes no arguments.");
                }
                return rank;
            }
        }
        return null;
    }

    private Step.Call call(Relation input, Over over, int position) {
        Expression.Call call = over.call();
        String name = call.function().text();
        AggregateCalls binder = new AggregateCalls(block, input);
        if (PICKS.contains(name)) {
            int count = call.arguments().size();
            if (count == 0 || count > (SHIFTS.contains(name) ? 3 : 1) || call.distinct() || call.filter() != null) {
                throw over.at()
                        .error(name + " takes "
                                + (SHIFTS.contains(name)
                                        ? "a value, and perhaps a number of rows and a default."
                                        : "one value."));
            }
            Compiled value = block.compile(input, call.arguments().get(0));
            return binder.of(
                    AggregateForms.pick(value.type(), !name.equals("FIRST_VALUE")),
                    List.of(value),
                    null,
                    position,
                    over.at());
        }
        if (!block.context.isCall(call, FunctionKind.AGGREGATE)) {
            throw call.function()
                    .at()
                    .error(
                            "OVER goes with an aggregate, ROW_NUMBER, RANK, DENSE_RANK, LAG, LEAD, FIRST_VALUE or LAST_VALUE, and "
                                    + call.function() + " is none of these.");
        }
        return binder.bind(call, position);
    }

    /** LAG and LEAD pick the value of a frame of one row. */
    private Bounds bounds(Over over) {
        List<Expression> arguments = over.call().arguments();
        String name = over.call().function().text();
        if (SHIFTS.contains(name)) {
            Context.Value given = arguments.size() < 2
                    ? new Context.Value(SqlType.INTEGER, 1)
                    : block.context.constant(arguments.get(1));
            if (given == null || !(given.value() instanceof Integer rows) || rows < 0) {
                throw arguments.get(1).at().error("The number of rows must be a literal, 0 or more.");
            }
            long distance = name.equals("LAG") ? -rows : rows;
            return new Bounds(false, distance, distance, over.at());
        }
        Bounds bounds = over.bounds();
        if (bounds != null
                && (bounds.from() > bounds.to() || bounds.from() == Long.MAX_VALUE || bounds.to() == Long.MIN_VALUE)) {
            throw bounds.at().error("These rows would end before they begin. Swap the bounds.");
        }
        return bounds != null ? bounds : new Bounds(true, Long.MIN_VALUE, 0, over.at());
    }

    private static Bounds checked(Bounds bounds, List<Step.Order> order) {
        boolean measures = (bounds.from() != Long.MIN_VALUE && bounds.from() != 0)
                || (bounds.to() != Long.MAX_VALUE && bounds.to() != 0);
        if (bounds.range()
                && measures
                && !(order.size() == 1
                        && Set.of(SqlType.INTEGER, SqlType.BIGINT, SqlType.TIMESTAMP)
                                .contains(order.get(0).value().type()))) {
            throw bounds.at().error("RANGE with a distance needs ORDER BY one INT, BIGINT or TIMESTAMP.");
        }
        return bounds;
    }

    /** A picked value comes in a struct, so that a missing row differs from a null. */
    private Relation withValue(Relation relation, Over over, Compiled column) {
        Compiled value = column;
        List<Expression> arguments = over.call().arguments();
        if (PICKS.contains(over.call().function().text())) {
            SqlType picked = ((StructType) column.type()).field(0).type();
            Compiled given = block.compile(
                    relation, arguments.size() < 3 ? new Expression.Literal(null, over.at()) : arguments.get(2));
            SqlType type = Coercions.commonType(picked, given.type())
                    .orElseThrow(() -> given.at()
                            .error("The default is " + given.type() + ", but the value is " + picked + ". Use CAST."));
            Compiled otherwise = given.castTo(type);
            Conversion widen = Casts.cast(picked, type);
            value = new Compiled(
                    type,
                    frame -> column.evaluate(frame) instanceof Row row
                            ? widen.apply(row.get(0))
                            : otherwise.evaluate(frame),
                    over.at());
        }
        return relation.knowing(block.inputs.form(over), value);
    }
}
