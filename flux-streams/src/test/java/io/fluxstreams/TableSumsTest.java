package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.record.Topic;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A table's sums and means depend only on the rows that it has now. */
@Tag("slow")
class TableSumsTest extends DriverFixture {
    @ParameterizedTest
    @CsvSource({"NaN, NaN", "Infinity, Infinity", "-Infinity, -Infinity", "1e300, 1e300", "1e-300, 2"})
    void aCorrectedRowLeavesNoTrace(String wrong, double meanwhile) {
        var groups = builder.table("rows", IN).groupBy((key, value) -> "all", STRINGS);
        var sums = groups.aggregate("sums", Aggregations.summingDouble(Double::parseDouble));
        var means = groups.aggregate("means", Aggregations.<String>averagingDouble(Double::parseDouble));
        var doubled = groups.aggregate(
                "doubled",
                Aggregations.<String>summingDouble(Double::parseDouble).andThen(sum -> 2 * sum));
        var copy = sums.materialize("copy");
        TestInput<String, String> in = start().send("a", "2.0").send("b", wrong);
        assertThat(rows(sums)).isEqualTo(Map.of("all", meanwhile));

        driver.crashAndRestore();
        in.send("b", "3.0");

        assertThat(List.of(rows(sums), rows(copy))).containsOnly(Map.of("all", 5.0));
        assertThat(rows(means)).isEqualTo(Map.of("all", 2.5));
        assertThat(rows(doubled)).isEqualTo(Map.of("all", 10.0));
    }

    @Test
    void aMeanOfLongsDoesNotOverflow() {
        var means = builder.table("rows", IN)
                .groupBy((key, value) -> "all", STRINGS)
                .aggregate("means", Aggregations.<String>averagingLong(Long::parseLong));
        TestInput<String, String> in = start().send("a", "" + Long.MAX_VALUE).send("b", "" + Long.MAX_VALUE);
        assertThat(rows(means)).isEqualTo(Map.of("all", (double) Long.MAX_VALUE));

        driver.crashAndRestore();
        in.send("a", "-1").send("b", "-2");

        assertThat(rows(means)).isEqualTo(Map.of("all", -1.5));
    }

    @Test
    void aRowThatCannotBeAddedCountsAsAbsentUntilItIsCorrected() {
        var sums = sumsOfLongs();
        TestInput<String, String> in = startWithDeadLetters().send("a", "bad");
        assertThat(rows(sums)).isEmpty();

        in.send("a", "5").send("b", "100").send("a", "bad");
        assertThat(rows(sums)).isEqualTo(Map.of("all", 100L));

        driver.crashAndRestore();
        in.send("a", "worse").send("a", "7").send("a", "8");

        assertThat(rows(sums)).isEqualTo(Map.of("all", 108L));
    }

    @Test
    void anAdditionThatOverflowsIsNotDropped() {
        sumsOfLongs();
        TestInput<String, String> in = startWithDeadLetters().send("a", "" + Long.MAX_VALUE);

        assertThatThrownBy(() -> in.send("b", "1"))
                .hasMessageContainingAll("'sums' cannot add a row", "overflow", "before groupBy");
        assertThat(driver.records(DEAD)).isEmpty();
    }

    @Test
    void aSubtractionThatOverflowsIsNotDropped() {
        sumsOfLongs();
        TestInput<String, String> in = startWithDeadLetters()
                .send("a", "-1")
                .send("b", "" + Long.MAX_VALUE)
                .send("c", "1");

        assertThatThrownBy(() -> in.send("a", "-2")).hasMessageContaining("'sums' cannot subtract a row");
    }

    @Test
    void aChangeThatMakesAGroupTooLargeIsNotDropped() {
        builder.table("rows", IN)
                .groupBy((key, value) -> "all", STRINGS)
                .reduce("texts", String::concat, (all, text) -> all.substring(text.length()));
        TestInput<String, String> in = startWithDeadLetters().send("a", "a".repeat(600_000));

        assertThatThrownBy(() -> in.send("b", "b".repeat(600_000)))
                .hasMessageContaining("'texts' cannot store a group");
    }

    private KTable<String, Long> sumsOfLongs() {
        return builder.table("rows", IN)
                .groupBy((key, value) -> "all", STRINGS)
                .aggregate("sums", Aggregations.summingLong(Long::parseLong));
    }

    @Test
    void aStreamsSumIsStoredAsADouble() {
        builder.stream(IN).groupByKey().aggregate("sums", Aggregations.summingDouble(Double::parseDouble));
        start().send("a", "0.1").send("a", "0.2");

        assertThat(pairs(Topic.of("test-sums-changelog", STRINGS, Serdes.Double())))
                .containsExactly("a=0.1", "a=" + (0.1 + 0.2));
    }
}
