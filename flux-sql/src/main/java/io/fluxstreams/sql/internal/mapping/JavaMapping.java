package io.fluxstreams.sql.internal.mapping;

import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.syntax.Limits;
import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.internal.value.Conversion;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * The conversions between a SQL type and a Java type. Making one throws an {@code IllegalArgumentException} if the types
 * do not correspond, so a mistake shows before any record does.
 */
public record JavaMapping(Conversion toJava, Conversion toSql) {
    /** The type of a {@code BigDecimal} whose type nothing declares. */
    private static final DecimalType ANY_DECIMAL = new DecimalType(38, 10);

    private static final Map<Class<?>, SqlType> SIMPLE = Map.ofEntries(
            Map.entry(Boolean.class, SqlType.BOOLEAN),
            Map.entry(Integer.class, SqlType.INTEGER),
            Map.entry(Long.class, SqlType.BIGINT),
            Map.entry(Double.class, SqlType.DOUBLE),
            Map.entry(BigDecimal.class, ANY_DECIMAL),
            Map.entry(String.class, SqlType.STRING),
            Map.entry(UUID.class, SqlType.STRING),
            Map.entry(Bytes.class, SqlType.BYTES),
            Map.entry(byte[].class, SqlType.BYTES),
            Map.entry(LocalDate.class, SqlType.DATE),
            Map.entry(LocalTime.class, SqlType.TIME),
            Map.entry(Instant.class, SqlType.TIMESTAMP));

    /** For whole rows: as a {@code Row}, as a record, or as the value of their only column. */
    public static JavaMapping ofRows(StructType columns, Class<?> type) {
        if (type == Row.class || type.isRecord()) {
            return of(columns, type, "the row");
        }
        if (type == Void.class && columns.size() == 0) {
            return new JavaMapping(row -> null, nothing -> null);
        }
        if (columns.size() != 1) {
            throw new IllegalArgumentException("The columns " + columns.fields() + " cannot be read as a "
                    + type.getSimpleName() + ". Use " + (columns.size() == 0 ? "Void." : "a record or Row."));
        }
        JavaMapping only = of(
                columns.field(0).type(), type, "the column " + columns.field(0).name());
        return skippingNull(
                row -> only.toJava.apply(((Row) row).get(0)), value -> Row.of(columns, only.toSql.apply(value)));
    }

    /** The SQL type for a Java type. A record's components become fields in upper case. */
    public static SqlType typeOf(Type type) {
        return typeOf(type, 0);
    }

    /** A parameter's value, with the type that it has by itself. */
    public static Context.Value valueOf(@Nullable Object value) {
        if (value == null) {
            return new Context.Value(SqlType.NULL, null);
        }
        if (value instanceof Collection<?> elements) {
            List<Context.Value> values =
                    elements.stream().map(JavaMapping::valueOf).toList();
            SqlType element = values.stream()
                    .map(Context.Value::type)
                    .reduce(
                            SqlType.NULL,
                            (a, b) -> Coercions.commonType(a, b)
                                    .orElseThrow(() -> new IllegalArgumentException(
                                            "A list cannot hold both " + a + " and " + b + ".")));
            ArrayType type = new ArrayType(element);
            return new Context.Value(
                    type,
                    Coercions.literal(values.stream().map(Context.Value::value).toList(), type));
        }
        Class<?> javaType = value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass();
        SqlType type = value instanceof BigDecimal number
                ? DecimalType.of(number)
                : value instanceof Row row ? row.type() : typeOf(javaType);
        return new Context.Value(type, of(type, javaType, "the parameter").toSql.apply(value));
    }

    /** A serde of Java values, made of one of rows. */
    @SuppressWarnings("unchecked")
    public <T> Serde<T> over(Serde<Row> rows) {
        Serializer<Row> writer = rows.serializer();
        Deserializer<Row> reader = rows.deserializer();
        return Serdes.serdeFrom((topic, value) -> writer.serialize(topic, (Row) toSql.apply(value)), (topic, bytes) ->
                (T) toJava.apply(reader.deserialize(topic, bytes)));
    }

    private static SqlType typeOf(Type type, int depth) {
        Class<?> raw = boxed(type);
        if (depth > Limits.NESTING) {
            throw new IllegalArgumentException(raw.getName() + " contains itself, which no SQL type can.");
        }
        if (raw.isRecord()) {
            return new StructType(Stream.of(raw.getRecordComponents())
                    .map(part -> new Field(
                            part.getName().toUpperCase(Locale.ROOT), typeOf(part.getGenericType(), depth + 1)))
                    .toList());
        } else if (raw == List.class && type instanceof ParameterizedType) {
            return new ArrayType(typeOf(argument(type, 0), depth + 1));
        } else if (raw == Map.class && type instanceof ParameterizedType) {
            return new MapType(typeOf(argument(type, 0), depth + 1), typeOf(argument(type, 1), depth + 1));
        }
        SqlType simple = raw.isEnum() ? SqlType.STRING : SIMPLE.get(raw);
        if (simple == null) {
            throw new IllegalArgumentException("SQL has no type for " + type.getTypeName()
                    + ". Use a record, or one of the classes that docs/sql.md lists.");
        }
        return simple;
    }

    private static JavaMapping of(SqlType sql, Type type, String what) {
        Class<?> raw = boxed(type);
        if (sql instanceof StructType struct && raw.isRecord()) {
            return ofRecord(struct, raw);
        } else if (sql instanceof ArrayType array && raw == List.class) {
            JavaMapping element = of(array.element(), argument(type, 0), "an element of " + what);
            return skippingNull(list -> each(list, element.toJava), list -> each(list, element.toSql));
        } else if (sql instanceof MapType map && raw == Map.class) {
            JavaMapping key = of(map.key(), argument(type, 0), "a key of " + what);
            JavaMapping value = of(map.value(), argument(type, 1), "a value of " + what);
            return skippingNull(all -> each(all, key.toJava, value.toJava), all -> each(all, key.toSql, value.toSql));
        }
        Conversion checked = value -> Coercions.literal(value, sql);
        SqlType natural = raw.isEnum() ? SqlType.STRING : SIMPLE.get(raw);
        if (raw == Long.class && sql.equals(SqlType.INTEGER)) {
            return skippingNull(number -> ((Integer) number).longValue(), checked::apply);
        } else if (raw == Object.class || (raw == Row.class && sql instanceof StructType)) {
            return new JavaMapping(Conversion.IDENTITY, checked);
        } else if (natural == null || natural.kind() != sql.kind()) {
            throw new IllegalArgumentException("The type of " + what + " is " + sql + ", which does not correspond to "
                    + type.getTypeName() + ".");
        } else if (raw == byte[].class) {
            return skippingNull(bytes -> ((Bytes) bytes).get().clone(), array -> Bytes.wrap(((byte[]) array).clone()));
        } else if (raw == UUID.class) {
            return skippingNull(text -> UUID.fromString((String) text), Object::toString);
        } else if (raw.isEnum()) {
            return skippingNull(text -> constant(raw, (String) text), constant -> ((Enum<?>) constant).name());
        }
        return new JavaMapping(Conversion.IDENTITY, checked);
    }

    private static JavaMapping ofRecord(StructType struct, Class<?> type) {
        RecordComponent[] parts = type.getRecordComponents();
        int[] positions =
                Stream.of(parts).mapToInt(part -> position(struct, part)).toArray();
        JavaMapping[] mappings = new JavaMapping[parts.length];
        Arrays.setAll(
                mappings,
                i -> of(
                        struct.field(positions[i]).type(),
                        parts[i].getGenericType(),
                        struct.field(positions[i]).name()));
        Method[] accessors = Stream.of(parts).map(RecordComponent::getAccessor).toArray(Method[]::new);
        Constructor<?> constructor = call(() -> type.getDeclaredConstructor(
                Stream.of(parts).map(RecordComponent::getType).toArray(Class<?>[]::new)));
        constructor.setAccessible(true);
        Method.setAccessible(accessors, true);
        return skippingNull(
                row -> {
                    @Nullable Object[] values = new Object[parts.length];
                    for (int i = 0; i < values.length; i++) {
                        values[i] = mappings[i].toJava.apply(((Row) row).get(positions[i]));
                        if (values[i] == null && parts[i].getType().isPrimitive()) {
                            throw new IllegalArgumentException(
                                    struct.field(positions[i]).name() + " is null, but "
                                            + type.getSimpleName() + "." + parts[i].getName() + " cannot be. Make it a "
                                            + boxed(parts[i].getType()).getSimpleName() + ".");
                        }
                    }
                    return call(() -> constructor.newInstance(values));
                },
                record -> call(() -> {
                    @Nullable Object[] values = new Object[struct.size()];
                    for (int i = 0; i < parts.length; i++) {
                        values[positions[i]] = mappings[i].toSql.apply(accessors[i].invoke(record));
                    }
                    return Row.of(struct, values);
                }));
    }

    /** The column with the component's name, or else the only one that differs just in case and underscores. */
    private static int position(StructType struct, RecordComponent part) {
        for (String exact : List.of(part.getName(), part.getName().toUpperCase(Locale.ROOT))) {
            if (struct.indexOf(exact) >= 0) {
                return struct.indexOf(exact);
            }
        }
        List<String> names = struct.fields().stream().map(Field::name).toList();
        List<String> alike = names.stream()
                .filter(name ->
                        name.replace("_", "").equalsIgnoreCase(part.getName().replace("_", "")))
                .toList();
        if (alike.size() != 1) {
            throw new IllegalArgumentException(part.getDeclaringRecord().getSimpleName() + "." + part.getName()
                    + " must match one of the columns " + names + ". A topic's key columns are not in its values.");
        }
        return struct.indexOf(alike.get(0));
    }

    private static Object constant(Class<?> type, String name) {
        return Stream.of(type.getEnumConstants())
                .filter(constant -> ((Enum<?>) constant).name().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        type.getSimpleName() + " has no constant " + Casts.quote(name) + "."));
    }

    private static Object each(Object list, Conversion element) {
        return ((List<?>) list).stream().map(element::apply).toList();
    }

    private static Object each(Object map, Conversion keys, Conversion values) {
        Map<@Nullable Object, @Nullable Object> result = new LinkedHashMap<>();
        ((Map<?, ?>) map).forEach((key, value) -> result.put(keys.apply(key), values.apply(value)));
        return Collections.unmodifiableMap(result);
    }

    private static JavaMapping skippingNull(
            Function<Object, @Nullable Object> toJava, Function<Object, @Nullable Object> toSql) {
        return new JavaMapping(
                value -> value == null ? null : toJava.apply(value),
                value -> value == null ? null : toSql.apply(value));
    }

    private static Class<?> boxed(Type type) {
        Type raw = type instanceof ParameterizedType generic ? generic.getRawType() : type;
        return raw instanceof Class<?> known
                ? MethodType.methodType(known).wrap().returnType()
                : Object.class;
    }

    private static Type argument(Type type, int index) {
        return type instanceof ParameterizedType generic ? generic.getActualTypeArguments()[index] : Object.class;
    }

    private static <T> T call(Reflection<T> work) {
        try {
            return work.run();
        } catch (InvocationTargetException e) {
            throw e.getCause() instanceof RuntimeException thrown ? thrown : new IllegalStateException(e);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException("SQL may not use this record. Make it public: " + e.getMessage(), e);
        }
    }

    private interface Reflection<T> {
        T run() throws ReflectiveOperationException;
    }
}
