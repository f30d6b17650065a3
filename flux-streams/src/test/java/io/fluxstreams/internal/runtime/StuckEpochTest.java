package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.PATIENCE;
import static io.fluxstreams.internal.runtime.Rig.eventually;
import static io.fluxstreams.internal.runtime.Rig.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.Topology;
import io.fluxstreams.broker.BrokerOptions;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.internal.kafka.RetriableWriteException;
import io.fluxstreams.internal.runtime.Rig.App;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The brokers will not take one task's epoch. The log must say why, and the other tasks must go on. */
@Tag("slow")
class StuckEpochTest {
    @TempDir
    Path directory;

    private final PrintStream stderr = System.err;
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();

    @BeforeEach
    void captureLog() {
        System.setErr(new PrintStream(log, true, UTF_8));
    }

    @AfterEach
    void releaseLog() {
        System.setErr(stderr);
        stderr.print(log.toString(UTF_8));
    }

    private void awaitLog(String text) {
        eventually(() -> assertThat(log.toString(UTF_8)).contains(text));
    }

    private static Map<String, List<String>> output(Rig rig) {
        return rig.output(value -> new String(value, UTF_8).trim());
    }

    /** Sends each record to the topic that its key names. */
    private static Topology routing(Rig rig) {
        Topology.Builder builder = Topology.builder();
        builder.stream(Rig.strings(rig.in)).to(record -> Rig.strings(record.key()));
        return builder.build();
    }

    @Test
    void underAProducerQuotaEpochsShrinkUntilTheyCommit() {
        try (Rig rig = new Rig(directory, 1)) {
            rig.setProducerQuota(200_000.0);
            List<String> values =
                    IntStream.range(0, 5000).mapToObj(Integer::toString).toList();
            try (var producer = rig.producer(Map.of())) {
                for (String value : values) {
                    var unused = producer.send(
                            new ProducerRecord<>(rig.in, Rig.bytes(rig.out), Rig.bytes(value + " ".repeat(1000))));
                }
            }
            // The long interval makes the first epoch a full one, however slow the machine is.
            App app = rig.start("a", routing(rig), "commit.interval.ms", 3_600_000, "transaction.timeout.ms", 3000);

            awaitLog("the brokers are throttling the producer");
            eventually(() -> assertThat(rig.committed().get(0)).isPositive());
            assertThat(app.count("task.recoveries")).isPositive();

            rig.setProducerQuota(null);
            rig.awaitInputCommitted();
            assertThat(output(rig)).isEqualTo(Map.of(rig.out, values));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"skip", "fail"})
    void aRecordRoutedToADeletedTopicMeetsTheErrorPolicy(String policy) {
        try (Rig rig = new Rig(directory, 1)) {
            String doomed = rig.id + "-doomed";
            Rig.BROKER.createTopic(doomed, 1);
            App app = rig.start("a", routing(rig), "error.policy", policy);
            rig.send(rig.in, 0, doomed, Rig.bytes("1"));
            rig.awaitInputCommitted();
            get(rig.admin.deleteTopics(List.of(doomed)).all());
            eventually(() -> assertThat(get(rig.admin.listTopics().names())).doesNotContain(doomed));

            rig.send(rig.in, 0, doomed, Rig.bytes("2"));
            rig.send(rig.in, 0, rig.out, Rig.bytes("3"));

            if (policy.equals("fail")) {
                assertThat(app.failure()).hasMessageContainingAll("offset 1", "Topic " + doomed + " does not exist");
                assertThat(rig.committed()).containsEntry(0, 1L);
            } else {
                rig.awaitInputCommitted();
                assertThat(output(rig)).isEqualTo(Map.of(rig.out, List.of("3")));
                assertThat(app.count("records.dropped")).isEqualTo(1);
            }
        }
    }

    @Test
    void anUnavailablePartitionHoldsUpOnlyTheTaskThatWritesToIt() {
        List<Integer> ports = LocalBroker.freePorts(6);
        IntFunction<LocalBroker> startNode = node -> LocalBroker.start(
                directory.resolve("node" + node),
                BrokerOptions.clusterNode(node, ports.subList(0, 3), ports.subList(3, 6)));
        List<LocalBroker> nodes = new ArrayList<>(Flux.range(0, 3)
                .flatMapSequential(
                        node -> Mono.fromSupplier(() -> startNode.apply(node)).subscribeOn(Schedulers.boundedElastic()))
                .collectList()
                .block(PATIENCE));
        try (Rig rig = new Rig(nodes.get(0), directory, 3)) {
            String oneReplica = rig.id + "-one";
            String twoReplicas = rig.id + "-two";
            get(rig.admin
                    .createTopics(List.of(
                            new NewTopic(oneReplica, Map.of(0, List.of(2))),
                            new NewTopic(twoReplicas, Map.of(0, List.of(0, 2)))))
                    .all());
            Faults faults = new Faults();
            App app = rig.app("a", routing(rig), faults.seams()).start();

            // The node stops in the middle of a transaction that has written to both topics, and is then aborted.
            CompletableFuture<Void> sent = new CompletableFuture<>();
            CompletableFuture<Void> held = faults.at("before Writer.commit", sent::join);
            rig.send(rig.in, 0, rig.out, Rig.bytes("a"));
            assertThat(held).succeedsWithin(PATIENCE);
            rig.send(rig.in, 1, oneReplica, Rig.bytes("1"));
            rig.send(rig.in, 2, twoReplicas, Rig.bytes("2"));
            eventually(() -> assertThat(app.count("records.processed")).isEqualTo(3));
            var unused = faults.at("after Writer.write", () -> {
                nodes.get(2).close();
                throw new RetriableWriteException(RetriableWriteException.Kind.BROKEN, null);
            });
            sent.complete(null);
            awaitLog("Task 0_1 cannot commit: partition 0 of topic " + oneReplica + " has no leader");
            awaitLog("Task 0_2 cannot commit: partition 0 of topic " + twoReplicas + " has fewer replicas in sync");

            List<String> values = List.of("a", "b", "c", "d", "e");
            Double retries = null;
            for (String value : values.subList(1, values.size())) {
                rig.send(rig.in, 0, rig.out, Rig.bytes(value));
                eventually(() -> assertThat(rig.committed()).containsEntry(0, values.indexOf(value) + 1L));
                retries = retries == null ? app.count("commit.retries") : retries;
            }
            assertThat(app.count("commit.retries")).as("doomed attempts").isEqualTo(retries);
            assertThat(output(rig)).isEqualTo(Map.of(rig.out, values));

            // The stuck tasks are not waited for, and the next run must still know which aborts were missed.
            app.stop();
            assertThat(log.toString(UTF_8))
                    .contains("Task 0_1 cannot commit now", "Task 0_2 cannot commit now")
                    .doesNotContain("could not commit in time");
            nodes.set(2, startNode.apply(2));
            App next = rig.app("a", routing(rig), faults.seams(), "transaction.timeout.ms", 60_000)
                    .start();
            rig.awaitInputCommitted();
            Map.of(twoReplicas, List.of("2"), oneReplica, List.of("1"))
                    .forEach((topic, expected) -> assertThat(rig.output(topic, value -> new String(value, UTF_8)))
                            .isEqualTo(Map.of(topic, expected)));

            // A transaction that meets an outage rides it out, since an abort would not reach the partition.
            Path missedAborts = directory.resolve("a").resolve(rig.id).resolve("missed-aborts");
            eventually(() -> assertThat(missedAborts).doesNotExist());
            CompletableFuture<Void> stopped = new CompletableFuture<>();
            unused = faults.at("before Writer.write", () -> {
                nodes.get(2).close();
                stopped.complete(null);
            });
            double before = next.count("commit.retries");
            rig.send(rig.in, 1, oneReplica, Rig.bytes("3"));
            assertThat(stopped).succeedsWithin(PATIENCE);
            await().during(Duration.ofSeconds(2)).until(() -> next.count("commit.retries") == before);
            nodes.set(2, startNode.apply(2));
            rig.awaitInputCommitted();
            assertThat(next.count("commit.retries")).isEqualTo(before);
            assertThat(rig.output(oneReplica, value -> new String(value, UTF_8)))
                    .isEqualTo(Map.of(oneReplica, List.of("1", "3")));
        } finally {
            Flux.fromIterable(nodes)
                    .flatMap(node -> Mono.fromRunnable(node::close).subscribeOn(Schedulers.boundedElastic()))
                    .blockLast();
        }
    }
}
