package io.fluxstreams.join;

import static io.fluxstreams.join.Fixtures.LEFT;
import static io.fluxstreams.join.Fixtures.OUT;
import static io.fluxstreams.join.Fixtures.RIGHT;
import static io.fluxstreams.join.Fixtures.TEXT;
import static java.time.Duration.ofMillis;

import io.fluxstreams.GlobalKTable;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.parity.Inputs;
import io.fluxstreams.parity.Parity;
import java.time.Duration;
import java.util.function.BiFunction;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Joined;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class StreamTableJoinParityTest {
    private static final Inputs INPUTS = Inputs.on("left", "right");

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTable(boolean left) {
        Parity.of(ours -> join(left, ours.stream(LEFT), ours.table("rows", RIGHT)))
                .matchesKafka(theirs -> join(left, theirs.stream("left"), theirs.table("right"), null), INPUTS);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDerivedTableAfterAChangeOfKeys(boolean left) {
        Parity.of(ours -> join(
                        left,
                        ours.stream(LEFT).selectKey(StreamTableJoinParityTest::otherKey, TEXT),
                        ours.table("rows", RIGHT)
                                .filter((key, row) -> !row.endsWith("1"))
                                .mapValues((key, row) -> key + row)))
                .matchesKafka(
                        theirs -> join(
                                left,
                                theirs.<String, String>stream("left").selectKey(StreamTableJoinParityTest::otherKey),
                                theirs.<String, String>table("right")
                                        .filter((key, row) -> !row.endsWith("1"))
                                        .mapValues((key, row) -> key + row),
                                null),
                        INPUTS);
    }

    /** Disorder reaches beyond the history, for updates and for lookups. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aVersionedTable(boolean left) {
        Parity.of(ours -> join(
                        left,
                        ours.stream(LEFT),
                        ours.table("rows", RIGHT).versioned(ofMillis(30)).mapValues((key, row) -> key + row)))
                .matchesKafka(
                        theirs -> join(
                                left,
                                theirs.stream("left"),
                                versioned(theirs, 30).mapValues((key, row) -> key + row),
                                null),
                        Inputs.on("left", "right").count(400).keys(2).step(2).disorder(45));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aVersionedTableWithGrace(boolean left) {
        Grace grace = Grace.of("waiting", ofMillis(15));
        Parity.of(ours -> {
                    KTable<String, String> table = ours.table("rows", RIGHT).versioned(ofMillis(60));
                    KStream<String, String> stream =
                            ours.stream(LEFT).filter((key, value) -> key != null && value != null);
                    (left ? stream.leftJoin(table, Fixtures::pair, grace) : stream.join(table, Fixtures::pair, grace))
                            .to(OUT);
                })
                .matchesKafka(
                        theirs -> join(
                                left,
                                theirs.<String, String>stream("left")
                                        .filter((key, value) -> key != null && value != null),
                                versioned(theirs, 60),
                                grace.period()),
                        Inputs.on("left", "right").count(250).keys(2).step(3).disorder(30));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aGlobalTable(boolean left) {
        BiFunction<String, String, String> rowKey = StreamTableJoinParityTest::otherKey;
        Parity.of(ours -> {
                    GlobalKTable<String, String> table = ours.globalTable("rows", RIGHT);
                    KStream<String, String> stream = ours.stream(LEFT);
                    (left ? stream.leftJoin(table, rowKey, Fixtures::pair) : stream.join(table, rowKey, Fixtures::pair))
                            .to(OUT);
                })
                .matchesKafka(
                        theirs -> {
                            var table = theirs.<String, String>globalTable("right");
                            var stream = theirs.<String, String>stream("left");
                            (left
                                            ? stream.leftJoin(table, rowKey::apply, Fixtures::pair)
                                            : stream.join(table, rowKey::apply, Fixtures::pair))
                                    .to("out");
                        },
                        INPUTS);
    }

    private static String otherKey(String key, String value) {
        return value == null || value.endsWith("7") ? null : String.valueOf((char) ('a' + Integer.parseInt(value) % 5));
    }

    private static void join(boolean left, KStream<String, String> stream, KTable<String, String> table) {
        (left ? stream.leftJoin(table, Fixtures::pair) : stream.join(table, Fixtures::pair)).to(OUT);
    }

    private static void join(
            boolean left,
            org.apache.kafka.streams.kstream.KStream<String, String> stream,
            org.apache.kafka.streams.kstream.KTable<String, String> table,
            Duration grace) {
        Joined<String, String, String> options = Joined.with(TEXT, TEXT, TEXT, "join", grace);
        (left ? stream.leftJoin(table, Fixtures::pair, options) : stream.join(table, Fixtures::pair, options))
                .to("out");
    }

    private static org.apache.kafka.streams.kstream.KTable<String, String> versioned(
            StreamsBuilder builder, int history) {
        return builder.table(
                "right", Materialized.as(Stores.persistentVersionedKeyValueStore("rows", ofMillis(history))));
    }
}
