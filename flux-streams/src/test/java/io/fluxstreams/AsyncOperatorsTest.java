package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

class AsyncOperatorsTest extends DriverFixture {
    private final KStream<String, String> stream = builder.stream(IN);
    private final AtomicInteger running = new AtomicInteger();
    private final AtomicInteger mostRunning = new AtomicInteger();
    private final List<String> started = new ArrayList<>();

    @ParameterizedTest
    @ValueSource(strings = {"map", "filter", "foreach"})
    void aFunctionThatReturnsNullIsToldWhatToReturn(String operator) {
        switch (operator) {
            case "map" -> stream.mapAsync((key, value) -> null);
            case "filter" -> stream.filterAsync((key, value) -> null);
            default -> stream.foreachAsync((key, value) -> null);
        }

        startWithDeadLetters().send("a", "1");

        assertThat(deadLetter().get("message")).contains("returned null", "Mono.empty()");
    }

    @Test
    void callsOverlapAndResultsKeepTheOrderOfTheInput() {
        stream.mapAsync((key, value) -> call(value, Long.parseLong(value))).to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> in.send("a", "30", 1).send("b", "20", 2).send("c", "10", 3));
        advance(29);
        assertThat(out()).isEmpty();
        advance(1);

        assertThat(driver.records(OUT))
                .extracting(StreamRecord::toString)
                .containsExactly("a=30@1", "b=20@2", "c=10@3");
    }

    @Test
    void concurrencyIsBoundedEvenWhenOneRecordBecomesMany() {
        stream.flatMap((key, value) -> IntStream.range(0, 20)
                        .mapToObj(i -> new KeyValue<>("k" + i, value))
                        .toList())
                .mapAsync(
                        (key, value) -> call(value, 10), AsyncOptions.defaults().withConcurrency(4))
                .to(OUT);

        start().send("k", "v");
        advance(50);

        assertThat(out()).hasSize(20);
        assertThat(mostRunning).hasValue(4);
    }

    @Test
    void callsForOneKeyNeverOverlap() {
        stream.mapAsync((key, value) -> call(value, 10)).to(OUT);
        TestInput<String, String> in = start();

        backlog(() ->
                in.send("a", "1").send("a", "2").send("b", "3").send(null, "4").send(null, "5"));
        assertThat(started).containsExactly("1", "3", "4", "5");
        advance(20);

        assertThat(out()).containsExactly("a=1", "a=2", "b=3", "null=4", "null=5");
    }

    @Test
    void callsForOneKeyOverlapWhenAsked() {
        stream.mapAsync(
                        (key, value) -> call(value, Long.parseLong(value)),
                        AsyncOptions.defaults().withOverlappingKeys())
                .to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> in.send("a", "20").send("a", "10"));
        advance(20);

        assertThat(out()).containsExactly("a=20", "a=10");
    }

    @Test
    void keysWithoutEqualsAreComparedByTheirBytes() {
        Serde<StringBuilder> builders =
                Serdes.serdeFrom((topic, key) -> key.toString().getBytes(UTF_8), (topic, bytes) -> null);
        stream.selectKey((key, value) -> new StringBuilder(key), builders)
                .foreachAsync((key, value) -> call("builder " + value, 10));
        stream.map((key, value) -> new KeyValue<>(key.getBytes(UTF_8), value))
                .foreachAsync((key, value) -> call("array " + value, 10));
        TestInput<String, String> in = start();

        backlog(() -> in.send("a", "1").send("a", "2"));

        assertThat(started).containsExactly("builder 1", "array 1");
    }

    @Test
    void aCallThatChangesItsKeyStrandsNoOtherCall() {
        stream.map((key, value) -> new KeyValue<>(new ArrayList<>(List.of(key)), value))
                .mapAsync((key, value) -> call(value, 10).doOnNext(key::add))
                .selectKey((key, value) -> key.get(0), STRINGS)
                .to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> in.send("a", "1").send("a", "2"));
        advance(20);

        assertThat(out()).containsExactly("a=1", "a=2");
    }

    @Test
    void anEmptyCallLeavesItsRecordOutAndAFilterKeepsNullValues() {
        stream.mapAsync((key, value) -> Mono.justOrEmpty(value)).to(OUT);
        stream.filterAsync((key, value) -> key.equals("empty") ? Mono.empty() : Mono.just(key.equals("yes")))
                .to(topic("passed"));

        start().send("yes", null).send("no", "1").send("empty", "2");

        assertThat(out()).containsExactly("no=1", "empty=2");
        assertThat(pairs(topic("passed"))).containsExactly("yes=null");
    }

    @Test
    void aCallThatFailsHalfWayGivesNoResults() {
        stream.flatMapAsync((key, value) -> Flux.just("first", value).map(DriverFixture::refuseBad))
                .to(OUT);

        startWithDeadLetters().send("a", "bad").send("b", "good");

        assertThat(out()).containsExactly("b=first", "b=good");
        assertThat(deadLetter()).containsEntry("phase", "call").containsEntry("offset", "0");
    }

    @Test
    void anEndlessPublisherIsRefusedAtTheLimit() {
        stream.flatMapAsync((key, value) -> Flux.just(value).repeat()).to(OUT);

        startWithDeadLetters().send("a", "v");

        assertThat(deadLetter().get("message")).contains("more than 100000 results");
    }

    @Test
    void aSinksRecordIsCommittedOnlyAfterItsCall() {
        stream.foreachAsync((key, value) -> call(value, 10));

        start().send("a", "1");
        assertThat(driver.app().health().lag()).isEqualTo(1);
        advance(10);

        assertThat(driver.app().health().lag()).isZero();
    }

    @Test
    void eachAttemptHasItsOwnTimeoutAndRetriesKeepTheKeysOrder() {
        AsyncOptions options = AsyncOptions.defaults()
                .withTimeout(ofMillis(50))
                .withRetry(Retry.fixedDelay(2, ofMillis(5)).scheduler(clock));
        stream.mapAsync((key, value) -> call(value, started.size() < 2 ? 1000 : 40), options)
                .to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> in.send("a", "1").send("a", "2"));
        advance(55 + 55 + 40 + 40);

        assertThat(started).containsExactly("1", "1", "1", "2");
        assertThat(mostRunning).hasValue(1);
        assertThat(out()).containsExactly("a=1", "a=2");
    }

    @Test
    void whenRetriesRunOutTheRealCauseIsReported() {
        stream.mapAsync(
                        (key, value) -> Mono.just(refuseBad(value)),
                        AsyncOptions.defaults().withRetry(Retry.max(2)))
                .to(OUT);

        startWithDeadLetters().send("a", "bad");

        assertThat(deadLetter())
                .containsEntry("exception", IllegalStateException.class.getName())
                .containsEntry("message", "refused");
    }

    @Test
    void aCallThatNeverEndsHoldsUpOnlyItsPartitionAndOnlyUntilItsTimeout() {
        stream.mapAsync(
                        (key, value) -> call(value, value.equals("stuck") ? 1_000_000 : 0),
                        AsyncOptions.defaults().withConcurrency(8))
                .to(OUT);
        start(options ->
                options.partitions(2).settings(settings -> settings.errorPolicy(ErrorPolicy.deadLetter("dead"))));
        TestInput<String, String> in =
                driver.input(IN.withPartitioner((key, value, partitions) -> value.equals("free") ? 1 : 0));

        in.send("k", "stuck");
        IntStream.range(0, 1000).forEach(i -> in.send("k" + i, "behind"));
        in.send("k", "free");
        assertThat(out()).containsExactly("k=free");
        assertThat(started).hasSize(4 * 8 + 1);
        advance(30_000);

        assertThat(out()).hasSize(1001);
        assertThat(running).hasValue(0);
        assertThat(deadLetter()).containsEntry("exception", TimeoutException.class.getName());
    }

    @Test
    void aBacklogOfCallsCommitsAsItGoes() {
        stream.mapAsync((key, value) -> call(value, 10), AsyncOptions.defaults().withConcurrency(2))
                .to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> IntStream.range(0, 200).forEach(i -> in.send("k" + i, "v")));
        advance(500);

        assertThat(out()).hasSizeBetween(70, 100);
    }

    @Test
    void sixThousandKeysComplete() {
        stream.mapAsync((key, value) -> call(value, 1)).to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> IntStream.range(0, 6000).forEach(i -> in.send("k" + i, "v")));
        advance(100);

        assertThat(out())
                .isEqualTo(
                        IntStream.range(0, 6000).mapToObj(i -> "k" + i + "=v").toList());
    }

    @Test
    void aCrashCancelsCallsAndALateAnswerChangesNothing() {
        List<CompletableFuture<String>> answers = new ArrayList<>();
        KTable<String, String> all = stream.mapAsync((key, value) -> {
                    answers.add(new CompletableFuture<>());
                    return Mono.fromFuture(answers.get(answers.size() - 1), true);
                })
                .withValueSerde(STRINGS)
                .groupByKey()
                .reduce("all", String::concat);
        start().send("k", "v");

        driver.crash();
        answers.get(0).complete("late");
        assertThat(driver.app().health().lag()).isEqualTo(1);
        answers.get(1).complete("repeated");

        assertThat(rows(all)).isEqualTo(Map.of("k", "repeated"));
        assertThat(driver.app()
                        .meterRegistry()
                        .get("flux.streams.calls.in.flight")
                        .gauge()
                        .value())
                .isZero();
    }

    @Test
    void anotherInputDoesNotOvertakeACall() {
        stream.mapAsync((key, value) -> call(value, 50))
                .merge(builder.stream(topic("other")))
                .to(OUT);

        start().send("k", "first", 1);
        driver.input(topic("other")).send("k", "second", 2);
        advance(50);

        assertThat(out()).containsExactly("k=first", "k=second");
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void callsBeforeAndAfterStateAreExactlyOnceThroughCrashes(long seed) {
        Random random = new Random(seed);
        stream.mapAsync((key, value) -> call(value, random.nextInt(30)))
                .groupBy((key, value) -> value, STRINGS)
                .count("n")
                .toStream()
                .transform(records ->
                        records.concatMap(record -> Mono.just(record).delayElement(ofMillis(random.nextInt(3)), clock)))
                .mapAsync((key, count) -> call("" + count, random.nextInt(30)))
                .to(OUT);
        TestInput<String, String> in = start(options -> options.partitions(3));

        for (int i = 0; i < 300; i++) {
            in.send("k" + random.nextInt(20), "g" + i % 5);
            advance(random.nextInt(15));
            switch (random.nextInt(40)) {
                case 0 -> driver.crash();
                case 1 -> driver.crashAndRestore();
                case 2 -> driver.holdCommits();
                case 3, 4, 5 -> driver.releaseCommits();
                default -> {}
            }
        }
        driver.releaseCommits();
        advance(60_000);

        Map<String, List<String>> counts = driver.records(OUT).stream()
                .collect(Collectors.groupingBy(
                        StreamRecord::key, Collectors.mapping(StreamRecord::value, Collectors.toList())));
        assertThat(counts.values())
                .hasSize(5)
                .containsOnly(
                        IntStream.rangeClosed(1, 60).mapToObj(String::valueOf).toList());
    }

    @Test
    void callsMayEndOnOtherThreads() {
        stream.mapAsync((key, value) -> Mono.just(value).delayElement(ofMillis(value.length() % 3)))
                .to(OUT);
        driver = TestDriver.create(builder.build());
        List<String> values = IntStream.range(0, 500).mapToObj(String::valueOf).toList();

        values.forEach(value -> driver.input(IN).send("k" + value.hashCode() % 50, value));

        assertThat(driver.output(OUT)
                        .map(StreamRecord::value)
                        .take(500)
                        .collectList()
                        .block(PATIENCE))
                .isEqualTo(values);
    }

    @Test
    void optionsRefuseNonsenseAtOnce() {
        assertThatThrownBy(() -> AsyncOptions.defaults().withConcurrency(0)).hasMessageContaining("1 or more");
        assertThatThrownBy(() -> AsyncOptions.defaults().withTimeout(Duration.ZERO))
                .hasMessageContaining("above zero");
    }

    private Mono<String> call(String result, long millis) {
        started.add(result);
        mostRunning.accumulateAndGet(running.incrementAndGet(), Math::max);
        Mono<String> answer = millis == 0
                ? Mono.just(result)
                : Mono.delay(ofMillis(millis), clock).map(tick -> result);
        return answer.doOnTerminate(running::decrementAndGet).doOnCancel(running::decrementAndGet);
    }
}
