package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.error.RecordFailedException;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.Origin;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.StepVerifier;
import reactor.test.scheduler.VirtualTimeScheduler;
import reactor.util.retry.Retry;

class TestDriverTest extends DriverFixture {
    @Test
    void commitPassesHeldWorkThroughEveryStageAndGoesOnHolding() {
        builder.stream(IN).repartition("one").repartition("two").to(OUT);
        TestInput<String, String> in = start();

        driver.holdCommits();
        in.send("k", "1").send("k", "2");
        assertThat(out()).isEmpty();
        driver.commit();
        in.send("k", "3");
        assertThat(out()).containsExactly("k=1", "k=2");
        driver.close();

        assertThat(out()).containsExactly("k=1", "k=2", "k=3");
    }

    @Test
    void aSendDoesNotLeaveItsRecordToAThreadThatIsWaitingForTheDriver() throws InterruptedException {
        Sinks.One<String> answer = Sinks.one();
        Thread answering = new Thread(() -> answer.tryEmitValue("late"));
        List<Thread> handlers = new ArrayList<>();
        builder.stream(IN)
                .peek((key, value) -> handlers.add(Thread.currentThread()))
                .mapAsync((key, value) -> answer.asMono())
                .to(OUT);
        Topic<String, String> trigger = Topic.of("trigger", STRINGS, STRINGS);
        builder.stream(trigger).foreach((key, value) -> {
            answering.start();
            while (answering.getState() != Thread.State.BLOCKED && answering.isAlive()) {
                Thread.onSpinWait();
            }
            driver.input(IN).send("b", "2");
        });
        // With a clock that stands still, no timer brings a third thread.
        driver = TestDriver.builder(builder.build())
                .scheduler(VirtualTimeScheduler.create())
                .create();

        driver.input(IN).send("a", "1");
        driver.input(trigger).send("k", "now");
        answering.join();

        assertThat(handlers).containsExactly(Thread.currentThread(), Thread.currentThread());
    }

    @Test
    void anInputThatNothingReadsIsRefused() {
        builder.stream(IN).to(OUT);
        start();

        assertThatThrownBy(() -> driver.input(OUT))
                .hasMessage("The topology does not read topic 'out'. It reads [in].");
    }

    @Test
    void anOriginSaysWhereItsRecordIsAndNothingMore() {
        builder.stream(IN).to(OUT);
        start().send("k", "1").send("k", "2");

        assertThat(driver.records(OUT).get(1).origin())
                .returns("out", Origin::topic)
                .returns(0, Origin::partition)
                .returns(1L, Origin::offset)
                .hasToString("out-0@1");
    }

    @Test
    void aWindowedTableThatIsViewedByNameRefusesAPlainKeyRatherThanFindNothing() {
        builder.stream(IN)
                .groupByKey()
                .windowedBy(Windows.tumbling(Duration.ofHours(1)))
                .count("hourly");
        start().send("k", "1");

        StepVerifier.create(driver.view("hourly").get("k"))
                .verifyErrorSatisfies(error -> assertThat(error).hasMessageContaining("'hourly' has windows"));
    }

    @Test
    void aCrashRepeatsOnlyUncommittedWork() {
        List<String> seen = new ArrayList<>();
        builder.stream(IN).foreach((key, value) -> seen.add(value));
        TestInput<String, String> in = start().send("k", "1");

        driver.holdCommits();
        in.send("k", "2");
        driver.crash();

        assertThat(seen).containsExactly("1", "2", "2");
    }

    @Test
    void aReplayReadsTheBytesThatWereSent() {
        builder.stream(Topic.of("in", STRINGS, Serdes.ByteArray()))
                .mapValues((key, bytes) -> "" + (char) ++bytes[0])
                .to(OUT);
        TestInput<String, String> in = start();

        driver.holdCommits();
        in.send("k", "a");
        driver.crash();
        driver.commit();

        assertThat(out()).containsExactly("k=b");
    }

    @Test
    void keysLandWhereKafkasProducerPutsThem() {
        builder.stream(IN).to(OUT);

        start(options -> options.partitions(7)).send("a", "1").send("hello", "2");

        assertThat(driver.records(OUT))
                .allSatisfy(record -> assertThat(record.origin().partition())
                        .isEqualTo(
                                BuiltInPartitioner.partitionForKey(record.key().getBytes(UTF_8), 7)));
    }

    @Test
    void timeoutsRetriesAndExpiryAllFollowStepVerifiersClock() {
        AtomicInteger attempts = new AtomicInteger();
        AsyncOptions options = AsyncOptions.defaults()
                .withTimeout(Duration.ofMinutes(1))
                .withRetry(Retry.fixedDelay(1, Duration.ofMinutes(2)));
        builder.stream(IN)
                .mapAsync((key, value) -> attempts.incrementAndGet() == 1 ? Mono.never() : Mono.just(value), options)
                .withValueSerde(STRINGS)
                .toTable("t")
                .expireAfter(Duration.ofDays(400), TimeDomain.WALL_CLOCK)
                .to(OUT);

        StepVerifier.withVirtualTime(() -> {
                    driver = TestDriver.create(builder.build());
                    driver.input(IN).send("k", "v");
                    return driver.output(OUT).map(record -> record.key() + "=" + record.value());
                })
                .expectSubscription()
                .expectNoEvent(Duration.ofMinutes(3))
                .expectNext("k=v")
                .expectNoEvent(Duration.ofDays(400))
                .expectNext("k=null")
                .then(() -> driver.close())
                .expectComplete()
                .verify(PATIENCE);
    }

    @Test
    void anOutputGivesItsRecordsAndThenTheApplicationsFailure() {
        builder.stream(IN).mapValues((key, value) -> refuseBad(value)).to(OUT);
        TestInput<String, String> in = start().send("k", "good");
        assertThatThrownBy(() -> in.send("k", "bad")).isInstanceOf(RecordFailedException.class);

        StepVerifier.create(driver.output(OUT).map(StreamRecord::value))
                .expectNext("good")
                .expectError(RecordFailedException.class)
                .verify(PATIENCE);
        assertThatThrownBy(() -> in.send("k", "good")).isInstanceOf(RecordFailedException.class);
    }

    @Test
    void aSubscriberMaySendFromInsideItsCallback() {
        builder.stream(IN).to(OUT);
        TestInput<String, String> in = start();
        driver.output(OUT)
                .filter(record -> record.value().length() < 3)
                .subscribe(record -> in.send("k", record.value() + "x"));

        in.send("k", "x");

        assertThat(out()).containsExactly("k=x", "k=xx", "k=xxx");
    }

    @Test
    void aClosedDriverSaysSo() {
        builder.stream(IN).to(OUT);
        TestInput<String, String> in = start();

        driver.close();

        assertThatThrownBy(() -> in.send("k", "v")).hasMessageContaining("closed");
        StepVerifier.create(driver.app().terminated()).expectComplete().verify(PATIENCE);
    }
}
