package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.ExpressionCompiler;
import io.fluxstreams.sql.internal.expression.Scope;
import io.fluxstreams.sql.internal.function.Argument;
import io.fluxstreams.sql.internal.function.BoundAggregate;
import io.fluxstreams.sql.internal.function.FunctionKind;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.type.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What names mean after a pull query's GROUP BY. Since no state outlives the query, every aggregate is allowed on a
 * table, and each follows standard SQL.
 */
final class PullScope implements Scope {
    private static final Set<String> BY_OFFSET = Set.of("EARLIEST_BY_OFFSET", "LATEST_BY_OFFSET");

    private final Inputs inputs;
    private final Context context;
    private final Function<List<Expression>, List<Compiled>> compiler;
    private final List<Expression> read;
    private final List<SqlType> types = new ArrayList<>();
    private final Map<String, Integer> positions = new HashMap<>();
    private final List<PullPlan.Call> calls = new ArrayList<>();

    /** The function compiles expressions of the table's rows. */
    PullScope(
            Inputs inputs,
            Context context,
            List<Expression> groupBy,
            Function<List<Expression>, List<Compiled>> compiler) {
        this.inputs = inputs;
        this.context = context;
        this.compiler = compiler;
        this.read = new ArrayList<>(groupBy);
        List<Compiled> groups = compiler.apply(groupBy);
        for (int i = 0; i < groupBy.size(); i++) {
            positions.putIfAbsent(inputs.form(groupBy.get(i)), i);
            types.add(groups.get(i).type());
        }
    }

    /** What is needed of each row: its group, and then each call's arguments and condition. */
    List<Expression> read() {
        return read;
    }

    List<PullPlan.Call> calls() {
        return calls;
    }

    /** The types of a group's values and of the calls' results. */
    List<SqlType> types() {
        return types;
    }

    @Override
    public boolean hasColumn(String name) {
        return !inputs.named(name).isEmpty();
    }

    @Override
    public Compiled column(Expression.Reference reference) {
        inputs.resolve(reference);
        throw reference
                .at()
                .error(reference.name() + " can differ within a group. Add it to GROUP BY, or use an aggregate such as"
                        + " MAX(" + reference.name() + ").");
    }

    @Override
    public @Nullable Compiled computed(Expression expression, List<String> variables) {
        String form = inputs.form(expression, variables);
        if (!positions.containsKey(form) && context.isCall(expression, FunctionKind.AGGREGATE)) {
            PullPlan.Call call = bind((Expression.Call) expression);
            positions.put(form, types.size());
            types.add(call.result().type());
            calls.add(call);
        }
        Integer position = positions.get(form);
        return position == null ? null : Compiled.column(position, types.get(position), expression.at());
    }

    private PullPlan.Call bind(Expression.Call call) {
        String given = call.function().text();
        if (BY_OFFSET.contains(given)) {
            throw call.at()
                    .error("The rows of a table have no offsets. For the latest, ORDER BY ROWTIME DESC LIMIT 1.");
        }
        boolean countsDistinct = given.equals("COUNT_DISTINCT");
        String name = countsDistinct ? "COUNT" : given;
        List<Expression> operands = call.arguments().isEmpty() && !given.equals("COUNT")
                ? List.of(new Expression.Reference(null, new Name("ROWTIME", call.at()), call.at()))
                : call.arguments();
        List<Argument> arguments = compiler.apply(operands).stream()
                .map(ExpressionCompiler::argument)
                .toList();
        BoundAggregate function =
                call.at().locating(() -> context.functions().aggregate(name, arguments, context.standardProperties()));
        Expression filter = call.filter();
        if (filter != null && !compiler.apply(List.of(filter)).get(0).type().equals(SqlType.BOOLEAN)) {
            throw filter.at().error("FILTER needs a BOOLEAN.");
        }
        int from = read.size();
        Stream.concat(operands.stream(), Stream.ofNullable(filter)).forEach(read::add);
        Compiled state = Compiled.column(0, function.stateType(), call.at());
        Compiled result = new Compiled(function.type(), frame -> function.result(state.evaluate(frame)), call.at());
        return new PullPlan.Call(
                function,
                from,
                from + operands.size(),
                filter != null,
                call.distinct() || countsDistinct,
                context.failures().guard(result),
                name.equals("SUM") || name.equals("AVG") || name.startsWith("STDDEV_"));
    }
}
