package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.Windows;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

class RetryPolicyTest extends DriverFixture {
    private final List<String> attempts = new ArrayList<>();
    private boolean down = true;

    @Test
    void aRetryDoublesNothingAndKeepsOrder() {
        KStream<String, String> stream = builder.stream(IN);
        KTable<String, Long> counts = stream.groupByKey().count("counts");
        stream.to(topic("beside"));
        stream.mapValues((key, value) -> query(value))
                .onError(ErrorPolicy.retry())
                .to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> in.send("k", "1").send("k", "db").send("k", "3"));
        advance(10_000);

        assertThat(rows(counts)).isEqualTo(Map.of("k", 1L));
        assertThat(waitingTasks()).isEqualTo(1);

        recover();

        assertThat(rows(counts)).isEqualTo(Map.of("k", 3L));
        assertThat(out()).containsExactly("k=1", "k=db", "k=3").isEqualTo(pairs(topic("beside")));
        assertThat(waitingTasks()).isZero();
        assertThat(driver.app().health().waiting()).isEmpty();
    }

    @Test
    void theDelayDoublesUpToItsLimit() {
        List<Long> times = new ArrayList<>();
        builder.stream(IN)
                .peek((key, value) -> times.add(clock.now(TimeUnit.MILLISECONDS)))
                .mapValues((key, value) -> query(value))
                .onError(ErrorPolicy.retry(Duration.ofSeconds(1), Duration.ofSeconds(4)));

        start().send("k", "db");
        advance(12_000);

        assertThat(times).containsExactly(0L, 1_000L, 3_000L, 7_000L, 11_000L);
    }

    @Test
    void badBytesAreDeadLetteredWhileAnOutageIsWaitedFor() {
        builder.stream(IN)
                .mapAsync((key, value) -> Mono.fromCallable(() -> query(refuseBad(value))))
                .to(OUT);
        ErrorPolicy policy = ErrorPolicy.deadLetter("dead").when(SQLException.class, ErrorPolicy.retry());
        TestInput<String, String> in = start(options -> options.settings(settings -> settings.errorPolicy(policy)));

        backlog(() -> in.send("k", "bad").send("k", "db").send("k", "3"));
        advance(10_000);

        assertThat(attempts).as("a later call for the key must not overtake").containsOnly("db");

        recover();

        assertThat(pairs(DEAD)).containsExactly("k=bad");
        assertThat(out()).containsExactly("k=db", "k=3");
    }

    @Test
    void aCallIsRetriedWithoutTheCallsBeforeIt() {
        AtomicInteger earlierCalls = new AtomicInteger();
        builder.stream(IN)
                .mapAsync((key, value) -> Mono.just(value).doOnNext(sent -> earlierCalls.incrementAndGet()))
                .mapAsync((key, value) -> Mono.fromCallable(() -> query(value)))
                .onError(ErrorPolicy.retry())
                .to(OUT);

        start().send("k", "db");
        advance(600_000);
        recover();

        assertThat(attempts).hasSizeGreaterThan(20);
        assertThat(earlierCalls).hasValue(2);
        assertThat(out()).containsExactly("k=db");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theCallForAClosedWindowIsRetriedWithoutTheOthers(boolean repartitioned) {
        KStream<String, String> stream = builder.stream(IN);
        (repartitioned ? stream.repartition("moved") : stream)
                .groupByKey()
                .windowedBy(Windows.tumbling(Duration.ofMinutes(1)).finalResults())
                .reduce("windows", String::concat)
                .toStream()
                .selectKey((window, value) -> window.key(), STRINGS)
                .mapAsync((key, value) -> Mono.fromCallable(() -> query(value)))
                .onError(ErrorPolicy.retry())
                .to(OUT);

        start().send(StreamRecord.of("a", "fine", 0))
                .send(StreamRecord.of("b", "db", 1))
                .send(StreamRecord.of("c", "later", 999_999_999));
        advance(600_000);
        assertThat(waitingTasks()).isEqualTo(1);
        recover();

        assertThat(out()).containsExactly("a=fine", "b=db");
        assertThat(attempts).filteredOn("fine"::equals).hasSizeLessThanOrEqualTo(2);
        assertThat(waitingTasks()).isZero();
    }

    @Test
    void aCallThatATimerCausesIsRetried() {
        builder.stream(IN)
                .<String, String>process("ticker", () -> new Processor<>() {
                    @Override
                    public void init(ProcessorContext<String, String> context) {
                        context.schedule(
                                Duration.ofSeconds(20),
                                TimeDomain.WALL_CLOCK,
                                now -> context.forward(StreamRecord.of("tick", "db", now)));
                    }

                    @Override
                    public void process(StreamRecord<String, String> record, ProcessorContext<String, String> context) {
                        context.forward(record);
                    }
                })
                .mapAsync((key, value) -> Mono.fromCallable(() -> query(value)))
                .onError(ErrorPolicy.retry())
                .to(OUT);
        TestInput<String, String> in = start();

        advance(100_000);
        assertThat(out()).isEmpty();
        recover();
        in.send("k", "v");

        assertThat(out()).startsWith("tick=db").endsWith("k=v");
        assertThat(waitingTasks()).isZero();
    }

    @Test
    void aTransformGoesOnAfterItsRetries() {
        builder.stream(IN)
                .transform(records -> records.doOnNext(record -> query(record.value())))
                .onError(ErrorPolicy.retry())
                .to(OUT);
        TestInput<String, String> in = start();

        backlog(() -> in.send("k", "1").send("k", "db").send("k", "3"));
        advance(10_000);
        recover();

        assertThat(out()).containsExactly("k=1", "k=db", "k=3");
    }

    @Test
    void otherPartitionsGoOnAndACrashLosesNothing() {
        builder.stream(IN)
                .mapValues((key, value) -> query(value))
                .onError(ErrorPolicy.retry())
                .to(OUT);
        start(options -> options.partitions(2));
        TestInput<String, String> in = driver.input(IN.withPartitioner((key, value, count) -> Integer.parseInt(key)));

        in.send("0", "db").send("0", "behind").send("1", "free");
        driver.crash();

        assertThat(out()).containsExactly("1=free");
        assertThat(waitingTasks()).isEqualTo(1);

        recover();

        assertThat(out()).containsExactly("1=free", "0=db", "0=behind");
    }

    @Test
    void aStreamWaitsForATableRowThatCannotBeReadYet() {
        Serde<String> registry = Serdes.serdeFrom(
                STRINGS.serializer(),
                (topic, bytes) -> query(STRINGS.deserializer().deserialize(topic, bytes)));
        KTable<String, String> table = builder.table("t", Topic.of("rows", STRINGS, registry));
        builder.stream(IN)
                .join(table.onError(ErrorPolicy.retry()), (value, row) -> value + row)
                .to(OUT);
        TestInput<String, String> in = start();

        driver.input(topic("rows")).send(StreamRecord.of("k", "db", 1));
        in.send(StreamRecord.of("k", "v+", 2));
        advance(10_000);
        recover();

        assertThat(out()).containsExactly("k=v+db");
    }

    @Test
    void aFailureThatNamesNoRecordIsNarrowedDown() {
        Serde<String> registry = Serdes.serdeFrom(
                (topic, value) -> STRINGS.serializer().serialize(topic, query(value)), STRINGS.deserializer());
        builder.table("t", IN).to(Topic.of("out", STRINGS, registry));
        builder.lastOperator().onError(ErrorPolicy.retry());
        TestInput<String, String> in = start();
        List<String> all = IntStream.range(0, 100)
                .mapToObj(i -> i + "=" + (i == 37 ? "db" : "v"))
                .toList();

        backlog(() -> all.forEach(pair -> in.send(pair.split("=", 2)[0], pair.split("=", 2)[1])));
        advance(10_000);

        assertThat(out()).isEqualTo(all.subList(0, 37));

        recover();

        assertThat(out()).isEqualTo(all);
    }

    @Test
    void aRetryBehindAnOrderedRepartitionKeepsEveryRecordOnce() {
        KTable<String, String> table = builder.table("t", topic("rows"));
        builder.stream(IN)
                .selectKey((key, value) -> "all", STRINGS)
                .leftJoin(table, (value, row) -> query(value))
                .onError(ErrorPolicy.retry())
                .to(OUT);
        TestInput<String, String> in = start(options -> options.partitions(3));
        List<String> values = IntStream.range(0, 30)
                .mapToObj(i -> i % 10 == 5 ? "db" : "v" + i)
                .toList();

        backlog(() -> IntStream.range(0, 30).forEach(i -> in.send(StreamRecord.of("k" + i, values.get(i), i))));
        advance(10_000);

        assertThat(out()).hasSize(5);

        recover();

        assertThat(driver.records(OUT)).extracting(StreamRecord::value).isEqualTo(values);
    }

    private String query(String value) {
        attempts.add(value);
        if (down && value.equals("db")) {
            throw new IllegalStateException(new SQLException("The database is down"));
        }
        return value;
    }

    private void recover() {
        down = false;
        advance(60_000);
    }

    private double waitingTasks() {
        return driver.app()
                .meterRegistry()
                .get("flux.streams.tasks.waiting")
                .gauge()
                .value();
    }
}
