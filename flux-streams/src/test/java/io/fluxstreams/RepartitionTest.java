package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

class RepartitionTest extends DriverFixture {
    private final KStream<String, String> stream = builder.stream(IN);

    @Test
    void aChangedKeyAloneMovesNothing() {
        stream.selectKey((key, value) -> value, STRINGS)
                .mapAsync((key, value) -> Mono.just(value))
                .to(OUT);

        assertThat(repartitions()).isEmpty();
    }

    @Test
    void anUnchangedKeyMovesNothing() {
        stream.mapValues((key, value) -> value)
                .filterAsync((key, value) -> Mono.just(true))
                .groupByKey()
                .count("n");

        assertThat(repartitions()).isEmpty();
    }

    @Test
    void severalChangesAndSeveralUsersShareOneRepartition() {
        KStream<String, String> rekeyed =
                stream.selectKey((key, value) -> value, STRINGS).selectKey((key, value) -> key + "!", STRINGS);
        KTable<String, String> all = rekeyed.groupByKey().reduce("all", String::concat);
        KTable<String, String> last = rekeyed.toTable("last");
        last.toStream().groupByKey().count("updates");

        assertThat(repartitions()).containsExactly("test-all-repartition:3");
        driver.input(IN).send("a", "x").send("b", "x").send("c", "x");
        assertThat(rows(all)).isEqualTo(Map.of("x!", "xxx"));
        assertThat(rows(last)).isEqualTo(Map.of("x!", "x"));
    }

    @Test
    void anExplicitRepartitionServesEverythingAfterIt() {
        KStream<String, String> moved =
                stream.selectKey((key, value) -> value, STRINGS).repartition("moved", 5);
        KTable<String, Long> counts = moved.groupByKey().count("n");
        moved.toTable("last");

        assertThat(repartitions()).containsExactly("test-moved-repartition:5");
        driver.input(IN).send("a", "x").send("b", "x").send("c", "y");
        assertThat(driver.view(counts).get("x").block(PATIENCE)).isEqualTo(2);
    }

    @Test
    void aKeyThatIsVouchedForMovesNothing() {
        stream.selectKey((key, value) -> key, STRINGS)
                .assumePartitioned()
                .groupByKey()
                .count("n");

        assertThat(repartitions()).isEmpty();
    }

    @Test
    void topicsOfUnequalWidthAreBroughtTogetherForState() {
        KTable<String, Long> counts =
                stream.merge(builder.stream(topic("wide"))).groupByKey().count("n");
        start(options -> options.partitions(2).partitions("wide", 5));

        for (String key : List.of("a", "b", "c", "d", "e")) {
            driver.input(IN).send(key, "x");
            driver.input(topic("wide")).send(key, "x");
        }

        assertThat(rows(counts)).isEqualTo(Map.of("a", 2L, "b", 2L, "c", 2L, "d", 2L, "e", 2L));
    }

    @Test
    void aCommutativeAggregateCrossesOncePerKeyAndCommit() {
        KTable<String, Long> counts =
                stream.groupBy((key, value) -> value, STRINGS).count("n");
        TestInput<String, String> in = start();

        backlog(() -> IntStream.range(0, 100).forEach(i -> in.send("k", "group" + i % 2)));

        assertThat(rows(counts)).isEqualTo(Map.of("group0", 50L, "group1", 50L));
        assertThat(driver.records(topic("test-n-repartition"))).hasSize(2);
    }

    private List<String> repartitions() {
        start(options -> options.partitions(3));
        return driver.app().topology().graph.plan("test", Map.of("in", 3)).internalTopics().stream()
                .filter(topic -> !topic.changelog())
                .map(topic -> topic.name() + ":" + topic.partitions())
                .toList();
    }
}
