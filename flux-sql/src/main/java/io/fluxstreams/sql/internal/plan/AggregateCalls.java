package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.ExpressionCompiler;
import io.fluxstreams.sql.internal.function.AggregateForms;
import io.fluxstreams.sql.internal.function.BoundAggregate;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Span;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Binds calls of aggregate functions, with their FILTER and DISTINCT, to the rows of one relation. */
final class AggregateCalls {
    /** In standard SQL these are null until they have so many values. */
    private static final Map<String, Integer> FEWEST_VALUES =
            Map.of("SUM", 1, "SUM_LIST", 1, "AVG", 1, "STDDEV_SAMPLE", 2, "CORRELATION", 2);

    private static final String LIST_LIMIT = "ksql.functions.collect_list.limit";

    private final Block block;
    private final Relation input;

    AggregateCalls(Block block, Relation input) {
        this.block = block;
        this.input = input;
    }

    /** A call whose state is at a position in the row of states, and holds whatever DISTINCT needs. */
    Step.Call bind(Expression.Call call, int position) {
        List<Compiled> arguments = arguments(call);
        BoundAggregate function = function(call, arguments);
        if (isDistinct(call)) {
            function = AggregateForms.distinct(
                    function, arguments.get(0).type(), name(call).equals("COUNT"));
        }
        return of(function, arguments, filter(call), position, call.at());
    }

    /** A call that can take a table's rows back. */
    Step.Call bindForTable(Expression.Call call, int position) {
        Step.Indexed indexed = switch (name(call)) {
            case "MIN" -> Step.Indexed.MIN;
            case "MAX" -> Step.Indexed.MAX;
            case "COUNT" -> isDistinct(call) ? Step.Indexed.DISTINCT : null;
            default -> null;
        };
        if (name(call).equals("COLLECT_LIST")
                && !block.context
                        .properties()
                        .getOrDefault(LIST_LIMIT, "-1")
                        .strip()
                        .startsWith("-")) {
            throw call.at()
                    .error(
                            "COLLECT_LIST with a limit cannot aggregate a table, since a value that it has ignored could not"
                                    + " take the place of one that is deleted. SET '" + LIST_LIMIT
                                    + "' to '-1', or rank the rows with ROW_NUMBER.");
        }
        if (indexed == null) {
            Step.Call bound = bind(call, position);
            if (!bound.function().canSubtract()) {
                throw call.at()
                        .error(call.function()
                                + " cannot aggregate a table, since it cannot take back the value of a row that changes. "
                                + (name(call).equals("COUNT_DISTINCT")
                                        ? "Write COUNT(DISTINCT ...)."
                                        : "Use it on a stream, or rank the rows with ROW_NUMBER."));
            }
            return bound;
        }
        List<Compiled> arguments = arguments(call);
        BoundAggregate function = AggregateForms.given(function(call, arguments).type());
        Compiled value = JoinValues.onlyIf(filter(call), arguments.get(0));
        return new Step.Call(function, List.of(value), result(function, position, call.at()), indexed, call.at());
    }

    /** Whether the call takes each value once, and that can change its result. */
    boolean isDistinct(Expression.Call call) {
        String given = call.function().text();
        return (call.distinct() && !given.equals("MIN") && !given.equals("MAX"))
                || (given.equals("COUNT_DISTINCT") && block.context.isStandard());
    }

    List<Compiled> arguments(Expression.Call call) {
        List<Compiled> arguments = block.compile(input, block.inputs.arguments(call));
        if (call.distinct() && arguments.size() != 1) {
            throw call.at().error("DISTINCT takes one argument. For several values, put them in a STRUCT.");
        }
        return arguments;
    }

    @Nullable
    Compiled filter(Expression.Call call) {
        return call.filter() == null
                ? null
                : new ExpressionCompiler(block.context, input).condition(call.filter(), "FILTER");
    }

    /** The function of a call, without its FILTER and DISTINCT. */
    BoundAggregate function(Expression.Call call, List<Compiled> arguments) {
        Context context = block.context;
        BoundAggregate function = call.at()
                .locating(() -> context.functions()
                        .aggregate(
                                name(call),
                                arguments.stream()
                                        .map(ExpressionCompiler::argument)
                                        .toList(),
                                input.step().isTable() ? context.standardProperties() : context.properties()));
        Integer fewest = context.isStandard() ? FEWEST_VALUES.get(name(call)) : null;
        return fewest == null ? function : AggregateForms.nullBelow(fewest, function);
    }

    /** COUNT(*) of the rows that meet a condition, or of all. */
    Step.Call count(@Nullable Compiled filter, int position, Span at) {
        return of(block.context.functions().aggregate("COUNT", List.of(), Map.of()), List.of(), filter, position, at);
    }

    Step.Call of(BoundAggregate function, List<Compiled> arguments, @Nullable Compiled filter, int position, Span at) {
        BoundAggregate whole = filter == null ? function : AggregateForms.filtered(function);
        return new Step.Call(
                whole,
                Stream.concat(arguments.stream(), Stream.ofNullable(filter)).toList(),
                result(whole, position, at),
                null,
                at);
    }

    private Compiled result(BoundAggregate function, int position, Span at) {
        Compiled state = Compiled.column(position, function.stateType(), at);
        return block.context
                .failures()
                .guard(new Compiled(function.type(), frame -> function.result(state.evaluate(frame)), at));
    }

    private String name(Expression.Call call) {
        String given = call.function().text();
        if (given.equals("COUNT_DISTINCT") && isDistinct(call)) {
            return "COUNT";
        }
        // ksqlDB's STDDEV_SAMP gives the variance.
        return (given.equals("STDDEV_SAMP") && block.context.isStandard()) ? "STDDEV_SAMPLE" : given;
    }
}
