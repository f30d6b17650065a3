package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.bytes;
import static io.fluxstreams.internal.runtime.Rig.eventually;
import static io.fluxstreams.internal.runtime.Rig.strings;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Topology;
import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.internal.runtime.Rig.App;
import io.fluxstreams.record.Topic;
import io.fluxstreams.status.Instance;
import io.fluxstreams.status.State;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Several instances in one group. */
@Tag("slow")
class ScalingTest {
    @TempDir
    Path directory;

    private Rig rig;

    @BeforeEach
    void open() {
        rig = new Rig(directory, 4);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    private void underLoad(Runnable changes) {
        AtomicBoolean going = new AtomicBoolean(true);
        CompletableFuture<Void> load = CompletableFuture.runAsync(
                () -> {
                    for (int round = 0; round < 5_000 && going.get(); round++) {
                        rig.feed(2);
                        LockSupport.parkNanos(10_000_000);
                    }
                },
                work -> new Thread(work).start());
        try {
            changes.run();
        } finally {
            going.set(false);
            load.join();
        }
    }

    private Topology calling(BiFunction<String, String, Mono<String>> call, AsyncOptions options) {
        Topology.Builder builder = Topology.builder();
        builder.stream(strings(rig.in))
                .mapAsync(call, options)
                .withValueSerde(Serdes.String())
                .to(strings(rig.out));
        return builder.build();
    }

    /** A clean hand-over repeats nothing under either guarantee. */
    @ParameterizedTest
    @ValueSource(strings = {"exactly_once_v2", "at_least_once"})
    void instancesJoinAndLeaveUnderLoad(String guarantee) {
        Object[] settings = {"processing.guarantee", guarantee, "acceptable.recovery.lag", 1_000_000};
        App a = rig.start("a", rig.counting(), settings);
        App c = rig.app("c", rig.counting(), TestHooks.NONE, settings);
        underLoad(() -> {
            App b = rig.start("b", rig.counting(), settings);
            b.awaitRunningWith(2);
            Set<Integer> staying = b.active();
            assertThat(a.count("restore.records"))
                    .as("a's other tasks never stopped")
                    .isZero();
            a.stop();
            b.awaitRunningWith(4);
            assertThat(b.active()).containsAll(staying);
            c.start().awaitRunningWith(2);
            b.stop();
            c.awaitRunningWith(4);
        });
        rig.assertCountedExactlyOnce(c);
    }

    @Test
    void aSurvivorEndsADepartedInstancesTransactionThoughItGainsNoTask() {
        try (Rig one = new Rig(directory, 1)) {
            one.start("owner", one.counting());
            App spare = one.start("spare", one.counting());
            String id = one.id + "-" + spare.self().id();
            try (var leftOpen = one.producer(Map.of("transactional.id", id, "transaction.timeout.ms", 600_000))) {
                leftOpen.initTransactions();
                leftOpen.beginTransaction();
                var unused = leftOpen.send(new ProducerRecord<>(one.out, bytes("k0"), bytes(9)));
                leftOpen.flush();
                spare.stop();

                one.feed(1);
                one.awaitInputCommitted();
                assertThat(one.output(value -> value.length).get("k0")).hasSize(1);
            }
        }
    }

    @Test
    void aStandbyTakesOverWithoutRestoringAndATaskThatComesBackHasNoStaleRow() {
        App a = rig.start("a", rig.counting(), "num.standby.replicas", 1, "application.server", "a.example:80");
        rig.feed(2);
        rig.awaitCounts(rig.sent, a);
        App b = rig.app("b", rig.counting(), TestHooks.NONE, "num.standby.replicas", 1);
        b.engine().advertise("b.example:80");
        b.start();
        b.awaitRunningWith(2);
        rig.feed(3);
        rig.awaitCounts(rig.sent, a, b);
        eventually(() -> assertThat(a.counts(true)).isNotEmpty().isEqualTo(b.counts(false)));
        assertThat(a.engine().tables().instances())
                .extracting(Instance::address)
                .containsExactlyInAnyOrder("a.example:80", "b.example:80");
        assertThat(a.self().standby()).isEqualTo(b.self().active());

        double followed = a.count("restore.records");
        b.stop();
        a.awaitRunningWith(4);
        assertThat(a.count("restore.records")).isEqualTo(followed);
        rig.feed(1);
        rig.assertCountedExactlyOnce(a);
    }

    @Test
    void aTaskWithLargeStateStaysUntilItsNewOwnerHasWarmedUpAndThenItsDirectoryGoes() throws IOException {
        Path foreign = Files.createDirectories(rig.stateDir("a").resolve("0_0"));
        App a = rig.start("a", rig.counting(), "acceptable.recovery.lag", 0, "state.cleanup.delay.ms", 0);
        rig.feed(2);
        rig.awaitCounts(rig.sent, a);

        Faults faults = new Faults();
        CompletableFuture<Void> go = new CompletableFuture<>();
        CompletableFuture<Void> warming = faults.at("before ByteStore.write", go::join);
        App b = rig.app("b", rig.counting(), faults.seams(), "acceptable.recovery.lag", 0);
        try {
            b.start();
            assertThat(warming).succeedsWithin(Rig.PATIENCE);
            rig.feed(1);
            rig.awaitCounts(rig.sent, a);
            assertThat(b.self().standby().get("counts")).hasSize(2);
        } finally {
            go.complete(null);
        }
        b.awaitRunningWith(2);
        rig.feed(1);
        rig.assertCountedExactlyOnce(a, b);

        eventually(() -> assertThat(rig.stateDir("a").resolve("stores").toFile().list())
                .containsExactlyInAnyOrderElementsOf(a.active().stream()
                        .map(partition -> "counts-" + partition)
                        .toList()));
        assertThat(foreign).exists();
    }

    @Test
    void aStaticMemberRestartsWithoutARebalance() {
        Object[] first = {"group.instance.id", "first", "session.timeout.ms", 120_000};
        App b = rig.start("b", rig.counting(), "group.instance.id", "second");
        App a = rig.start("a", rig.counting(), first);
        a.awaitRunningWith(2);
        b.awaitRunningWith(2);
        rig.feed(1);
        Set<Integer> tasks = a.active();
        double rebalances = b.count("rebalances");

        a.stop();
        App again = rig.start("a", rig.counting(), first);
        rig.feed(1);
        rig.assertCountedExactlyOnce(again, b);
        assertThat(again.active()).isEqualTo(tasks);
        assertThat(b.count("rebalances")).isEqualTo(rebalances);

        rig.fenced = true;
        App usurper = rig.start("c", rig.counting(), first);
        assertThat(again.failure()).hasMessageContaining("group.instance.id");
        rig.feed(1);
        rig.assertCountedExactlyOnce(usurper, b);
        assertThat(b.engine().tables().instances())
                .extracting(Instance::id)
                .contains(usurper.self().id());
    }

    @Test
    void aHandOverEndsThoughItsStaticOwnerRestartsInTheMiddleOfIt() throws IOException {
        Object[] first = {"group.instance.id", "first"};
        Faults faults = new Faults();
        App a = rig.app("a", rig.counting(), faults.seams(), first).start();
        Path copy = Files.createDirectories(rig.stateDir("again")).resolve("instance");
        Files.copy(rig.stateDir("a").resolve("instance"), copy);
        App again = rig.app("again", rig.counting(), TestHooks.NONE, first);
        App b = rig.app("b", rig.counting(), TestHooks.NONE);
        CompletableFuture<Void> replaced = new CompletableFuture<>();
        CompletableFuture<Void> committing = faults.at("before Writer.begin", () -> {
            replaced.join();
            throw new IllegalStateException("The process dies");
        });
        rig.fenced = true;
        try {
            rig.feed(1);
            assertThat(committing).succeedsWithin(Rig.PATIENCE);
            b.engine().start().onErrorComplete().subscribe();
            eventually(() -> assertThat(b.count("rebalances")).isPositive());
            again.engine().start().onErrorComplete().subscribe();
            eventually(() -> assertThat(again.count("rebalances")).isPositive());
        } finally {
            replaced.complete(null);
        }

        assertThat(a.failure()).hasMessageContaining("dies");
        b.awaitRunningWith(2);
        again.awaitRunningWith(2);
        rig.assertCountedExactlyOnce(again, b);
    }

    @Test
    void aSpareInstanceIdlesUntilItIsNeeded() {
        Rig.BROKER.createTopic(rig.id + "-one", 1);
        Topology.Builder builder = Topology.builder();
        builder.stream(Topic.matching(Pattern.compile(rig.id + "-(one|two)"), Serdes.String(), Serdes.String()))
                .to(strings(rig.out));
        Topology topology = builder.build();
        App a = rig.start("a", topology, "metadata.max.age.ms", 200);
        App spare = rig.start("b", topology, "metadata.max.age.ms", 700);
        spare.awaitRunningWith(0);

        // The two notice the new topic at different times.
        Rig.BROKER.createTopic(rig.id + "-two", 2);
        rig.send(rig.id + "-one", 0, "x", bytes("v"));
        rig.send(rig.id + "-two", 0, "y", bytes("v"));
        rig.send(rig.id + "-two", 1, "z", bytes("v"));
        spare.awaitRunningWith(1);
        a.awaitRunningWith(1);
        eventually(() -> assertThat(rig.output(value -> value.length))
                .isEqualTo(Map.of("x", List.of(1), "y", List.of(1), "z", List.of(1))));
    }

    @Test
    void anUnfinishedRecordGoesToTheNextOwnerAndItsLateAnswerChangesNothing() {
        Map<String, Sinks.One<String>> calls = new ConcurrentHashMap<>();
        List<String> cancelled = new CopyOnWriteArrayList<>();
        AsyncOptions patient = AsyncOptions.defaults().withTimeout(Duration.ofMinutes(5));
        App a = rig.start(
                "a",
                calling(
                        (key, value) -> calls.computeIfAbsent(key, k -> Sinks.one())
                                .asMono()
                                .doOnCancel(() -> cancelled.add(key)),
                        patient));
        for (int partition = 0; partition < 4; partition++) {
            rig.send(rig.in, partition, "p" + partition, bytes("v"));
        }
        eventually(() -> assertThat(calls).hasSize(4));

        rig.start("b", calling((key, value) -> Mono.just("b"), patient)).awaitRunningWith(2);
        eventually(() -> assertThat(cancelled).hasSize(2));
        calls.values().forEach(call -> call.tryEmitValue("a"));

        rig.awaitInputCommitted();
        assertThat(rig.output(value -> new String(value, UTF_8)))
                .hasSize(4)
                .allSatisfy((key, values) -> assertThat(values).containsExactly(cancelled.contains(key) ? "b" : "a"));
        assertThat(a.state()).isEqualTo(State.RUNNING);
    }

    @Test
    void slowCallsAllFinishOnceWhileMembersComeAndGoAndAPausedOneStaysPaused() {
        Topology topology = calling(
                (key, value) -> Mono.just(value).delayElement(Duration.ofMillis(500)),
                AsyncOptions.defaults().withConcurrency(128).withOverlappingKeys());
        Object[] small = {"max.poll.records", 50};
        rig.feed(150);
        App a = rig.start("a", topology, small);
        App paused = rig.app("b", topology, TestHooks.NONE, small);
        paused.engine().setPaused(true);
        paused.start();
        rig.start("c", topology, small).stop();
        a.awaitRunningWith(2);

        eventually(() -> assertThat(paused.state()).isEqualTo(State.PAUSED));
        assertThat(paused.count("records.processed")).isZero();
        paused.engine().setPaused(false);
        rig.awaitInputCommitted();
        assertThat(rig.output(value -> value.length))
                .hasSize(20)
                .allSatisfy((key, values) -> assertThat(values).hasSize(150));
    }
}
