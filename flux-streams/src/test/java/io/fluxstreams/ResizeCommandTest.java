package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.record.KeyPartitioner;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Row;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ResizeCommandTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final String ID = "resize-command";
    private static final int KEYS = 30;
    private static final Topic<String, String> INPUT = Topic.of(ID + "-in", Serdes.String(), Serdes.String());

    private final String servers = LocalBroker.shared().bootstrapServers();
    private final List<String> printed = new ArrayList<>();

    @TempDir
    private Path directory;

    private static final class Killed extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    static Topology declared() {
        return counting(INPUT.partitionedBy(KeyPartitioner.LIBRDKAFKA));
    }

    static Topology undeclared() {
        return counting(INPUT);
    }

    private static Topology counting(Topic<String, String> input) {
        Topology.Builder builder = Topology.builder();
        builder.stream(input).groupByKey().count("counts");
        return builder.build();
    }

    @Test
    void itRefusesWhatItCannotMoveAndFinishesHoweverOftenItIsKilled() throws Exception {
        LocalBroker.shared().createTopic(INPUT.name(), 2);
        send(2);
        assertThat(countUpTo(1, () -> assertThat(resize("declared", line -> {})).isEqualTo(1)))
                .hasSize(KEYS);
        assertThat(printed.toString()).contains("Stop every instance");

        assertThat(resize("undeclared", line -> {}, "--dry-run")).isEqualTo(1);
        assertThat(printed.toString()).contains("Store 'counts' cannot be moved", "another partitioner");

        send(2);
        assertThat(resize("declared", line -> {})).isEqualTo(1);
        assertThat(printed.toString()).contains(INPUT.name() + " has unread records");
        countUpTo(2, () -> {});

        assertThat(resize("declared", line -> {}, "--dry-run")).isZero();
        assertThat(printed.toString())
                .contains("move store counts from 2 to 5 partitions", "grow topic " + INPUT.name(), "dry run");
        assertThat(refusals()).isEmpty();

        // Each run is killed after the first step that no earlier one has reached.
        Set<String> steps = new HashSet<>();
        List<String> states = new ArrayList<>();
        for (boolean killed = true; killed; ) {
            try {
                int status = resize("declared", step -> {
                    if (!step.contains("nothing to move") && steps.add(step)) {
                        throw new Killed();
                    }
                });
                assertThat(status).as("%s", printed).isZero();
                killed = false;
            } catch (Killed e) {
                String refusals = refusals();
                states.add(refusals.isEmpty() ? "starts" : refusals.contains("cut short") ? "resizing" : "grown");
            }
        }
        assertThat(states).containsExactly("starts", "grown", "resizing", "resizing", "resizing", "resizing", "starts");

        send(5);
        assertThat(countUpTo(3, () -> {})).hasSize(KEYS);
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", servers))) {
            assertThat(admin.listTopics().names().get())
                    .filteredOn(topic -> topic.startsWith(ID))
                    .containsExactlyInAnyOrder(INPUT.name(), ID + "-counts-changelog", ID + "-flux-manifest");
        }

        assertThat(drop()).isEqualTo(2);
        assertThat(drop("--table=other")).isEqualTo(1);
        assertThat(drop("--table=counts", "--dry-run")).isZero();
        assertThat(drop("--table=counts")).isZero();
        assertThat(printed).containsExactly("delete topic " + ID + "-counts-changelog", "The tables are dropped.");
        assertThat(drop("--table=counts")).isZero();
        assertThat(printed).containsExactly("There is nothing to drop.");
    }

    private int drop(String... more) {
        List<String> args = new ArrayList<>(List.of(
                "--application-id=" + ID,
                "--bootstrap-servers=" + servers,
                "--topology=" + ResizeCommandTest.class.getName() + "#declared"));
        args.addAll(List.of(more));
        PrintStream out = printer(line -> {});
        return DropCommand.run(args, out, out);
    }

    private String refusals() {
        return String.join(
                "\n", DeploymentCheck.of(declared(), settings()).block().refusals());
    }

    private List<Long> countUpTo(long count, Runnable whileRunning) {
        FluxStreams app = FluxStreams.create(declared(), settings());
        try {
            app.start().block(PATIENCE);
            List<Long> counts = await().atMost(PATIENCE)
                    .until(
                            () -> app.<String, Long>view("counts")
                                    .scan()
                                    .map(Row::value)
                                    .collectList()
                                    .block(),
                            all -> all.size() >= KEYS && all.stream().allMatch(value -> value == count));
            whileRunning.run();
            return counts;
        } finally {
            app.stop().block(PATIENCE);
        }
    }

    private int resize(String topology, Consumer<String> onLine, String... more) {
        List<String> args = new ArrayList<>(List.of(
                "--application-id=" + ID,
                "--bootstrap-servers=" + servers,
                "--topology=" + ResizeCommandTest.class.getName() + "#" + topology,
                "--partitions=" + INPUT.name() + "=5"));
        args.addAll(List.of(more));
        PrintStream out = printer(onLine);
        return ResizeCommand.run(args, out, out);
    }

    private PrintStream printer(Consumer<String> onLine) {
        printed.clear();
        return new PrintStream(OutputStream.nullOutputStream(), true, UTF_8) {
            @Override
            public void println(String line) {
                printed.add(line);
                onLine.accept(line);
            }
        };
    }

    private void send(int partitions) {
        try (KafkaProducer<String, String> producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", servers), new StringSerializer(), new StringSerializer())) {
            for (int i = 0; i < KEYS; i++) {
                String key = "k" + i;
                int partition = KeyPartitioner.LIBRDKAFKA.partition(key.getBytes(UTF_8), partitions);
                assertThat(producer.send(new ProducerRecord<>(INPUT.name(), partition, key, "v")))
                        .succeedsWithin(PATIENCE);
            }
        }
    }

    private Settings settings() {
        return Settings.builder(ID, servers).stateDir(directory).build();
    }
}
