package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.function.TableAggregate;
import java.util.function.Function;

final class StatisticalAggregates {
    /** The squares are those of the distances from the mean, which keeps their precision for large values. */
    record Spread(long count, double sum, double squares) {
        Spread plus(Spread other) {
            return new Spread(count + other.count, sum + other.sum, squares + other.squares + between(other));
        }

        Spread minus(Spread other) {
            Spread rest = new Spread(count - other.count, count == other.count ? 0 : sum - other.sum, 0);
            return rest.count < 2
                    ? rest
                    : new Spread(rest.count, rest.sum, Math.max(0, squares - other.squares - rest.between(other)));
        }

        /** What the distance between the means of two parts adds to the squares of the whole. */
        private double between(Spread other) {
            double n = (double) count;
            double m = (double) other.count;
            double distance = n * other.sum - m * sum;
            return n == 0 || m == 0 ? 0 : distance * distance / (n * m * (n + m));
        }

        double variance() {
            return count < 2 ? 0 : squares / (double) (count - 1);
        }
    }

    record Point(double x, double y) {}

    record Moments(double count, double x, double y, double xx, double yy, double xy) {
        Moments plus(Moments other, int sign) {
            return new Moments(
                    count + sign * other.count,
                    x + sign * other.x,
                    y + sign * other.y,
                    xx + sign * other.xx,
                    yy + sign * other.yy,
                    xy + sign * other.xy);
        }

        double correlation() {
            return count < 2
                    ? Double.NaN
                    : (count * xy - x * y) / Math.sqrt((count * xx - x * x) * (count * yy - y * y));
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
        return new Sum<>(new Spread(0, 0, 0), value -> new Spread(1, value, 0), Spread::plus, Spread::minus, result);
    }

    @SqlFunction(
            value = "Pearson's correlation, over the rows that have both values. It is NaN for fewer than two.",
            examples = "CORRELATION(n, 10 - n) gives -1.0")
    static TableAggregate<Point, Moments, Double> correlation() {
        return new Sum<>(
                new Moments(0, 0, 0, 0, 0, 0),
                p -> new Moments(1, p.x, p.y, p.x * p.x, p.y * p.y, p.x * p.y),
                (a, b) -> a.plus(b, 1),
                (a, b) -> a.plus(b, -1),
                Moments::correlation);
    }
}
