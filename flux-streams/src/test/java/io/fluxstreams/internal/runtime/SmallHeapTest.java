package io.fluxstreams.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.RecordFailedException;
import io.fluxstreams.processor.Store;
import io.fluxstreams.record.Topic;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Input that would fill a heap of 256 MiB, given to a JVM that has no more. */
class SmallHeapTest {
    private static final Topic<String, String> IN = Rig.strings("in");
    private static final int LARGE_RECORDS = Integer.getInteger("large.records", 4_000);

    @TempDir
    Path directory;

    @Test
    void largeRecordsThatCompressWellAreAllProcessed() throws Exception {
        try (Rig rig = new Rig(directory, 4);
                var producer =
                        rig.producer(Map.of("compression.type", "zstd", "batch.size", 1_000_000, "linger.ms", 50))) {
            for (int i = 0; i < LARGE_RECORDS; i++) {
                byte[] value = new byte[100_000];
                ByteBuffer.wrap(value).putInt(i / 4);
                var unused = producer.send(new ProducerRecord<>(rig.in, i % 4, Rig.bytes("p" + i % 4), value));
            }
            producer.flush();

            assertThat(run("large", rig.id, Rig.BROKER.bootstrapServers(), directory.toString(), "" + LARGE_RECORDS))
                    .contains("All in order");
        }
    }

    @Test
    void aStepThatCannotFitIsRefusedByName() throws Exception {
        assertThat(run("steps"))
                .contains("The record at topic in, partition 0, offset 1 made flatMapValues#2 produce over")
                .containsPattern("The record at topic in, partition 0, offset 0 made \\w+ 'filler' produce over")
                .contains("ProcessorContext.sweeper")
                .doesNotContain("OutOfMemoryError");
    }

    @Test
    void runningOutOfMemoryIsCalledThatAndIsNotSkipped() {
        Topology.Builder builder = Topology.builder();
        try (Rig rig = new Rig(directory, 1)) {
            builder.stream(Rig.strings(rig.in)).foreach((key, value) -> {
                throw new IllegalStateException("Could not parse", new OutOfMemoryError("Java heap space"));
            });
            rig.feed(1);

            assertThat(rig.app("a", builder.build(), TestHooks.NONE, "error.policy", "skip")
                            .failure())
                    .hasMessageContainingAll("ran out of memory (Java heap space)", "buffer.max.bytes");
        }
    }

    private String run(String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Child.class.getName()));
        command.addAll(List.of(arguments));
        Path log = directory.resolve("child.log");
        Process child = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            child.waitFor(3, TimeUnit.MINUTES);
            return Files.readString(log);
        } finally {
            child.destroyForcibly();
        }
    }

    public static final class Child {
        private Child() {}

        public static void main(String[] arguments) throws InterruptedException {
            if (arguments[0].equals("large")) {
                readLargeRecords(arguments[1], arguments[2], Path.of(arguments[3]), Integer.parseInt(arguments[4]));
            } else {
                takeLargeSteps();
            }
            System.exit(0);
        }

        private static void readLargeRecords(String id, String servers, Path directory, int count)
                throws InterruptedException {
            Map<String, Integer> seen = new ConcurrentHashMap<>();
            CountDownLatch left = new CountDownLatch(count);
            Topology.Builder builder = Topology.builder();
            builder.stream(Topic.of(id + "-in", Serdes.String(), Serdes.ByteArray()))
                    .foreach((key, value) -> {
                        assertThat(ByteBuffer.wrap(value).getInt()).isEqualTo(seen.merge(key, 1, Integer::sum) - 1);
                        left.countDown();
                    });
            FluxStreams app = FluxStreams.create(
                    builder.build(),
                    Settings.builder(id, servers).stateDir(directory).build());
            app.terminated().subscribe(null, failure -> {
                failure.printStackTrace();
                System.exit(1);
            });
            app.start().block();
            left.await();
            app.stop().block();
            System.out.println("All in order");
        }

        private static void takeLargeSteps() {
            Topology.Builder expanding = Topology.builder();
            expanding.stream(IN)
                    .filter((key, value) -> true)
                    .<String>flatMapValues((key, value) -> () -> IntStream.range(0, Integer.parseInt(value))
                            .mapToObj(Integer::toString)
                            .iterator())
                    .mapValues((key, value) -> value + "!")
                    .to(Rig.strings("out"));
            send(expanding, "10", "2000000");

            Store<String, String> rows = Store.of("rows", Serdes.String(), Serdes.String());
            Topology.Builder filling = Topology.builder();
            filling.stream(IN)
                    .<String, String>process(
                            "filler",
                            () -> (record, context) -> IntStream.range(0, 10_000_000)
                                    .forEach(i -> context.store(rows).put("k" + i, "v")),
                            rows);
            send(filling, "go");
        }

        private static void send(Topology.Builder builder, String... values) {
            try (TestDriver driver = TestDriver.create(builder.build())) {
                Stream.of(values).forEach(value -> driver.input(IN).send("k", value));
            } catch (RecordFailedException refusal) {
                System.out.println(refusal.getMessage());
            }
        }
    }
}
