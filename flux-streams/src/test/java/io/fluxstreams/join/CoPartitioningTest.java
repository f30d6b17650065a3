package io.fluxstreams.join;

import static io.fluxstreams.join.Fixtures.LEFT;
import static io.fluxstreams.join.Fixtures.OUT;
import static io.fluxstreams.join.Fixtures.RIGHT;
import static io.fluxstreams.join.Fixtures.TEXT;
import static io.fluxstreams.join.Fixtures.lines;
import static io.fluxstreams.join.Fixtures.topic;
import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.record.Topic;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CoPartitioningTest {
    private static final Topic<String, String> THIRD = topic("third");
    private static final List<String> KEYS =
            IntStream.range(0, 20).mapToObj(i -> "k" + i).toList();

    private final Topology.Builder builder = Topology.builder();

    @ParameterizedTest
    @CsvSource({"3,3,false", "2,5,true", "5,2,true"})
    void aStreamIsRepartitionedLikeTheTableOnlyIfTheCountsDiffer(int left, int right, boolean repartitioned) {
        builder.stream(LEFT).join(builder.table("rows", RIGHT), Fixtures::pair).to(OUT);
        try (TestDriver driver = run(left, right, 1)) {
            assertEveryKey(driver, OUT, "left+right");
            assertThat(partitionsUsed(driver, "rows-join-repartition")).isEqualTo(repartitioned ? right : 0);
        }
    }

    @Test
    void ofTwoStreamsTheNarrowerIsRepartitioned() {
        builder.stream(LEFT)
                .join("join", builder.stream(RIGHT), Fixtures::pair, JoinWindow.of(ofDays(1)))
                .to(OUT);
        try (TestDriver driver = run(2, 3, 1)) {
            assertEveryKey(driver, OUT, "left+right");
            assertThat(partitionsUsed(driver, "join-left-repartition")).isEqualTo(3);
            assertThat(partitionsUsed(driver, "join-right-repartition")).isZero();
        }
    }

    @Test
    void twoTablesAreRefusedWithBothTopicsAndCounts() {
        builder.table("lefts", LEFT)
                .leftJoin(builder.table("rights", RIGHT), Fixtures::pair)
                .to(OUT);
        assertThatThrownBy(() -> run(2, 3, 1))
                .isInstanceOf(FluxStreamsException.class)
                .hasMessageContainingAll("leftJoin", "left has 2 partitions", "right has 3 partitions", "toTable");
    }

    @Test
    void aTableThatIsMadeOfAStreamMovesToTheOthersCount() {
        builder.stream(LEFT)
                .toTable("lefts")
                .join(builder.table("rights", RIGHT), Fixtures::pair)
                .to(OUT);
        try (TestDriver driver = run(2, 3, 1)) {
            assertEveryKey(driver, OUT, "left+right");
        }
    }

    @Test
    void theWiderTableMovesIfOnlyItCan() {
        builder.stream(LEFT)
                .toTable("lefts")
                .join(builder.table("rights", RIGHT), Fixtures::pair)
                .to(OUT);
        try (TestDriver driver = run(5, 3, 1)) {
            assertEveryKey(driver, OUT, "left+right");
        }
    }

    @Test
    void aStreamThatFitsIsNotMovedForAnotherThatDoesNot() {
        KTable<String, String> rights = builder.table("rights", RIGHT);
        builder.stream(THIRD).toTable("thirds").join(rights, Fixtures::pair).to(topic("other"));
        builder.stream(LEFT).join(rights, Fixtures::pair).to(OUT);
        try (TestDriver driver = run(3, 3, 5)) {
            assertEveryKey(driver, OUT, "left+right");
            assertEveryKey(driver, topic("other"), "third+right");
            assertThat(partitionsUsed(driver, "rights-join-repartition")).isZero();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void oneStreamJoinsTablesOfDifferentCounts(boolean rekeyed) {
        KStream<String, String> stream =
                rekeyed ? builder.stream(LEFT).selectKey((key, value) -> key, TEXT) : builder.stream(LEFT);
        stream.join(builder.table("rights", RIGHT), Fixtures::pair).to(OUT);
        stream.leftJoin(builder.table("thirds", THIRD), Fixtures::pair).to(topic("other"));
        try (TestDriver driver = run(2, 3, 4)) {
            assertEveryKey(driver, OUT, "left+right");
            assertEveryKey(driver, topic("other"), "left+third");
            driver.input(LEFT).send(null, "keyless", 1);
            assertThat(lines(driver, topic("other"))).contains("null=keyless+null@1");
        }
    }

    @Test
    void anAggregateThatAStreamAndATableJoinTakesTheTablesCount() {
        KTable<String, String> latest =
                builder.stream(RIGHT).groupBy((key, value) -> key, TEXT).reduce("latest", (a, b) -> b);
        builder.stream(LEFT).join(latest, Fixtures::pair).to(OUT);
        latest.join(builder.table("thirds", THIRD), Fixtures::pair).to(topic("other"));
        try (TestDriver driver = run(5, 2, 3)) {
            assertEveryKey(driver, OUT, "left+right");
            assertEveryKey(driver, topic("other"), "right+third");
        }
    }

    @Test
    void aJoinLeavesAStageThatAMergeMakesWider() {
        KStream<String, String> stream = builder.stream(LEFT);
        stream.join(builder.table("rights", RIGHT), Fixtures::pair).to(OUT);
        stream.merge(builder.stream(THIRD)).to(topic("other"));
        try (TestDriver driver = run(2, 2, 5)) {
            assertEveryKey(driver, OUT, "left+right");
        }
    }

    @Test
    void recordsWaitForTheirGracePeriodInTheTablesPartitions() {
        KTable<String, String> table = builder.table("rights", RIGHT).versioned(ofDays(1));
        builder.stream(LEFT)
                .join(table, Fixtures::pair, Grace.of("waiting", Duration.ZERO))
                .to(OUT);
        try (TestDriver driver = run(2, 3, 1)) {
            assertEveryKey(driver, OUT, "left+right");
            assertThat(partitionsUsed(driver, "waiting-repartition")).isEqualTo(3);
        }
    }

    @Test
    void aRepartitionThatTheCountsCallForNamesItsMissingSerde() {
        builder.stream(LEFT)
                .mapValues((key, value) -> value)
                .join(builder.table("rights", RIGHT), Fixtures::pair)
                .to(OUT);
        assertThatThrownBy(() -> run(2, 3, 1))
                .hasMessageContainingAll(
                        "left has 2 partitions", "right has 3 partitions", "'rights-join'", "withValueSerde");
    }

    /** Sends every key to the third topic if it is read, then to the right one, then to the left one. */
    private TestDriver run(int left, int right, int third) {
        TestDriver driver = TestDriver.builder(builder.build())
                .partitions("left", left)
                .partitions("right", right)
                .partitions("third", third)
                .create();
        boolean readsThird = driver.app().topology().toString().contains("reads third");
        for (Topic<String, String> topic : readsThird ? List.of(THIRD, RIGHT, LEFT) : List.of(RIGHT, LEFT)) {
            KEYS.forEach(key -> driver.input(topic).send(key, topic.name(), 1));
        }
        return driver;
    }

    private static void assertEveryKey(TestDriver driver, Topic<String, String> topic, String value) {
        assertThat(lines(driver, topic))
                .containsExactlyInAnyOrderElementsOf(
                        KEYS.stream().map(key -> key + "=" + value + "@1").toList());
    }

    private static long partitionsUsed(TestDriver driver, String topic) {
        return driver.records(Topic.of("test-" + topic, Serdes.Bytes(), Serdes.Bytes())).stream()
                .map(record -> record.origin().partition())
                .distinct()
                .count();
    }
}
