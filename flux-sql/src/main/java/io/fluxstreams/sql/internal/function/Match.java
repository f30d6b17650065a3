package io.fluxstreams.sql.internal.function;

import io.fluxstreams.sql.function.Aggregate;
import io.fluxstreams.sql.function.Call;
import io.fluxstreams.sql.function.TriFunction;
import io.fluxstreams.sql.internal.function.Overload.Slot;
import io.fluxstreams.sql.internal.function.TypePattern.LambdaOf;
import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.internal.value.Conversion;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.SqlType;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** A form of a function that fits a call. Only the nearest match is bound, and only then are lambdas compiled. */
final class Match {
    private final Overload form;
    private final List<Argument> arguments;
    private final List<Slot> slots;
    private final Bindings bindings = new Bindings();
    private final List<SqlType> types = new ArrayList<>();
    private final Conversion[] conversions;

    private Match(Overload form, List<Argument> arguments, List<Slot> slots) {
        this.form = form;
        this.arguments = arguments;
        this.slots = slots;
        this.conversions = new Conversion[slots.size()];
    }

    static Optional<Match> of(Overload form, List<Argument> arguments) {
        return form.slotsFor(arguments.size())
                .map(slots -> new Match(form, arguments, slots))
                .filter(Match::fits);
    }

    int distance() {
        return bindings.distance() + (form.slots.stream().anyMatch(slot -> slot.variadic() != null) ? 1 : 0);
    }

    /** String literals come last, as they can also be the date or time that other arguments make of a variable. */
    private boolean fits() {
        return IntStream.range(0, slots.size())
                .boxed()
                .sorted(Comparator.comparing(this::isStringLiteral))
                .allMatch(this::fits);
    }

    private boolean isStringLiteral(int i) {
        return arguments.get(i) instanceof Argument.Constant constant && constant.value() instanceof String;
    }

    private boolean fits(int i) {
        TypePattern pattern = slots.get(i).pattern();
        if (arguments.get(i) instanceof Argument.Lambda lambda) {
            return pattern instanceof LambdaOf wanted && wanted.variables().size() == lambda.arity();
        } else if (arguments.get(i) instanceof Argument.Unit) {
            return pattern == TypePattern.Family.UNIT;
        }
        return (isStringLiteral(i)
                        && pattern instanceof TypePattern.Variable
                        && bindings.resolve(pattern, SqlType.NULL).kind().isTemporal())
                || bindings.accept(pattern, typeOf(arguments.get(i)));
    }

    static SqlType typeOf(Argument argument) {
        return argument instanceof Argument.Value value
                ? value.type()
                : argument instanceof Argument.Constant constant ? constant.type() : SqlType.NULL;
    }

    BoundFunction function(Map<String, ?> settings) {
        Call call = bindArguments(settings);
        SqlType type = resultType(call);
        Conversion result = JavaValues.toSql(form.result, type);
        Invoker method = receiving(0, form.slots, form.takesCall ? call : null, form.invoker);
        if (form.kind == FunctionKind.ASYNCHRONOUS) {
            return new BoundFunction(
                    type,
                    values ->
                            method.invoke(values) instanceof Mono<?> answer ? answer.mapNotNull(result::apply) : null);
        }
        if (form.kind == FunctionKind.TABLE) {
            return new BoundFunction(
                    ((ArrayType) type).element(),
                    values -> Objects.requireNonNullElse(result.apply(method.invoke(values)), List.of()));
        }
        if (slots.stream().anyMatch(slot -> slot.pattern() instanceof LambdaOf)) {
            return new BoundFunction(type, values -> WorkBudget.within(() -> result.apply(method.invoke(values))));
        }
        boolean sized = type.kind().isNested() || type.equals(SqlType.STRING) || type.equals(SqlType.BYTES);
        return new BoundFunction(
                type,
                sized
                        ? values -> WorkBudget.chargeFor(result.apply(method.invoke(values)))
                        : values -> result.apply(method.invoke(values)));
    }

    @SuppressWarnings("unchecked")
    BoundAggregate aggregate(Map<String, ?> settings) {
        Call call = bindArguments(settings);
        List<Slot> parameters = form.slots.subList(form.inputs, form.slots.size());
        int inputs =
                (int) slots.stream().filter(slot -> !parameters.contains(slot)).count();
        @Nullable Object[] constants = new Object[slots.size()];
        for (int i = inputs; i < constants.length; i++) {
            if (!(arguments.get(i) instanceof Argument.Constant constant) || constant.value() == null) {
                throw new IllegalArgumentException("The argument '"
                        + slots.get(i).name() + "' of " + form.name + " must be a literal other than NULL.");
            }
            constants[i] = constant.value();
        }
        Object made = receiving(inputs, parameters, form.takesCall ? call : null, form.invoker)
                .invoke(constants);
        var aggregate = (Aggregate<@Nullable Object, @Nullable Object, Object>) Objects.requireNonNull(made, form.name);
        SqlType stateType = Objects.requireNonNullElseGet(
                aggregate.stateType(), () -> openType(form.aggregate.get(1), "stateType()"));
        return new JavaAggregate(form, aggregate, input(), stateType, resultType(call));
    }

    /** Makes the value that an aggregate adds from a row's arguments. */
    private Invoker input() {
        if (!(form.aggregate.get(0) instanceof TypePattern.RecordOf record)) {
            Conversion conversion = conversions[0];
            return conversion == Conversion.IDENTITY ? values -> values[0] : values -> conversion.apply(values[0]);
        }
        Invoker constructor = JavaValues.constructor(record.type());
        if (form.inputs == 0) {
            Object empty = constructor.invoke(new Object[0]);
            return values -> empty;
        }
        return receiving(0, form.slots.subList(0, form.inputs), null, constructor);
    }

    private Call bindArguments(Map<String, ?> settings) {
        for (int i = 0; i < conversions.length; i++) {
            TypePattern pattern = slots.get(i).pattern();
            if (arguments.get(i) instanceof Argument.Lambda lambda) {
                conversions[i] = bindLambda(lambda, (LambdaOf) pattern);
                continue;
            }
            SqlType given = typeOf(arguments.get(i));
            types.add(bindings.resolve(pattern, given));
            conversions[i] = JavaValues.then(Casts.cast(given, types.get(i)), JavaValues.toJava(pattern));
            if (arguments.get(i) instanceof Argument.Constant constant) {
                Object converted = conversions[i].apply(constant.value());
                conversions[i] = value -> converted;
            }
        }
        return new Call(List.copyOf(types), settings);
    }

    private Conversion bindLambda(Argument.Lambda lambda, LambdaOf pattern) {
        List<SqlType> variables = pattern.variables().stream()
                .map(variable -> bindings.resolve(variable, SqlType.NULL))
                .toList();
        SqlType body = lambda.body().apply(variables);
        SqlType wanted = bindings.resolve(pattern.result(), body);
        if (wanted.equals(SqlType.NULL)
                && !pattern.variables().contains(pattern.result())
                && bindings.accept(pattern.result(), body)) {
            wanted = body;
        }
        // A sum of decimals always has more digits than its parts. If they are really needed, the cast fails.
        boolean fitsDecimal =
                body instanceof DecimalType from && wanted instanceof DecimalType to && from.scale() <= to.scale();
        if (!fitsDecimal && !Coercions.widens(body, wanted)) {
            throw new IllegalArgumentException("The lambda of " + form.name + " must give " + wanted + ", but it gives "
                    + body + ". Use CAST to make them agree.");
        }
        types.add(wanted);
        Conversion result = JavaValues.then(Casts.cast(body, wanted), JavaValues.toJava(pattern.result()));
        Conversion[] inputs = new Conversion[variables.size()];
        Arrays.setAll(inputs, i -> JavaValues.toSql(pattern.variables().get(i), variables.get(i)));
        return value -> asJavaLambda(inputs.length, values -> {
            for (int i = 0; i < values.length; i++) {
                values[i] = inputs[i].apply(values[i]);
            }
            return WorkBudget.chargeForLambda(result.apply(((Invoker) Objects.requireNonNull(value)).invoke(values)));
        });
    }

    @SuppressWarnings("NullAway") // It does not read the nullness of type arguments.
    private static Object asJavaLambda(int arity, Invoker body) {
        return switch (arity) {
            case 1 -> (Function<Object, @Nullable Object>) a -> body.invoke(new Object[] {a});
            case 2 -> (BiFunction<Object, Object, @Nullable Object>) (a, b) -> body.invoke(new Object[] {a, b});
            default ->
                (TriFunction<Object, Object, Object, @Nullable Object>)
                        (a, b, c) -> body.invoke(new Object[] {a, b, c});
        };
    }

    private SqlType resultType(Call call) {
        return form.returns == null
                ? openType(form.result, "'returns' in its annotation")
                : (SqlType) Objects.requireNonNull(form.returns.invoke(new Object[] {call}));
    }

    /** Resolves a pattern for which no argument stands. Its decimals and structs are like the first among the arguments. */
    private SqlType openType(TypePattern pattern, String remedy) {
        SqlType asDecimal = bindings.resolve(pattern, new DecimalType(1, 0));
        if (asDecimal.equals(bindings.resolve(pattern, SqlType.NULL))) {
            return asDecimal;
        }
        for (int i = 0; i < slots.size(); i++) {
            if (slots.get(i).pattern().equals(pattern)
                    || (pattern instanceof TypePattern.ArrayOf array
                            && slots.get(i).pattern().equals(array.element()))) {
                return bindings.resolve(pattern, types.get(i));
            }
        }
        throw new IllegalArgumentException("The function " + form.name + " does not say what exactly its " + pattern
                + " is. Give " + form.method.getName() + " " + remedy + ".");
    }

    /** Converts the arguments from a position on for the parameters, and calls the target unless a null forbids it. */
    private Invoker receiving(int first, List<Slot> parameters, @Nullable Call call, Invoker target) {
        Class<?> variadic = parameters.isEmpty()
                ? null
                : parameters.get(parameters.size() - 1).variadic();
        int fixed = parameters.size() - (variadic == null ? 0 : 1);
        int count = variadic == null ? fixed : fixed + slots.size() - form.slots.size() + 1;
        int offset = call == null ? 0 : 1;
        boolean inPlace = variadic == null && call == null && count == slots.size();
        boolean[] nullable = new boolean[count];
        for (int i = 0; i < count; i++) {
            nullable[i] = slots.get(first + i).nullable();
        }
        Conversion[] convert = Arrays.copyOfRange(conversions, first, first + count);
        int width = offset + parameters.size();
        return values -> {
            @Nullable Object[] passed = inPlace ? values : new Object[width];
            Object rest = variadic == null ? null : Array.newInstance(variadic, count - fixed);
            for (int i = 0; i < count; i++) {
                Object value = convert[i].apply(values[first + i]);
                if (value == null && !nullable[i]) {
                    return null;
                } else if (i < fixed) {
                    passed[offset + i] = value;
                } else {
                    Array.set(rest, i - fixed, value);
                }
            }
            if (call != null) {
                passed[0] = call;
            }
            if (rest != null) {
                passed[width - 1] = rest;
            }
            return target.invoke(passed);
        };
    }
}
