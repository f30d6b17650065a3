package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.PATIENCE;
import static io.fluxstreams.internal.runtime.Rig.bytes;
import static io.fluxstreams.internal.runtime.Rig.eventually;
import static io.fluxstreams.internal.runtime.Rig.strings;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.KStream;
import io.fluxstreams.Topology;
import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.internal.runtime.Rig.App;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.Health.StallCause;
import io.fluxstreams.status.SlowLedger;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;

/** Each way in which a task can be stuck is named, with the task, its partition and the operator. */
@Tag("slow")
class StallTest {
    private static final AsyncOptions LONG_CALLS = AsyncOptions.defaults().withTimeout(Duration.ofMinutes(5));

    @TempDir
    Path directory;

    private final PrintStream stderr = System.err;
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();
    private final CompletableFuture<Void> released = new CompletableFuture<>();
    private final Topology.Builder builder = Topology.builder();
    private Rig rig;

    @BeforeEach
    void open() {
        System.setErr(new PrintStream(log, true, UTF_8));
        rig = new Rig(directory, 2);
    }

    @AfterEach
    void close() {
        released.complete(null);
        System.setErr(stderr);
        stderr.print(log.toString(UTF_8));
        rig.close();
    }

    @Test
    void aCallThatDoesNotEndAndTheJoinThatWaitsForItsWatermark() {
        builder.stream(strings(rig.in))
                .mapAsync((key, value) -> key.equals("stuck") ? whenReleased(value) : Mono.just(value), LONG_CALLS)
                .named("price")
                .withValueSerde(Serdes.String())
                .selectKey((key, value) -> "all", Serdes.String())
                .leftJoin(builder.table("rates", strings(topic("rates"))), (order, rate) -> order)
                .to(strings(rig.out));
        // A backlog, since records are merged in order only while a task upstream is behind.
        rig.send(new ProducerRecord<>(rig.in, 1, 1_000L, bytes("stuck"), bytes("v")));
        rig.send(new ProducerRecord<>(rig.in, 0, 2_000L, bytes("free"), bytes("v")));
        App app = start();

        // On a slow machine, the other partition's call can count as a stall for a moment too.
        eventually(() -> assertThat(app.engine().health().lags()).contains(new Health.Lag(rig.in, 0, 0)));
        Health.Stall call = awaitStall(app, StallCause.CALL);
        assertThat(call.toString())
                .startsWith("Task 0_1 is stalled on " + rig.in + "-1 in mapAsync 'price' (CALL). The call for the"
                        + " record at offset 0 has not ended.");
        eventually(() -> {
            // Until the other task upstream has committed, the join waits for that one too.
            assertThat(app.engine().health().stalls()).anySatisfy(join -> {
                assertThat(join.cause()).isEqualTo(StallCause.WATERMARK);
                assertThat(join.topic()).endsWith("-repartition");
                assertThat(join.detail()).contains("watermark of the task that reads " + rig.in + "-1");
            });
            assertThat(log.toString(UTF_8)).contains(call.toString());
            assertThat(app.engine().health().lags())
                    .contains(new Health.Lag(rig.in, 0, 0), new Health.Lag(rig.in, 1, 1));
            assertThat(gauge(app, "partition.lag", "topic", rig.in, "partition", "1"))
                    .isEqualTo(1);
            assertThat(gauge(app, "tasks.stalled", "cause", "call")).isEqualTo(1);
        });
        assertThat(app.engine().health().ready()).isFalse();

        released.complete(null);
        eventually(() -> {
            assertThat(app.engine().health().stalls()).isEmpty();
            assertThat(app.meters().find("flux.streams.tasks.stalled").gauges()).isEmpty();
            assertThat(log.toString(UTF_8)).contains("is no longer stalled");
        });
    }

    @Test
    void aFunctionThatBlocksAndTheTaskThatSharesItsThread() {
        CompletableFuture<Void> entered = new CompletableFuture<>();
        KStream<String, String> entries = builder.stream(strings(rig.in));
        entries.filter((key, value) -> true).to(strings(rig.out));
        entries.peek((key, value) -> entered.complete(null))
                .mapValues((key, value) -> SlowLedger.post(value, released))
                .named("post")
                .foreach((key, value) -> {});
        App app = start("num.stream.threads", 1);
        rig.send(rig.in, 0, "a", bytes("v"));
        assertThat(entered).succeedsWithin(PATIENCE);
        rig.send(rig.in, 1, "b", bytes("v"));

        eventually(() -> assertThat(app.engine().health().stalls())
                .allSatisfy(stall -> {
                    assertThat(stall.cause()).isEqualTo(StallCause.FUNCTION);
                    assertThat(stall.operator()).isEqualTo("mapValues 'post'");
                    assertThat(stall.detail()).contains("SlowLedger.post(SlowLedger.java:");
                })
                .satisfiesExactly(
                        own -> assertThat(own.detail()).startsWith("Thread "),
                        other -> assertThat(other.detail()).startsWith("Task 0_0 holds the thread")));
    }

    @Test
    void aRecordThatIsRetriedAndAFluxWithoutASubscriber() {
        String unread = topic("unread");
        builder.stream(strings(rig.in))
                .mapValues((key, value) -> Integer.parseInt(value))
                .named("parse")
                .foreach((key, value) -> {});
        var unused = builder.stream(strings(unread)).toFlux();
        App app = start("error.policy", "retry");
        rig.send(rig.in, 1, "a", bytes("secret"));
        rig.send(unread, 0, "a", bytes("v"));

        assertThat(awaitStall(app, StallCause.RETRY).toString())
                .contains(rig.in + "-1 in mapValues 'parse'", "NumberFormatException")
                .doesNotContain("secret");
        assertThat(awaitStall(app, StallCause.SUBSCRIBER).toString()).contains(unread + "-0 in toFlux");
    }

    @Test
    void aCommitThatHangsAndThenAStoreThatDoes() {
        Faults faults = new Faults();
        CompletableFuture<Void> answered = new CompletableFuture<>();
        App app = rig.app(
                        "a", rig.counting(), faults.seams(), "stall.timeout.ms", 200, "transaction.timeout.ms", 60_000)
                .start();
        var unused = faults.at("before Writer.commit", answered::join);
        rig.send(rig.in, 1, "a", bytes("v"));
        try {
            assertThat(awaitStall(app, StallCause.BROKERS).task()).isEqualTo("0_1");
            unused = faults.at("before ByteStore.write", released::join);
        } finally {
            answered.complete(null);
        }

        assertThat(awaitStall(app, StallCause.DISK).task()).isEqualTo("0_1");
    }

    @Test
    void aProducerQuota() {
        builder.stream(strings(rig.in))
                .flatMapValues((key, value) -> Collections.nCopies(20, "x".repeat(200_000)))
                .to(strings(rig.out));
        App app = start();
        rig.setProducerQuota(100_000.0);
        // The quota applies from some moment after it is set.
        eventually(() -> {
            if (app.engine().health().lag() == 0) {
                rig.send(rig.in, 1, "a", bytes("v"));
            }
            assertThat(app.engine().health().stalls())
                    .extracting(Health.Stall::cause)
                    .contains(StallCause.QUOTA);
        });
        rig.setProducerQuota(null);
    }

    @Test
    void withReadinessStartedAnInstanceStaysReadyThroughAStallAndARebalanceButNotAFailure() {
        builder.stream(strings(rig.in))
                .mapAsync((key, value) -> whenReleased(value), LONG_CALLS)
                .foreach((key, value) -> Integer.parseInt(value));
        Topology topology = builder.build();
        Object[] settings = {"stall.timeout.ms", 200, "health.readiness", "started"};
        App app = rig.app("a", topology, TestHooks.NONE, settings);
        assertThat(app.engine().health().ready()).isFalse();
        app.start();
        App other = rig.app("b", topology, TestHooks.NONE, settings);
        CompletableFuture<Void> joined = other.engine().start().toFuture();
        while (!joined.isDone()) {
            assertThat(app.engine().health().ready()).isTrue();
            LockSupport.parkNanos(1_000_000);
        }
        other.stop();
        assertThat(other.engine().health().ready()).isFalse();
        app.awaitRunningWith(2);

        rig.send(rig.in, 0, "a", bytes("no number"));
        awaitStall(app, StallCause.CALL);
        assertThat(app.engine().health().ready()).isTrue();
        assertThat(app.engine().health().failure()).isNull();

        released.complete(null);
        assertThat(app.failure()).hasMessage(app.engine().health().failure()).hasMessageContaining("no number");
        assertThat(app.engine().health().ready()).isFalse();
    }

    private App start(Object... settings) {
        Object[] all = Stream.concat(Stream.of("stall.timeout.ms", 200), Stream.of(settings))
                .toArray();
        return rig.start("a", builder.build(), all);
    }

    private String topic(String name) {
        Rig.BROKER.createTopic(rig.id + "-" + name, 2);
        return rig.id + "-" + name;
    }

    private Mono<String> whenReleased(String value) {
        return Mono.fromFuture(released, true).thenReturn(value);
    }

    private static Health.Stall awaitStall(App app, StallCause cause) {
        AtomicReference<Health.Stall> found = new AtomicReference<>();
        eventually(() -> assertThat(app.engine().health().stalls()).anySatisfy(stall -> {
            assertThat(stall.cause()).isEqualTo(cause);
            found.set(stall);
        }));
        return found.get();
    }

    private static double gauge(App app, String name, String... tags) {
        return app.meters().get("flux.streams." + name).tags(tags).gauge().value();
    }
}
