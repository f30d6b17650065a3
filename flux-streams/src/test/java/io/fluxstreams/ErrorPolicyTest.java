package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.error.Phase;
import io.fluxstreams.error.RecordFailedException;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.memory.MemoryEngine;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.status.State;
import java.io.IOException;
import java.util.Map;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

class ErrorPolicyTest extends DriverFixture {
    private static final Serde<String> PICKY = Serdes.serdeFrom(
            (topic, value) -> refuseBad(value).getBytes(UTF_8), (topic, bytes) -> refuseBad(new String(bytes, UTF_8)));

    /** Each way in which the value "bad" can fail. */
    enum Fault {
        DESERIALIZER("reading"),
        EXTRACTOR("timestamp"),
        NEGATIVE_TIME("timestamp"),
        FUNCTION("processing"),
        UNDECLARED_EXCEPTION("processing"),
        PROCESSOR("processing"),
        CALL("call"),
        TRANSFORM("call"),
        SERIALIZER("writing"),
        REPARTITION("writing"),
        PARTITIONER("writing"),
        ROUTER("writing"),
        TOO_LARGE("writing");

        private final String phase;

        Fault(String phase) {
            this.phase = phase;
        }
    }

    @ParameterizedTest
    @EnumSource(Fault.class)
    void byDefaultTheApplicationStopsBeforeTheRecord(Fault fault) {
        plant(fault);
        TestInput<String, String> in = start().send("k", "good");

        assertThatThrownBy(() -> in.send("k", "bad")).isInstanceOf(RecordFailedException.class);

        StepVerifier.create(driver.app().terminated())
                .expectErrorSatisfies(error -> assertThat(error)
                        .hasMessageContainingAll("topic in, partition 0, offset 1", fault.phase, "error.policy"))
                .verify(PATIENCE);
        assertThat(driver.app().health().lag()).isEqualTo(1);
        assertThat(out()).containsExactly("k=good");
    }

    @ParameterizedTest
    @EnumSource(Fault.class)
    void skippingTheFirstAndLastRecordsLeavesNoLag(Fault fault) {
        plant(fault);
        TestInput<String, String> in =
                start(options -> options.settings(settings -> settings.errorPolicy(ErrorPolicy.skip())));

        backlog(() -> in.send("k", "bad").send("k", "good").send("k", "bad"));

        assertThat(out()).containsExactly("k=good");
        assertThat(driver.app().health().lag()).isZero();
        assertThat(dropped("failed-" + fault.phase)).isEqualTo(2);
    }

    @ParameterizedTest
    @EnumSource(Fault.class)
    void aDeadLetterHasTheOriginalBytesAndCommitsWithTheRest(Fault fault) {
        plant(fault);
        TestInput<String, String> in = startWithDeadLetters();

        driver.holdCommits();
        in.send("k", "good").send(StreamRecord.of("k", "bad", 42).withHeaders(header("trace", "7")));
        assertThat(pairs(DEAD)).isEmpty();
        driver.crash();
        driver.releaseCommits();

        assertThat(out()).containsExactly("k=good");
        assertThat(pairs(DEAD)).containsExactly("k=bad");
        assertThat(deadLetter())
                .containsAllEntriesOf(Map.of(
                        "topic",
                        "in",
                        "partition",
                        "0",
                        "offset",
                        "1",
                        "timestamp",
                        "42",
                        "phase",
                        fault.phase,
                        "trace",
                        "7"))
                .containsKeys("operator", "exception", "message");
    }

    @Test
    void afterARepartitionTheLetterHoldsWhatCrossedIt() {
        builder.stream(IN)
                .selectKey((key, value) -> "new", STRINGS)
                .repartition("moved")
                .foreach((key, value) -> refuseBad(value));

        startWithDeadLetters().send("k", "bad");

        assertThat(pairs(DEAD)).containsExactly("new=bad");
        assertThat(deadLetter()).containsEntry("topic", "test-moved-repartition");
    }

    @Test
    void aLetterNamesItsSourceRecordBehindSeveralRepartitions() {
        KTable<String, String> table = builder.table("t", topic("rows"));
        KStream<String, String> moved = builder.stream(IN)
                .selectKey((key, value) -> "new", STRINGS)
                .repartition("first")
                .selectKey((key, value) -> "newer", STRINGS)
                .leftJoin(table, (value, row) -> value);
        moved.mapValues((key, value) -> refuseBad(value))
                .onError(ErrorPolicy.deadLetter("dead"))
                .to(OUT);

        start().send(StreamRecord.of("k", "good", 41).withHeaders(header("trace", "7")))
                .send(StreamRecord.of("k", "bad", 42));

        assertThat(out()).containsExactly("newer=good");
        assertThat(driver.records(OUT).get(0).headers()).isEqualTo(header("trace", "7"));
        assertThat(pairs(DEAD)).containsExactly("newer=bad");
        assertThat(deadLetter())
                .containsAllEntriesOf(Map.of(
                        "source.topic", "in", "source.partition", "0", "source.offset", "1", "source.timestamp", "42"));
    }

    @Test
    void withoutDeadLettersARepartitionCarriesNoSource() {
        builder.stream(IN).repartition("moved").to(OUT);

        start().send("k", "v");

        assertThat(driver.records(Topic.of("test-moved-repartition", STRINGS, Serdes.ByteArray())))
                .extracting(StreamRecord::value)
                .containsExactly(new byte[] {(byte) 0xF5, 0x10, 'v'});
    }

    @Test
    void theFirstRuleThatMatchesDecides() {
        ErrorPolicy policy = ErrorPolicy.skip()
                .when(Phase.READING, ErrorPolicy.deadLetter("dead").when(IOException.class, ErrorPolicy.fail()))
                .when(IOException.class, ErrorPolicy.retry());
        Exception wrapped = new IllegalStateException(new IOException());

        assertThat(policy.resolve(Phase.READING, new Exception())).hasToString("dead-letter to dead");
        assertThat(policy.resolve(Phase.READING, wrapped)).hasToString("fail");
        assertThat(policy.resolve(Phase.CALL, wrapped)).hasToString("retry");
        assertThat(policy.resolve(Phase.CALL, new Exception())).hasToString("skip");
        assertThat(policy.allDeadLetterTopics()).containsExactly("dead");
    }

    @Test
    void settingsCanNameWhatIsRetried() {
        Settings.Builder settings = Settings.builder("test", "localhost:9092")
                .set("error.policy", "skip")
                .set("error.retry.on", "call, java.io.IOException");

        assertThat(settings.build().toBuilder().build().errorPolicy())
                .hasToString("(call: retry, java.io.IOException: retry, otherwise skip)");
        assertThatThrownBy(settings.set("error.retry.on", "java.io.Nothing")::build)
                .hasMessageContaining("error.retry.on");
    }

    @Test
    void aNameShowsInLettersMetricsAndTheDescriptionAndRenamesNoStore() {
        builder.stream(IN)
                .named("orders")
                .filterAsync((key, value) -> Mono.just(!refuseBad(value).isEmpty()))
                .named("screen")
                .groupByKey()
                .count("counts")
                .named("tally");

        startWithDeadLetters().send("k", "bad").send("k", "good");

        assertThat(deadLetter()).containsEntry("operator", "filterAsync 'screen'");
        assertThat(driver.app()
                        .meterRegistry()
                        .get("flux.streams.failures")
                        .tags("operator", "screen", "phase", "call", "action", "dead-letter")
                        .counter()
                        .count())
                .isEqualTo(1);
        assertThat(driver.app().topology().toString())
                .contains("source orders reads in", "filterAsync screen", "aggregate tally", "stores counts");
        assertThat(driver.records(topic("test-counts-changelog"))).hasSize(1);
    }

    @Test
    void aNameIsForOneOperator() {
        builder.stream(IN).named("x").filter((key, value) -> true).named("x");

        assertThatThrownBy(builder::build).hasMessageContaining("Two operators are named 'x'");
    }

    @Test
    void anOperatorsPolicyCoversThatOperatorAlone() {
        KStream<String, String> stream = builder.stream(IN);
        stream.to(Topic.of("out", STRINGS, PICKY));
        builder.lastOperator().named("export").onError(ErrorPolicy.deadLetter("dead"));
        stream.foreach((key, value) -> refuseBad(key));
        TestInput<String, String> in = start().send("k", "bad");

        assertThat(deadLetter()).containsEntry("operator", "sink 'export'");
        assertThatThrownBy(() -> in.send("bad", "v")).isInstanceOf(RecordFailedException.class);
    }

    @Test
    void aTablesPolicyCoversItsTopicAndItsRepartition() {
        builder.table("t", Topic.of("rows", STRINGS, PICKY)).onError(ErrorPolicy.skip());
        builder.stream(IN)
                .groupBy((key, value) -> "all", STRINGS)
                .aggregate("sum", Aggregations.summingLong(Long::parseLong))
                .onError(ErrorPolicy.skip());

        start().send("k", "bad");
        driver.input(topic("rows")).send("k", "bad");

        assertThat(dropped("failed-processing")).isEqualTo(1);
        assertThat(dropped("failed-reading")).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource(
            value = Fault.class,
            names = {"NEGATIVE_TIME", "TOO_LARGE"},
            mode = EnumSource.Mode.EXCLUDE)
    void aRetriedRecordHoldsBackOnlyThoseAfterIt(Fault fault) {
        plant(fault);
        TestInput<String, String> in =
                start(options -> options.settings(settings -> settings.errorPolicy(ErrorPolicy.retry())));

        backlog(() -> in.send("a", "before").send("b", "bad").send("c", "after"));
        advance(60_000);

        assertThat(out()).containsExactly("a=before");
        assertThat(driver.app().health().lag()).isEqualTo(2);
        assertThat(driver.app().health().waiting()).singleElement().asString().contains("offset 1", fault.phase);
    }

    @Test
    void anAggregatorThatFailsBeforeARepartitionLosesOnlyThatRecord() {
        KTable<String, Long> sums = builder.stream(IN)
                .groupBy((key, value) -> "all", STRINGS)
                .aggregate("sum", Aggregations.summingLong(Long::parseLong));
        TestInput<String, String> in = startWithDeadLetters();

        backlog(() -> in.send("k", "1").send("k", "bad").send("k", "2"));

        assertThat(rows(sums)).isEqualTo(Map.of("all", 3L));
        assertThat(deadLetter()).containsEntry("phase", "processing").containsEntry("offset", "1");
    }

    @Test
    void whatARecordDidBeforeItFailedStays() {
        KStream<String, String> stream = builder.stream(IN);
        KTable<String, String> table = stream.toTable("t");
        table.toStream().foreach((key, value) -> refuseBad(value));
        stream.to(OUT);

        startWithDeadLetters().send("k", "bad");

        assertThat(rows(table)).isEqualTo(Map.of("k", "bad"));
        assertThat(out()).containsExactly("k=bad");
        assertThat(pairs(DEAD)).hasSize(1);
    }

    @Test
    void anUpdateThatOutgrowsTheChangelogIsRefused() {
        KTable<String, String> all =
                builder.stream(IN).groupByKey().reduce("all", (sofar, value) -> sofar + inflate(value));

        startWithDeadLetters().send("k", "a").send("k", "bad").send("k", "b");

        assertThat(rows(all)).isEqualTo(Map.of("k", "ab"));
        assertThat(pairs(DEAD)).containsExactly("k=bad");
        assertThat(deadLetter()).containsEntry("operator", "aggregate 'all'").containsEntry("phase", "writing");
    }

    @Test
    void aLetterThatIsTooLargeKeepsOnlyItsHeaders() {
        builder.stream(IN).to(OUT);

        startWithDeadLetters().send("k", inflate("bad"));

        assertThat(pairs(DEAD)).containsExactly("null=null");
        assertThat(deadLetter()).containsEntry("truncated", "true").containsEntry("offset", "0");
    }

    @Test
    void aProcessorCannotSwallowAFatalFailure() {
        builder.stream(IN)
                .<String, String>process(
                        "p",
                        () -> (record, context) -> assertThatThrownBy(() -> context.forward(record))
                                .isNotNull())
                .foreach((key, value) -> refuseBad(value));
        TestInput<String, String> in = start();

        assertThatThrownBy(() -> in.send("k", "bad")).isInstanceOf(RecordFailedException.class);
        assertThat(driver.app().health().lag()).isEqualTo(1);
    }

    @Test
    void anErrorOfTheMachineIsFatalUnderAnyPolicy() {
        builder.stream(IN).foreach((key, value) -> {
            throw new AssertionError("broken");
        });
        TestInput<String, String> in = startWithDeadLetters();

        assertThatThrownBy(() -> in.send("k", "v")).hasRootCauseMessage("broken");
        assertThat(driver.app().health().state()).isEqualTo(State.FAILED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void brokersThatDoNotAnswerAreNoReasonToSkipARecord(boolean loginRefused) {
        builder.stream(IN).to(record -> OUT);
        EngineConfig config = EngineConfig.of(Settings.builder("test", "localhost:9092")
                .errorPolicy(ErrorPolicy.skip())
                .build());
        RuntimeException outage = new FluxStreamsException(
                "No answer",
                loginRefused ? new SaslAuthenticationException("Expired") : new NetworkException("Disconnected"));
        MemoryEngine engine = new MemoryEngine(
                builder.build().graph,
                new MemoryEngine.Setup(
                        "test", config.taskSettings(), 1 << 20, 1 << 20, clock, config.meters(), topic -> {
                            if (topic.equals("out")) {
                                throw outage;
                            }
                            return 1;
                        }));
        engine.start().block(PATIENCE);

        assertThatThrownBy(() -> new TestInput<>(engine, IN, clock).send("k", "v"))
                .isSameAs(outage);
        assertThat(engine.health().lag()).isEqualTo(1);
    }

    @Test
    void aMessageStaysOnOneLine() {
        builder.stream(IN).foreach((key, value) -> {
            throw new IllegalStateException(value);
        });

        startWithDeadLetters().send("k", "one\r\ntwo" + "x".repeat(5000));

        assertThat(deadLetter().get("message")).startsWith("one two").hasSizeLessThan(1100);
    }

    private void plant(Fault fault) {
        KStream<String, String> stream = builder.stream(
                switch (fault) {
                    case DESERIALIZER -> Topic.of("in", STRINGS, PICKY);
                    case EXTRACTOR ->
                        IN.withTimestamps((key, value, time) -> refuseBad(value).length());
                    case NEGATIVE_TIME -> IN.withTimestamps((key, value, time) -> value.equals("bad") ? -1 : time);
                    default -> IN;
                });
        switch (fault) {
            case FUNCTION -> stream.mapValues((key, value) -> refuseBad(value)).to(OUT);
            case UNDECLARED_EXCEPTION ->
                stream.mapValues((key, value) -> value.equals("bad") ? undeclared(new IOException()) : value)
                        .to(OUT);
            case PROCESSOR ->
                stream.<String, String>process(
                                "p",
                                () -> (record, context) -> context.forward(record.withValue(refuseBad(record.value()))))
                        .to(OUT);
            case CALL ->
                stream.mapAsync((key, value) -> Mono.just(value).map(DriverFixture::refuseBad))
                        .to(OUT);
            case TRANSFORM ->
                stream.transform(records -> records.doOnNext(record -> refuseBad(record.value())))
                        .to(OUT);
            case SERIALIZER -> stream.to(Topic.of("out", STRINGS, PICKY));
            case REPARTITION ->
                stream.withValueSerde(PICKY).repartition("moved").to(OUT);
            case PARTITIONER ->
                stream.to(OUT.withPartitioner((key, value, partitions) -> value.equals("bad") ? partitions : 0));
            case ROUTER -> stream.to(record -> record.value().equals("bad") ? null : OUT);
            case TOO_LARGE -> stream.mapValues((key, value) -> inflate(value)).to(OUT);
            default -> stream.to(OUT);
        }
    }

    private static String inflate(String value) {
        return value.equals("bad") ? "x".repeat(1_100_000) : value;
    }

    /** Throws a checked exception as Kotlin code does. */
    @SuppressWarnings("unchecked")
    private static <E extends Exception> String undeclared(Exception exception) throws E {
        throw (E) exception;
    }
}
