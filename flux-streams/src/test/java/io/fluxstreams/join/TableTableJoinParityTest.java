package io.fluxstreams.join;

import static io.fluxstreams.join.Fixtures.LEFT;
import static io.fluxstreams.join.Fixtures.OUT;
import static io.fluxstreams.join.Fixtures.RIGHT;
import static io.fluxstreams.join.Fixtures.TEXT;
import static io.fluxstreams.join.Fixtures.finalRows;
import static io.fluxstreams.join.Fixtures.pair;
import static io.fluxstreams.join.Fixtures.topic;
import static io.fluxstreams.join.Fixtures.withoutRedundantTombstones;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.KTable;
import io.fluxstreams.internal.operator.join.JoinKind;
import io.fluxstreams.parity.Inputs;
import io.fluxstreams.parity.Parity;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.StreamRecord;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class TableTableJoinParityTest {
    @ParameterizedTest
    @EnumSource
    void twoTables(JoinKind kind) {
        Parity.of(ours -> join(kind, ours.table("lefts", LEFT), ours.table("rights", RIGHT))
                        .toStream()
                        .to(OUT))
                .matchesKafka(
                        theirs -> join(kind, theirs.table("left"), theirs.table("right"))
                                .toStream()
                                .to("out"),
                        Inputs.on("left", "right").nullValues(.35));
    }

    @ParameterizedTest
    @EnumSource
    void aJoinThatIsJoinedAgainAndCounted(JoinKind kind) {
        Parity.of(ours -> join(
                                kind,
                                join(kind, ours.table("lefts", LEFT), ours.table("rights", RIGHT)),
                                ours.table("thirds", topic("third")))
                        .withValueSerde(TEXT)
                        .groupBy((key, row) -> "length " + row.length(), TEXT)
                        .count("counts")
                        .toStream()
                        .mapValues((key, count) -> count.toString())
                        .to(OUT))
                .seeds(2)
                .matchesKafka(
                        theirs -> join(
                                        kind,
                                        join(kind, theirs.table("left"), theirs.table("right")),
                                        theirs.table("third"))
                                .groupBy((key, row) ->
                                        org.apache.kafka.streams.KeyValue.pair("length " + row.length(), row))
                                .count()
                                .toStream()
                                .mapValues(count -> count.toString())
                                .to("out"),
                        Inputs.on("left", "right", "third"));
    }

    /** Kafka Streams gives two changes for one here, with old values that never were. */
    @ParameterizedTest
    @EnumSource
    void twoSidesOfOneTableGiveOneChangeForOne(JoinKind kind) {
        Parity.of(ours -> {
                    KTable<String, String> table = ours.table("rows", LEFT);
                    join(kind, table.filter((key, row) -> divides(2, row)), table.filter((key, row) -> divides(3, row)))
                            .toStream()
                            .to(OUT);
                })
                .matchesModel(
                        input -> withoutRedundantTombstones(input.stream()
                                .filter(record -> record.key() != null)
                                .map(record ->
                                        StreamRecord.of(record.key(), joined(kind, record.value()), record.timestamp()))
                                .toList()),
                        Inputs.on("left"));
    }

    /** A wrong old value would stay in the counts for good. */
    @ParameterizedTest
    @ValueSource(strings = {"itself", "materialized", "toTable", "nested", "rateLimit"})
    void oldValuesAreThoseThatWerePassedOn(String shape) {
        Parity parity = Parity.of(ours -> {
            KTable<String, String> table = ours.table("rows", LEFT);
            KTable<String, String> joined = switch (shape) {
                case "itself" -> table.join(table, Fixtures::pair);
                case "materialized" -> table.materialize("a").outerJoin(table.materialize("b"), Fixtures::pair);
                case "toTable" -> table.toStream().toTable("copy").outerJoin(table, Fixtures::pair);
                case "nested" ->
                    table.outerJoin(table.leftJoin(ours.table("others", RIGHT), Fixtures::pair), Fixtures::pair);
                default ->
                    table.rateLimit("a", ofMillis(7), TimeDomain.STREAM_TIME)
                            .outerJoin(table.rateLimit("b", ofMillis(20), TimeDomain.STREAM_TIME), Fixtures::pair);
            };
            joined.toStream().selectKey((key, row) -> "row " + key, TEXT).to(OUT);
            joined.withValueSerde(TEXT)
                    .groupBy((key, row) -> "count " + row, TEXT)
                    .count("counts")
                    .mapValues((key, count) -> count == 0 ? null : count.toString())
                    .to(OUT);
        });
        var input = Inputs.on("left", "right").apply(1).stream()
                .filter(record -> shape.equals("nested") || record.topic().equals("left"))
                .toList();
        Map<String, String> rows = finalRows(parity.runWithCrashes(input, 1));

        Map<String, String> expected = new HashMap<>();
        rows.forEach((key, row) -> {
            if (key.startsWith("row ")) {
                expected.put(key, row);
                expected.put("count " + row, "1");
            }
        });
        assertThat(rows).isNotEmpty().isEqualTo(expected);
    }

    private static String joined(JoinKind kind, String row) {
        String left = divides(2, row) ? row : null;
        String right = divides(3, row) ? row : null;
        boolean present = switch (kind) {
            case INNER -> left != null && right != null;
            case LEFT -> left != null;
            case OUTER -> left != null || right != null;
        };
        return present ? pair(left, right) : null;
    }

    private static boolean divides(int divisor, String row) {
        return row != null && Integer.parseInt(row) % divisor == 0;
    }

    private static KTable<String, String> join(
            JoinKind kind, KTable<String, String> left, KTable<String, String> right) {
        return switch (kind) {
            case INNER -> left.join(right, Fixtures::pair);
            case LEFT -> left.leftJoin(right, Fixtures::pair);
            case OUTER -> left.outerJoin(right, Fixtures::pair);
        };
    }

    private static org.apache.kafka.streams.kstream.KTable<String, String> join(
            JoinKind kind,
            org.apache.kafka.streams.kstream.KTable<String, String> left,
            org.apache.kafka.streams.kstream.KTable<String, String> right) {
        return switch (kind) {
            case INNER -> left.join(right, Fixtures::pair);
            case LEFT -> left.leftJoin(right, Fixtures::pair);
            case OUTER -> left.outerJoin(right, Fixtures::pair);
        };
    }
}
