package io.fluxstreams.sql.internal.expression;

import io.fluxstreams.sql.error.StatementException;
import io.fluxstreams.sql.internal.function.Argument;
import io.fluxstreams.sql.internal.function.BoundFunction;
import io.fluxstreams.sql.internal.function.FunctionKind;
import io.fluxstreams.sql.internal.function.FunctionRegistry;
import io.fluxstreams.sql.internal.function.Invoker;
import io.fluxstreams.sql.internal.syntax.Durations;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Expression.Operator;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Compiles the expressions of one scope. A failure gives null for the nearest call, element of a constructor or whole
 * expression around it, so that COALESCE can replace what a function could not compute.
 */
public final class ExpressionCompiler {
    private static final Set<String> TIME_COLUMNS = Set.of("ROWTIME", "WINDOWSTART", "WINDOWEND");
    private static final Set<Operator> COMPARISONS = EnumSet.range(Operator.EQUAL, Operator.BETWEEN);

    private static final Set<Operator> ARITHMETIC = EnumSet.range(Operator.ADD, Operator.REMAINDER);

    /** A lambda is compiled for each form of its function, so nested ones could take exponential time. */
    private static final int MOST_STEPS = 500_000;

    private final Context context;
    private final Scope scope;
    private final List<String> variables = new ArrayList<>();
    private final List<SqlType> variableTypes = new ArrayList<>();
    private int steps;

    /** Whether the nearest call around the expression takes it as a lambda's body, rather than as a value. */
    private boolean inLambda;

    public ExpressionCompiler(Context context, Scope scope) {
        this.context = context;
        this.scope = scope;
    }

    /** An expression that never throws for a row. */
    public Compiled compile(Expression expression) {
        return context.failures().guard(inner(expression));
    }

    /** The BOOLEAN of a clause. */
    public Compiled condition(Expression expression, String clause) {
        return Predicates.requireBoolean(compile(expression), clause);
    }

    /** What a function is told of an argument. */
    public static Argument argument(Compiled compiled) {
        return compiled.evaluator() instanceof Evaluator.Constant constant
                ? new Argument.Constant(compiled.type(), constant.value())
                : new Argument.Value(compiled.type());
    }

    /** A call of a scalar function, or of a table function. That has the type of its rows, and gives a list or null. */
    public Compiled call(Expression.Call call) {
        if (call.star()) {
            throw call.at().error("Only an aggregate takes *. Name the arguments of " + call.function() + ".");
        }
        if (call.distinct() || call.filter() != null) {
            throw call.at().error("Only an aggregate takes DISTINCT or FILTER, and " + call.function() + " is none.");
        }
        List<Expression> operands = call.operands();
        // A first argument such as DAYS is a unit if the function takes one, even if a column has that name.
        if (operands.size() > 1 && unit(operands.get(0)) != null && isDefined(operands.get(0))) {
            try {
                return bind(call, true);
            } catch (StatementException e) {
                return bind(call, false);
            }
        }
        return bind(call, false);
    }

    private Compiled inner(Expression expression) {
        Span at = expression.at();
        if (++steps > MOST_STEPS) {
            throw at.error("The lambdas here are nested too deeply to work out their types. Simplify them.");
        }
        if (expression instanceof Expression.Reference reference && slot(reference) >= 0) {
            int slot = slot(reference);
            return new Compiled(variableTypes.get(slot), frame -> frame.variables[slot], at);
        }
        Context.Value constant = context.constant(expression);
        if (constant != null) {
            return new Compiled(constant.type(), new Evaluator.Constant(constant.value()), at);
        }
        Compiled computed = scope.computed(expression, variables);
        if (computed != null) {
            return computed;
        } else if (expression instanceof Expression.Reference reference) {
            return scope.column(reference);
        } else if (expression instanceof Expression.Operation operation) {
            List<Compiled> operands = operands(operation);
            return at.locating(() -> Operators.apply(operation.operator(), operands, at, context));
        } else if (expression instanceof Expression.Field field) {
            return field(field);
        } else if (expression instanceof Expression.Cast cast) {
            Compiled result = cast(inner(cast.operand()), context.types().apply(cast.type()));
            return new Compiled(result.type(), result.evaluator(), at);
        } else if (expression instanceof Expression.NewStruct struct) {
            List<Compiled> parts = operands(struct);
            List<Field> fields = IntStream.range(0, parts.size())
                    .mapToObj(i ->
                            new Field(struct.names().get(i).text(), parts.get(i).type()))
                    .toList();
            return Unification.construct(at.locating(() -> new StructType(fields)), parts, context.failures())
                    .at(at);
        } else if (expression instanceof Expression.Call call) {
            requireScalar(call.function());
            Compiled result = call(call);
            Evaluator code = result.evaluator();
            Object repeated = variables.isEmpty() ? scope.repeated(call) : null;
            return repeated == null
                    ? result
                    : new Compiled(result.type(), frame -> frame.once(repeated, code), result.at());
        } else if (expression instanceof Expression.Over) {
            throw at.error(
                    "A function with OVER can stand in the SELECT or QUALIFY of a query that keeps running, and not"
                            + " inside an aggregate or another OVER. To use its result elsewhere, select it in a subquery.");
        } else if (expression instanceof Expression.Subquery) {
            throw at.error("A subquery can stand in the FROM, WHERE or SELECT of a query that keeps running.");
        }
        throw at.error("A lambda can only be an argument of a function such as TRANSFORM, FILTER or REDUCE.");
    }

    /** Only ksqlDB lets a BIGINT wrap round as an INTEGER. As a decimal, one that does not fit fails. */
    private Compiled cast(Compiled value, SqlType target) {
        Compiled plain = value.castTo(target);
        SqlType exact = Coercions.replace(value.type(), SqlType.BIGINT, new DecimalType(19, 0));
        boolean narrows = !exact.equals(value.type())
                && !Coercions.replace(target, SqlType.INTEGER, SqlType.BIGINT).equals(target);
        return narrows && context.isStandard() ? value.castTo(exact).castTo(target) : plain;
    }

    private List<Compiled> operands(Expression expression) {
        boolean comparesTime = expression instanceof Expression.Operation operation
                && COMPARISONS.contains(operation.operator())
                && operation.operands().stream()
                        .anyMatch(operand -> operand instanceof Expression.Reference reference
                                && TIME_COLUMNS.contains(reference.name().text()));
        boolean refusesNull = inLambda
                && !context.isStandard()
                && expression instanceof Expression.Operation operation
                && ARITHMETIC.contains(operation.operator());
        List<Compiled> operands = new ArrayList<>();
        for (Expression operand : expression.operands()) {
            Compiled compiled = inner(operand);
            operands.add(
                    comparesTime
                            ? asEpochMillis(compiled)
                            : refusesNull && compiled.type().kind().isNumber()
                                    ? Operators.notNull(compiled)
                                    : compiled);
        }
        return operands;
    }

    private static Compiled asEpochMillis(Compiled operand) {
        if (operand.evaluator() instanceof Evaluator.Constant constant
                && (constant.value() instanceof String || constant.value() instanceof Instant)) {
            long millis = operand.at()
                    .locating(() -> Temporals.toNumber(
                            Objects.requireNonNull(Coercions.literal(constant.value(), SqlType.TIMESTAMP))));
            return new Compiled(SqlType.BIGINT, new Evaluator.Constant(millis), operand.at());
        }
        return operand;
    }

    private Compiled field(Expression.Field access) {
        Name name = access.name();
        if (name == null) {
            throw access.at().error("->* can only end an item of SELECT that has no alias.");
        }
        Compiled struct = inner(access.struct());
        if (!(struct.type() instanceof StructType type)) {
            throw access.at().error("-> needs a STRUCT, but this is " + struct.type() + ".");
        }
        int index = type.indexOf(name.text());
        if (index < 0) {
            throw name.unknown(
                    "There is no field " + name + " in " + type + ".",
                    type.fields().stream().map(Field::name).toList());
        }
        return new Compiled(
                type.field(index).type(),
                frame -> struct.evaluate(frame) instanceof Row row ? row.get(index) : null,
                access.at());
    }

    private void requireScalar(Name function) {
        FunctionRegistry functions = context.functions();
        FunctionKind kind = functions
                .kind(function.text())
                .orElseThrow(() -> function.unknown("There is no function " + function + ".", functions.names()));
        if (kind == FunctionKind.AGGREGATE) {
            throw function.at()
                    .error(function + " is an aggregate function. It can stand in the SELECT or HAVING of a query,"
                            + " and not inside another aggregate.");
        }
        if (kind == FunctionKind.ASYNCHRONOUS) {
            throw function.at()
                    .error(function
                            + " is asynchronous, so it can only be called for the rows of a stream, and not in ON or in"
                            + " a lambda. A table's expressions are evaluated again at every read.");
        }
        if (kind == FunctionKind.TABLE) {
            throw function.at()
                    .error(function + " is a table function. It can stand in the SELECT of a query on a stream"
                            + " without GROUP BY, and not inside another table function.");
        }
    }

    private Compiled bind(Expression.Call call, boolean startsWithUnit) {
        List<Argument> arguments = new ArrayList<>();
        Evaluator[] code = new Evaluator[call.operands().size()];
        for (int i = 0; i < code.length; i++) {
            Expression operand = call.operands().get(i);
            TimeUnit unit = unit(operand);
            if (unit != null && ((i == 0 && startsWithUnit) || !isDefined(operand))) {
                arguments.add(new Argument.Unit(unit));
                code[i] = new Evaluator.Constant(unit);
            } else if (operand instanceof Expression.Lambda lambda) {
                int position = i;
                arguments.add(new Argument.Lambda(lambda.variables().size(), types -> {
                    Compiled closure = lambda(lambda, types);
                    code[position] = closure.evaluator();
                    return closure.type();
                }));
            } else {
                Compiled compiled = passed(operand, false);
                arguments.add(argument(compiled));
                code[i] = compiled.evaluator();
            }
        }
        BoundFunction function = call.at()
                .locating(() -> context.functions().function(call.function().text(), arguments, context.properties()));
        Invoker invoker = function.invoker();
        Evaluator evaluator = frame -> {
            @Nullable Object[] values = new Object[code.length];
            for (int i = 0; i < values.length; i++) {
                values[i] = code[i].evaluate(frame);
            }
            return invoker.invoke(values);
        };
        return context.failures().guard(new Compiled(function.type(), evaluator, call.at()));
    }

    private Compiled passed(Expression expression, boolean isLambdaBody) {
        boolean outer = inLambda;
        inLambda = isLambdaBody;
        try {
            return inner(expression);
        } finally {
            inLambda = outer;
        }
    }

    /** Has the type of the body, and gives an {@link Invoker} of it. */
    private Compiled lambda(Expression.Lambda lambda, List<SqlType> types) {
        int first = variables.size();
        try {
            for (Name variable : lambda.variables()) {
                if (variables.lastIndexOf(variable.text()) >= first) {
                    throw variable.at().error("The lambda has two variables named " + variable + ".");
                }
                variables.add(variable.text());
            }
            variableTypes.addAll(types);
            Compiled body = passed(lambda.body(), true);
            return new Compiled(
                    body.type(),
                    frame -> (Invoker) values -> {
                        frame.setVariables(first, values);
                        return body.evaluate(frame);
                    },
                    lambda.at());
        } finally {
            variables.subList(first, variables.size()).clear();
            variableTypes.subList(first, variableTypes.size()).clear();
        }
    }

    private int slot(Expression.Reference reference) {
        return reference.source() == null
                ? variables.lastIndexOf(reference.name().text())
                : -1;
    }

    private boolean isDefined(Expression name) {
        Expression.Reference reference = (Expression.Reference) name;
        return slot(reference) >= 0 || scope.hasColumn(reference.name().text());
    }

    private static @Nullable TimeUnit unit(Expression expression) {
        return expression instanceof Expression.Reference reference && reference.source() == null
                ? Durations.unit(reference.name().text())
                : null;
    }
}
