package io.fluxstreams.join;

import static io.fluxstreams.join.Fixtures.LEFT;
import static io.fluxstreams.join.Fixtures.OUT;
import static io.fluxstreams.join.Fixtures.RIGHT;
import static io.fluxstreams.join.Fixtures.TEXT;
import static io.fluxstreams.join.Fixtures.dropped;
import static io.fluxstreams.join.Fixtures.finalRows;
import static io.fluxstreams.join.Fixtures.lines;
import static io.fluxstreams.join.Fixtures.liveRows;
import static io.fluxstreams.join.Fixtures.pair;
import static io.fluxstreams.join.Fixtures.topic;
import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Row;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.junit.jupiter.api.Test;

class TableJoinTest {
    private final Topology.Builder builder = Topology.builder();
    private final KTable<String, String> lefts = builder.table("lefts", LEFT);
    private final KTable<String, String> rights = builder.table("rights", RIGHT);

    @Test
    void aForeignKeyThatGoesFromNullToARowAndBackGivesAnInsertAndADelete() {
        lefts.join("joined", rights, Fixtures::foreignKey, Fixtures::pair, TEXT)
                .toStream()
                .to(OUT);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(RIGHT).send("A", "x", 0);
            driver.input(LEFT).send("k", ":1", 1).send("k", "A:2", 2).send("k", ":3", 3);
            driver.input(RIGHT).send("A", "y", 4);
            assertThat(lines(driver, OUT)).containsExactly("k=A:2+x@2", "k=null@3");
            assertThat(liveRows(driver, "joined-subscriptions")).isEmpty();
        }
    }

    @Test
    void aLeftRowWhoseForeignKeyChangesAndThatIsThenDeletedGivesOneUpdateAndOneDelete() {
        lefts.leftJoin("joined", rights, Fixtures::foreignKey, Fixtures::pair, TEXT)
                .toStream()
                .to(OUT);
        try (TestDriver driver =
                TestDriver.builder(builder.build()).partitions(3).create()) {
            driver.input(RIGHT).send("A", "x", 0).send("B", "y", 0);
            driver.input(LEFT).send("k", "A:1", 1).send("k", "B:2", 2).send("k", null, 3);
            assertThat(lines(driver, OUT)).containsExactly("k=A:1+x@1", "k=B:2+y@2", "k=null@3");
            assertThat(liveRows(driver, "joined-subscriptions")).isEmpty();
        }
    }

    @Test
    void responsesToRowsThatHaveMovedOnGiveNoResult() {
        lefts.join("joined", rights, Fixtures::foreignKey, Fixtures::pair, TEXT)
                .toStream()
                .to(OUT);
        try (TestDriver driver =
                TestDriver.builder(builder.build()).partitions(3).create()) {
            List<String> keys = List.of("A", "B", "C", "D", "E");
            keys.forEach(key -> driver.input(RIGHT).send(key, "row " + key, 0));
            driver.app().pause();
            keys.forEach(key -> driver.input(LEFT).send("k", key + ":", 1).send("gone", key + ":", 1));
            driver.input(LEFT).send("k", "B:last", 2).send("gone", null, 2);
            driver.app().resume();
            assertThat(lines(driver, OUT)).containsExactly("k=B:last+row B@2");
        }
    }

    @Test
    void aChangeOfARightRowWithManyLeftRowsSpansCommitsAndResumesAfterACrash() {
        lefts.join("joined", rights, Fixtures::foreignKey, (left, right) -> right.strip(), TEXT)
                .toStream()
                .to(OUT);
        try (TestDriver driver = Fixtures.withSmallEpochs(builder)) {
            IntStream.range(0, 3000).forEach(i -> driver.input(LEFT).send("k" + i, "A:", 1));
            Topic<Bytes, Bytes> responses =
                    Topic.of("test-joined-response-repartition", Serdes.Bytes(), Serdes.Bytes());
            Fixtures.pauseAfter(driver, responses, 3001);
            driver.input(RIGHT).send("A", "x" + " ".repeat(500), 2);
            assertThat(driver.records(responses)).hasSizeBetween(3001, 5900);

            driver.crashAndRestore();
            driver.app().resume();
            assertThat(driver.records(responses)).hasSize(6000);
            assertThat(driver.records(OUT))
                    .hasSize(3000)
                    .allMatch(result -> result.value().equals("x") && result.timestamp() == 2);
            assertThat(finalRows(driver.records(OUT))).hasSize(3000);
            assertThat(liveRows(driver, "joined-subscriptions")).hasSize(3000);
        }
    }

    @Test
    void aForeignKeyJoinIsAStoredTableLikeAnyOther() {
        KTable<String, String> joined = lefts.join("joined", rights, Fixtures::foreignKey, (left, right) -> right, TEXT)
                .inMemory()
                .versioned(ofDays(1));
        KTable<String, Long> counts =
                joined.groupBy((key, right) -> right, TEXT).count("counts");
        joined.join(lefts, Fixtures::pair).to(topic("again"));
        builder.stream(topic("third")).join(joined, Fixtures::pair).to(OUT);
        try (TestDriver driver =
                TestDriver.builder(builder.build()).partitions(2).create()) {
            driver.input(RIGHT).send("A", "x", 1);
            driver.input(LEFT).send("k", "A:", 10).send("m", "A:", 10);
            driver.input(RIGHT).send("A", "y", 5).send("A", "z", 20);
            driver.input(topic("third")).send("k", "then", 15);

            assertThat(driver.view(joined).get("k").block()).isEqualTo("z");
            assertThat(driver.view(counts)
                            .scan()
                            .collectMap(Row::key, Row::value)
                            .block())
                    .isEqualTo(Map.of("x", 0L, "y", 0L, "z", 2L));
            assertThat(finalRows(driver.records(topic("again")))).isEqualTo(Map.of("k", "z+A:", "m", "z+A:"));
            assertThat(lines(driver, OUT)).containsExactly("k=then+y@15");
        }
    }

    @Test
    void aRowOnWhichAFunctionFailsLeavesTheResultAndCanComeBack() {
        lefts.join("joined", rights, Fixtures::foreignKey, (left, right) -> pair(left, Integer.parseInt(right)), TEXT)
                .toStream()
                .to(OUT);
        lefts.join(rights, (left, right) -> pair(left, Integer.parseInt(right)))
                .toStream()
                .to(topic("by-key"));
        try (TestDriver driver = skipping()) {
            driver.input(LEFT).send("A", "A:", 1);
            driver.input(RIGHT).send("A", "1", 2).send("A", "bad", 3).send("A", "2", 4);
            driver.input(LEFT).send("A", "no colon", 5).send("A", "A:", 6);

            assertThat(lines(driver, OUT)).containsExactly("A=A:+1@2", "A=null@3", "A=A:+2@4", "A=null@5", "A=A:+2@6");
            assertThat(lines(driver, topic("by-key")))
                    .containsExactly("A=A:+1@2", "A=null@3", "A=A:+2@4", "A=no colon+2@5", "A=A:+2@6");
            assertThat(dropped(driver, "failed-processing")).isEqualTo(3);
        }
    }

    @Test
    void aRowOnWhichTheGroupSelectorFailsLeavesItsGroupAndCanComeBack() {
        lefts.groupBy(Fixtures::foreignKey, TEXT)
                .count("counts")
                .toStream()
                .mapValues((key, count) -> "" + count)
                .to(OUT);
        try (TestDriver driver = skipping()) {
            driver.input(LEFT).send("k", "A:", 1).send("k", "no colon", 2).send("k", "B:", 3);
            assertThat(lines(driver, OUT)).containsExactly("A=1@1", "A=0@2", "B=1@3");
            assertThat(dropped(driver, "failed-processing")).isEqualTo(1);
            assertThat(dropped(driver, "failed-old-row")).isEqualTo(1);
        }
    }

    @Test
    void aJoinerMayFillInItsArgumentAndReturnIt() {
        Serde<StringBuilder> texts = Serdes.serdeFrom(
                (name, text) -> text.toString().getBytes(StandardCharsets.UTF_8),
                (name, bytes) -> new StringBuilder(new String(bytes, StandardCharsets.UTF_8)));
        KTable<String, Long> counts = builder.table("texts", Topic.of("third", TEXT, texts))
                .join(rights, (text, right) -> text.append(right))
                .withValueSerde(texts)
                .groupBy((key, text) -> text.toString(), TEXT)
                .count("counts");
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(topic("third")).send("k", "a", 1);
            driver.input(RIGHT).send("k", "x", 2).send("k", "y", 3);
            assertThat(driver.view(counts)
                            .scan()
                            .collectMap(Row::key, Row::value)
                            .block())
                    .isEqualTo(Map.of("ax", 0L, "ay", 1L));
        }
    }

    private TestDriver skipping() {
        return TestDriver.builder(builder.build())
                .settings(settings -> settings.errorPolicy(ErrorPolicy.skip()))
                .create();
    }
}
