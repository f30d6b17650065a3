package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.KeyWindow;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Evaluator;
import io.fluxstreams.sql.internal.expression.Scope;
import io.fluxstreams.sql.internal.function.BoundAggregate;
import io.fluxstreams.sql.internal.function.FunctionKind;
import io.fluxstreams.sql.internal.plan.Relation.KeyColumn;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.window.Windows;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans an aggregation. It is also what names mean after it: the groups' expressions, a window's bounds, and aggregates,
 * which it collects.
 */
final class Grouping implements Scope {
    private final Block block;
    private final Relation input;
    private final List<Expression> groupBy;
    private final Query.@Nullable WindowClause clause;
    private final boolean standard;
    private final AggregateCalls binder;
    private final List<Compiled> groups;
    private final List<String> groupForms;
    private final Map<String, Integer> positions = new LinkedHashMap<>();
    private final List<Step.Call> calls = new ArrayList<>();

    /** For the DISTINCT arguments of a stream, by canonical form: counts of how often each value has been in its group. */
    private final Map<String, Sightings> sightings = new LinkedHashMap<>();

    private boolean readsKey;
    private boolean closed;

    private record Sightings(int column, Compiled value, List<Step.Call> counts) {}

    /** With {@code standard}, null is a group like any other, and a group without rows is deleted. */
    Grouping(
            Block block,
            Relation given,
            List<Expression> groupBy,
            Query.@Nullable WindowClause clause,
            boolean standard) {
        this.block = block;
        this.input = clause == null ? given : WindowClauses.timed(block, given, clause);
        this.clause = clause;
        // Every group is within one window anyway.
        this.groupBy = groupBy.stream().filter(group -> !isOfWindow(group)).toList();
        this.standard = standard || this.groupBy.isEmpty();
        this.binder = new AggregateCalls(block, input);
        this.groups =
                this.groupBy.isEmpty() ? List.of(Key.constant(block.query.at())) : block.compile(input, this.groupBy);
        this.groupForms = this.groupBy.stream().map(block.inputs::form).toList();
        block.planning.beyondKsql |= this.groupBy.isEmpty();
    }

    /** Whether all rows are one group, which is there even if they are not. */
    boolean isTotal() {
        return groupBy.isEmpty() && clause == null;
    }

    List<KeyColumn> key() {
        return groupBy.isEmpty() ? List.of(KeyColumn.hidden("ROWKEY")) : KeyColumn.each(groupBy);
    }

    /** The aggregation with HAVING and the selected columns in one step, both compiled in this scope. */
    Step.Aggregate step(@Nullable Compiled having, List<Compiled> columns, StructType row, List<String> rowChoice) {
        closed = true;
        Windows windows = clause == null ? null : WindowClauses.windows(clause, block.query.emit() == Query.Emit.FINAL);
        KeyWindow window = clause == null ? null : WindowClauses.inKey(clause);
        Step rows = input.step();
        Key old = rows.key();
        // A stream from the DSL may have any keys in any partition, and so may records without a key.
        boolean placed = (old.writtenAs() == null || old.writtenAs().topic() != null) && isPlaced(rows) && !standard;
        boolean keepsKey =
                placed && !rows.isTable() && old.window() == null && sightings.isEmpty() && input.isKeyedBy(groupBy);
        List<SqlType> types = groups.stream().map(Compiled::type).toList();
        Key key = (keepsKey ? old : Key.of(types, standard && !groupBy.isEmpty())).in(window);
        String store = block.names()
                .of(
                        "aggregate",
                        block.sourceNames(),
                        key.encoding(),
                        clause == null ? "" : WindowClauses.form(clause),
                        List.of(
                                groupForms,
                                types,
                                positions.keySet(),
                                calls.stream()
                                        .map(call -> call.function().stateType())
                                        .toList()),
                        rowChoice);
        for (Sightings seen : sightings.values()) {
            List<Compiled> partition =
                    Stream.concat(groups.stream(), Stream.of(seen.value)).toList();
            Key values = Key.of(partition.stream().map(Compiled::type).toList(), true);
            rows = new Step.Running(
                    rows, partition, seen.counts, null, null, values, store + "-seen" + (seen.column - input.width()));
        }
        return new Step.Aggregate(
                rows, groups, keepsKey, standard, windows, calls, having, columns, readsKey, key, row, store);
    }

    /** The groups as the rows of an ordinary table, with all the aggregates that some expressions need. */
    Relation groups(List<Expression> later, List<String> rowChoice, boolean evenIfEmpty) {
        Expression.find(later, expression -> block.context.isCall(expression, FunctionKind.AGGREGATE))
                .forEach(call -> computed(call, List.of()));
        readsKey = true;
        StructType row = Step.rowOf(Stream.of(
                        groups.stream().map(Compiled::type),
                        Column.WINDOW_BOUNDS.stream()
                                .filter(bound -> clause != null)
                                .map(Column::type),
                        calls.stream().map(call -> call.function().type()))
                .flatMap(types -> types)
                .toList());
        List<Compiled> columns = IntStream.range(0, row.size())
                .mapToObj(i -> Compiled.column(i, row.field(i).type(), block.query.at()))
                .toList();
        Step.Aggregate step = step(null, columns, row, rowChoice);
        block.dependOn(step.store());
        Relation result = new Relation(block.inputs, step, List.of(), Map.of(), key(), this);
        if (isTotal() && evenIfEmpty) {
            return result.then(new Step.OrElse(step, Objects.requireNonNull(step.ofNoRows()), step.store() + "-empty"));
        }
        return flattened(result);
    }

    /** An aggregation's results as an ordinary table, if they have windows. */
    Relation flattened(Relation result) {
        return clause == null
                ? result
                : WindowClauses.flattened(block, result, KeyColumn.each(groupBy), null, clause.at());
    }

    @Override
    public boolean hasColumn(String name) {
        return input.hasColumn(name);
    }

    @Override
    public Compiled column(Expression.Reference reference) {
        if (clause != null && bound(reference) >= 0) {
            if (reference.source() != null) {
                block.inputs.source(reference.source());
            }
            readsKey = true;
            return Compiled.column(groups.size() + bound(reference), SqlType.BIGINT, reference.at());
        }
        block.inputs.resolve(reference);
        if (closed && block.query.distinct() && calls.isEmpty()) {
            throw reference
                    .at()
                    .error("After DISTINCT, only what is selected can be used. Select " + reference.name() + " too.");
        }
        throw reference
                .at()
                .error(reference.name() + " can differ within a group. Add it to GROUP BY, or use an aggregate such as "
                        + (input.step().isTable() ? "MAX(" : "LATEST_BY_OFFSET(") + reference.name() + ").");
    }

    @Override
    public @Nullable Compiled computed(Expression expression, List<String> variables) {
        String form = block.inputs.form(expression, variables);
        int group = groupForms.indexOf(form);
        if (group >= 0) {
            readsKey = true;
            return Compiled.column(group, groups.get(group).type(), expression.at());
        }
        if (!block.context.isCall(expression, FunctionKind.AGGREGATE)) {
            return null;
        }
        Expression.Call call = (Expression.Call) expression;
        if (Set.of("MIN", "MAX").contains(call.function().text())
                && call.filter() == null
                && call.arguments().size() == 1
                && isOfWindow(call.arguments().get(0))) {
            return block.compile(this, call.arguments().get(0));
        }
        if (closed && !positions.containsKey(form)) {
            throw expression.at().error("After DISTINCT, only what is selected can be used. Select this too.");
        }
        int position = positions.computeIfAbsent(form, unused -> {
            calls.add(bind(call));
            return calls.size() - 1;
        });
        return Compiled.column(
                groups.size() + (clause == null ? 0 : 2) + position,
                calls.get(position).function().type(),
                expression.at());
    }

    private Step.Call bind(Expression.Call call) {
        if (input.step().isTable()) {
            return binder.bindForTable(call, calls.size());
        } else if (clause != null || !binder.isDistinct(call) || needsOrder()) {
            return binder.bind(call, calls.size());
        }
        // A stream's group can have more values than one row holds. So each is counted apart, and aggregated when it is
        // new.
        List<Compiled> arguments = binder.arguments(call);
        BoundAggregate function = binder.function(call, arguments);
        Sightings seen = sightings.computeIfAbsent(
                block.inputs.form(block.inputs.arguments(call).get(0)),
                unused -> new Sightings(input.width() + sightings.size(), arguments.get(0), new ArrayList<>()));
        int field = seen.counts.size();
        Compiled filter = binder.filter(call);
        seen.counts.add(binder.count(filter, field, call.at()));
        Evaluator counts = new Evaluator.Column(seen.column);
        Compiled isFirst = new Compiled(
                SqlType.BOOLEAN,
                frame -> counts.evaluate(frame) instanceof Row row && Objects.equals(row.get(field), 1L),
                call.at());
        return binder.of(function, arguments, JoinValues.onlyIf(filter, isFirst), calls.size(), call.at());
    }

    /** Counting values apart would take a group's rows out of their order. */
    private boolean needsOrder() {
        return Expression.find(block.query.expressions(), part -> block.context.isCall(part, FunctionKind.AGGREGATE))
                .stream()
                .map(Expression.Call.class::cast)
                .anyMatch(call -> binder.function(call, binder.arguments(call)).dependsOnOrder());
    }

    /** Whether an expression depends on the bounds of this query's window alone, and so has one value in a group. */
    private boolean isOfWindow(Expression expression) {
        List<Expression.Reference> names = block.inputs.references(expression);
        // A call without arguments, such as RANDOM(), may vary from row to row.
        return clause != null
                && !names.isEmpty()
                && names.stream().allMatch(name -> bound(name) >= 0)
                && block.inputs.read(expression).isEmpty()
                && Expression.find(
                                List.of(expression),
                                part -> block.context.isCall(part, FunctionKind.AGGREGATE)
                                        || (part instanceof Expression.Call call
                                                && call.arguments().isEmpty()))
                        .isEmpty();
    }

    private static int bound(Expression expression) {
        return expression instanceof Expression.Reference reference
                ? Column.WINDOW_BOUNDS.stream()
                        .map(Column::name)
                        .toList()
                        .indexOf(reference.name().text())
                : -1;
    }

    /** Whether a stream's records are in the partitions of their keys. */
    private static boolean isPlaced(Step step) {
        return step instanceof Step.Unary unary
                ? !(step instanceof Step.Rekey || step instanceof Step.Restamp) && isPlaced(unary.input())
                : !(step instanceof Step.Union);
    }
}
