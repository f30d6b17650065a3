package io.fluxstreams.aggregate;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;

class ExactSumTest {
    @Test
    void sumsOfTheFirstReleaseGoOnButALostOneNeverBecomesANumber() {
        assertThat(stored(2.5).plus(1).value()).isEqualTo(3.5);
        assertThat(copy(stored(Double.NaN).minus(Double.NaN)).plus(3).value()).isNaN();
        assertThat(stored(1 / 0.0).plus(3).value()).isInfinite();
        assertThat(stored(1 / 0.0).minus(1 / 0.0).plus(3).value()).isNaN();
    }

    @Test
    void oppositeInfinitiesAndOverflowCanBeUndone() {
        ExactSum both = copy(ExactSum.ZERO.plus(1).plus(1 / 0.0).plus(-1 / 0.0));
        ExactSum huge = copy(ExactSum.ZERO.plus(Double.MAX_VALUE).plus(Double.MAX_VALUE));

        assertThat(both.value()).isNaN();
        assertThat(both.minus(1 / 0.0).value()).isEqualTo(-1 / 0.0);
        assertThat(huge.value()).isInfinite();
        assertThat(huge.minus(Double.MAX_VALUE).value()).isEqualTo(Double.MAX_VALUE);
    }

    @Test
    void theSumIsThatOfTheRemainingValuesRoundedOnce() {
        Random random = new Random(1);
        for (int scale : new int[] {-1_090, -1_040, -20, 60, 990}) {
            List<Double> values = new ArrayList<>();
            ExactSum sum = ExactSum.ZERO;
            for (int step = 0; step < 200; step++) {
                if (values.size() > random.nextInt(5)) {
                    sum = sum.minus(values.remove(random.nextInt(values.size())));
                } else {
                    values.add(Math.scalb(random.nextDouble() - 0.5, scale + random.nextInt(35)));
                    sum = sum.plus(values.get(values.size() - 1));
                }
                sum = copy(sum);
                BigDecimal exact = values.stream().map(BigDecimal::new).reduce(BigDecimal.ZERO, BigDecimal::add);
                assertThat(sum.value()).isEqualTo(Double.parseDouble(exact.toString()));
            }
        }
    }

    private static ExactSum stored(double sum) {
        return ExactSum.SERDE
                .deserializer()
                .deserialize("t", Serdes.Double().serializer().serialize("t", sum));
    }

    private static ExactSum copy(ExactSum sum) {
        return ExactSum.SERDE
                .deserializer()
                .deserialize("t", ExactSum.SERDE.serializer().serialize("t", sum));
    }
}
