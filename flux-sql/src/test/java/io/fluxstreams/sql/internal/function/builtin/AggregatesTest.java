package io.fluxstreams.sql.internal.function.builtin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.fluxstreams.sql.internal.function.Argument;
import io.fluxstreams.sql.internal.function.BoundAggregate;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AggregatesTest {
    private static final Argument NUMBER = new Argument.Value(SqlType.INTEGER);
    private static final Argument THREE = new Argument.Constant(SqlType.INTEGER, 3);

    /** An aggregate and the arguments that it gets for a value. Its state goes through the stored format at each step. */
    private record Use(BoundAggregate aggregate, Function<Integer, Object[]> arguments) {
        Object fold(List<Integer> values) {
            Object state = aggregate.initial();
            for (Integer value : values) {
                state = stored(aggregate.add(state, arguments.apply(value)));
            }
            return state;
        }

        /** The state of a session whose values arrived after so many others. */
        Object session(List<Integer> values, long earlier) {
            Object state = aggregate.initial();
            for (int i = 0; i < values.size(); i++) {
                state = stored(aggregate.add(state, arguments.apply(values.get(i)), earlier + i + 1));
            }
            return state;
        }

        Object stored(Object state) {
            StructType type = StructType.of(new Field("STATE", aggregate.stateType()));
            Serde<Row> serde = BinaryRows.serde(type);
            return serde.deserializer()
                    .deserialize("", serde.serializer().serialize("", Row.of(type, new Object[] {state})))
                    .get(0);
        }
    }

    private static BoundAggregate bind(String name, Argument... arguments) {
        return BuiltIns.registry().aggregate(name, List.of(arguments), Map.of());
    }

    private static Use use(String form) {
        String name = form.replaceAll(" .*", "");
        return switch (form.substring(name.length()).strip()) {
            case "k" -> new Use(bind(name, NUMBER, THREE), n -> new Object[] {n, 3});
            case "column k" -> new Use(bind(name, NUMBER, NUMBER, THREE), n -> new Object[] {n, n, 3});
            case "pair" -> new Use(bind(name, NUMBER, NUMBER), n -> new Object[] {n, n == null ? null : n * n % 7});
            case "text" ->
                new Use(bind(name, new Argument.Value(SqlType.STRING)), n -> new Object[] {n == null ? null : "v" + n});
            case "decimal" ->
                new Use(bind(name, new Argument.Value(new DecimalType(3, 2))), n ->
                        new Object[] {n == null ? null : BigDecimal.valueOf(n, 2)});
            case "double" ->
                new Use(bind(name, new Argument.Value(SqlType.DOUBLE)), n -> new Object[] {n == null ? null : n / 4.0});
            case "list" ->
                new Use(bind(name, new Argument.Value(new ArrayType(SqlType.INTEGER))), n ->
                        new Object[] {Arrays.asList(n, 1)});
            default -> new Use(bind(name, NUMBER), n -> new Object[] {n});
        };
    }

    private static List<Integer> values(Random random) {
        return Stream.generate(() -> random.nextInt(6) == 0 ? null : random.nextInt(20) - 5)
                .limit(random.nextInt(12))
                .toList();
    }

    private static List<Integer> both(List<Integer> first, List<Integer> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    private static void assertSame(Object actual, Object expected) {
        if (expected instanceof Double number && !number.isNaN()) {
            assertThat((Double) actual).isCloseTo(number, within(1e-6));
        } else {
            assertThat(actual).isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ATTR",
                "AVG",
                "AVG double",
                "COLLECT_LIST",
                "COLLECT_SET",
                "CORRELATION pair",
                "COUNT",
                "COUNT_DISTINCT",
                "EARLIEST_BY_OFFSET",
                "EARLIEST_BY_OFFSET k",
                "HISTOGRAM text",
                "LATEST_BY_OFFSET",
                "LATEST_BY_OFFSET k",
                "MAX",
                "MIN decimal",
                "STDDEV_SAMP",
                "STDDEV_SAMPLE",
                "SUM",
                "SUM decimal",
                "SUM double",
                "SUM_LIST list",
                "TOPK k",
                "TOPK column k",
                "TOPKDISTINCT k"
            })
    void mergingAndSubtractingAgreeWithAddingAfresh(String form) {
        Use use = use(form);
        BoundAggregate aggregate = use.aggregate();
        Random random = new Random(form.hashCode());
        for (int run = 0; run < 100; run++) {
            List<Integer> first = values(random);
            List<Integer> second = values(random);
            Object whole = use.fold(both(first, second));
            Object merged = aggregate.merge(use.session(first, 0), use.session(second, first.size()));
            assertSame(aggregate.result(merged), aggregate.result(whole));
            if (!aggregate.dependsOnOrder()) {
                assertSame(aggregate.result(use.fold(both(second, first))), aggregate.result(whole));
            }
            if (aggregate.canSubtract()) {
                for (Integer value : second) {
                    whole = use.stored(aggregate.subtract(whole, use.arguments().apply(value)));
                }
                assertSame(aggregate.result(whole), aggregate.result(use.fold(first)));
            }
        }
    }

    @Test
    void mergedSessionsKeepTheOrderOfArrival() {
        Use use = use("LATEST_BY_OFFSET k");
        Object arrivedFirst = use.session(List.of(1, 2), 0);
        Object arrivedSecond = use.session(List.of(3, 4), 2);
        assertThat(use.aggregate().result(use.aggregate().merge(arrivedSecond, arrivedFirst)))
                .isEqualTo(List.of(2, 3, 4));
    }

    @Test
    void aSumThatOutgrowsItsTypeFailsAndRecovers() {
        Use sum = use("SUM");
        assertThatThrownBy(() -> sum.aggregate().result(sum.fold(List.of(Integer.MAX_VALUE, 1))))
                .hasMessageContaining("2147483648 does not fit INTEGER");
        assertThat(sum.aggregate().result(sum.fold(List.of(Integer.MAX_VALUE, 1, -2))))
                .isEqualTo(Integer.MAX_VALUE - 1);
    }

    @ParameterizedTest
    @ValueSource(doubles = {1e30, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY})
    void aSumOfDoublesRecoversWhenAWildValueIsTakenBack(double wild) {
        Use use = use("SUM double");
        BoundAggregate sum = use.aggregate();
        Object state = sum.add(sum.add(use.fold(List.of(1)), new Object[] {wild}), new Object[] {2.0});
        assertThat(sum.result(state)).isEqualTo(wild);
        assertThat(sum.result(sum.subtract(state, new Object[] {wild}))).isEqualTo(2.25);
    }

    @ParameterizedTest
    @ValueSource(doubles = {1e12, 1e300, Double.NaN, Double.NEGATIVE_INFINITY})
    void statisticsRecoverWhenAWildValueIsTakenBack(double wild) {
        Argument real = new Argument.Value(SqlType.DOUBLE);
        for (Use use : List.of(use("STDDEV_SAMPLE double"), new Use(bind("CORRELATION", real, real), n ->
                new Object[] {n / 3.0, n * n / 7.0}))) {
            BoundAggregate aggregate = use.aggregate();
            Object before = use.fold(List.of(1, 2, 7));
            Object[] arguments =
                    Arrays.stream(use.arguments().apply(0)).map(any -> wild).toArray();
            Object after = aggregate.subtract(use.stored(aggregate.add(before, arguments.clone())), arguments);
            assertThat((Double) aggregate.result(after)).isCloseTo((Double) aggregate.result(before), within(1e-11));
        }
    }

    @Test
    void statesKeepTheirStoredBytes() {
        Map<String, String> stored = new TreeMap<>();
        for (String form : List.of(
                "ATTR",
                "AVG",
                "COLLECT_LIST",
                "COLLECT_SET",
                "CORRELATION pair",
                "COUNT",
                "COUNT_DISTINCT",
                "HISTOGRAM text",
                "MAX",
                "STDDEV_SAMPLE",
                "SUM",
                "SUM decimal",
                "SUM double",
                "TOPK column k")) {
            Use use = use(form);
            StructType type = StructType.of(new Field("STATE", use.aggregate().stateType()));
            byte[] bytes = BinaryRows.serde(type).serializer().serialize("", Row.of(type, use.fold(List.of(1, 2))));
            stored.put(form, Base64.getEncoder().encodeToString(bytes));
        }
        assertThat(stored.entrySet().stream()
                        .map(entry -> entry.getKey() + " " + entry.getValue() + "\n")
                        .collect(Collectors.joining()))
                .isEqualTo("""
                ATTR xQEBAAIAAgQCAAIC
                AVG xQEBAAMAAAYE
                COLLECT_LIST xQEBAAIAAgQ=
                COLLECT_SET xQEBAAIAAgQ=
                CORRELATION pair xQEBAAcAQAAAAAAAAABACAAAAAAAAEAUAAAAAAAAQBQAAAAAAABAMQAAAAAAAEAiAAAAAAAANgAAAAAAAAABAAAAAAAAAAABAwAAAAAAAAABBQAAAAAAAAABBQAAAAAAAAABEQAAAAAAAAABCQ==
                COUNT xQEBAAQ=
                COUNT_DISTINCT xQEBABBlgu8n3X6tp27j2JhblG7c
                HISTOGRAM text xQEBAAIAAnYxAnYyAgACAg==
                MAX xQEBAAQ=
                STDDEV_SAMPLE xQEBAAQABEAIAAAAAAAAP+AAAAAAAAAbAAAAAAAAAAEAAAAAAAAAAAEDAAAAAAAAAAEF
                SUM xQEBAAY=
                SUM decimal xQEBAAED
                SUM double xQEBACk/6AAAAAAAAAAAAAAAAAAAAAAAAAAAAAIAAAAAAAAAAAAAAAAAAAAAAA==
                TOPK column k xQEBAAIAAgAEBAIAAgI=
                """);
        assertThat(use("LATEST_BY_OFFSET").aggregate().stateType())
                .hasToString("ARRAY<STRUCT<`ORDER` BIGINT, `VALUE` INTEGER>>");
    }

    @Test
    void aSumOfDecimalsHasRoomToGrow() {
        Use sum = use("SUM decimal");
        assertThat(sum.aggregate().result(sum.fold(List.of(999, 999)))).isEqualTo(new BigDecimal("19.98"));
    }

    @Test
    void theMeanOfLargeNumbersDoesNotOverflow() {
        Use mean = new Use(bind("AVG", new Argument.Value(SqlType.BIGINT)), n -> new Object[] {Long.MAX_VALUE});
        assertThat(mean.aggregate().result(mean.fold(List.of(1, 2, 3, 4)))).isEqualTo((double) Long.MAX_VALUE);
    }

    @Test
    void distinctValuesAreCountedExactlyAndThenClosely() {
        BoundAggregate count = bind("COUNT_DISTINCT", NUMBER);
        Object[] halves = {count.initial(), count.initial()};
        for (int n = 1; n <= 100_000; n++) {
            halves[n % 2] = count.add(halves[n % 2], new Object[] {n});
            if (n == 1000 || n == 1500 || n % 20_000 == 0) {
                assertThat((Long) count.result(count.merge(halves[0], halves[1])))
                        .isCloseTo(n, within(n <= 1000 ? 0L : n / 40L));
            }
        }
    }
}
