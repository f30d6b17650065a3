package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.parity.Input;
import io.fluxstreams.parity.Inputs;
import io.fluxstreams.parity.Parity;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.table.SortOrder;
import io.fluxstreams.window.Windows;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class AttachTest extends DriverFixture {
    private static final Duration TEN_MINUTES = Duration.ofMinutes(10);

    /** Shows every value and its place, changes its accumulator in place, and cannot subtract. */
    private static final Aggregation<String, StringBuilder, String> LISTING = Aggregation.of(
                    StringBuilder::new,
                    (StringBuilder all, String value) -> all.append(value).append(' '),
                    Serdes.serdeFrom(
                            (topic, all) -> all.toString().getBytes(StandardCharsets.UTF_8),
                            (topic, bytes) -> new StringBuilder(new String(bytes, StandardCharsets.UTF_8))))
            .andThen(StringBuilder::toString);

    private static final Aggregation<String, StringBuilder, String> SUBTRACTING =
            LISTING.withSubtract((all, value) -> all.delete(0, value.length() + 1));

    @Test
    void aRunningAggregateMatchesAModel() {
        Parity.of(ours -> ours.stream(topic("a"))
                        .groupByKey()
                        .attach("all", LISTING, (value, all) -> all)
                        .to(OUT))
                .matchesModel(
                        input -> {
                            Map<String, String> all = new HashMap<>();
                            return input.stream()
                                    .filter(in -> in.key() != null && in.value() != null)
                                    .map(in -> StreamRecord.of(
                                            in.key(),
                                            all.merge(in.key(), in.value() + " ", String::concat),
                                            in.timestamp()))
                                    .toList();
                        },
                        Inputs.on("a"));
    }

    @ParameterizedTest
    @CsvSource({"true, 0, 0", "true, 10, 20", "false, 10, 20", "true, 90, 60"})
    void aTrailingAggregateMatchesAModel(boolean subtracts, int grace, int disorder) {
        Windows sliding = Windows.sliding(Duration.ofMillis(60)).withGrace(Duration.ofMillis(grace));
        Inputs inputs = Inputs.on("a").keys(2).step(2).count(300).disorder(disorder);
        attaching(sliding, subtracts ? SUBTRACTING : LISTING)
                .matchesModel(input -> model(input, grace, time -> time - 60, time -> time + 1), inputs);
        attaching(
                        Windows.tumbling(Duration.ofMillis(100)).withGrace(Duration.ofMillis(grace)),
                        subtracts ? SUBTRACTING : LISTING)
                .seeds(1)
                .matchesModel(
                        input -> model(input, grace, time -> time / 100 * 100, time -> time / 100 * 100 + 100), inputs);
    }

    private static Parity attaching(Windows windows, Aggregation<String, ?, String> aggregation) {
        return Parity.of(ours -> ours.stream(topic("a"))
                .groupByKey()
                .windowedBy(windows)
                .onLate(late -> late.mapValues((key, value) -> "late").to(OUT))
                .attach("recent", aggregation, (value, all) -> all)
                .to(OUT));
    }

    private static List<StreamRecord<String, String>> model(
            List<Input> input, long grace, LongUnaryOperator start, LongUnaryOperator end) {
        List<StreamRecord<String, String>> out = new ArrayList<>();
        List<Input> taken = new ArrayList<>();
        long now = 0;
        for (Input in : input.stream()
                .filter(in -> in.key() != null && in.value() != null)
                .toList()) {
            now = Math.max(now, in.timestamp());
            String result = "late";
            if (now < end.applyAsLong(in.timestamp()) + grace) {
                taken.add(in);
                result = taken.stream()
                        .filter(other -> other.key().equals(in.key())
                                && other.timestamp() >= start.applyAsLong(in.timestamp())
                                && other.timestamp() <= in.timestamp())
                        .sorted(Comparator.comparingLong(Input::timestamp))
                        .map(other -> other.value() + " ")
                        .collect(Collectors.joining());
            }
            out.add(StreamRecord.of(in.key(), result, in.timestamp()));
        }
        return out;
    }

    @Test
    void aBusyKeyCostsOneAdditionForEachRecord() {
        AtomicLong additions = new AtomicLong();
        Aggregation<String, Long, Long> counting = Aggregation.of(
                        () -> 0L,
                        (Long count, String value) -> {
                            additions.incrementAndGet();
                            return count + 1;
                        },
                        Serdes.Long())
                .withSubtract((count, value) -> count - 1);
        builder.stream(IN)
                .groupByKey()
                .windowedBy(Windows.sliding(Duration.ofMillis(999)))
                .attach("recent", counting, (value, count) -> "" + count)
                .to(OUT);
        TestInput<String, String> in = start();
        backlog(() -> IntStream.range(0, 4_000).forEach(time -> in.send("k" + time % 2, "x", time)));

        assertThat(out()).endsWith("k0=500", "k1=500");
        assertThat(additions.get()).isLessThan(4_500);
    }

    @Test
    void aBacklogIsCountedInTimestampOrderAcrossARepartition() {
        builder.stream(IN)
                .groupBy((id, card) -> card, Serdes.String())
                .windowedBy(Windows.sliding(Duration.ofMinutes(10)).withGrace(Duration.ofMinutes(1)))
                .attach("recent", Aggregations.counting(), (card, count) -> count + " in 10 minutes")
                .to(OUT);
        TestInput<String, String> in = start(options -> options.partitions(3));
        backlog(() -> IntStream.range(0, 60).forEach(i -> in.send("p" + i, "card", i * 60_000L)));

        assertThat(out())
                .containsExactlyElementsOf(IntStream.range(0, 60)
                        .mapToObj(i -> "card=" + Math.min(i + 1, 11) + " in 10 minutes")
                        .toList());
    }

    @Test
    void aRecordThatFailsIsNotCounted() {
        GroupedStream<String, String> grouped = builder.stream(IN).groupByKey();
        grouped.attach("all", LISTING, (value, all) -> refuseBad(value) + ": " + all)
                .to(OUT);
        grouped.windowedBy(Windows.sliding(TEN_MINUTES))
                .attach("recent", LISTING, (value, all) -> refuseBad(value) + ": " + all)
                .to(OUT);
        startWithDeadLetters().send("a", "1").send("a", "bad").send("a", "2");

        assertThat(out()).containsExactly("a=1: 1 ", "a=1: 1 ", "a=2: 1 2 ", "a=2: 1 2 ");
        assertThat(driver.view("all").get("a").block(PATIENCE)).isEqualTo("1 2 ");
    }

    @Test
    void fromStartTakesInEarlierRecordsAndPassesNoneOn() {
        builder.stream(IN).to(topic("archive"));
        start().send("a", "1", 0).send("a", "2", 500_000);

        Topology.Builder next = Topology.builder();
        GroupedStream<String, String> grouped = next.stream(IN).groupByKey();
        grouped.attach("all", LISTING, (value, all) -> all).fromStart().to(OUT);
        grouped.windowedBy(Windows.sliding(TEN_MINUTES))
                .attach("recent", LISTING, (value, all) -> all)
                .fromStart()
                .to(OUT);
        driver.redeploy(next.build());
        driver.input(IN).send("a", "3", 700_000);

        assertThat(out()).containsExactly("a=1 2 3 ", "a=2 3 ");
    }

    @Test
    void callsOnTheWayAreRepeatedOnlyIfAllowed() {
        builder.stream(IN).to(topic("archive"));
        start().send("a", "1", 0);
        List<String> calls = new ArrayList<>();
        Function<UnaryOperator<KStream<String, String>>, Topology> calling = fill -> {
            Topology.Builder next = Topology.builder();
            fill.apply(next.stream(IN)
                            .peek((key, value) -> calls.add(value))
                            .groupByKey()
                            .attach("all", LISTING, (value, all) -> all))
                    .to(OUT);
            return next.build();
        };

        driver.redeploy(calling.apply(KStream::fromStartRepeatingCalls));
        driver.input(IN).send("a", "2", 1);
        assertThat(out()).containsExactly("a=1 2 ");
        assertThat(calls).containsExactly("1", "2");

        driver.close();
        driver = TestDriver.create(recent(Windows.sliding(TEN_MINUTES)));
        driver.input(IN).send("a", "1", 0);
        assertThatThrownBy(() -> driver.redeploy(calling.apply(KStream::fromStart)))
                .hasMessageContaining("fromStartRepeatingCalls");
    }

    @Test
    void minimumMaximumAndDistinctCountFollowTheWindow() {
        Windows sliding = Windows.sliding(Duration.ofMillis(60));
        Function<String, Long> number = value -> Long.parseLong(value.strip()) % 40;
        Aggregation<String, ?, String> spread = Aggregations.combining(
                Aggregations.combining(
                        Aggregations.minOf(number, SortOrder.longs()),
                        Aggregations.maxOf(number, SortOrder.longs()),
                        (min, max) -> min + " " + max),
                Aggregations.countingDistinct(number, SortOrder.longs()),
                (range, distinct) -> range + " " + distinct);
        UnaryOperator<String> spreadOf = listing -> {
            TreeSet<Long> all = Stream.of(listing.split(" ", -1))
                    .filter(value -> !value.isEmpty())
                    .map(number)
                    .collect(Collectors.toCollection(TreeSet::new));
            return all.first() + " " + all.last() + " " + all.size();
        };
        attaching(sliding, spread)
                .seeds(1)
                .matchesModel(
                        input -> model(input, 0, time -> time - 60, time -> time + 1).stream()
                                .map(record -> record.withValue(spreadOf.apply(record.value())))
                                .toList(),
                        Inputs.on("a").keys(2).step(2).count(200).disorder(0));
    }

    @Test
    void recordsThatPassedDuringARollbackAreTakenIn() {
        Windows windows = Windows.sliding(TEN_MINUTES);
        driver = TestDriver.create(recent(windows));
        driver.input(IN).send("a", "1", 1);
        builder.stream(IN).to(topic("archive"));
        driver.redeploy(builder.build());
        driver.input(IN).send("a", "2", 2);
        driver.redeploy(recent(windows));
        driver.input(IN).send("a", "3", 3);

        assertThat(out()).containsExactly("a=1 ", "a=1 2 3 ");
    }

    @Test
    void fromStartIsRefusedBehindARepartition() {
        builder.stream(IN).to(topic("archive"));
        start().send("a", "1");

        Topology.Builder next = Topology.builder();
        next.stream(IN)
                .groupBy((key, value) -> value, STRINGS)
                .windowedBy(Windows.sliding(TEN_MINUTES))
                .attach("recent", LISTING, (value, all) -> all)
                .fromStart();
        assertThatThrownBy(() -> driver.redeploy(next.build()))
                .hasMessageContainingAll("recent", "behind a repartition");
    }

    @Test
    void aLongerGraceGivesNoPartialAggregateAndOtherWindowsAreRefused() {
        driver = TestDriver.create(recent(Windows.sliding(Duration.ofMillis(10))));
        driver.input(IN).send("a", "1", 100).send("b", "2", 150);
        driver.redeploy(recent(Windows.sliding(Duration.ofMillis(10)).withGrace(TEN_MINUTES)));
        driver.input(IN).send("a", "3", 105).send("a", "4", 120);

        assertThat(out()).containsExactly("a=1 ", "b=2 ", "a=4 ");
        assertThatThrownBy(() -> driver.redeploy(recent(Windows.sliding(TEN_MINUTES))))
                .hasStackTraceContaining("store 'recent' were kept for other windows");
    }

    @Test
    void windowsWithoutOneSpanForEachRecordAreRefused() {
        assertThatThrownBy(() -> recent(Windows.session(TEN_MINUTES)))
                .hasMessageContaining("attach 'recent' cannot have session");
        builder.stream(IN).fromStart();
        assertThatThrownBy(builder::build).hasMessageContaining("fromStart needs the stream that attach gives");
    }

    private static Topology recent(Windows windows) {
        Topology.Builder topology = Topology.builder();
        topology.stream(IN)
                .groupByKey()
                .windowedBy(windows)
                .attach("recent", LISTING, (value, all) -> all)
                .to(OUT);
        return topology.build();
    }
}
