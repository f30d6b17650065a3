package io.fluxstreams.sql.internal.function.builtin;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.sql.internal.function.Argument;
import io.fluxstreams.sql.internal.function.BoundFunction;
import io.fluxstreams.sql.internal.function.Calls;
import io.fluxstreams.sql.internal.function.FunctionKind;
import io.fluxstreams.sql.internal.function.FunctionRegistry;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.utils.Bytes;
import org.junit.jupiter.api.Test;
import tools.jackson.core.JacksonException;

class FunctionFuzzTest {
    private static final List<Object> VALUES = Arrays.asList(
            null,
            true,
            0,
            1,
            -1,
            3,
            Integer.MAX_VALUE,
            Integer.MIN_VALUE,
            Long.MAX_VALUE,
            Long.MIN_VALUE,
            -0.5,
            Double.NaN,
            Double.MAX_VALUE,
            new BigDecimal("-9.95"),
            new BigDecimal("0.001"),
            "",
            "a",
            "a😀,b",
            "$",
            "$.a[0]",
            "$9",
            "(",
            "hex",
            "utf8",
            "yyyy",
            "HH",
            "2024",
            "UTC",
            "DESC",
            "[1e999999999, null]",
            "{\"a\":[1]}",
            "http://h/?a&b=%",
            "mailto:a",
            Bytes.wrap(new byte[0]),
            Bytes.wrap(new byte[] {-1, 0, 1, 2}),
            LocalDate.EPOCH,
            LocalDate.ofEpochDay(Integer.MAX_VALUE),
            LocalTime.NOON,
            Instant.ofEpochMilli(Long.MIN_VALUE),
            TimeUnit.DAYS,
            Arrays.asList(2, null, 1),
            Arrays.asList("a", null),
            List.of(new BigDecimal("1.5")),
            Map.of("a", 1),
            Collections.singletonMap("a", null));

    @Test
    void anyCallGivesAValueOfItsTypeOrFailsForAReason() {
        FunctionRegistry functions = BuiltIns.registry();
        Random random = new Random(19);
        int results = 0;
        for (String name : functions.names()) {
            int most = functions.describe(name).stream()
                    .mapToInt(form -> form.signature().split(", [a-z]", -1).length)
                    .max()
                    .orElseThrow();
            for (int run = 0; run < 150 * most && functions.kind(name).orElseThrow() != FunctionKind.AGGREGATE; run++) {
                Object[] values = random.ints(1 + random.nextInt(Math.min(3, most)), 0, VALUES.size())
                        .mapToObj(VALUES::get)
                        .toArray();
                results += givesAResult(functions, name, values) ? 1 : 0;
            }
        }
        assertThat(results).isGreaterThan(3000);
    }

    private static boolean givesAResult(FunctionRegistry functions, String name, Object[] values) {
        String call = name + Arrays.toString(values);
        List<Argument> arguments = Arrays.stream(values)
                .<Argument>map(value -> value instanceof TimeUnit unit
                        ? new Argument.Unit(unit)
                        : new Argument.Value(Calls.typeOf(value)))
                .toList();
        BoundFunction function;
        Object result;
        try {
            function = functions.function(name, arguments, Map.of());
            result = function.invoker().invoke(values);
        } catch (RuntimeException e) {
            assertThat(e)
                    .as(call)
                    .isInstanceOfAny(
                            IllegalArgumentException.class,
                            ArithmeticException.class,
                            DateTimeException.class,
                            JacksonException.class);
            return false;
        }
        boolean table = functions.kind(name).orElseThrow() == FunctionKind.TABLE;
        StructType type = StructType.of(new Field("RESULT", table ? new ArrayType(function.type()) : function.type()));
        Serde<Row> serde = BinaryRows.serde(type);
        Row row = Row.of(type, new Object[] {result});
        assertThat(serde.deserializer().deserialize("", serde.serializer().serialize("", row)))
                .as(call)
                .isEqualTo(row);
        return true;
    }
}
