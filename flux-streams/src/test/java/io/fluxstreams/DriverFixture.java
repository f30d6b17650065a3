package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.record.Topic;
import io.fluxstreams.view.Row;
import io.micrometer.core.instrument.Counter;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import reactor.test.scheduler.VirtualTimeScheduler;

/** What most tests of the DSL share: a builder, topics of strings, and a driver on a virtual clock. */
abstract class DriverFixture {
    static final Serde<String> STRINGS = Serdes.String();
    static final Topic<String, String> IN = topic("in");
    static final Topic<String, String> OUT = topic("out");
    static final Topic<String, String> DEAD = topic("dead");
    static final Duration PATIENCE = Duration.ofSeconds(60);

    final Topology.Builder builder = Topology.builder();
    final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
    TestDriver driver;

    @AfterEach
    void closeDriver() {
        if (driver != null) {
            driver.close();
        }
    }

    static Topic<String, String> topic(String name) {
        return Topic.of(name, STRINGS, STRINGS);
    }

    /** Starts the driver, and gives its input topic. */
    TestInput<String, String> start() {
        return start(UnaryOperator.identity());
    }

    TestInput<String, String> start(UnaryOperator<TestDriver.Builder> options) {
        driver = options.apply(TestDriver.builder(builder.build()).scheduler(clock))
                .create();
        return driver.input(IN);
    }

    TestInput<String, String> startWithDeadLetters() {
        return start(options -> options.settings(settings -> settings.errorPolicy(ErrorPolicy.deadLetter("dead"))));
    }

    /** Lets the topology find the records that the action sends all at once, as it does a backlog. */
    void backlog(Runnable sends) {
        driver.app().pause();
        sends.run();
        driver.app().resume();
    }

    void advance(long millis) {
        clock.advanceTimeBy(Duration.ofMillis(millis));
    }

    /** The output topic's records so far, as {@code key=value}. */
    List<String> out() {
        return pairs(OUT);
    }

    List<String> pairs(Topic<?, ?> topic) {
        return driver.records(topic).stream()
                .map(record -> record.key() + "=" + record.value())
                .toList();
    }

    <K, V> Map<K, V> rows(Viewable<K, V> table) {
        return driver.view(table).scan().collectMap(Row::key, Row::value).block(PATIENCE);
    }

    long dropped(String reason) {
        Counter counter = driver.app()
                .meterRegistry()
                .find("flux.streams.records.dropped")
                .tag("reason", reason)
                .counter();
        return counter == null ? 0 : (long) counter.count();
    }

    /** The headers of the only dead letter, without their common prefix. */
    Map<String, String> deadLetter() {
        assertThat(driver.records(DEAD)).hasSize(1);
        Map<String, String> headers = new HashMap<>();
        driver.records(DEAD)
                .get(0)
                .headers()
                .forEach(header ->
                        headers.put(header.key().replace("flux.error.", ""), new String(header.value(), UTF_8)));
        return headers;
    }

    static Headers header(String name, String value) {
        return new RecordHeaders().add(name, value.getBytes(UTF_8));
    }

    /** The value, unless it is "bad". */
    static String refuseBad(String value) {
        if ("bad".equals(value)) {
            throw new IllegalStateException("refused");
        }
        return value;
    }
}
