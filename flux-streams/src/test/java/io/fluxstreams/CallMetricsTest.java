package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.record.Topic;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MockClock;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleConfig;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

class CallMetricsTest {
    private static final Topic<String, String> IN = Topic.of("in", Serdes.String(), Serdes.String());

    @Test
    void eachAttemptIsTimedUnderItsOperatorAndOutcome() {
        MockClock clock = new MockClock();
        MeterRegistry meters = new SimpleMeterRegistry(SimpleConfig.DEFAULT, clock);
        Topology.Builder builder = Topology.builder();
        builder.stream(IN)
                .mapAsync(
                        (key, value) -> {
                            clock.add(Duration.ofMillis(40));
                            return switch (value) {
                                case "broken" -> Mono.<String>error(new IllegalStateException());
                                case "slow" -> Mono.<String>error(new TimeoutException());
                                case "empty" -> Mono.<String>empty();
                                default -> Mono.just(value);
                            };
                        },
                        AsyncOptions.defaults().withRetry(Retry.max(1)))
                .named("price");
        try (TestDriver driver = TestDriver.builder(builder.build())
                .settings(settings -> settings.meterRegistry(meters).errorPolicy(ErrorPolicy.skip()))
                .create()) {
            List.of("fine", "broken", "empty", "slow", "fine")
                    .forEach(value -> driver.input(IN).send("k", value));

            Map.of("success", 3, "error", 2, "timeout", 2).forEach((outcome, attempts) -> {
                Timer timer = meters.get("flux.streams.calls")
                        .tags("operator", "price", "outcome", outcome)
                        .timer();
                assertThat(timer.count()).as(outcome).isEqualTo(attempts.longValue());
                assertThat(timer.totalTime(TimeUnit.MILLISECONDS)).isEqualTo(40.0 * attempts);
            });
        }
    }
}
