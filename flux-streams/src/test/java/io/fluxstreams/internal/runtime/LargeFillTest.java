package io.fluxstreams.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.process.Jvm;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.TableUnavailableException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.util.retry.Retry;

/** Fills a table from its topic, and a sum from that table, in a small heap. {@code -Dfill.rows=n} runs it. */
@EnabledIfSystemProperty(named = "fill.rows", matches = "[0-9]+")
@Tag("slow")
class LargeFillTest {
    private static final long ROWS = Long.getLong("fill.rows", 0);

    @TempDir
    private Path directory;

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void aFillNeedsNoMoreHeapForMoreRows() throws InterruptedException {
        try (Rig rig = new Rig(directory, 2)) {
            Topology.Builder first = Topology.builder();
            first.stream(Instance.input(rig.id)).foreach((account, balance) -> {});
            Rig.App reader = rig.start("first", first.build());
            try (KafkaProducer<byte[], byte[]> producer = rig.producer(
                    Map.of("batch.size", 1 << 18, "linger.ms", 50, "max.in.flight.requests.per.connection", 1))) {
                for (long row = 0; row < ROWS; row++) {
                    var unused =
                            producer.send(new ProducerRecord<>(rig.in, Rig.bytes("account-" + row), Rig.bytes(row)));
                    // The rig's patience is not enough for all the rows at once.
                    if (row % 1_000_000 == 999_999) {
                        producer.flush();
                        rig.awaitInputCommitted();
                    }
                }
            }
            rig.awaitInputCommitted();
            reader.stop();

            List<String> lines = new CopyOnWriteArrayList<>();
            Consumer<String> print = line -> {
                lines.add(line);
                System.out.println(line);
            };
            try (Jvm filler = Jvm.start(
                    List.of("-Xmx128m", "-XX:+UseSerialGC", "-XX:+ExitOnOutOfMemoryError"),
                    Instance.class,
                    List.of(
                            rig.id,
                            Rig.BROKER.bootstrapServers(),
                            directory.resolve("second").toString()),
                    print,
                    print)) {
                assertThat(filler.awaitExit(Duration.ofHours(1))).isZero();
            }
            assertThat(lines).contains("sum " + ROWS * (ROWS - 1) / 2);
        }
    }

    static final class Instance {
        public static void main(String[] args) {
            new Thread(() -> {
                        Jvm.awaitRelease();
                        Runtime.getRuntime().halt(1);
                    })
                    .start();
            Topology.Builder builder = Topology.builder();
            builder.table("balances", input(args[0]))
                    .groupBy((account, balance) -> "group-" + balance % 1_000, Serdes.String())
                    .reduce("totals", Long::sum, (a, b) -> a - b);
            FluxStreams app = FluxStreams.create(
                    builder.build(),
                    Settings.builder(args[0], args[1])
                            .stateDir(Path.of(args[2]))
                            .build());
            AtomicLong heap = new AtomicLong();
            Flux.interval(Duration.ofSeconds(1))
                    .subscribe(tick -> heap.accumulateAndGet(heapAfterFullCollection(), Math::max));
            long start = System.nanoTime();
            app.terminated().subscribe(null, failure -> System.exit(1));
            app.start().block();
            Long sum = app.<String, Long>view("totals")
                    .scan()
                    .map(Row::value)
                    .reduce(0L, Long::sum)
                    .retryWhen(Retry.fixedDelay(Long.MAX_VALUE, Duration.ofMillis(200))
                            .filter(TableUnavailableException.class::isInstance))
                    .block();
            System.out.println(
                    "whole after " + Duration.ofNanos(System.nanoTime() - start).toSeconds() + " s, with "
                            + ProcessHandle.current()
                                    .info()
                                    .totalCpuDuration()
                                    .orElse(Duration.ZERO)
                                    .toSeconds() + " s of CPU");
            System.out.println("at most " + (heap.get() >> 20) + " MiB of heap after a full collection");
            System.out.println("sum " + sum);
            app.stop().block();
            System.exit(0);
        }

        private static long heapAfterFullCollection() {
            return ManagementFactory.getMemoryPoolMXBeans().stream()
                    .filter(pool -> pool.getName().equals("Tenured Gen"))
                    .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                    .sum();
        }

        private static Topic<String, Long> input(String id) {
            return Topic.of(id + "-in", Serdes.String(), Serdes.Long());
        }
    }
}
