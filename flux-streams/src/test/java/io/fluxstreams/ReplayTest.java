package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.error.DeadLetter;
import io.fluxstreams.error.DeadLetter.Status;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.join.JoinWindow;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class ReplayTest extends DriverFixture {
    private static final Topic<String, String> BESIDE = topic("beside");
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final List<String> seen = new ArrayList<>();
    private boolean mended;

    enum Unreplayable {
        TABLE("Write the row's current value"),
        TO_TABLE("Write the row's current value"),
        TABLE_FUNCTION("Write the row's current value"),
        PROCESSOR_WITH_EFFECT("already made process 'p' store or forward"),
        NO_SERDE("Call withKeySerde and withValueSerde"),
        JOIN_PAIR("join 'pairs', which may have stored it");

        private final String reason;

        Unreplayable(String reason) {
            this.reason = reason;
        }
    }

    @Test
    void aLetterResumesAtItsOperatorAndIsNoDuplicate() {
        KStream<String, String> unique = builder.stream(IN)
                .peek((key, value) -> seen.add(value))
                .deduplicate("ids", (key, value) -> value, STRINGS, MINUTE);
        KTable<String, Long> counts = unique.groupByKey().count("counts");
        unique.mapAsync((key, value) -> Mono.fromCallable(() -> check(value)))
                .named("charge")
                .to(OUT);
        startWithDeadLetters()
                .send(StreamRecord.of("k", "bad", 42).withHeaders(header("trace", "7")))
                .send("k", "good");

        assertThat(letters()).singleElement().satisfies(letter -> {
            assertThat(letter.toString()).contains("0:0 NEW", "mapAsync 'charge' (call) from in-0@0", "refused");
            assertThat(letter.value()).asString(UTF_8).isEqualTo("bad");
        });

        mended = true;

        assertThat(replay()).containsExactly(Status.REQUESTED);
        assertThat(replay()).containsExactly(Status.REPLAYED);
        driver.crashAndRestore();

        assertThat(out()).containsExactly("k=good", "k=bad");
        assertThat(driver.records(OUT).get(1).timestamp()).isEqualTo(42);
        assertThat(driver.records(OUT).get(1).headers()).isEqualTo(header("trace", "7"));
        assertThat(seen).containsExactly("bad", "good");
        assertThat(rows(counts)).isEqualTo(Map.of("k", 2L));
        assertThat(pairs(IN)).hasSize(2);
    }

    @Test
    void aCrashOrASecondRequestBeforeTheCommitDoublesNothing() {
        builder.stream(IN).mapValues((key, value) -> check(value)).to(OUT);
        startWithDeadLetters().send("a", "bad").send("b", "bad");
        mended = true;
        driver.holdCommits();

        driver.app().replay("dead", letter -> letter.location().offset() == 0).blockLast(PATIENCE);
        replay();
        driver.crash();
        replay();
        driver.releaseCommits();

        assertThat(out()).containsExactly("a=bad", "b=bad");
        assertThat(letters()).extracting(DeadLetter::status).containsOnly(Status.REPLAYED);
    }

    @Test
    void aCopyRepeatsNeitherEarlierCallsNorTheOtherResultsOfItsInput() {
        builder.stream(IN)
                .flatMapAsync((key, line) -> Flux.fromArray(line.split(" ", -1)).doOnNext(seen::add))
                .withValueSerde(STRINGS)
                .mapValues((key, word) -> check(word))
                .to(OUT);
        startWithDeadLetters().send("k", "one bad two");
        mended = true;

        replay();

        assertThat(out()).containsExactly("k=one", "k=two", "k=bad");
        assertThat(seen).hasSize(3);
    }

    @Test
    void withoutSerdesOnlyTheMappingsBeforeTheOperatorRunAgain() {
        KStream<String, String> trimmed = builder.stream(IN)
                .selectKey((key, value) -> "moved", STRINGS)
                .repartition("moved")
                .mapValues((key, value) -> value.strip());
        trimmed.to(BESIDE);
        trimmed.mapValues((key, value) -> check(value)).to(OUT);
        start(options -> options.partitions(3)
                        .settings(settings -> settings.errorPolicy(ErrorPolicy.deadLetter("dead"))))
                .send("k", " bad ");

        replay();
        assertThat(letters()).extracting(letter -> letter.source().topic()).containsExactly("in", "in");
        mended = true;

        assertThat(replay()).containsExactly(Status.REPLAYED, Status.REQUESTED);
        assertThat(out()).containsExactly("moved=bad");
        assertThat(pairs(BESIDE)).containsExactly("moved=bad");
    }

    @Test
    void bytesThatCanBeReadAtLastReachEveryBranch() {
        KStream<String, String> stream = builder.stream(Topic.of("in", STRINGS, picky()));
        stream.to(OUT);
        stream.to(BESIDE);
        startWithDeadLetters().send(null, "bad");

        replay();
        assertThat(letters())
                .singleElement()
                .extracting(DeadLetter::reason)
                .asString()
                .contains("cannot be read");
        mended = true;
        replay();

        assertThat(out()).containsExactly("null=bad").isEqualTo(pairs(BESIDE));
    }

    @Test
    void anAggregationGetsTheRecordThatItFailedOn() {
        KStream<String, String> stream = builder.stream(IN);
        Aggregation<String, Long, Long> lengths =
                Aggregations.summingLong(value -> check(value).length());
        stream.groupBy((key, value) -> "all", STRINGS).aggregate("total", lengths);
        stream.groupByKey().windowedBy(Windows.tumbling(MINUTE)).aggregate("windows", lengths);
        startWithDeadLetters().send("k", "four").send("k", "bad");
        mended = true;

        assertThat(replay()).containsExactly(Status.REQUESTED, Status.REQUESTED);

        assertThat(Stream.of("total", "windows"))
                .extracting(table ->
                        driver.view(table).scan().single().block(PATIENCE).value())
                .containsOnly(7L);
    }

    @Test
    void aRegroupedRowIsNotSubtractedTwice() {
        KTable<String, Long> total = builder.table("t", IN)
                .groupBy((key, value) -> "all", STRINGS)
                .aggregate(
                        "total", Aggregations.summingLong(value -> check(value).length()));
        startWithDeadLetters().send("other", "0123456789").send("k", "seven..").send("k", "bad");
        mended = true;

        List<Status> statuses = replay();

        assertThat(rows(total)).isEqualTo(Map.of("all", 10L));
        assertThat(statuses).containsExactly(Status.REFUSED);
        assertThat(letters().get(0).reason()).contains("Write the row's current value");
    }

    @Test
    void aResultThatHasNoInputRecordIsReplayedFromItsCopy() {
        builder.stream(IN)
                .groupByKey()
                .windowedBy(Windows.tumbling(MINUTE).finalResults())
                .reduce("windows", String::concat)
                .toStream()
                .selectKey((window, value) -> window.key(), STRINGS)
                .mapAsync((key, value) -> Mono.fromCallable(() -> check(value)))
                .to(OUT);
        start(options -> options.partitions(3)
                        .settings(settings -> settings.errorPolicy(ErrorPolicy.deadLetter("dead"))))
                .send(StreamRecord.of("k", "b", 0))
                .send(StreamRecord.of("k", "ad", 1))
                .send(StreamRecord.of("k", "later", 999_999_999));

        replay();
        mended = true;

        assertThat(replay()).containsExactly(Status.REPLAYED, Status.REQUESTED);
        assertThat(letters()).extracting(DeadLetter::source).containsOnlyNulls();
        assertThat(out()).containsExactly("k=bad");
    }

    @Test
    void aLetterWhoseWindowHasClosedIsRefused() {
        builder.stream(IN)
                .groupByKey()
                .windowedBy(Windows.tumbling(MINUTE))
                .aggregate(
                        "windows",
                        Aggregations.summingLong(value -> check(value).length()));
        startWithDeadLetters().send(StreamRecord.of("k", "bad", 0)).send(StreamRecord.of("k", "good", 999_999_999));
        mended = true;

        replay();

        assertThat(letters().get(0).reason()).contains("too late for window 'windows'");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void aReplayThatAWindowFurtherOnDropsIsShownAsLate(int repartitions) {
        KStream<String, String> stream = builder.stream(IN)
                .mapAsync((key, value) -> Mono.fromCallable(() -> check(value)))
                .onError(ErrorPolicy.deadLetter("dead"))
                .withValueSerde(STRINGS);
        for (int i = 0; i < repartitions; i++) {
            stream = stream.repartition("moved" + i);
        }
        stream.to(OUT);
        stream.groupByKey().windowedBy(Windows.tumbling(MINUTE)).count("windows");
        start().send(StreamRecord.of("k", "bad", 0))
                .send(StreamRecord.of("k", "good", 999_999_998))
                .send(StreamRecord.of("k", "bad", 999_999_999));
        advance(10_000);
        mended = true;

        replay();
        advance(10_000);

        assertThat(replay()).containsExactly(Status.LATE, Status.REPLAYED);
        assertThat(letters().get(0).reason()).contains("too late for window 'windows'");
        assertThat(out()).containsExactly("k=good", "k=bad", "k=bad");
        assertThat(dropped("late")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLetterNeverEntersAnotherOperatorThatHasTakenThePlaceOfItsOwn(boolean beside) {
        builder.stream(IN).mapValues((key, value) -> check(value)).to(OUT);
        startWithDeadLetters().send("k", "bad");
        List<StreamRecord<String, String>> written = driver.records(DEAD);
        driver.close();

        Topology.Builder changed = Topology.builder();
        KStream<String, String> stream = changed.stream(IN);
        KStream<String, String> added = stream.mapValues((key, value) -> "added " + value);
        added.to(BESIDE);
        (beside ? stream : added).mapValues((key, value) -> value).to(OUT);
        driver = TestDriver.builder(changed.build())
                .settings(settings -> settings.errorPolicy(ErrorPolicy.deadLetter("dead")))
                .create();
        driver.app().send(DEAD, Flux.fromIterable(written)).blockLast(PATIENCE);
        replay();

        assertThat(pairs(BESIDE)).isEmpty();
        assertThat(letters().get(0).reason()).contains("no longer where it was");
    }

    @Test
    void aReplayedRecordCanWaitForARetry() {
        ErrorPolicy policy = ErrorPolicy.deadLetter("dead").when(ArithmeticException.class, ErrorPolicy.retry());
        builder.stream(IN)
                .mapValues((key, value) -> check(value) + (mended ? 1 / seen.size() : 0))
                .onError(policy)
                .to(OUT);
        TestInput<String, String> in = start().send("k", "bad");
        mended = true;

        replay();
        in.send("k", "next");
        advance(5_000);
        assertThat(letters()).extracting(DeadLetter::status).containsExactly(Status.REQUESTED);
        seen.add("up");
        advance(60_000);

        assertThat(out()).containsExactly("k=bad1", "k=next1");
    }

    @ParameterizedTest
    @EnumSource(Unreplayable.class)
    void whatCannotBeReplayedIsRefusedWithItsReason(Unreplayable kind) {
        switch (kind) {
            case TABLE -> builder.table("t", Topic.of("in", STRINGS, picky()));
            case TO_TABLE ->
                builder.stream(IN).peek((key, value) -> check(value)).toTable("t");
            case TABLE_FUNCTION -> builder.table("t", IN).mapValues((key, value) -> check(value));
            case PROCESSOR_WITH_EFFECT ->
                builder.stream(IN)
                        .<String, String>process("p", () -> (record, context) -> {
                            context.forward(record);
                            check(record.value());
                        })
                        .to(OUT);
            case NO_SERDE ->
                builder.stream(IN).mapAsync((key, value) -> Mono.just(value)).foreach((key, value) -> check(value));
            case JOIN_PAIR -> {
                KStream<String, String> stream = builder.stream(IN);
                stream.join("pairs", stream, (left, right) -> check(left), JoinWindow.of(MINUTE));
            }
        }
        startWithDeadLetters().send("k", "bad");
        mended = true;

        assertThat(replay()).containsExactly(Status.REFUSED);
        assertThat(letters().get(0).reason()).contains(kind.reason);
    }

    @Test
    void lettersOfOtherApplicationsAreLeftOutAndThoseOfAnOlderReleaseRefused() {
        builder.stream(IN).to(OUT);
        startWithDeadLetters();
        StreamRecord<String, String> letter = StreamRecord.of("k", "v", 0);

        driver.app()
                .send(
                        DEAD,
                        Flux.just(
                                letter,
                                letter.withHeaders(header("flux.error.phase", "call")
                                        .add("flux.error.application", "other".getBytes(UTF_8))),
                                letter.withHeaders(header("flux.error.phase", "call"))))
                .blockLast(PATIENCE);

        assertThat(replay()).containsExactly(Status.REFUSED);
        assertThat(letters().get(0).reason()).contains("another release");
    }

    @Test
    void manyLettersAreReplayedInPages() {
        KTable<String, Long> counts = builder.stream(IN)
                .peek((key, value) -> check(value))
                .groupByKey()
                .count("counts");
        TestInput<String, String> in = startWithDeadLetters();
        backlog(() -> IntStream.range(0, 6_000).forEach(i -> in.send("k", "bad")));
        mended = true;

        assertThat(replay()).hasSize(6_000).containsOnly(Status.REQUESTED);

        assertThat(rows(counts)).isEqualTo(Map.of("k", 6_000L));
    }

    private String check(String value) {
        return mended ? value : refuseBad(value);
    }

    private Serde<String> picky() {
        return Serdes.serdeFrom(STRINGS.serializer(), (topic, bytes) -> check(new String(bytes, UTF_8)));
    }

    private List<DeadLetter> letters() {
        return driver.app().deadLetters("dead").collectList().block(PATIENCE);
    }

    private List<Status> replay() {
        return driver.app()
                .replay("dead", letter -> true)
                .map(DeadLetter::status)
                .collectList()
                .block(PATIENCE);
    }
}
