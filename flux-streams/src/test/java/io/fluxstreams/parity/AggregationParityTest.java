package io.fluxstreams.parity;

import static io.fluxstreams.parity.Parity.OUT;
import static io.fluxstreams.parity.Parity.STRINGS;
import static io.fluxstreams.parity.Parity.topic;
import static io.fluxstreams.parity.StreamParityTest.multipleOf;
import static io.fluxstreams.parity.TableParityTest.group;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.record.StreamRecord;
import java.util.Comparator;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

@Tag("slow")
class AggregationParityTest {
    private static final Inputs INPUT = Inputs.on("a");

    @Test
    void countByKeyOverSeveralPartitions() {
        Parity.of(ours -> ours.stream(topic("a"))
                        .groupByKey()
                        .count("n")
                        .toStream()
                        .mapValues((key, count) -> String.valueOf(count))
                        .to(OUT))
                .driver(driver -> driver.partitions(3))
                .normalized(records -> records.stream()
                        .sorted(Comparator.comparing(StreamRecord::key))
                        .toList())
                .matchesKafka(
                        theirs -> theirs.stream("a")
                                .groupByKey()
                                .count()
                                .toStream()
                                .mapValues(count -> String.valueOf(count))
                                .to("out"),
                        INPUT);
    }

    @Test
    void countByANewKey() {
        Parity.of(ours -> ours.stream(topic("a"))
                        .groupBy((key, value) -> value == null ? key : group(value), STRINGS)
                        .count("n")
                        .toStream()
                        .mapValues((key, count) -> String.valueOf(count))
                        .to(OUT))
                .matchesKafka(
                        theirs -> theirs.<String, String>stream("a")
                                .groupBy((key, value) -> value == null ? key : group(value))
                                .count()
                                .toStream()
                                .mapValues(count -> String.valueOf(count))
                                .to("out"),
                        INPUT);
    }

    @Test
    void aggregatingBeforeTheRepartitionEndsAtTheSameRows() {
        Parity.of(ours -> ours.stream(topic("a"))
                        .groupBy((key, value) -> group(value), STRINGS)
                        .aggregate("sums", Aggregations.summingLong(Long::parseLong))
                        .mapValues((key, sum) -> String.valueOf(sum))
                        .to(OUT))
                .driver(driver -> driver.partitions(3))
                .holdingAtMost(30)
                .normalized(TableParityTest::lastOfEachKey)
                .matchesKafka(
                        theirs -> theirs.<String, String>stream("a")
                                .groupBy((key, value) -> group(value))
                                .reduce((sum, value) -> String.valueOf(Long.parseLong(sum) + Long.parseLong(value)))
                                .toStream()
                                .to("out"),
                        INPUT);
    }

    @Test
    void reduceKeepsOrderAndANullResultDeletes() {
        BinaryOperator<String> append = (all, value) -> multipleOf(6, value) ? null : all + "," + value;
        Parity.of(ours -> ours.stream(topic("a"))
                        .groupByKey()
                        .reduce("r", append)
                        .toStream()
                        .to(OUT))
                .matchesKafka(
                        theirs -> theirs.<String, String>stream("a")
                                .groupByKey()
                                .reduce(append::apply)
                                .toStream()
                                .to("out"),
                        INPUT);
    }

    @Test
    void aggregateStartsAfreshAfterANullResult() {
        BiFunction<String, String, String> append = (all, value) -> multipleOf(5, value) ? null : all + "," + value;
        Parity.of(ours -> ours.stream(topic("a"))
                        .groupBy((key, value) -> group(value), STRINGS)
                        .aggregate("all", Aggregation.of(() -> "start", append, STRINGS))
                        .toStream()
                        .to(OUT))
                .matchesKafka(
                        theirs -> theirs.<String, String>stream("a")
                                .groupBy((key, value) -> group(value))
                                .aggregate(() -> "start", (key, value, all) -> append.apply(all, value))
                                .toStream()
                                .to("out"),
                        INPUT);
    }

    @Test
    void anAccumulatorThatChangesInPlaceWithNoRoomInTheCache() {
        Serde<StringBuilder> builders = Serdes.serdeFrom(
                (name, text) -> text.toString().getBytes(UTF_8),
                (name, bytes) -> new StringBuilder(new String(bytes, UTF_8)));
        Parity.of(ours -> ours.stream(topic("a"))
                        .groupByKey()
                        .aggregate(
                                "all", Aggregation.of(StringBuilder::new, (all, value) -> all.append(value), builders))
                        .toStream()
                        .mapAsync((key, all) -> Mono.just(all))
                        .mapValues((key, all) -> all.toString())
                        .to(OUT))
                .driver(driver -> driver.settings(settings -> settings.cacheBytes(0)))
                .matchesKafka(
                        theirs -> theirs.<String, String>stream("a")
                                .groupByKey()
                                .reduce(String::concat)
                                .toStream()
                                .to("out"),
                        INPUT);
    }

    @Test
    void cogroup() {
        Parity.of(ours -> ours.stream(topic("a"))
                        .groupByKey()
                        .cogroup(Aggregation.of(() -> "start", (all, value) -> all + " a" + value, STRINGS))
                        .cogroup(
                                ours.stream(topic("b")).groupByKey(),
                                (all, value) -> multipleOf(4, value) ? null : all + " b" + value)
                        .cogroup(
                                ours.stream(topic("c")).groupBy((key, value) -> "a", STRINGS),
                                (all, value) -> all + " c" + value)
                        .aggregate("all")
                        .toStream()
                        .to(OUT))
                .matchesKafka(
                        theirs -> theirs.<String, String>stream("a")
                                .groupByKey()
                                .<String>cogroup((key, value, all) -> all + " a" + value)
                                .cogroup(
                                        theirs.<String, String>stream("b").groupByKey(),
                                        (key, value, all) -> multipleOf(4, value) ? null : all + " b" + value)
                                .cogroup(
                                        theirs.<String, String>stream("c").groupBy((key, value) -> "a"),
                                        (key, value, all) -> all + " c" + value)
                                .aggregate(() -> "start")
                                .toStream()
                                .to("out"),
                        Inputs.on("a", "b", "c"));
    }
}
