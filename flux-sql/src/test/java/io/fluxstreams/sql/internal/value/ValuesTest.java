package io.fluxstreams.sql.internal.value;

import static io.fluxstreams.sql.internal.function.Calls.typeOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.internal.store.Immutables;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ValuesTest {
    private static Object cast(Object value, SqlType to) {
        return Casts.cast(typeOf(value), to).apply(value);
    }

    private static String compute(Object a, Arithmetic operator, Object b) {
        Arithmetic.Operation operation = operator.of(typeOf(a), typeOf(b));
        return operation.function().apply(a, b) + " " + operation.type();
    }

    private static boolean equal(Object a, Object b) {
        return Comparisons.equality(typeOf(a), typeOf(b)).test(a, b);
    }

    @Test
    void storesKnowThatARowNeverChanges() {
        assertThat(Immutables.test(Row.of(StructType.of()))).isTrue();
    }

    @Test
    void aCastToADecimalRoundsHalfUpAndRefusesWhatIsTooLarge() {
        DecimalType type = new DecimalType(4, 2);
        assertThat(cast(1.005, type)).hasToString("1.01");
        assertThat(cast("-0.005", type)).hasToString("-0.01");
        assertThat(cast("1e-999999999", type)).hasToString("0.00");
        assertThatThrownBy(() -> cast("99.995", type)).hasMessageContaining("too large for DECIMAL(4, 2)");
        assertThatThrownBy(() -> cast("1e999999999", type)).hasMessageContaining("too large");
        assertThatThrownBy(() -> cast(Double.NaN, type)).hasMessageContaining("NaN");
    }

    @Test
    void textIsCastToWhatItSpells() {
        assertThat(cast(" 12 ", SqlType.INTEGER)).isEqualTo(12);
        assertThat(cast("Yes", SqlType.BOOLEAN)).isEqualTo(true);
        assertThat(cast("2024", SqlType.DATE)).isEqualTo(LocalDate.of(2024, 1, 1));
        for (String text : List.of(
                "2024-05-06T05:00Z",
                "2024-05-06T05",
                "2024-05-06 07:00:00+02:00",
                "2024-05-06T07:00:00.000+0200",
                "2024-05-06T07:00+02")) {
            assertThat(cast(text, SqlType.TIMESTAMP)).as(text).isEqualTo(Instant.parse("2024-05-06T05:00:00Z"));
        }
        assertThatThrownBy(() -> cast("2023-02-29", SqlType.DATE)).hasMessageContaining("is not a DATE");
        assertThatThrownBy(() -> cast("1.5", SqlType.BIGINT)).hasMessageContaining("not a whole number");
    }

    @Test
    void aCastThatCanNeverWorkIsRefusedAtOnce() {
        assertThatThrownBy(() -> Casts.cast(SqlType.BIGINT, SqlType.TIMESTAMP)).hasMessageContaining("FROM_UNIXTIME");
        assertThatThrownBy(() -> Casts.cast(new ArrayType(SqlType.BOOLEAN), new ArrayType(SqlType.DOUBLE)))
                .hasMessage("BOOLEAN cannot be cast to DOUBLE.");
    }

    @Test
    void arithmeticWidensAndFollowsTheRulesForDecimals() {
        BigDecimal price = new BigDecimal("10.00");
        assertThat(compute(7, Arithmetic.DIVIDE, 2)).isEqualTo("3 INTEGER");
        assertThat(compute(7, Arithmetic.MULTIPLY, 2L)).isEqualTo("14 BIGINT");
        assertThat(compute(price, Arithmetic.ADD, 0.5)).isEqualTo("10.5 DOUBLE");
        assertThat(compute(price, Arithmetic.SUBTRACT, 1)).isEqualTo("9.00 DECIMAL(13, 2)");
        assertThat(compute(price, Arithmetic.MULTIPLY, new BigDecimal("1.5"))).isEqualTo("15.000 DECIMAL(7, 3)");
        assertThat(compute(price, Arithmetic.DIVIDE, new BigDecimal("1.5"))).isEqualTo("6.666667 DECIMAL(9, 6)");
        assertThat(compute(price, Arithmetic.MODULUS, new BigDecimal("1.5"))).isEqualTo("1.00 DECIMAL(3, 2)");
        assertThat(compute("a", Arithmetic.ADD, "b")).isEqualTo("ab STRING");
        assertThatThrownBy(() -> compute("a", Arithmetic.ADD, 1))
                .hasMessageContaining("does not apply to STRING and INTEGER");
    }

    @Test
    void valuesAreComparedAcrossTypes() {
        assertThat(equal(2, new BigDecimal("2.00"))).isTrue();
        assertThat(equal(Long.MAX_VALUE, BigDecimal.valueOf(Long.MAX_VALUE - 1)))
                .isFalse();
        assertThat(equal(-0.0, 0)).isTrue();
        assertThat(equal(List.of(1), List.of(1L))).isTrue();
        assertThat(equal(Instant.EPOCH, LocalDate.EPOCH)).isTrue();
        assertThat(equal("1970-01-01", LocalDate.EPOCH)).isTrue();
        assertThatThrownBy(() -> equal("1", 1)).hasMessageContaining("STRING cannot be compared with INTEGER");
    }

    @Test
    void aLiteralIsNeverChangedToFit() {
        assertThat(Coercions.literal("2e1", SqlType.INTEGER)).isEqualTo(20);
        assertThatThrownBy(() -> Coercions.literal(1L << 40, SqlType.INTEGER))
                .hasMessageContaining("does not fit INTEGER");
        assertThatThrownBy(() -> Coercions.literal(new BigDecimal("0.125"), new DecimalType(3, 2)))
                .hasMessageContaining("does not fit");
    }

    @Test
    void likeAgreesWithTheRegularExpressionThatItStandsFor() {
        List<String> symbols = List.of("a", "b", "😀", "%", "_", "!%");
        List<String> meanings = List.of("a", "b", "😀", ".*", ".", "%");
        Random random = new Random(7);
        for (int run = 0; run < 5000; run++) {
            List<Integer> chosen = random.ints(random.nextInt(6), 0, 6).boxed().toList();
            String pattern = chosen.stream().map(symbols::get).collect(Collectors.joining());
            String text =
                    random.ints(random.nextInt(6), 0, 4).mapToObj(symbols::get).collect(Collectors.joining());
            assertThat(LikePattern.of(pattern, "!").matches(text))
                    .as("%s LIKE %s", text, pattern)
                    .isEqualTo(text.matches(chosen.stream().map(meanings::get).collect(Collectors.joining())));
        }
    }
}
