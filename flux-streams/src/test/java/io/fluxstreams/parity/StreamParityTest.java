package io.fluxstreams.parity;

import static io.fluxstreams.parity.Parity.OUT;
import static io.fluxstreams.parity.Parity.STRINGS;
import static io.fluxstreams.parity.Parity.topic;
import static org.apache.kafka.streams.KeyValue.pair;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Branches;
import io.fluxstreams.KStream;
import io.fluxstreams.record.KeyValue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.streams.kstream.Branched;
import org.apache.kafka.streams.kstream.Consumed;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class StreamParityTest {
    private static final Inputs INPUT = Inputs.on("a");

    @Test
    void filters() {
        Parity.of(ours -> ours.stream(topic("a"))
                        .filter((key, value) -> !"a".equals(key))
                        .filterNot((key, value) -> multipleOf(3, value))
                        .to(OUT))
                .matchesKafka(
                        theirs -> theirs.<String, String>stream("a")
                                .filter((key, value) -> !"a".equals(key))
                                .filterNot((key, value) -> multipleOf(3, value))
                                .to("out"),
                        INPUT);
    }

    @Test
    void maps() {
        Parity.of(ours -> ours.stream(topic("a"))
                        .map((key, value) -> new KeyValue<>(value, key))
                        .mapValues((key, value) -> multipleOf(4, key) ? null : key + value)
                        .selectKey((key, value) -> multipleOf(5, key) ? null : "k" + key, STRINGS)
                        .to(OUT))
                .matchesKafka(
                        theirs -> theirs.<String, String>stream("a")
                                .map((key, value) -> pair(value, key))
                                .mapValues((key, value) -> multipleOf(4, key) ? null : key + value)
                                .selectKey((key, value) -> multipleOf(5, key) ? null : "k" + key)
                                .to("out"),
                        INPUT);
    }

    @Test
    void flatMaps() {
        Parity.of(ours -> ours.stream(topic("a"))
                        .flatMapValues(
                                (key, value) -> multipleOf(3, value) ? List.<String>of() : Arrays.asList(value, null))
                        .flatMap((key, value) -> List.of(new KeyValue<>(key, value), new KeyValue<>(value, key)))
                        .to(OUT))
                .matchesKafka(
                        theirs -> theirs.<String, String>stream("a")
                                .flatMapValues((key, value) ->
                                        multipleOf(3, value) ? List.<String>of() : Arrays.asList(value, null))
                                .flatMap((key, value) -> List.of(pair(key, value), pair(value, key)))
                                .to("out"),
                        INPUT);
    }

    @Test
    void peekAndForeachSeeEveryRecord() {
        List<String> seenByUs = new ArrayList<>();
        List<String> seenByThem = new ArrayList<>();
        List<Input> input = INPUT.apply(1);

        Parity.of(ours -> ours.stream(topic("a"))
                        .peek((key, value) -> seenByUs.add("peek " + key + value))
                        .foreach((key, value) -> seenByUs.add(key + value)))
                .run(input);
        Parity.kafka(
                theirs -> theirs.<String, String>stream("a")
                        .peek((key, value) -> seenByThem.add("peek " + key + value))
                        .foreach((key, value) -> seenByThem.add(key + value)),
                input);

        assertThat(seenByUs).hasSize(2 * input.size()).isEqualTo(seenByThem);
    }

    @Test
    void severalTopicsAndMerge() {
        Parity.of(ours -> ours.stream(List.of(topic("a"), topic("b")))
                        .merge(ours.stream(topic("c")).mapValues((key, value) -> "c" + value))
                        .to(OUT))
                .matchesKafka(
                        theirs -> theirs.<String, String>stream(List.of("a", "b"))
                                .merge(theirs.<String, String>stream("c").mapValues(value -> "c" + value))
                                .to("out"),
                        Inputs.on("a", "b", "c"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRecordTakesTheFirstBranchThatMatches(boolean withDefault) {
        Parity.of(ours -> {
                    Branches<String, String> branches = ours.stream(topic("a")).branch();
                    branches.when((key, value) -> multipleOf(2, value))
                            .mapValues((key, value) -> "two " + value)
                            .to(OUT);
                    branches.when((key, value) -> multipleOf(3, value))
                            .mapValues((key, value) -> "three " + value)
                            .to(OUT);
                    if (withDefault) {
                        branches.otherwise().to(OUT);
                    }
                })
                .seeds(2)
                .matchesKafka(
                        theirs -> {
                            var branches = theirs.<String, String>stream("a")
                                    .split()
                                    .branch(
                                            (key, value) -> multipleOf(2, value),
                                            Branched.withConsumer(two -> two.mapValues(value -> "two " + value)
                                                    .to("out")))
                                    .branch(
                                            (key, value) -> multipleOf(3, value),
                                            Branched.withConsumer(three -> three.mapValues(value -> "three " + value)
                                                    .to("out")));
                            if (withDefault) {
                                branches.defaultBranch(Branched.withConsumer(rest -> rest.to("out")));
                            }
                        },
                        INPUT);
    }

    @Test
    void aStreamFeedsItsOperatorsInTheOrderThatTheyWereAdded() {
        Parity.of(ours -> {
                    KStream<String, String> stream = ours.stream(topic("a"));
                    stream.mapValues((key, value) -> "1:" + value)
                            .merge(stream.mapValues((key, value) -> "2:" + value))
                            .to(OUT);
                    stream.to(OUT);
                })
                .matchesKafka(
                        theirs -> {
                            var stream = theirs.<String, String>stream("a");
                            stream.mapValues(value -> "1:" + value)
                                    .merge(stream.mapValues(value -> "2:" + value))
                                    .to("out");
                            stream.to("out");
                        },
                        INPUT);
    }

    @Test
    void aRepartitionDropsNullKeysAndKeepsNullValues() {
        Parity.of(ours -> ours.stream(topic("a"))
                        .selectKey((key, value) -> multipleOf(5, value) ? null : key, STRINGS)
                        .repartition("moved")
                        .to(OUT))
                .matchesKafka(
                        theirs -> theirs.<String, String>stream("a")
                                .selectKey((key, value) -> multipleOf(5, value) ? null : key)
                                .repartition()
                                .to("out"),
                        INPUT);
    }

    @Test
    void writingThroughATopicKeepsEverything() {
        Parity.of(ours -> ours.stream(topic("a")).through(topic("middle")).to(OUT))
                .matchesKafka(
                        theirs -> {
                            theirs.stream("a").to("middle");
                            theirs.stream("middle").to("out");
                        },
                        INPUT);
    }

    @Test
    void extractedTimestamps() {
        Parity.of(ours -> ours.stream(topic("a")
                                .withTimestamps((key, value, time) -> value == null ? time : Long.parseLong(value) * 7))
                        .to(OUT))
                .matchesKafka(
                        theirs -> theirs.stream(
                                        "a",
                                        Consumed.with((record, previous) -> record.value() == null
                                                ? record.timestamp()
                                                : Long.parseLong((String) record.value()) * 7))
                                .to("out"),
                        INPUT);
    }

    @Test
    void reactiveOperatorsGiveWhatTheirSynchronousTwinsDo() {
        Parity.of(ours -> ours.stream(topic("a"))
                        .filterAsync((key, value) -> Mono.just(!multipleOf(3, value)))
                        .flatMapAsync((key, value) -> Flux.just("x" + value, "y" + value))
                        .groupByKey()
                        .count("counts")
                        .toStream()
                        .mapAsync((key, count) -> Mono.just("n" + count))
                        .transform(records -> records.map(record -> record.withValue(record.value() + "!")))
                        .to(OUT))
                .matchesKafka(
                        theirs -> theirs.<String, String>stream("a")
                                .filter((key, value) -> !multipleOf(3, value))
                                .flatMapValues(value -> List.of("x" + value, "y" + value))
                                .groupByKey()
                                .count()
                                .toStream()
                                .mapValues(count -> "n" + count + "!")
                                .to("out"),
                        INPUT);
    }

    static boolean multipleOf(int divisor, String number) {
        return number != null && Integer.parseInt(number) % divisor == 0;
    }
}
