package io.fluxstreams.sql.internal.function;

import static io.fluxstreams.sql.internal.function.Calls.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.function.TableAggregate;
import io.fluxstreams.sql.internal.function.builtin.BuiltIns;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class FunctionRegistryTest {
    public static final class ShopFunctions {
        public record Sale(double price, int quantity) {}

        public record Totals(double money, long items) {}

        @SqlFunction("The price without 19% tax.")
        public static double netPrice(double gross) {
            return gross / 1.19;
        }

        @SqlFunction(table = true)
        public static List<String> words(String text) {
            return List.of(text.split(" "));
        }

        @SqlFunction
        public static TableAggregate<Sale, Totals, Double> meanPrice() {
            return new TableAggregate<>() {
                @Override
                public Totals initial() {
                    return new Totals(0, 0);
                }

                @Override
                public Totals add(Totals totals, Sale sale) {
                    return merge(totals, new Totals(sale.price() * sale.quantity(), sale.quantity()));
                }

                @Override
                public Totals subtract(Totals totals, Sale sale) {
                    return add(totals, new Sale(sale.price(), -sale.quantity()));
                }

                @Override
                public Totals merge(Totals a, Totals b) {
                    return new Totals(a.money() + b.money(), a.items() + b.items());
                }

                @Override
                public Double result(Totals totals) {
                    return totals.items() == 0 ? null : totals.money() / totals.items();
                }
            };
        }
    }

    static final class Forms {
        record Place(String city, int floor) {}

        private final String prefix = "form of ";

        @SqlFunction(name = "which")
        String ofLong(long value) {
            return prefix + "long";
        }

        @SqlFunction(name = "which")
        String ofDouble(double value) {
            return prefix + "double";
        }

        @SqlFunction(name = "which")
        String ofTexts(@Nullable String... values) {
            return prefix + Arrays.toString(values);
        }

        @SqlFunction
        Place upstairs(Place place) {
            return new Place(place.city, place.floor + 1);
        }

        @SqlFunction
        BigDecimal third(BigDecimal value) {
            return value.divide(BigDecimal.valueOf(3), MathContext.DECIMAL64);
        }
    }

    static final class Unsupported {
        @SqlFunction
        static int size(Set<String> values) {
            return values.size();
        }
    }

    static final class Clash {
        @SqlFunction
        static String trim(String text) {
            return text;
        }
    }

    private final FunctionRegistry registry =
            BuiltIns.registry().with(ShopFunctions.class).with(new Forms());

    @Test
    void aUsersScalarFunctionWidensItsArgumentAndPassesNullOn() {
        assertThat(call(registry, "net_price", 119)).isEqualTo(100.0);
        assertThat(call(registry, "NET_PRICE", new Object[] {null})).isNull();
        assertThat(registry.describe("net_price"))
                .containsExactly(new FunctionRegistry.Description(
                        "NET_PRICE(gross DOUBLE) -> DOUBLE", "The price without 19% tax.", List.of()));
    }

    @Test
    void aUsersTableFunctionGivesNoRowsForNull() {
        assertThat(registry.kind("words")).contains(FunctionKind.TABLE);
        assertThat(call(registry, "words", "to and fro")).isEqualTo(List.of("to", "and", "fro"));
        assertThat(call(registry, "words", new Object[] {null})).isEqualTo(List.of());
    }

    @Test
    void aUsersAggregateTakesSeveralArgumentsAndKeepsItsStateAsARow() {
        BoundAggregate mean = registry.aggregate(
                "mean_price",
                List.of(new Argument.Value(SqlType.INTEGER), new Argument.Value(SqlType.INTEGER)),
                Map.of());
        Object state = mean.add(mean.add(mean.initial(), new Object[] {10, 3}), new Object[] {30, 1});
        state = mean.add(state, new Object[] {null, 5});

        assertThat(mean.stateType()).hasToString("STRUCT<`MONEY` DOUBLE, `ITEMS` BIGINT>");
        assertThat(mean.result(state)).isEqualTo(15.0);
        assertThat(mean.result(mean.subtract(state, new Object[] {10, 3}))).isEqualTo(30.0);
    }

    @Test
    void aCallTakesTheFormThatNeedsTheLeastWidening() {
        assertThat(call(registry, "which", 1)).isEqualTo("form of long");
        assertThat(call(registry, "which", new BigDecimal("1.5"))).isEqualTo("form of double");
        assertThat(call(registry, "which", "a", null)).isEqualTo("form of [a, null]");
        assertThat(call(registry, "which")).isEqualTo("form of []");
    }

    @Test
    void aJavaRecordIsAStructWhoseFieldsAreFoundByName() {
        StructType type = StructType.of(
                new Field("FLOOR", SqlType.INTEGER),
                new Field("ROOM", SqlType.STRING),
                new Field("CITY", SqlType.STRING));
        assertThat(call(registry, "upstairs", Row.of(type, 2, "B", "Oslo"))).hasToString("{CITY=Oslo, FLOOR=3}");
    }

    @Test
    void aDecimalResultHasTheScaleOfItsType() {
        assertThat(call(registry, "third", new BigDecimal("2.00"))).isEqualTo(new BigDecimal("0.67"));
    }

    @Test
    void aTypeVariableWidensToTakeEveryArgument() {
        assertThat(call("array_concat", List.of(1), List.of(2L))).isEqualTo(List.of(1L, 2L));
        assertThat(call("coalesce", null, 1, new BigDecimal("2.50"))).isEqualTo(new BigDecimal("1.00"));
    }

    @Test
    void aCallThatFitsNoFormListsThem() {
        assertThatThrownBy(() -> call("len", 1))
                .hasMessage("LEN does not take (INTEGER). Use LEN(bytes BYTES) or LEN(text STRING).");
        assertThatThrownBy(() -> call("greatest", 1, "a"))
                .hasMessageStartingWith("GREATEST does not take (INTEGER, STRING).");
        assertThatThrownBy(() -> call("array_max", List.of(List.of(1)))).hasMessageContaining("does not take");
    }

    @Test
    void anAggregatesParametersMustBeLiterals() {
        Argument column = new Argument.Value(SqlType.INTEGER);
        assertThatThrownBy(() -> registry.aggregate("topk", List.of(column, column), Map.of()))
                .hasMessage("The argument 'k' of TOPK must be a literal other than NULL.");
        assertThatThrownBy(() -> registry.aggregate(
                        "topk", List.of(column, new Argument.Constant(SqlType.INTEGER, 0)), Map.of()))
                .hasMessageContaining("must be from 1 to");
    }

    @Test
    void aLambdaMustGiveTheTypeOfTheState() {
        List<Argument> arguments = List.of(
                new Argument.Value(new ArrayType(SqlType.BIGINT)),
                new Argument.Constant(SqlType.INTEGER, 0),
                new Argument.Lambda(2, types -> types.get(1)));
        assertThatThrownBy(() -> registry.function("reduce", arguments, Map.of()))
                .hasMessageStartingWith("The lambda of REDUCE must give INTEGER, but it gives BIGINT.");
    }

    @Test
    void whatCannotBeAFunctionIsRefusedWhenItIsRegistered() {
        assertThatThrownBy(() -> registry.with(Unsupported.class))
                .hasMessageContaining("Unsupported.size")
                .hasMessageContaining("no type for java.util.Set");
        assertThatThrownBy(() -> registry.with(Clash.class)).hasMessageContaining("There is already a function TRIM");
        assertThatThrownBy(() -> registry.with(Forms.class)).hasMessageContaining("register an instance");
        assertThatThrownBy(() -> registry.with("text")).hasMessageContaining("no method that is marked");
    }
}
