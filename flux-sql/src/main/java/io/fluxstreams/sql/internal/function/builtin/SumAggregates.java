package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.Aggregate;
import io.fluxstreams.sql.function.Call;
import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.function.TableAggregate;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.SqlType;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Bytes;

final class SumAggregates {
    /** Room for as many values as a BIGINT can count. */
    private static final int EXTRA_DIGITS = 19;

    record NoArguments() {}

    /** The sum is split at 32 bits, so that it does not overflow. */
    record WholeMean(long high, long low, long count) {}

    private SumAggregates() {}

    @SqlFunction(
            value = "The number of rows, or of values that are not null.",
            examples = {"COUNT(*) gives 4", "COUNT(n) gives 3"})
    static TableAggregate<NoArguments, Long, Long> count() {
        return new Count<>();
    }

    @SqlFunction(name = "COUNT")
    static TableAggregate<Object, Long, Long> countValues() {
        return new Count<>();
    }

    @SqlFunction(
            value = "The number of different values. It is exact up to 1,000, and beyond that an estimate with a"
                    + " typical error of 1%.",
            examples = "COUNT_DISTINCT(s) gives 2")
    static Aggregate<Object, Bytes, Long> countDistinct(Call call) {
        return new DistinctCounter(call.types().get(0));
    }

    @SqlFunction(
            name = "SUM",
            value = "The sum, which is 0 if there are no values. While a sum of whole numbers does not fit their"
                    + " type, it fails and gives null. Cast them to a wider type if it may grow so large.",
            examples = {"SUM(n) gives 9", "SUM(n * 0.5) gives 4.5"})
    static TableAggregate<Integer, Long, Integer> sumIntegers() {
        return ofIntegers(Integer::longValue);
    }

    @SqlFunction(name = "SUM")
    static TableAggregate<Long, BigDecimal, Long> sumBigints() {
        return ofBigints(BigDecimal::valueOf);
    }

    @SqlFunction(name = "SUM")
    static TableAggregate<Double, Bytes, Double> sumDoubles() {
        return DoubleSum.total(Double::doubleValue);
    }

    @SqlFunction(name = "SUM", returns = "decimalSum")
    static TableAggregate<BigDecimal, BigDecimal, BigDecimal> sumDecimals(Call call) {
        return ofDecimals(call, value -> value);
    }

    @SqlFunction(
            name = "SUM_LIST",
            value = "The sum of the elements of all the arrays.",
            examples = "SUM_LIST(ARRAY[n, 10]) gives 49")
    static TableAggregate<List<Integer>, Long, Integer> sumIntegerLists() {
        return ofIntegers(list -> present(list).mapToLong(Integer::longValue).sum());
    }

    @SqlFunction(name = "SUM_LIST")
    static TableAggregate<List<Long>, BigDecimal, Long> sumBigintLists() {
        return ofBigints(list -> present(list).map(BigDecimal::valueOf).reduce(BigDecimal.ZERO, BigDecimal::add));
    }

    @SqlFunction(name = "SUM_LIST")
    static TableAggregate<List<Double>, Bytes, Double> sumDoubleLists() {
        return DoubleSum.total(list -> present(list).reduce(0.0, Double::sum));
    }

    @SqlFunction(name = "SUM_LIST", returns = "decimalSum")
    static TableAggregate<List<BigDecimal>, BigDecimal, BigDecimal> sumDecimalLists(Call call) {
        return ofDecimals(call, list -> present(list).reduce(BigDecimal.ZERO, BigDecimal::add));
    }

    @SqlFunction(name = "AVG", value = "The mean, which is 0 if there are no values.", examples = "AVG(n) gives 3.0")
    static TableAggregate<Long, WholeMean, Double> averageBigints() {
        return new Sum<>(
                new WholeMean(0, 0, 0),
                value -> new WholeMean(value >> Integer.SIZE, value & 0xFFFF_FFFFL, 1),
                (a, b) -> plus(a, b, 1),
                (a, b) -> plus(a, b, -1),
                mean -> mean.count == 0 ? 0 : (mean.high * 0x1p32 + (double) mean.low) / (double) mean.count);
    }

    private static WholeMean plus(WholeMean a, WholeMean b, int sign) {
        long low = a.low + sign * b.low;
        return new WholeMean(
                a.high + sign * b.high + (low >> Integer.SIZE), low & 0xFFFF_FFFFL, a.count + sign * b.count);
    }

    @SqlFunction(name = "AVG")
    static TableAggregate<Double, Bytes, Double> averageDoubles() {
        return DoubleSum.mean();
    }

    private static <T> Stream<T> present(List<T> list) {
        return list.stream().filter(Objects::nonNull);
    }

    private static final class Count<I> extends Sum<I, Long, Long> {
        Count() {
            super(0L, value -> 1L, Long::sum, (a, b) -> a - b, sum -> sum);
        }

        @Override
        public Long add(Long count, I value) {
            return count + 1;
        }
    }

    private static <I> Sum<I, Long, Integer> ofIntegers(ToLongFunction<I> term) {
        return new Sum<>(0L, term::applyAsLong, Long::sum, (a, b) -> a - b, sum -> {
            if (sum != sum.intValue()) {
                throw new ArithmeticException("The sum " + sum + " does not fit INTEGER. Cast the values to BIGINT.");
            }
            return sum.intValue();
        });
    }

    private static <I> Sum<I, BigDecimal, Long> ofBigints(Function<I, BigDecimal> term) {
        return new Sum<>(BigDecimal.ZERO, term, BigDecimal::add, BigDecimal::subtract, SumAggregates::toBigint) {
            @Override
            public SqlType stateType() {
                return new DecimalType(2 * EXTRA_DIGITS, 0);
            }
        };
    }

    private static Long toBigint(BigDecimal sum) {
        try {
            return sum.longValueExact();
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(
                    "The sum " + sum + " does not fit BIGINT. Cast the values to DECIMAL.", e);
        }
    }

    private static <I> Sum<I, BigDecimal, BigDecimal> ofDecimals(Call call, Function<I, BigDecimal> term) {
        return new Sum<>(BigDecimal.ZERO, term, BigDecimal::add, BigDecimal::subtract, sum -> sum) {
            @Override
            public SqlType stateType() {
                return decimalSum(call);
            }
        };
    }

    static SqlType decimalSum(Call call) {
        DecimalType type = (DecimalType)
                (call.types().get(0) instanceof ArrayType array
                        ? array.element()
                        : call.types().get(0));
        return new DecimalType(Math.min(DecimalType.MAX_PRECISION, type.precision() + EXTRA_DIGITS), type.scale());
    }
}
