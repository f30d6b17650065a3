package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.function.TableAggregate;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.function.Function;
import org.apache.kafka.common.utils.Bytes;

/**
 * Each state has sums of doubles, which give ksqlDB's digits, and exact sums. Those take over where rounding has spoilt the
 * result, as after a huge value or NaN has been taken back. The first exact sum counts the values that are not finite.
 */
final class StatisticalAggregates {
    private static final double TOLERANCE = 1e-12;
    private static final Bytes NOT_FINITE = ExactSums.of(BigDecimal.ONE);

    /** The squares are those of the distances from the mean, which keeps their precision for large values. */
    record Spread(long count, double sum, double squares, Bytes exact) {
        private static final int SUMS = 3;

        static Spread of(double value) {
            if (!Double.isFinite(value)) {
                return new Spread(1, value, 0, NOT_FINITE);
            }
            BigDecimal x = new BigDecimal(value);
            return new Spread(1, value, 0, ExactSums.of(BigDecimal.ZERO, x, x.multiply(x)));
        }

        Spread plus(Spread other) {
            return new Spread(
                    count + other.count,
                    sum + other.sum,
                    squares + other.squares + between(other),
                    ExactSums.plus(exact, other.exact, 1, SUMS));
        }

        Spread minus(Spread other) {
            Spread rest = new Spread(
                    count - other.count,
                    count == other.count ? 0 : sum - other.sum,
                    0,
                    ExactSums.plus(exact, other.exact, -1, SUMS));
            return rest.count < 2
                    ? rest
                    : new Spread(rest.count, rest.sum, squares - other.squares - rest.between(other), rest.exact);
        }

        /** What the distance between the means of two parts adds to the squares of the whole. */
        private double between(Spread other) {
            double n = (double) count;
            double m = (double) other.count;
            double distance = n * other.sum - m * sum;
            return n == 0 || m == 0 ? 0 : distance * distance / (n * m * (n + m));
        }

        double variance() {
            if (count < 2) {
                return 0;
            }
            BigDecimal[] sums = ExactSums.read(exact, SUMS);
            BigDecimal pairs = BigDecimal.valueOf(count).multiply(BigDecimal.valueOf(count - 1));
            return sums[0].signum() > 0
                    ? Double.NaN
                    : checked(
                            squares / (double) (count - 1),
                            comoment(count, sums[2], sums[1], sums[1])
                                    .divide(pairs, MathContext.DECIMAL128)
                                    .doubleValue());
        }
    }

    record Point(double x, double y) {}

    record Moments(double count, double x, double y, double xx, double yy, double xy, Bytes exact) {
        private static final int SUMS = 6;

        static Moments of(Point p) {
            Bytes exact = NOT_FINITE;
            if (Double.isFinite(p.x) && Double.isFinite(p.y)) {
                BigDecimal x = new BigDecimal(p.x);
                BigDecimal y = new BigDecimal(p.y);
                exact = ExactSums.of(BigDecimal.ZERO, x, y, x.multiply(x), y.multiply(y), x.multiply(y));
            }
            return new Moments(1, p.x, p.y, p.x * p.x, p.y * p.y, p.x * p.y, exact);
        }

        Moments plus(Moments other, int sign) {
            return new Moments(
                    count + sign * other.count,
                    x + sign * other.x,
                    y + sign * other.y,
                    xx + sign * other.xx,
                    yy + sign * other.yy,
                    xy + sign * other.xy,
                    ExactSums.plus(exact, other.exact, sign, SUMS));
        }

        double correlation() {
            long n = (long) count;
            BigDecimal[] sums = ExactSums.read(exact, SUMS);
            BigDecimal spreads =
                    comoment(n, sums[3], sums[1], sums[1]).multiply(comoment(n, sums[4], sums[2], sums[2]));
            if (sums[0].signum() > 0 || spreads.signum() <= 0) {
                return Double.NaN;
            }
            BigDecimal joint = comoment(n, sums[5], sums[1], sums[2]);
            return checked(
                    (count * xy - x * y) / Math.sqrt((count * xx - x * x) * (count * yy - y * y)),
                    joint.signum()
                            * Math.sqrt(joint.multiply(joint)
                                    .divide(spreads, MathContext.DECIMAL128)
                                    .doubleValue()));
        }
    }

    private StatisticalAggregates() {}

    @SqlFunction(
            value = "The standard deviation of a sample, which is 0 for fewer than two values.",
            examples = "STDDEV_SAMPLE(n) gives 2.0")
    static TableAggregate<Double, Spread, Double> stddevSample() {
        return ofSpread(spread -> Math.sqrt(spread.variance()));
    }

    @SqlFunction(
            value = "The variance of a sample, despite its name, as in ksqlDB. For the standard deviation use"
                    + " STDDEV_SAMPLE.",
            examples = "STDDEV_SAMP(n) gives 4.0")
    static TableAggregate<Double, Spread, Double> stddevSamp() {
        return ofSpread(Spread::variance);
    }

    private static Sum<Double, Spread, Double> ofSpread(Function<Spread, Double> result) {
        return new Sum<>(new Spread(0, 0, 0, ExactSums.of()), Spread::of, Spread::plus, Spread::minus, result);
    }

    @SqlFunction(
            value = "Pearson's correlation, over the rows that have both values. It is NaN for fewer than two.",
            examples = "CORRELATION(n, 10 - n) gives -1.0")
    static TableAggregate<Point, Moments, Double> correlation() {
        return new Sum<>(
                new Moments(0, 0, 0, 0, 0, 0, ExactSums.of()),
                Moments::of,
                (a, b) -> a.plus(b, 1),
                (a, b) -> a.plus(b, -1),
                Moments::correlation);
    }

    /** The count times the sum of the products of the distances from the means. */
    private static BigDecimal comoment(long count, BigDecimal products, BigDecimal x, BigDecimal y) {
        return BigDecimal.valueOf(count).multiply(products).subtract(x.multiply(y));
    }

    private static double checked(double rounded, double exact) {
        return Math.abs(rounded - exact) < TOLERANCE * Math.abs(exact) ? rounded : exact;
    }
}
