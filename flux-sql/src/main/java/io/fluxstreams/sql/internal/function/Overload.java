package io.fluxstreams.sql.internal.function;

import io.fluxstreams.sql.function.Aggregate;
import io.fluxstreams.sql.function.Call;
import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.function.TableAggregate;
import io.fluxstreams.sql.type.SqlType;
import java.lang.reflect.AnnotatedArrayType;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** One form of a function: a Java method, read as a signature in SQL. */
final class Overload {
    /** A parameter in SQL. One that is variadic has the class of its Java array's elements. */
    record Slot(
            String name,
            TypePattern pattern,
            boolean nullable,
            @Nullable Class<?> variadic) {
        @Override
        public String toString() {
            return name + " " + pattern + (variadic == null ? "" : "...");
        }
    }

    final Method method;
    final SqlFunction annotation;
    final String name;
    final FunctionKind kind;
    final Invoker invoker;
    final boolean takesCall;
    final List<Slot> slots = new ArrayList<>();
    final TypePattern result;
    final @Nullable Invoker returns;

    /** How many of the slots are an aggregate's values. The rest are the method's parameters. */
    final int inputs;

    /** The type arguments of an aggregate: its input, state and result. */
    final List<TypePattern> aggregate = new ArrayList<>();

    Overload(Method method, @Nullable Object receiver) {
        this.method = method;
        annotation = method.getAnnotation(SqlFunction.class);
        name = (annotation.name().isEmpty() ? snakeCase(method.getName()) : annotation.name()).toUpperCase(Locale.ROOT);
        invoker = JavaValues.invoker(method, receiver);
        takesCall = method.getParameterCount() > 0 && method.getParameterTypes()[0] == Call.class;
        returns = annotation.returns().isEmpty()
                ? null
                : JavaValues.invoker(typeMethod(method, annotation.returns()), null);
        if (Aggregate.class.isAssignableFrom(method.getReturnType())) {
            kind = FunctionKind.AGGREGATE;
            readAggregate();
            result = aggregate.get(2);
        } else if (method.getReturnType() == Mono.class
                && method.getGenericReturnType() instanceof ParameterizedType mono) {
            if (annotation.table()) {
                throw new IllegalArgumentException("A table function cannot return a Mono.");
            }
            kind = FunctionKind.ASYNCHRONOUS;
            result = TypePattern.of(mono.getActualTypeArguments()[0]);
        } else {
            kind = annotation.table() ? FunctionKind.TABLE : FunctionKind.SCALAR;
            result = TypePattern.of(method.getGenericReturnType());
        }
        if (annotation.table() && !(result instanceof TypePattern.ArrayOf)) {
            throw new IllegalArgumentException("A table function must return a List.");
        }
        inputs = slots.size();
        Arrays.stream(method.getParameters())
                .skip(takesCall ? 1 : 0)
                .map(Overload::slot)
                .forEach(slots::add);
    }

    private static String snakeCase(String name) {
        return name.replaceAll("(?<=[a-z0-9])(?=[A-Z])", "_");
    }

    private static Method typeMethod(Method function, String name) {
        return Arrays.stream(function.getDeclaringClass().getDeclaredMethods())
                .filter(method -> method.getName().equals(name)
                        && Modifier.isStatic(method.getModifiers())
                        && List.of(method.getParameterTypes()).equals(List.of(Call.class))
                        && SqlType.class.isAssignableFrom(method.getReturnType()))
                .findAny()
                .orElseThrow(() ->
                        new IllegalArgumentException("Its class has no method 'static SqlType " + name + "(Call)'."));
    }

    private void readAggregate() {
        if (!(method.getAnnotatedReturnType() instanceof AnnotatedParameterizedType declared)
                || (method.getReturnType() != Aggregate.class && method.getReturnType() != TableAggregate.class)) {
            throw new IllegalArgumentException("Declare its result as Aggregate<I, S, R> or TableAggregate<I, S, R>.");
        }
        AnnotatedType[] arguments = declared.getAnnotatedActualTypeArguments();
        Arrays.stream(arguments)
                .map(argument -> TypePattern.of(argument.getType()))
                .forEach(aggregate::add);
        if (!(aggregate.get(0) instanceof TypePattern.RecordOf record)) {
            slots.add(new Slot("value", aggregate.get(0), isNullable(arguments[0]), null));
            return;
        }
        for (RecordComponent component : record.type().getRecordComponents()) {
            slots.add(new Slot(
                    component.getName(),
                    record.fields().get(slots.size()),
                    isNullable(component) || isNullable(component.getAnnotatedType()),
                    component.getType().getComponentType()));
        }
    }

    private static Slot slot(Parameter parameter) {
        AnnotatedType type = parameter.isVarArgs()
                ? ((AnnotatedArrayType) parameter.getAnnotatedType()).getAnnotatedGenericComponentType()
                : parameter.getAnnotatedType();
        return new Slot(
                snakeCase(parameter.getName()).toLowerCase(Locale.ROOT),
                TypePattern.of(type.getType()),
                isNullable(parameter) || isNullable(type),
                parameter.getType().getComponentType());
    }

    private static boolean isNullable(AnnotatedElement element) {
        return (element instanceof AnnotatedArrayType array && isNullable(array.getAnnotatedGenericComponentType()))
                || Arrays.stream(element.getAnnotations())
                        .anyMatch(annotation ->
                                annotation.annotationType().getSimpleName().equals("Nullable"));
    }

    /** The slot of each of so many arguments, if the form takes that many. */
    Optional<List<Slot>> slotsFor(int count) {
        List<Slot> taken = new ArrayList<>();
        for (Slot slot : slots) {
            taken.addAll(
                    Collections.nCopies(slot.variadic() == null ? 1 : Math.max(0, count - slots.size() + 1), slot));
        }
        return taken.size() == count ? Optional.of(taken) : Optional.empty();
    }

    String parameters() {
        return slots.stream().map(Slot::toString).collect(Collectors.joining(", ", name + "(", ")"));
    }

    @Override
    public String toString() {
        return parameters() + " -> " + (kind == FunctionKind.TABLE ? ((TypePattern.ArrayOf) result).element() : result);
    }
}
