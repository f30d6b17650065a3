package io.fluxstreams.sql.internal.function;

import io.fluxstreams.sql.internal.function.builtin.BuiltIns;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Calls functions without SQL text, taking each argument's type from its value. */
public final class Calls {
    private Calls() {}

    public static Object call(String name, Object... values) {
        return call(BuiltIns.registry(), name, values);
    }

    public static Object call(FunctionRegistry registry, String name, Object... values) {
        List<Argument> arguments = Arrays.stream(values)
                .<Argument>map(value ->
                        value instanceof TimeUnit unit ? new Argument.Unit(unit) : new Argument.Value(typeOf(value)))
                .toList();
        return registry.function(name, arguments, Map.of()).invoker().invoke(values.clone());
    }

    public static SqlType typeOf(Object value) {
        if (value instanceof BigDecimal decimal) {
            return DecimalType.of(decimal);
        } else if (value instanceof List<?> list) {
            return new ArrayType(typeOf(list.get(0)));
        } else if (value instanceof Map<?, ?> map) {
            return new MapType(
                    typeOf(map.keySet().iterator().next()),
                    typeOf(map.values().iterator().next()));
        } else if (value instanceof Row row) {
            return row.type();
        }
        return value == null ? SqlType.NULL : TypePattern.SIMPLE.get(value.getClass());
    }
}
