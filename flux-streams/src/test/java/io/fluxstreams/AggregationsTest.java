package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.internal.aggregation.Aggregator;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class AggregationsTest extends DriverFixture {
    private static final Comparator<String> BY_NUMBER = Comparator.comparingLong(Long::parseLong);
    private static final Comparator<String> BY_LENGTH = Comparator.comparingInt(String::length);

    @Test
    void eachAgreesWithARecomputationAcrossCrashes() {
        GroupedStream<String, String> groups = builder.stream(IN).groupBy((key, value) -> "all", STRINGS);
        var sum = groups.aggregate("sum", Aggregations.summingLong(Long::parseLong));
        var doubles = groups.aggregate("doubles", Aggregations.summingDouble(Double::parseDouble));
        var mean = groups.aggregate("mean", Aggregations.<String>averagingLong(Long::parseLong));
        var meanOfDoubles =
                groups.aggregate("mean-of-doubles", Aggregations.<String>averagingDouble(Double::parseDouble));
        var min = groups.aggregate("min", Aggregations.min(BY_NUMBER, STRINGS));
        var top = groups.aggregate("top", Aggregations.top(3, BY_NUMBER, STRINGS));
        var both = groups.aggregate(
                "both",
                Aggregations.combining(
                        Aggregations.max(BY_NUMBER, STRINGS),
                        Aggregations.<String>counting(),
                        (max, count) -> max + " of " + count));
        TestInput<String, String> in = start(options -> options.partitions(3));
        List<Long> numbers = new Random(1).longs(100, -1000, 1000).boxed().toList();

        for (int from = 0; from < numbers.size(); from += 20) {
            driver.holdCommits();
            numbers.subList(from, from + 20).forEach(number -> in.send("k" + number, number.toString()));
            driver.crashAndRestore();
            driver.releaseCommits();
        }

        long total = numbers.stream().mapToLong(number -> number).sum();
        List<String> descending = numbers.stream()
                .sorted(Comparator.reverseOrder())
                .map(String::valueOf)
                .toList();
        assertThat(rows(sum)).isEqualTo(Map.of("all", total));
        assertThat(rows(doubles)).isEqualTo(Map.of("all", (double) total));
        assertThat(rows(mean)).isEqualTo(Map.of("all", total / 100.0)).isEqualTo(rows(meanOfDoubles));
        assertThat(rows(min)).isEqualTo(Map.of("all", descending.get(99)));
        assertThat(rows(top)).isEqualTo(Map.of("all", descending.subList(0, 3)));
        assertThat(rows(both)).isEqualTo(Map.of("all", descending.get(0) + " of 100"));
    }

    @Test
    void aMeanSubtractsAndIsNotANumberForAnEmptyGroup() {
        builder.table("t", IN)
                .groupBy((key, value) -> "all", STRINGS)
                .aggregate("mean", Aggregations.<String>averagingLong(Long::parseLong))
                .toStream()
                .mapValues((key, mean) -> mean.toString())
                .to(OUT);

        start().send("a", "2").send("b", "4").send("a", "1").send("b", null).send("a", null);

        assertThat(out()).containsExactly("all=2.0", "all=3.0", "all=2.5", "all=1.0", "all=NaN");
    }

    @Test
    void ofEqualValuesTheEarlierWins() {
        Aggregation<String, List<String>, List<String>> top = Aggregations.top(2, BY_LENGTH, STRINGS);

        assertThat(Aggregator.<String, List<String>, List<String>>of(top)
                        .merge(fold(top, "a", "bb", "c"), fold(top, "dd", "ee")))
                .containsExactly("bb", "dd");
        assertThat(fold(Aggregations.max(BY_LENGTH, STRINGS), "a", "bb", "cc")).isEqualTo("bb");
        assertThat(fold(Aggregations.min(BY_LENGTH, STRINGS), "aa", "b", "c")).isEqualTo("b");
    }

    @Test
    void aSumThatOverflowsFailsItsRecord() {
        var sum = builder.stream(IN).groupByKey().aggregate("sum", Aggregations.summingLong(Long::parseLong));

        startWithDeadLetters().send("k", "" + Long.MAX_VALUE).send("k", "1").send("k", "-7");

        assertThat(rows(sum)).isEqualTo(Map.of("k", Long.MAX_VALUE - 7));
        assertThat(deadLetter()).containsEntry("exception", ArithmeticException.class.getName());
    }

    private static <A> A fold(Aggregation<String, A, ?> aggregation, String... values) {
        A accumulator = null;
        for (String value : values) {
            accumulator = Aggregator.<String, A, Object>of(aggregation).add(accumulator, value);
        }
        return accumulator;
    }
}
