package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.PATIENCE;
import static io.fluxstreams.internal.runtime.Rig.eventually;
import static io.fluxstreams.internal.runtime.Rig.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Topology;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.kafka.RetriableWriteException;
import io.fluxstreams.internal.kafka.TransactionWriter;
import io.fluxstreams.internal.runtime.Rig.App;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.state.StoreException;
import io.fluxstreams.status.State;
import io.fluxstreams.window.Windows;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Something goes wrong at each step of a commit, and every record must still count once. */
@Tag("slow")
class CommitTest {
    private static final List<String> KAFKA_STEPS = List.of(
            "before Writer.begin",
            "before Writer.write",
            "after Writer.write",
            "after Writer.sendOffsets",
            "after Writer.commit");
    private static final List<String> DISK_STEPS = List.of("before ByteStore.write", "after ByteStore.write");

    /** So that a test passes only if the application itself ends a transaction that was left open. */
    private static final Object[] NO_TIMEOUT = {"transaction.timeout.ms", 600_000};

    @TempDir
    Path directory;

    private final Faults faults = new Faults();
    private Rig rig;

    @BeforeEach
    void open() {
        rig = new Rig(directory, 2);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    private App start(Object... settings) {
        return rig.app("a", rig.counting(), faults.seams(), settings).start();
    }

    /** Sends input, whose commit meets the fault. */
    private void provoke(String point, Runnable fault) {
        CompletableFuture<Void> fired = faults.at(point, fault);
        rig.feed(3);
        assertThat(fired).as(point).succeedsWithin(PATIENCE);
    }

    private static Runnable throwing(RuntimeException failure) {
        return () -> {
            throw failure;
        };
    }

    private static void crash() {
        throw new InternalError("crash");
    }

    @Test
    void aBatchThatIsTooWideToCommitIsSplit() {
        AtomicInteger refused = new AtomicInteger();
        UnaryOperator<TransactionWriter> narrow = real -> (TransactionWriter) Proxy.newProxyInstance(
                TransactionWriter.class.getClassLoader(),
                new Class<?>[] {TransactionWriter.class},
                (proxy, method, args) -> {
                    // The first failure gives the other task the time to join the batch.
                    if (method.getName().equals("sendOffsets")
                            && (((Map<?, ?>) args[0]).size() > 1 || refused.get() == 0)) {
                        refused.incrementAndGet();
                        throw new RetriableWriteException(RetriableWriteException.Kind.BROKEN, null);
                    }
                    try {
                        return method.invoke(real, args);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
        App app = rig.app("a", rig.counting(), new TestHooks(narrow, store -> store))
                .start();
        eventually(() -> {
            rig.feed(1);
            assertThat(refused).hasValueGreaterThan(1);
        });
        rig.assertCountedExactlyOnce(app);
    }

    @Test
    void aCrashAtAnyStepLosesAndDoublesNothing() {
        App app = start(NO_TIMEOUT);
        for (List<String> steps : List.of(KAFKA_STEPS, DISK_STEPS)) {
            for (String point : steps) {
                provoke(point, CommitTest::crash);
                assertThat(app.failure()).hasMessage("crash");
                app = start(NO_TIMEOUT);
                rig.assertCountedExactlyOnce(app);
            }
        }
    }

    @Test
    void aSurvivorEndsTheOpenTransactionOfAnInstanceThatDied() {
        App survivor = rig.start("b", rig.counting());
        App doomed = start(NO_TIMEOUT);
        doomed.awaitRunningWith(1);
        provoke("after Writer.sendOffsets", CommitTest::crash);

        survivor.awaitRunningWith(2);
        rig.assertCountedExactlyOnce(survivor);
    }

    @Test
    void underAtLeastOnceACrashBeforeTheOffsetsCountsTwice() {
        App app = start("processing.guarantee", "at_least_once");
        // The first write is the output's, and the second the changelog's.
        provoke("after Writer.write", () -> {
            var unused = faults.at("after Writer.write", CommitTest::crash);
        });
        assertThat(app.failure()).hasMessage("crash");

        App next = start("processing.guarantee", "at_least_once");
        rig.awaitInputCommitted();
        var output = rig.output(value -> ByteBuffer.wrap(value).getLong());
        assertThat(output)
                .hasSize(20)
                .allSatisfy((key, counts) -> assertThat(counts).contains(1L, 2L, 3L));
        assertThat(output.values()).anyMatch(counts -> counts.contains(4L));
        assertThat(next.state()).isEqualTo(State.RUNNING);
    }

    @Test
    @SuppressWarnings("unchecked")
    void underAtLeastOnceStateNeverOutrunsTheResultsThatItStandsFor() {
        Topology.Builder builder = Topology.builder();
        builder.stream(Rig.strings(rig.in))
                .deduplicate("seen", (key, value) -> value, Serdes.String(), Duration.ofDays(1))
                .to(Rig.strings(rig.out));
        Topology topology = builder.build();
        UnaryOperator<TransactionWriter> diesAfterChangelogs = real -> (TransactionWriter) Proxy.newProxyInstance(
                TransactionWriter.class.getClassLoader(),
                new Class<?>[] {TransactionWriter.class},
                (proxy, method, args) -> {
                    if (method.getName().equals("write")) {
                        List<Collection<OutputRecord>> changelogs = ((List<Collection<OutputRecord>>) args[0])
                                .stream()
                                        .filter(run ->
                                                run.iterator().next().topic().endsWith("-changelog"))
                                        .toList();
                        if (changelogs.stream().flatMap(Collection::stream).anyMatch(row -> row.timestamp() == 77)) {
                            real.write(changelogs).join();
                            crash();
                        }
                    }
                    return method.invoke(real, args);
                });
        Object[] settings = {"processing.guarantee", "at_least_once"};
        App app = rig.app("a", topology, new TestHooks(diesAfterChangelogs, store -> store), settings)
                .start();
        rig.send(new ProducerRecord<>(rig.in, 0, 77L, Rig.bytes("k"), Rig.bytes("v")));
        assertThat(app.failure()).hasMessage("crash");

        rig.start("b", topology, settings);
        rig.awaitInputCommitted();
        assertThat(rig.output(value -> new String(value, UTF_8))).isEqualTo(Map.of("k", List.of("v")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"exactly_once_v2", "at_least_once"})
    void aCrashBeforeTimeIsAnnouncedLeavesNoWindowOpen(String guarantee) {
        Topology.Builder builder = Topology.builder();
        builder.stream(Rig.strings(rig.in))
                .groupBy((key, value) -> value, Serdes.String())
                .windowedBy(Windows.tumbling(Duration.ofMillis(10)).finalResults())
                .count("counts")
                .toStream()
                .map((window, count) ->
                        new KeyValue<>(window.key(), window.window().start() + "=" + count))
                .to(Rig.strings(rig.out));
        Topology windows = builder.build();
        Object[] settings = {
            "processing.guarantee", guarantee, "time.marker.interval.ms", 3_600_000, "time.idle.after.ms", 3_600_000
        };
        App app = rig.app("a", windows, faults.seams(), settings).start();
        for (long timestamp : List.of(5L, 50L)) {
            for (int partition = 0; partition < 2; partition++) {
                rig.send(new ProducerRecord<>(rig.in, partition, timestamp, null, Rig.bytes("v")));
            }
            rig.awaitInputCommitted();
        }
        var unused = faults.at("before Writer.write", CommitTest::crash);
        rig.send(new ProducerRecord<>(rig.in, 0, 1L, null, Rig.bytes("trigger")));
        assertThat(app.failure()).hasMessage("crash");
        boolean exactlyOnce = guarantee.equals("exactly_once_v2");
        // Under at-least-once every epoch has a watermark. So the window can close before the crash, and again after
        // it.
        if (exactlyOnce) {
            assertThat(rig.output(value -> new String(value, UTF_8))).isEmpty();
        }

        rig.start("b", windows, settings);
        eventually(() -> assertThat(
                        rig.output(value -> new String(value, UTF_8)).get("v"))
                .containsOnly("0=2")
                .hasSizeBetween(1, exactlyOnce ? 1 : 2));
    }

    @Test
    void aWriteThatIsNeverAnsweredIsGivenUp() {
        AtomicBoolean silent = new AtomicBoolean();
        UnaryOperator<TransactionWriter> losingOneAnswer = real -> (TransactionWriter) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {TransactionWriter.class}, (proxy, method, args) -> {
                    try {
                        Object result = method.invoke(real, args);
                        return method.getName().equals("write") && silent.getAndSet(false)
                                ? new CompletableFuture<>()
                                : result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
        App app = rig.app("a", rig.counting(), new TestHooks(losingOneAnswer, UnaryOperator.identity()))
                .start();
        silent.set(true);
        rig.feed(3);

        rig.assertCountedExactlyOnce(app);
        assertThat(app.count("commit.retries")).isPositive();
    }

    @Test
    void aFailureBeforeTheCommitResendsTheSameEpochs() {
        App app = start();
        for (RetriableWriteException.Kind kind :
                List.of(RetriableWriteException.Kind.BROKEN, RetriableWriteException.Kind.TIMED_OUT)) {
            for (String point : KAFKA_STEPS.subList(0, 4)) {
                provoke(point, throwing(new RetriableWriteException(kind, null)));
                rig.assertCountedExactlyOnce(app);
            }
        }
        provoke(
                "before Writer.sendOffsets",
                throwing(new RetriableWriteException(RetriableWriteException.Kind.STALE_MEMBERSHIP, null)));
        rig.assertCountedExactlyOnce(app);

        assertThat(app.count("task.recoveries")).isZero();
        assertThat(app.count("records.processed")).isEqualTo(9 * 60);
    }

    @Test
    void aCommitThatTimedOutIsRepeatedAndNeverAborted() {
        App app = start();
        provoke(
                "before Writer.commit",
                throwing(new RetriableWriteException(RetriableWriteException.Kind.TIMED_OUT, null)));
        rig.assertCountedExactlyOnce(app);

        assertThat(faults.passed)
                .containsSequence("before Writer.commit", "before Writer.commit", "after Writer.commit")
                .doesNotContain("before Writer.abort", "before Writer.close");
    }

    @Test
    void anUnknownOutcomeOrAFailedDiskWriteRecoversFromKafka() {
        App app = start(NO_TIMEOUT);
        for (String point : List.of("before Writer.commit", "after Writer.commit")) {
            provoke(point, throwing(new RetriableWriteException(RetriableWriteException.Kind.BROKEN, null)));
            rig.assertCountedExactlyOnce(app);
        }
        for (StoreException.Reason reason : List.of(StoreException.Reason.IO, StoreException.Reason.DAMAGED)) {
            for (String point : DISK_STEPS) {
                provoke(point, throwing(new StoreException(reason, "the disk failed", null)));
                rig.feed(1);
                rig.assertCountedExactlyOnce(app);
            }
        }
        assertThat(app.count("task.recoveries")).isGreaterThanOrEqualTo(6);
    }

    @Test
    void aStoreFoundDamagedInAReadIsRebuilt() {
        App first = start();
        rig.feed(2);
        rig.awaitInputCommitted();
        first.stop();

        App app = start("statestore.cache.max.bytes", 0);
        provoke("before ByteStore.get", throwing(new StoreException(StoreException.Reason.DAMAGED, "bad block", null)));
        rig.assertCountedExactlyOnce(app);
        assertThat(app.count("restore.records")).isPositive();
    }

    @Test
    void aProducerFencedAtAnyStepIsReplaced() {
        App app = start();
        String transactionalId = rig.id + "-" + app.self().id();
        for (String point : KAFKA_STEPS.subList(1, 4)) {
            provoke(
                    point,
                    () -> get(rig.admin.fenceProducers(List.of(transactionalId)).all()));
            rig.assertCountedExactlyOnce(app);
        }
    }

    @Test
    void aZombieCommitsNothingAfterItsTasksHaveMoved() {
        App zombie = start();
        CompletableFuture<Void> wake = new CompletableFuture<>();
        try {
            // It has checked that it owns its tasks, and holds their records in an open transaction.
            provoke("before Writer.sendOffsets", wake::join);
            get(rig.admin
                    .removeMembersFromConsumerGroup(rig.id, new RemoveMembersFromConsumerGroupOptions())
                    .all());
            App other = rig.app("b", rig.counting(), TestHooks.NONE);
            other.engine().start().onErrorComplete().subscribe();
            eventually(() -> assertThat(other.active()).hasSize(1));
            wake.complete(null);

            rig.feed(2);
            rig.assertCountedExactlyOnce(zombie, other);
            assertThat(faults.passed)
                    .containsSequence(
                            "before Writer.sendOffsets",
                            "before Writer.uncommittedPartitions",
                            "after Writer.uncommittedPartitions",
                            "before Writer.abort");
        } finally {
            wake.complete(null);
        }
    }

    @Test
    void aNewOwnerWaitsForOffsetsThatAnOpenTransactionHolds() {
        App zombie = start();
        CompletableFuture<Void> wake = new CompletableFuture<>();
        try {
            provoke("before Writer.commit", wake::join);
            get(rig.admin
                    .removeMembersFromConsumerGroup(rig.id, new RemoveMembersFromConsumerGroupOptions())
                    .all());
            App other = rig.app("b", rig.counting(), TestHooks.NONE);
            other.engine().start().onErrorComplete().subscribe();
            eventually(() -> assertThat(other.active()).hasSize(1));
            wake.complete(null);

            rig.feed(2);
            rig.assertCountedExactlyOnce(zombie, other);
        } finally {
            wake.complete(null);
        }
    }
}
