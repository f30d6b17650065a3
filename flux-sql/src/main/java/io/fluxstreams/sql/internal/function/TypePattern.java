package io.fluxstreams.sql.internal.function;

import io.fluxstreams.sql.function.TriFunction;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import java.lang.invoke.MethodType;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.utils.Bytes;

/** The SQL types for which a Java type in a function's signature stands. {@code toString} gives it as documents do. */
sealed interface TypePattern {
    Map<Class<?>, SqlType> SIMPLE = Map.of(
            Boolean.class,
            SqlType.BOOLEAN,
            Integer.class,
            SqlType.INTEGER,
            Long.class,
            SqlType.BIGINT,
            Double.class,
            SqlType.DOUBLE,
            String.class,
            SqlType.STRING,
            Bytes.class,
            SqlType.BYTES,
            LocalDate.class,
            SqlType.DATE,
            LocalTime.class,
            SqlType.TIME,
            Instant.class,
            SqlType.TIMESTAMP);

    record Exact(SqlType type) implements TypePattern {
        @Override
        public String toString() {
            return type.toString();
        }
    }

    /** What stands for many types, but binds no variable. */
    enum Family implements TypePattern {
        DECIMAL,
        STRUCT,
        ANY,
        UNIT
    }

    /** A type variable, whose bound is Object, Comparable or Number. */
    record Variable(String name, Class<?> bound) implements TypePattern {
        @Override
        public String toString() {
            return name;
        }
    }

    record ArrayOf(TypePattern element) implements TypePattern {
        @Override
        public String toString() {
            return "ARRAY<" + element + ">";
        }
    }

    record MapOf(TypePattern key, TypePattern value) implements TypePattern {
        @Override
        public String toString() {
            return "MAP<" + key + ", " + value + ">";
        }
    }

    record RecordOf(Class<?> type, List<String> names, List<TypePattern> fields) implements TypePattern {
        @Override
        public String toString() {
            return IntStream.range(0, names.size())
                    .mapToObj(i -> names.get(i) + " " + fields.get(i))
                    .collect(Collectors.joining(", ", "STRUCT<", ">"));
        }
    }

    record LambdaOf(List<TypePattern> variables, TypePattern result) implements TypePattern {
        @Override
        public String toString() {
            return variables.stream().map(Object::toString).collect(Collectors.joining(", ", "(", ") => ")) + result;
        }
    }

    static TypePattern of(Type type) {
        return of(type, Map.of(), Set.of());
    }

    /** The variables are those of the record that is being read, which is one of the enclosing ones. */
    private static TypePattern of(Type type, Map<Type, TypePattern> variables, Set<Class<?>> enclosing) {
        if (type instanceof TypeVariable<?> variable) {
            return variables.getOrDefault(type, new Variable(variable.getName(), raw(variable.getBounds()[0])));
        } else if (type instanceof WildcardType wildcard) {
            return of(
                    wildcard.getLowerBounds().length > 0 ? wildcard.getLowerBounds()[0] : wildcard.getUpperBounds()[0],
                    variables,
                    enclosing);
        } else if (type instanceof GenericArrayType array) {
            throw unsupported(array);
        }
        Class<?> raw = MethodType.methodType(raw(type)).wrap().returnType();
        List<TypePattern> arguments = type instanceof ParameterizedType generic
                ? Arrays.stream(generic.getActualTypeArguments())
                        .map(argument -> of(argument, variables, enclosing))
                        .toList()
                : List.of();
        SqlType simple = SIMPLE.get(raw);
        if (arguments.size() != raw.getTypeParameters().length || enclosing.contains(raw)) {
            throw unsupported(type);
        } else if (simple != null) {
            return new Exact(simple);
        } else if (raw == List.class) {
            return new ArrayOf(arguments.get(0));
        } else if (raw == Map.class) {
            return new MapOf(arguments.get(0), arguments.get(1));
        } else if (raw == Function.class || raw == BiFunction.class || raw == TriFunction.class) {
            return new LambdaOf(arguments.subList(0, arguments.size() - 1), arguments.get(arguments.size() - 1));
        } else if (raw.isRecord()) {
            return ofRecord(raw, arguments, enclosing);
        }
        Family family = Map.of(
                        BigDecimal.class,
                        Family.DECIMAL,
                        Row.class,
                        Family.STRUCT,
                        Object.class,
                        Family.ANY,
                        TimeUnit.class,
                        Family.UNIT)
                .get(raw);
        if (family == null) {
            throw unsupported(type);
        }
        return family;
    }

    private static RecordOf ofRecord(Class<?> type, List<TypePattern> arguments, Set<Class<?>> enclosing) {
        Map<Type, TypePattern> variables = new HashMap<>();
        for (int i = 0; i < arguments.size(); i++) {
            variables.put(type.getTypeParameters()[i], arguments.get(i));
        }
        Set<Class<?>> inside = new HashSet<>(enclosing);
        inside.add(type);
        List<String> names = new ArrayList<>();
        List<TypePattern> fields = new ArrayList<>();
        for (RecordComponent component : type.getRecordComponents()) {
            names.add(component.getName().toUpperCase(Locale.ROOT));
            // An array is the variadic rest of an aggregate's arguments.
            fields.add(
                    component.getType() == Object[].class
                            ? Family.ANY
                            : of(component.getGenericType(), variables, inside));
        }
        return new RecordOf(type, names, fields);
    }

    private static Class<?> raw(Type type) {
        return type instanceof ParameterizedType generic
                ? (Class<?>) generic.getRawType()
                : type instanceof Class<?> plain ? plain : Object.class;
    }

    private static IllegalArgumentException unsupported(Type type) {
        return new IllegalArgumentException(
                "SQL has no type for " + type.getTypeName() + ". Use one that the documentation of SqlFunction lists.");
    }
}
