package io.fluxstreams.join;

import static io.fluxstreams.join.Fixtures.LEFT;
import static io.fluxstreams.join.Fixtures.OUT;
import static io.fluxstreams.join.Fixtures.RIGHT;
import static io.fluxstreams.join.Fixtures.TEXT;
import static io.fluxstreams.join.Fixtures.finalRows;
import static io.fluxstreams.join.Fixtures.pair;
import static io.fluxstreams.join.Fixtures.topic;
import static io.fluxstreams.join.Fixtures.withoutRedundantTombstones;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.parity.Input;
import io.fluxstreams.parity.Inputs;
import io.fluxstreams.parity.Parity;
import io.fluxstreams.record.StreamRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class ForeignKeyJoinParityTest {
    /** The results of one right row's change come in the order of their left keys, here as there. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void twoTables(boolean left) {
        Parity.of(ours -> join(left, ours.table("lefts", LEFT), ours.table("rights", RIGHT)))
                .holdingAtMost(1)
                .except(Fixtures::withoutRedundantTombstones)
                .matchesKafka(
                        theirs -> {
                            var lefts = theirs.<String, String>table("left");
                            var rights = theirs.<String, String>table("right");
                            Function<String, String> foreignKey = row -> Fixtures.foreignKey(null, row);
                            (left
                                            ? lefts.leftJoin(rights, foreignKey, Fixtures::pair)
                                            : lefts.join(rights, foreignKey, Fixtures::pair))
                                    .toStream()
                                    .to("out");
                        },
                        seed -> withoutDeletionsOfNothing(
                                inputs(4, "left", "right").apply(seed)));
    }

    /** Commits are held over many records of both tables, so that responses are stale and overtake each other. */
    @ParameterizedTest
    @CsvSource({"false,right", "true,right", "false,left", "true,left"})
    void severalPartitionsConvergeOnTheBatchResult(boolean left, String referred) {
        for (int seed = 0; seed < 4; seed++) {
            Topology.Builder builder = Topology.builder();
            KTable<String, String> lefts = builder.table("lefts", LEFT);
            join(left, lefts, referred.equals("left") ? lefts : builder.table("rights", RIGHT));
            Random random = new Random(seed);
            List<Input> input = inputs(7, "left", referred).count(300).apply(seed);
            try (TestDriver driver = TestDriver.builder(builder.build())
                    .partitions("left", 3)
                    .partitions("right", 4)
                    .create()) {
                driver.holdCommits();
                for (int i = 0; i < input.size(); i++) {
                    Input record = input.get(i);
                    driver.input(topic(record.topic())).send(record.key(), record.value(), record.timestamp());
                    if (random.nextInt(40) == 0) {
                        driver.crashAndRestore();
                    }
                    if (random.nextInt(15) == 0 || i == input.size() - 1) {
                        driver.commit();
                        assertThat(finalRows(driver.records(OUT)))
                                .isEqualTo(batch(left, referred, input.subList(0, i + 1)));
                    }
                }
                assertThat(driver.records(OUT)).isNotEmpty().isEqualTo(withoutRedundantTombstones(driver.records(OUT)));
            }
        }
    }

    static Map<String, String> batch(boolean left, String referred, List<Input> input) {
        Map<String, String> rights = table(referred, input);
        Map<String, String> joined = new HashMap<>();
        table("left", input).forEach((key, row) -> {
            String right = rights.get(Fixtures.foreignKey(key, row));
            if (right != null || left) {
                joined.put(key, pair(row, right));
            }
        });
        return joined;
    }

    private static Map<String, String> table(String topic, List<Input> input) {
        return finalRows(input.stream()
                .filter(record -> record.topic().equals(topic) && record.key() != null)
                .map(record -> StreamRecord.of(record.key(), record.value(), 0))
                .toList());
    }

    /** Kafka Streams answers the deletion of a right row that is not there by repeating a left join's results. */
    private static List<Input> withoutDeletionsOfNothing(List<Input> input) {
        Set<String> present = new HashSet<>();
        List<Input> kept = new ArrayList<>();
        for (Input record : input) {
            if (record.topic().equals("left")) {
                kept.add(record);
            } else if (record.value() != null) {
                present.add(record.key());
                kept.add(record);
            } else if (present.remove(record.key())) {
                kept.add(record);
            }
        }
        return kept;
    }

    private static Inputs inputs(int keys, String... topics) {
        return Inputs.on(topics)
                .keys(keys)
                .values((random, record) ->
                        (random.nextInt(6) == 0 ? "" : String.valueOf((char) ('a' + random.nextInt(keys)))) + ":"
                                + record.value());
    }

    private static void join(boolean left, KTable<String, String> lefts, KTable<String, String> rights) {
        KTable<String, String> joined = left
                ? lefts.leftJoin("joined", rights, Fixtures::foreignKey, Fixtures::pair, TEXT)
                : lefts.join("joined", rights, Fixtures::foreignKey, Fixtures::pair, TEXT);
        joined.toStream().to(OUT);
    }
}
