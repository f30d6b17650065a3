package io.fluxstreams.window;

import io.fluxstreams.KStream;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.WindowedTable;
import io.fluxstreams.record.Topic;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serdes;
import reactor.test.scheduler.VirtualTimeScheduler;

/** A windowed table in the driver, whose updates go to a topic. The input's partition is its value, if that is a digit. */
final class Harness<V> implements AutoCloseable {
    static final Topic<String, String> IN = Topic.of("in", Serdes.String(), Serdes.String())
            .withPartitioner(
                    (key, value, partitions) -> value != null && value.matches("\\d") ? Integer.parseInt(value) : 0);
    static final Topic<Windowed<String>, String> OUT =
            Topic.of("out", WindowedSerdes.session(Serdes.String()), Serdes.String());

    final VirtualTimeScheduler wall = VirtualTimeScheduler.create();
    final TestDriver driver;
    final WindowedTable<String, V> table;
    private final MeterRegistry meters = new SimpleMeterRegistry();

    /** Settings come in pairs. */
    Harness(int partitions, Function<KStream<String, String>, WindowedTable<String, V>> aggregate, Object... settings) {
        Topology.Builder builder = Topology.builder();
        table = aggregate.apply(builder.stream(IN));
        table.toStream()
                .mapValues((key, value) -> value == null ? null : value.toString())
                .to(OUT);
        driver = TestDriver.builder(builder.build())
                .partitions(partitions)
                .scheduler(wall)
                .settings(all -> {
                    for (int i = 0; i < settings.length; i += 2) {
                        all.set((String) settings[i], settings[i + 1]);
                    }
                    return all.meterRegistry(meters);
                })
                .create();
    }

    static Harness<Long> counting(Windows windows, Object... settings) {
        return new Harness<>(1, in -> in.groupByKey().windowedBy(windows).count("t"), settings);
    }

    static String label(Windowed<String> key, Object value) {
        return WindowParityTest.label(
                        key.key(), key.window().start(), key.window().end()) + "=" + value;
    }

    Harness<V> send(String key, long... timestamps) {
        for (long timestamp : timestamps) {
            driver.input(IN).send(key, "v", timestamp);
        }
        return this;
    }

    void sendTo(int partition, String key, long timestamp) {
        driver.input(IN).send(key, String.valueOf(partition), timestamp);
    }

    void pass(long millis) {
        wall.advanceTimeBy(Duration.ofMillis(millis));
    }

    List<String> results() {
        return written(OUT);
    }

    List<String> written(Topic<Windowed<String>, ?> topic) {
        return driver.records(topic).stream()
                .map(record -> label(record.key(), record.value()))
                .toList();
    }

    List<String> rows() {
        return driver.view(table)
                .scan()
                .map(row -> label(row.key(), row.value()))
                .collectList()
                .block();
    }

    long dropped(String reason) {
        return (long) meters.find("flux.streams.records.dropped").tag("reason", reason).counters().stream()
                .mapToDouble(Counter::count)
                .sum();
    }

    @Override
    public void close() {
        driver.close();
    }
}
