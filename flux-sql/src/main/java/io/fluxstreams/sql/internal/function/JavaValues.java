package io.fluxstreams.sql.internal.function;

import io.fluxstreams.sql.internal.function.TypePattern.ArrayOf;
import io.fluxstreams.sql.internal.function.TypePattern.Family;
import io.fluxstreams.sql.internal.function.TypePattern.MapOf;
import io.fluxstreams.sql.internal.function.TypePattern.RecordOf;
import io.fluxstreams.sql.internal.value.Conversion;
import io.fluxstreams.sql.internal.value.SizeLimits;
import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Passes values into and out of functions: structs to Java records and back, and results into the form of their type. */
final class JavaValues {
    private JavaValues() {}

    static Conversion toJava(TypePattern pattern) {
        if (pattern instanceof ArrayOf array) {
            return eachElement(toJava(array.element()));
        } else if (pattern instanceof MapOf map) {
            return eachEntry(toJava(map.key()), toJava(map.value()));
        } else if (pattern instanceof RecordOf record) {
            Invoker constructor = constructor(record.type());
            Conversion[] fields =
                    record.fields().stream().map(JavaValues::toJava).toArray(Conversion[]::new);
            return unlessNull(value -> {
                @Nullable Object[] values = ((Row) value).toArray();
                for (int i = 0; i < values.length; i++) {
                    values[i] = fields[i].apply(values[i]);
                }
                return constructor.invoke(values);
            });
        }
        return Conversion.IDENTITY;
    }

    static Conversion toSql(TypePattern pattern, SqlType type) {
        if (pattern instanceof ArrayOf array && type instanceof ArrayType actual) {
            return then(eachElement(toSql(array.element(), actual.element())), unlessNull(value -> {
                SizeLimits.checkElements(((List<?>) value).size());
                return Collections.unmodifiableList((List<?>) value);
            }));
        } else if (pattern instanceof MapOf map && type instanceof MapType actual) {
            return then(
                    eachEntry(toSql(map.key(), actual.key()), toSql(map.value(), actual.value())), unlessNull(value -> {
                        SizeLimits.checkElements(((Map<?, ?>) value).size());
                        return Collections.unmodifiableMap((Map<?, ?>) value);
                    }));
        } else if (pattern instanceof RecordOf record && type instanceof StructType struct) {
            return fromRecord(record, struct);
        } else if (pattern == Family.DECIMAL && type instanceof DecimalType decimal) {
            return unlessNull(value -> decimal.round((BigDecimal) value));
        } else if (pattern instanceof TypePattern.Exact && type.kind().isTemporal()) {
            return unlessNull(value -> Temporals.fromNumber(type, Temporals.toNumber(value)));
        }
        return Conversion.IDENTITY;
    }

    private static Conversion fromRecord(RecordOf record, StructType type) {
        Conversion[] fields = new Conversion[type.size()];
        Arrays.setAll(fields, i -> {
            Invoker accessor = invoker(record.type().getRecordComponents()[i].getAccessor(), null);
            return then(
                    value -> accessor.invoke(new Object[] {value}),
                    toSql(record.fields().get(i), type.field(i).type()));
        });
        return unlessNull(value -> {
            @Nullable Object[] values = new Object[fields.length];
            for (int i = 0; i < values.length; i++) {
                values[i] = fields[i].apply(value);
            }
            return Row.of(type, values);
        });
    }

    private static Conversion eachElement(Conversion element) {
        return element == Conversion.IDENTITY
                ? element
                : unlessNull(
                        value -> ((List<?>) value).stream().map(element::apply).toList());
    }

    private static Conversion eachEntry(Conversion keys, Conversion values) {
        return keys == Conversion.IDENTITY && values == Conversion.IDENTITY
                ? keys
                : unlessNull(value -> {
                    Map<@Nullable Object, @Nullable Object> result = new LinkedHashMap<>();
                    ((Map<?, ?>) value).forEach((k, v) -> result.put(keys.apply(k), values.apply(v)));
                    return result;
                });
    }

    static Conversion then(Conversion first, Conversion second) {
        return first == Conversion.IDENTITY
                ? second
                : second == Conversion.IDENTITY ? first : value -> second.apply(first.apply(value));
    }

    private static Conversion unlessNull(Function<Object, @Nullable Object> function) {
        return value -> value == null ? null : function.apply(value);
    }

    /** Calls the method on the receiver. Without one, the method is static or the first argument is its receiver. */
    static Invoker invoker(Method method, @Nullable Object receiver) {
        try {
            method.setAccessible(true);
            MethodHandle handle = MethodHandles.lookup().unreflect(method).asFixedArity();
            return spread(receiver == null ? handle : handle.bindTo(receiver));
        } catch (IllegalAccessException e) {
            throw new IllegalArgumentException("SQL may not call " + method + ". Make its class public.", e);
        }
    }

    static Invoker constructor(Class<?> record) {
        try {
            Constructor<?> canonical = record.getDeclaredConstructor(Arrays.stream(record.getRecordComponents())
                    .map(RecordComponent::getType)
                    .toArray(Class<?>[]::new));
            canonical.setAccessible(true);
            return spread(MethodHandles.lookup().unreflectConstructor(canonical).asFixedArity());
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException("SQL may not make a " + record.getName() + ". Make it public.", e);
        }
    }

    private static Invoker spread(MethodHandle handle) {
        MethodHandle spread = handle.asType(handle.type().generic())
                .asSpreader(Object[].class, handle.type().parameterCount());
        return arguments -> {
            try {
                return (Object) spread.invokeExact(arguments);
            } catch (RuntimeException | Error e) {
                throw e;
            } catch (Throwable e) {
                throw new IllegalStateException(e.toString(), e);
            }
        };
    }
}
