package io.fluxstreams.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.internal.format.OrderedCodec;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SortOrderTest {
    private final Random random = new Random(1);

    @Test
    void bytesSortAsTheValuesDo() {
        check(SortOrder.longs(), Long::compare, () -> pick(Long.MIN_VALUE, Long.MAX_VALUE, random.nextLong() >> 50));
        check(SortOrder.integers(), Integer::compare, () -> pick(Integer.MIN_VALUE, 0, -1, random.nextInt()));
        check(SortOrder.booleans(), Boolean::compare, random::nextBoolean);
        check(SortOrder.strings(), Comparator.comparing(s -> s.codePoints().toArray(), Arrays::compare), this::text);
        check(
                SortOrder.bytes(),
                Arrays::compareUnsigned,
                () -> Arrays.copyOf(
                        new byte[] {(byte) (random.nextInt(3) - 1), (byte) (random.nextInt(3) - 1)},
                        random.nextInt(4)));
        check(
                SortOrder.doubles(),
                Double::compare,
                () -> pick(0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, random.nextGaussian()));
        check(
                SortOrder.instants(),
                Instant::compareTo,
                () -> pick(Instant.MIN, Instant.MAX, Instant.ofEpochSecond(random.nextInt(3) - 1, random.nextInt(3))));
        check(
                SortOrder.decimals(),
                BigDecimal::compareTo,
                () -> BigDecimal.valueOf(
                        random.nextInt(241) - 120, pick(-400, 400, random.nextInt(5) - 2, random.nextInt(5) - 2)));
        check(
                SortOrder.longs().as(LocalDate.class, LocalDate::toEpochDay, LocalDate::ofEpochDay),
                LocalDate::compareTo,
                () -> LocalDate.ofEpochDay(random.nextInt(9) - 4));
    }

    @Test
    void tuplesSortByTheFirstElementThatDiffers() {
        Comparator<List<?>> model = Comparator.<List<?>, String>comparing(
                        tuple -> (String) tuple.get(0), Comparator.nullsLast(Comparator.reverseOrder()))
                .thenComparing(tuple -> (Long) tuple.get(1), Comparator.nullsFirst(Comparator.naturalOrder()));
        check(
                SortOrder.tuples(SortOrder.strings().reversed().nullsLast(), SortOrder.longs()),
                model,
                () -> Arrays.asList(pick(null, "", "a", "a\0", "ab"), pick(null, -1L, 1L)));
    }

    @Test
    void theLayoutsAreFixed() {
        OrderedCodec<List<?>> codec = OrderedCodec.of(SortOrder.tuples(
                SortOrder.strings(), SortOrder.integers().reversed(), SortOrder.decimals(), SortOrder.doubles()));
        byte[] bytes = codec.writeOrNull(Arrays.asList("a\0", 1, new BigDecimal("-1200.0"), null));
        assertThat(HexFormat.of().formatHex(bytes))
                .isEqualTo("016100ff0000" + "017ffffffe" + "01007ffffffffffffffbcecdff" + "00");
        assertThat(codec.read(ByteBuffer.wrap(bytes)).get(2)).hasToString("-1200");
    }

    @Test
    void aTupleOfAnotherShapeIsRefused() {
        OrderedCodec<List<?>> codec = OrderedCodec.of(SortOrder.tuples(SortOrder.strings(), SortOrder.longs()));
        assertThatThrownBy(() -> codec.writeOrNull(List.of("a"))).hasMessageContaining("a list of 1. Give it one of 2");
        assertThatThrownBy(() -> codec.writeOrNull(List.of("a", 1))).hasMessageContaining("Give it a java.lang.Long");
    }

    private <T> void check(SortOrder<T> order, Comparator<T> model, Supplier<T> values) {
        for (int i = 0; i < 1_000; i++) {
            boolean reversed = random.nextBoolean();
            OrderedCodec<T> codec = OrderedCodec.of(reversed ? order.reversed() : order);
            T a = values.get();
            T b = values.get();
            byte[] bytes = codec.writeOrNull(a);
            assertThat(Integer.signum(Arrays.compareUnsigned(bytes, codec.writeOrNull(b))))
                    .as("%s and %s in %s", a, b, codec)
                    .isEqualTo(Integer.signum(reversed ? model.compare(b, a) : model.compare(a, b)));
            ByteBuffer followed = ByteBuffer.wrap(Arrays.copyOf(bytes, bytes.length + 3));
            assertThat(model.compare(codec.read(followed), a)).isZero();
            assertThat(followed.remaining()).isEqualTo(3);
        }
    }

    private String text() {
        return Stream.generate(() -> pick("\0", "?", "\uD7FF", "\uFFFD", "\uD83D\uDE00", "\uD83D", "\uDE00"))
                .limit(random.nextInt(4))
                .collect(Collectors.joining());
    }

    @SafeVarargs
    private <T> T pick(T... values) {
        return values[random.nextInt(values.length)];
    }
}
