package io.fluxstreams.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.RecordFailedException;
import io.fluxstreams.processor.Store;
import io.fluxstreams.record.Topic;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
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
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Input that would fill a heap of 256 MiB, given to a JVM that has no more. */
@Tag("slow")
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

    /** The task of one partition starts only when the other has written everything to the repartition topic. */
    @Test
    void aBacklogLargerThanTheHeapIsMergedInOrder() throws Exception {
        try (Rig rig = new Rig(directory, 2);
                var producer = rig.producer(Map.of("batch.size", 1_000_000, "linger.ms", 50))) {
            Rig.BROKER.createTopic(rig.id + "-table", 1);
            for (int i = 0; i < LARGE_RECORDS; i++) {
                byte[] value = new byte[100_000];
                ByteBuffer.wrap(value).putInt(i);
                var unused = producer.send(new ProducerRecord<>(rig.in, i % 2, (long) i, Rig.bytes("k"), value));
            }
            producer.flush();

            assertThat(run("merge", rig.id, Rig.BROKER.bootstrapServers(), directory.toString(), "" + LARGE_RECORDS))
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
            if (arguments[0].equals("steps")) {
                takeLargeSteps();
            } else {
                CountDownLatch left = new CountDownLatch(Integer.parseInt(arguments[4]));
                Topic<String, byte[]> in = Topic.of(arguments[1] + "-in", Serdes.String(), Serdes.ByteArray());
                run(
                        arguments[0].equals("large") ? reading(in, left) : merging(in, arguments[1] + "-table", left),
                        Settings.builder(arguments[1], arguments[2])
                                .stateDir(Path.of(arguments[3]))
                                .build(),
                        left);
            }
            System.exit(0);
        }

        private static Topology reading(Topic<String, byte[]> in, CountDownLatch left) {
            Map<String, Integer> seen = new ConcurrentHashMap<>();
            Topology.Builder builder = Topology.builder();
            builder.stream(in).foreach((key, value) -> {
                assertThat(number(value)).isEqualTo(seen.merge(key, 1, Integer::sum) - 1);
                left.countDown();
            });
            return builder.build();
        }

        private static Topology merging(Topic<String, byte[]> in, String table, CountDownLatch left) {
            long count = left.getCount();
            Sinks.Empty<Void> evensWritten = Sinks.empty();
            Topology.Builder builder = Topology.builder();
            builder.stream(in)
                    .mapAsync(
                            (key, value) -> {
                                if (number(value) == count - 2) {
                                    evensWritten.tryEmitEmpty();
                                }
                                return number(value) == 1
                                        ? evensWritten.asMono().thenReturn(value)
                                        : Mono.just(value);
                            },
                            AsyncOptions.defaults().withTimeout(Duration.ofMinutes(3)))
                    .withValueSerde(Serdes.ByteArray())
                    .selectKey((key, value) -> "all", Serdes.String())
                    .leftJoin(builder.table("table", Rig.strings(table)), (value, none) -> number(value))
                    .foreach((key, number) -> {
                        assertThat(number).isEqualTo(count - left.getCount());
                        left.countDown();
                    });
            return builder.build();
        }

        private static int number(byte[] value) {
            return ByteBuffer.wrap(value).getInt();
        }

        private static void run(Topology topology, Settings settings, CountDownLatch left) throws InterruptedException {
            FluxStreams app = FluxStreams.create(topology, settings);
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
