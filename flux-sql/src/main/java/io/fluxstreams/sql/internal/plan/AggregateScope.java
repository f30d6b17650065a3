package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.ExpressionCompiler;
import io.fluxstreams.sql.internal.expression.Scope;
import io.fluxstreams.sql.internal.function.BoundAggregate;
import io.fluxstreams.sql.internal.function.FunctionKind;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.type.SqlType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What names mean after GROUP BY: the groups' expressions, a window's bounds, and aggregates, which it collects. */
final class AggregateScope implements Scope {
    private final Relation input;
    private final Context context;
    private final List<Compiled> groups;
    private final List<String> groupForms;
    private final boolean windowed;
    private final Map<String, Integer> positions = new LinkedHashMap<>();
    private final List<Step.Call> calls = new ArrayList<>();
    private boolean readsKey;

    AggregateScope(Relation input, Context context, List<Expression> groupBy, boolean windowed) {
        this.input = input;
        this.context = context;
        this.groups = groupBy.stream()
                .map(new ExpressionCompiler(context, input)::compile)
                .toList();
        this.groupForms = groupBy.stream().map(input.inputs()::form).toList();
        this.windowed = windowed;
    }

    List<Compiled> groups() {
        return groups;
    }

    List<Step.Call> calls() {
        return calls;
    }

    boolean readsKey() {
        return readsKey;
    }

    /** What is stored, for the store's name. */
    List<Object> contents() {
        return List.of(
                groupForms,
                groups.stream().map(Compiled::type).toList(),
                positions.keySet(),
                calls.stream().map(call -> call.function().stateType()).toList());
    }

    @Override
    public boolean hasColumn(String name) {
        return input.hasColumn(name);
    }

    @Override
    public Compiled column(Expression.Reference reference) {
        int bound = Column.WINDOW_BOUNDS.stream()
                .map(Column::name)
                .toList()
                .indexOf(reference.name().text());
        if (windowed && bound >= 0) {
            if (reference.source() != null) {
                input.inputs().source(reference.source());
            }
            readsKey = true;
            return Compiled.column(groups.size() + bound, SqlType.BIGINT, reference.at());
        }
        input.inputs().resolve(reference);
        throw reference
                .at()
                .error(reference.name() + " can differ within a group. Add it to GROUP BY, or use an aggregate such as"
                        + " LATEST_BY_OFFSET(" + reference.name() + ").");
    }

    @Override
    public @Nullable Compiled computed(Expression expression, List<String> variables) {
        String form = input.inputs().form(expression, variables);
        int group = groupForms.indexOf(form);
        if (group >= 0) {
            readsKey = true;
            return Compiled.column(group, groups.get(group).type(), expression.at());
        }
        if (!context.isCall(expression, FunctionKind.AGGREGATE)) {
            return null;
        }
        Expression.Call call = (Expression.Call) expression;
        int position = positions.computeIfAbsent(form, unused -> {
            calls.add(bind(call));
            return calls.size() - 1;
        });
        return Compiled.column(
                groups.size() + (windowed ? 2 : 0) + position,
                calls.get(position).function().type(),
                call.at());
    }

    private Step.Call bind(Expression.Call call) {
        if (call.distinct() || call.filter() != null) {
            throw call.at().error("DISTINCT and FILTER are not supported here.");
        }
        List<Compiled> arguments = input.inputs().operands(call).stream()
                .map(new ExpressionCompiler(context, input)::compile)
                .toList();
        BoundAggregate function = call.at()
                .locating(() -> context.functions()
                        .aggregate(
                                call.function().text(),
                                arguments.stream()
                                        .map(ExpressionCompiler::argument)
                                        .toList(),
                                context.properties()));
        if (input.step().isTable() && !function.canSubtract()) {
            throw call.at()
                    .error(call.function() + " cannot aggregate a table, since it cannot take back the value of a row"
                            + " that changes. Use it on a stream.");
        }
        Compiled state = Compiled.column(calls.size(), function.stateType(), call.at());
        Compiled result = new Compiled(function.type(), frame -> function.result(state.evaluate(frame)), call.at());
        return new Step.Call(function, arguments, context.failures().guard(result), call.at());
    }
}
