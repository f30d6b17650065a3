package io.fluxstreams.sql.internal.function;

import io.fluxstreams.sql.function.SqlFunction;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The functions by name, in any letter case. Instances are immutable, and {@code BuiltIns.registry()} has the built-in
 * ones. Resolving a call throws an {@code IllegalArgumentException} whose message is for the user if nothing fits.
 */
public final class FunctionRegistry {
    /** One form of a function, for DESCRIBE FUNCTION and the reference. Each example is an expression, " gives ", and text. */
    public record Description(String signature, String text, List<String> examples) {}

    private final Map<String, List<Overload>> functions;

    /** A registry without functions. */
    public FunctionRegistry() {
        this(Map.of());
    }

    private FunctionRegistry(Map<String, List<Overload>> functions) {
        this.functions = functions;
    }

    /** These functions, and the methods marked {@code SqlFunction} of an object, or the static ones of a class. */
    public FunctionRegistry with(Object functions) {
        Class<?> type = functions instanceof Class<?> given ? given : functions.getClass();
        List<Method> methods = Stream.concat(Arrays.stream(type.getMethods()), Arrays.stream(type.getDeclaredMethods()))
                .distinct()
                .filter(method -> method.isAnnotationPresent(SqlFunction.class) && !method.isBridge())
                .toList();
        if (methods.isEmpty()) {
            throw new IllegalArgumentException(type.getName() + " has no method that is marked @SqlFunction.");
        }
        Map<String, List<Overload>> more = new TreeMap<>(this.functions);
        for (Method method : methods) {
            try {
                boolean isStatic = Modifier.isStatic(method.getModifiers());
                if (!isStatic && functions instanceof Class) {
                    throw new IllegalArgumentException("Make it static, or register an instance of its class.");
                }
                Overload form = new Overload(method, isStatic ? null : functions);
                more.put(form.name, add(more.getOrDefault(form.name, List.of()), form));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(
                        type.getName() + "." + method.getName() + " cannot be a SQL function. " + e.getMessage(), e);
            }
        }
        return new FunctionRegistry(more);
    }

    private static List<Overload> add(List<Overload> forms, Overload form) {
        for (Overload other : forms) {
            if (other.kind != form.kind || shape(other).equals(shape(form))) {
                throw new IllegalArgumentException("There is already a function " + other + ". Give it another name.");
            }
        }
        // Reflection has no order of its own, and the first of two equally near forms is taken.
        return Stream.concat(forms.stream(), Stream.of(form))
                .sorted(Comparator.comparing((Overload each) -> each.slots.size())
                        .thenComparing(Overload::toString))
                .toList();
    }

    private static List<String> shape(Overload form) {
        return form.slots.stream()
                .map(slot -> slot.pattern() + (slot.variadic() == null ? "" : "..."))
                .toList();
    }

    /** The names, sorted and in upper case. */
    public Set<String> names() {
        return Collections.unmodifiableSet(functions.keySet());
    }

    /** The kind of the function of this name, if there is one. */
    public Optional<FunctionKind> kind(String name) {
        return Optional.ofNullable(functions.get(name.toUpperCase(Locale.ROOT))).map(forms -> forms.get(0).kind);
    }

    /** Whether there is such a function, and no form of it is a user's. */
    public boolean isBuiltIn(String name) {
        return kind(name).isPresent()
                && forms(name).stream()
                        .allMatch(form -> form.method
                                .getDeclaringClass()
                                .getPackageName()
                                .equals(FunctionRegistry.class.getPackageName() + ".builtin"));
    }

    /** The forms of a function. */
    public List<Description> describe(String name) {
        return forms(name).stream()
                .map(form ->
                        new Description(form.toString(), form.annotation.value(), List.of(form.annotation.examples())))
                .toList();
    }

    /** Resolves a call of a scalar or a table function. The settings are those of SET. */
    public BoundFunction function(String name, List<Argument> arguments, Map<String, ?> settings) {
        if (forms(name).get(0).kind == FunctionKind.AGGREGATE) {
            throw new IllegalArgumentException(name + " is an aggregate function, which cannot be used here.");
        }
        return nearest(name, arguments).function(settings);
    }

    /** Resolves a call of an aggregate function. {@code COUNT(*)} has no arguments. */
    public BoundAggregate aggregate(String name, List<Argument> arguments, Map<String, ?> settings) {
        if (forms(name).get(0).kind != FunctionKind.AGGREGATE) {
            throw new IllegalArgumentException(name + " is not an aggregate function.");
        }
        return nearest(name, arguments).aggregate(settings);
    }

    private Match nearest(String name, List<Argument> arguments) {
        List<Overload> forms = forms(name);
        return forms.stream()
                .flatMap(form -> Match.of(form, arguments).stream())
                .min(Comparator.comparingInt(Match::distance))
                .orElseThrow(() -> new IllegalArgumentException(forms.get(0).name + " does not take "
                        + arguments.stream().map(FunctionRegistry::show).collect(Collectors.joining(", ", "(", ")"))
                        + ". Use " + forms.stream().map(Overload::parameters).collect(Collectors.joining(" or "))
                        + "."));
    }

    private static String show(Argument argument) {
        if (argument instanceof Argument.Lambda lambda) {
            return "a lambda of " + lambda.arity() + (lambda.arity() == 1 ? " variable" : " variables");
        }
        return argument instanceof Argument.Unit unit
                ? unit.unit().name()
                : Match.typeOf(argument).toString();
    }

    private List<Overload> forms(String name) {
        List<Overload> forms = functions.get(name.toUpperCase(Locale.ROOT));
        if (forms == null) {
            throw new IllegalArgumentException("There is no function " + name + ".");
        }
        return forms;
    }
}
