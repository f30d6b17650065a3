package io.fluxstreams.join;

import static io.fluxstreams.join.Fixtures.LEFT;
import static io.fluxstreams.join.Fixtures.OUT;
import static io.fluxstreams.join.Fixtures.RIGHT;
import static io.fluxstreams.join.Fixtures.TEXT;
import static io.fluxstreams.join.Fixtures.pair;
import static java.time.Duration.ofMillis;

import io.fluxstreams.KStream;
import io.fluxstreams.internal.operator.join.JoinKind;
import io.fluxstreams.parity.Input;
import io.fluxstreams.parity.Inputs;
import io.fluxstreams.parity.Parity;
import io.fluxstreams.record.StreamRecord;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class StreamStreamJoinParityTest {
    private static final int GRACE = 12;

    /**
     * Kafka Streams emits some non-matches later than their windows close, and others without waiting for the grace
     * period, even though a match is still to come. So their place among the results is left to the model below.
     */
    @ParameterizedTest
    @CsvSource({"INNER,8,8", "LEFT,8,8", "OUTER,8,8", "INNER,2,11", "LEFT,11,2", "LEFT,0,9", "OUTER,3,10", "OUTER,0,0"})
    void twoStreams(JoinKind kind, int before, int after) {
        Parity.of(ours -> join(kind, ours.stream(LEFT), ours.stream(RIGHT), window(before, after, GRACE)))
                .seeds(2)
                .except(StreamStreamJoinParityTest::withoutPrematureNonMatches)
                .normalized(StreamStreamJoinParityTest::nonMatchesLast)
                .matchesKafka(
                        theirs -> join(kind, theirs.stream("left"), theirs.stream("right"), before, after),
                        withinGrace("left", "right"));
    }

    @ParameterizedTest
    @EnumSource
    void aStreamWithItself(JoinKind kind) {
        Parity.of(ours -> {
                    KStream<String, String> stream = ours.stream(LEFT);
                    join(kind, stream, stream, window(3, 9, GRACE));
                })
                .seeds(1)
                .matchesKafka(
                        theirs -> {
                            var stream = theirs.<String, String>stream("left");
                            join(kind, stream, stream, 3, 9);
                        },
                        withinGrace("left"));
    }

    /** Kafka Streams joins a late record to whatever its stores still have. Here it is dropped. */
    @ParameterizedTest
    @EnumSource
    void lateRecordsAgainstAModel(JoinKind kind) {
        Parity.of(ours -> join(kind, ours.stream(LEFT), ours.stream(RIGHT), window(4, 11, 5)))
                .matchesModel(
                        input -> model(kind, input, 4, 11, 5),
                        Inputs.on("left", "right").disorder(40));
    }

    /** No record is late and the last ones close every window, so the results are those of a batch. */
    @Test
    void severalPartitionsAfterARepartitionGiveTheBatchResult() {
        Parity.of(ours -> join(
                        JoinKind.OUTER,
                        ours.stream(LEFT).selectKey((key, value) -> key, TEXT),
                        ours.stream(RIGHT),
                        window(4, 11, 20)))
                .driver(driver -> driver.partitions(3).partitions("left", 2))
                .normalized(records -> records.stream()
                        .filter(record -> record.timestamp() < 10_000)
                        .sorted(Comparator.comparing(StreamRecord::toString))
                        .toList())
                .seeds(2)
                .matchesModel(input -> model(JoinKind.OUTER, input, 4, 11, 20), seed -> {
                    List<Input> input = new ArrayList<>(
                            Inputs.on("left", "right").keys(8).step(3).apply(seed));
                    for (char key = 'a'; key < 'i'; key++) {
                        input.add(new Input("left", String.valueOf(key), "end", 10_000));
                    }
                    return input;
                });
    }

    /** Disorder stays within the grace period, and the last record closes every window. */
    private static LongFunction<List<Input>> withinGrace(String... topics) {
        return seed -> {
            List<Input> input =
                    new ArrayList<>(Inputs.on(topics).step(4).disorder(GRACE).apply(seed));
            input.add(new Input("left", "z", "end", 10_000));
            return input;
        };
    }

    private static List<StreamRecord<String, String>> withoutPrematureNonMatches(
            List<StreamRecord<String, String>> results) {
        Set<String> matched = new HashSet<>();
        results.stream().filter(result -> !isNonMatch(result)).forEach(result -> matched.addAll(values(result)));
        return results.stream()
                .filter(result -> !isNonMatch(result) || Collections.disjoint(matched, values(result)))
                .toList();
    }

    private static List<StreamRecord<String, String>> nonMatchesLast(List<StreamRecord<String, String>> results) {
        return results.stream()
                .sorted(Comparator.comparing(result -> isNonMatch(result) ? result.toString() : ""))
                .toList();
    }

    private static boolean isNonMatch(StreamRecord<String, String> result) {
        return values(result).contains("null");
    }

    private static List<String> values(StreamRecord<String, String> result) {
        return List.of(result.value().split("\\+", -1));
    }

    private static List<StreamRecord<String, String>> model(
            JoinKind kind, List<Input> input, int before, int after, int grace) {
        List<StreamRecord<String, String>> results = new ArrayList<>();
        List<Input> seen = new ArrayList<>();
        List<Input> waiting = new ArrayList<>();
        Function<Input, Long> lastOpen = record -> record.timestamp() + (isLeft(record) ? after : before) + grace;
        long time = 0;
        for (Input record : input) {
            long now = Math.max(time, record.timestamp());
            time = now;
            List<Input> closed = waiting.stream()
                    .filter(held -> lastOpen.apply(held) < now)
                    .sorted(Comparator.comparing(Input::timestamp)
                            .thenComparing(StreamStreamJoinParityTest::isLeft)
                            .thenComparing(Input::key))
                    .toList();
            closed.forEach(held -> results.add(result(held, null)));
            waiting.removeAll(closed);
            boolean kept = isLeft(record) ? kind.keepsLeft() : kind.keepsRight();
            if (record.key() == null && record.value() != null && kept) {
                results.add(result(record, null));
            }
            if (record.key() == null || record.value() == null || lastOpen.apply(record) < now) {
                continue;
            }
            List<Input> matches = seen.stream()
                    .filter(other -> other.key().equals(record.key()) && isLeft(other) != isLeft(record))
                    .filter(other -> {
                        long rightMinusLeft = (other.timestamp() - record.timestamp()) * (isLeft(record) ? 1 : -1);
                        return rightMinusLeft >= -before && rightMinusLeft <= after;
                    })
                    .sorted(Comparator.comparing(Input::timestamp))
                    .toList();
            matches.forEach(other -> results.add(result(record, other)));
            waiting.removeAll(matches);
            seen.add(record);
            if (matches.isEmpty() && kept) {
                waiting.add(record);
            }
        }
        return results;
    }

    private static StreamRecord<String, String> result(Input record, Input other) {
        String value = other == null ? null : other.value();
        return StreamRecord.of(
                record.key(),
                isLeft(record) ? pair(record.value(), value) : pair(value, record.value()),
                Math.max(record.timestamp(), other == null ? 0 : other.timestamp()));
    }

    private static boolean isLeft(Input record) {
        return record.topic().equals("left");
    }

    private static JoinWindow window(int before, int after, int grace) {
        return JoinWindow.of(ofMillis(before)).withAfter(ofMillis(after)).withGrace(ofMillis(grace));
    }

    private static void join(
            JoinKind kind, KStream<String, String> left, KStream<String, String> right, JoinWindow window) {
        KStream<String, String> joined = switch (kind) {
            case INNER -> left.join("join", right, Fixtures::pair, window);
            case LEFT -> left.leftJoin("join", right, Fixtures::pair, window);
            case OUTER -> left.outerJoin("join", right, Fixtures::pair, window);
        };
        joined.to(OUT);
    }

    private static void join(
            JoinKind kind,
            org.apache.kafka.streams.kstream.KStream<String, String> left,
            org.apache.kafka.streams.kstream.KStream<String, String> right,
            int before,
            int after) {
        JoinWindows window = JoinWindows.ofTimeDifferenceAndGrace(ofMillis(before), ofMillis(GRACE))
                .after(ofMillis(after));
        var joined = switch (kind) {
            case INNER -> left.join(right, Fixtures::pair, window);
            case LEFT -> left.leftJoin(right, Fixtures::pair, window);
            case OUTER -> left.outerJoin(right, Fixtures::pair, window);
        };
        joined.to("out");
    }
}
