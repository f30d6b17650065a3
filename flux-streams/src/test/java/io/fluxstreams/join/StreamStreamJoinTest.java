package io.fluxstreams.join;

import static io.fluxstreams.join.Fixtures.LEFT;
import static io.fluxstreams.join.Fixtures.OUT;
import static io.fluxstreams.join.Fixtures.RIGHT;
import static io.fluxstreams.join.Fixtures.TEXT;
import static io.fluxstreams.join.Fixtures.dropped;
import static io.fluxstreams.join.Fixtures.lines;
import static io.fluxstreams.join.Fixtures.liveRows;
import static io.fluxstreams.join.Fixtures.pair;
import static io.fluxstreams.join.Fixtures.topic;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.KStream;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.record.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import reactor.test.scheduler.VirtualTimeScheduler;

class StreamStreamJoinTest {
    private static final JoinWindow WINDOW = JoinWindow.of(ofMillis(10));

    private final Topology.Builder builder = Topology.builder();
    private final KStream<String, String> left = builder.stream(LEFT);
    private final KStream<String, String> right = builder.stream(RIGHT);
    private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();

    @Test
    void aMatchThatArrivesLaterInAnUnequalWindowGivesOnlyTheMatchedResult() {
        left.leftJoin(
                        "join",
                        right,
                        Fixtures::pair,
                        WINDOW.withBefore(Duration.ZERO).withAfter(ofMillis(100)))
                .to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(LEFT).send("k", "a", 0);
            driver.input(RIGHT).send("other", "x", 60).send("k", "y", 100).send("other", "z", 1000);
            assertThat(lines(driver, OUT)).containsExactly("k=a+y@100");
        }
    }

    @Test
    void recordsOfEqualKeyAndTimestampHaveChangelogKeysOfTheirOwnAndAllComeBack() {
        left.join("join", right, Fixtures::pair, WINDOW).to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(LEFT).send("k", "a", 5).send("k", "a", 5);
            driver.crashAndRestore();
            driver.input(LEFT).send("k", "b", 5);
            driver.crashAndRestore();
            driver.input(RIGHT).send("k", "x", 6);

            assertThat(lines(driver, OUT)).containsExactly("k=a+x@6", "k=a+x@6", "k=b+x@6");
            // A row and an item of the timer queue for each, and the sequence number.
            assertThat(liveRows(driver, "join-left")).hasSize(3 * 2 + 1);
        }
    }

    @Test
    void aWindowWithoutBoundsMatchesAllRecordsOfAKeyAndQueuesNoneToExpire() {
        left.join("join", right, Fixtures::pair, JoinWindow.of(ofMillis(Long.MAX_VALUE)))
                .to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(RIGHT).send("k", "x", 5);
            driver.input(LEFT).send("k", "a", 1).send("k", "b", 1_000_000);
            driver.input(RIGHT).send("k", "y", 2);
            driver.input(LEFT).send("k", "c", 3);
            driver.crashAndRestore();
            driver.input(RIGHT).send("k", "z", 2_000_000);

            assertThat(lines(driver, OUT))
                    .containsExactly(
                            "k=a+x@5",
                            "k=b+x@1000000",
                            "k=a+y@2",
                            "k=b+y@1000000",
                            "k=c+y@3",
                            "k=c+x@5",
                            "k=a+z@2000000",
                            "k=c+z@2000000",
                            "k=b+z@2000000");
            // The rows, one item of the timer queue, and the sequence number.
            assertThat(liveRows(driver, "join-left")).hasSize(3 + 1 + 1);
        }
    }

    @Test
    void lateRecordsAreCountedAndRoutedEvenAfterARestart() {
        left.onLate(late -> late.to(topic("late-left")))
                .outerJoin(
                        "join",
                        right.onLate(late -> late.to(topic("late-right"))),
                        Fixtures::pair,
                        WINDOW.withAfter(ofMillis(20)))
                .to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(LEFT).send("other", "now", 100);
            driver.crashAndRestore();
            driver.input(LEFT).send("k", "a", 79).send("k", "b", 80);
            driver.input(RIGHT).send("k", "x", 89).send("k", "y", 90);

            assertThat(lines(driver, OUT)).containsExactly("k=b+y@90");
            assertThat(lines(driver, topic("late-left"))).containsExactly("k=a@79");
            assertThat(lines(driver, topic("late-right"))).containsExactly("k=x@89");
            assertThat(dropped(driver, "late")).isEqualTo(2);
        }
    }

    @Test
    void theIdleTimeoutReleasesNonMatchesOnceAndNotWhilePaused() {
        left.outerJoin("join", right, Fixtures::pair, WINDOW).to(OUT);
        try (TestDriver driver = TestDriver.builder(builder.build())
                .scheduler(clock)
                .settings(settings -> settings.set("time.idle.timeout.ms", 1000))
                .create()) {
            driver.input(LEFT).send("k", "a", 5);
            driver.input(RIGHT).send("other", "x", 7);
            driver.app().pause();
            clock.advanceTimeBy(ofMinutes(1));
            driver.app().resume();
            assertThat(lines(driver, OUT)).isEmpty();

            clock.advanceTimeBy(ofSeconds(2));
            driver.crashAndRestore();
            clock.advanceTimeBy(ofMinutes(1));
            assertThat(lines(driver, OUT)).containsExactly("k=a+null@5", "other=null+x@7");
        }
    }

    @Test
    void aHeldNonMatchIsNotLateAfterARepartition() {
        KStream<String, String> joined = left.leftJoin("first", right, Fixtures::pair, JoinWindow.of(ofMillis(100)))
                .withValueSerde(TEXT)
                .selectKey((key, value) -> "all", TEXT);
        joined.leftJoin("second", builder.stream(topic("third")), Fixtures::pair, WINDOW)
                .to(OUT);
        try (TestDriver driver =
                TestDriver.builder(builder.build()).scheduler(clock).create()) {
            driver.input(LEFT).send("k", "a", 0).send("m", "b", 90);
            driver.input(RIGHT).send("m", "x", 90);
            driver.input(LEFT).send("m", "c", 101);

            assertThat(dropped(driver, "late")).isZero();
            assertThat(lines(driver, OUT)).containsExactly("all=a+null+null@0", "all=b+x+null@90");
        }
    }

    @Test
    void aHeldNonMatchIsNotLateForTheNextJoinInItsTask() {
        left.leftJoin("first", right, Fixtures::pair, JoinWindow.of(ofMillis(100)))
                .withValueSerde(TEXT)
                .leftJoin("second", builder.stream(topic("third")), Fixtures::pair, WINDOW)
                .to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(LEFT).send("k", "a", 0);
            driver.input(topic("third")).send("k", "p", 5).send("other", "q", 50);
            driver.crashAndRestore();
            driver.input(RIGHT).send("other", "x", 101);

            assertThat(lines(driver, OUT)).containsExactly("k=a+null+p@5");
            assertThat(dropped(driver, "late")).isZero();
        }
    }

    @Test
    void theSidesOfASelfJoinRouteTheirLateRecordsApart() {
        KStream<String, String> rekeyed = left.selectKey((key, value) -> value, TEXT);
        rekeyed.join("join", rekeyed.onLate(late -> late.to(OUT)), Fixtures::pair, WINDOW.withBefore(Duration.ZERO));
        try (TestDriver driver =
                TestDriver.builder(builder.build()).scheduler(clock).create()) {
            driver.input(LEFT).send("k", "a", 100);
            clock.advanceTimeBy(ofSeconds(1));
            driver.input(LEFT).send("k", "b", 95);

            assertThat(lines(driver, OUT)).containsExactly("b=b@95");
            assertThat(dropped(driver, "late")).isEqualTo(1);
        }
    }

    @Test
    void aReleaseOfManyNonMatchesSpansCommitsAndResumesAfterACrash() {
        left.leftJoin("join", right, Fixtures::pair, JoinWindow.of(ofSeconds(10)))
                .to(OUT);
        try (TestDriver driver = Fixtures.withSmallEpochs(builder)) {
            List<String> expected = new ArrayList<>();
            for (int i = 0; i < 3000; i++) {
                driver.input(LEFT).send("k" + i, Fixtures.PADDING, i);
                if (i % 3 != 0) {
                    expected.add("k" + i + "=" + Fixtures.PADDING + "+null@" + i);
                }
            }
            for (int i = 0; i < 3000; i += 3) {
                driver.input(RIGHT).send("k" + i, "x", 3000);
            }
            Fixtures.pauseAfter(driver, OUT, 1001);
            driver.input(RIGHT).send("other", "x", 100_000);
            assertThat(driver.records(OUT)).hasSizeBetween(1001, 2900);

            driver.crashAndRestore();
            driver.app().resume();
            assertThat(lines(driver, OUT).subList(1000, driver.records(OUT).size()))
                    .isEqualTo(expected);
            assertThat(liveRows(driver, "join-left")).hasSize(1);
        }
    }

    @Test
    void oneRecordFindsMoreMatchesThanAPage() {
        left.join("join", right, Fixtures::pair, WINDOW).to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            IntStream.range(0, 512).forEach(i -> driver.input(LEFT).send("k", "a" + i, 1));
            driver.input(RIGHT).send("k", "x", 2);
            assertThat(lines(driver, OUT))
                    .isEqualTo(IntStream.range(0, 512)
                            .mapToObj(i -> "k=a" + i + "+x@2")
                            .toList());
        }
    }

    @Test
    void storesStayLevelOverTenTimesTheWindow() {
        left.outerJoin(
                        "join",
                        right,
                        Fixtures::pair,
                        JoinWindow.of(ofMillis(20)).withGrace(ofMillis(10)))
                .to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            List<Integer> sizes = new ArrayList<>();
            for (int time = 1; time <= 600; time++) {
                driver.input(LEFT).send("k" + time, "a", time);
                driver.input(RIGHT).send("k" + time / 2 * 2, "x", time);
                if (time % 100 == 0) {
                    sizes.add(liveRows(driver, "join-left").size()
                            + liveRows(driver, "join-right").size());
                    driver.crashAndRestore();
                }
            }
            // 51 records a side with two rows each, 15 that wait for a match, and two sequence numbers.
            assertThat(sizes).containsOnly(2 * 51 * 2 + 15 + 2);
        }
    }

    @Test
    void theLongestWindowAndTheExtremeTimestampsDoNotOverflow() {
        Duration forever = ofSeconds(Long.MAX_VALUE);
        left.outerJoin("join", right, Fixtures::pair, JoinWindow.of(forever).withGrace(forever))
                .to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(LEFT).send("k", "a", 0);
            driver.input(RIGHT).send("k", "x", Long.MAX_VALUE).send("other", "y", Long.MAX_VALUE);
            driver.input(LEFT).send("k", "b", 0);
            assertThat(lines(driver, OUT)).containsExactly("k=a+x@" + Long.MAX_VALUE, "k=b+x@" + Long.MAX_VALUE);
        }
    }

    @Test
    void aPairThatFailsCostsNoOtherResult() {
        left.leftJoin("join", right, (a, b) -> pair(a, Integer.parseInt(b)), WINDOW)
                .to(OUT);
        try (TestDriver driver = TestDriver.builder(builder.build())
                .settings(settings -> settings.errorPolicy(ErrorPolicy.skip()))
                .create()) {
            driver.input(LEFT).send("alone", "a", 0);
            driver.input(RIGHT).send("k", "bad", 20).send("k", "1", 21);
            driver.input(LEFT).send("k", "b", 22);
            assertThat(lines(driver, OUT)).containsExactly("k=b+1@22");
            assertThat(dropped(driver, "failed-processing")).isEqualTo(2);
        }
    }

    @Test
    void aRecordWithManyMatchesCommitsInPartsAndFinishesAfterACrash() {
        left.join("join", right, (l, r) -> pair(l, r) + Fixtures.PADDING, WINDOW)
                .to(OUT);
        try (TestDriver driver = Fixtures.withSmallEpochs(builder)) {
            IntStream.range(0, 5_000).forEach(i -> driver.input(RIGHT).send("k", "" + i, 5));
            Fixtures.pauseAfter(driver, OUT, 1_000);
            driver.input(LEFT).send("k", "a", 6);
            assertThat(driver.records(OUT)).hasSizeBetween(1_000, 3_000);

            driver.crashAndRestore();
            driver.app().resume();

            assertThat(lines(driver, OUT))
                    .isEqualTo(IntStream.range(0, 5_000)
                            .mapToObj(i -> "k=a+" + i + Fixtures.PADDING + "@6")
                            .toList());
            assertThat(liveRows(driver, "join-left")).hasSize(2 + 1);
        }
    }

    @Test
    void recordsThatArriveWhileAnotherIsBeingMatchedGiveEachPairOnceAndInOrder() {
        // One input record becomes a burst for both sides, with no chance for deferred work in between.
        KStream<String, String> burst = left.<String>flatMapValues((key, values) -> List.of(values.split(" ")))
                .withValueSerde(TEXT)
                .<String>selectKey((key, value) -> value.equals("Lonely") ? "other" : key, TEXT)
                .assumePartitioned();
        burst.filter((key, value) -> value.startsWith("L"))
                .outerJoin("join", burst.filter((key, value) -> value.startsWith("R")), Fixtures::pair, WINDOW)
                .to(OUT);
        List<String> rights =
                new ArrayList<>(IntStream.range(0, 600).mapToObj(i -> "R" + i).toList());
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(LEFT).send("k", String.join(" ", rights) + " L1 Rnew Lonely L2", 5);
            driver.input(LEFT).send("end", "R", 1_000);

            List<String> expected = new ArrayList<>();
            rights.add("Rnew");
            rights.forEach(value -> expected.add("k=L1+" + value + "@5"));
            rights.forEach(value -> expected.add("k=L2+" + value + "@5"));
            expected.add("other=Lonely+null@5");
            assertThat(lines(driver, OUT)).isEqualTo(expected);
        }
    }

    @Test
    void mistakesAreNamed() {
        left.mapValues((key, value) -> value).join("join", right, Fixtures::pair, WINDOW);
        right.onLate(late -> late.to(OUT)).filter((key, value) -> true);
        assertThatThrownBy(builder::build)
                .hasMessageContainingAll(
                        "The left side of join 'join' needs a value serde",
                        "onLate after source 'right' routes nothing");
        assertThatThrownBy(() -> WINDOW.withAfter(ofMillis(-1))).hasMessageContaining("'after' must be zero or more");
    }

    @Test
    void unfinishedMatchingIsStoredInAVersionThatStopsTheFirstRelease() {
        left.join("join", right, Fixtures::pair, WINDOW).to(OUT);
        try (TestDriver driver = TestDriver.builder(builder.build())
                .partitions(1)
                .settings(settings -> settings.set("buffer.max.bytes", "1048576"))
                .create()) {
            for (int i = 0; i < 1_000; i++) {
                driver.input(RIGHT).send("k", "x", 5);
            }
            driver.input(LEFT).send("k", "a".repeat(1_000), 5);
            driver.crashAndRestore();
            driver.input(LEFT).send("other", "b", 5);

            Topic<byte[], byte[]> changelog =
                    Topic.of("test-join-left-changelog", Serdes.ByteArray(), Serdes.ByteArray());
            assertThat(driver.records(changelog))
                    .filteredOn(row -> row.key()[0] == 0)
                    .extracting(row -> (int) row.value()[1])
                    .containsExactly(2, 1, 1);
            assertThat(driver.records(OUT)).hasSize(1_000);
        }
    }

    @Test
    void aNewerFormatIsRefusedByName() {
        byte[] newer = ValueFormat.JOIN_WINDOW.wrap(new byte[0]);
        newer[1] = 3;
        assertThatThrownBy(() -> ValueFormat.JOIN_WINDOW.unwrap("app-join-left-changelog", newer))
                .hasMessageContainingAll("app-join-left-changelog", "join window format 2", "Upgrade");
    }
}
