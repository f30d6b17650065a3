package io.fluxstreams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.SenderContext;
import java.util.List;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

/** Tracing changes no result. */
class HarmlessTracingTest {
    private static final Topic<String, String> IN = Topic.of("in", Serdes.String(), Serdes.String());
    private static final Topic<String, String> OUT = Topic.of("out", Serdes.String(), Serdes.String());
    private static final String PARENT = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";

    /** Writes the header of a send, and throws at one step of every observation. */
    private record Handler(String failingStep) implements ObservationHandler<Observation.Context> {
        @Override
        public boolean supportsContext(Observation.Context context) {
            step("supports");
            return true;
        }

        @Override
        public void onStart(Observation.Context context) {
            step("start");
            if (context instanceof SenderContext<?> sender) {
                sender.getSetter().set(null, "traceparent", PARENT);
            }
        }

        @Override
        public void onScopeOpened(Observation.Context context) {
            step("open");
        }

        @Override
        public void onError(Observation.Context context) {
            step("error");
        }

        @Override
        public void onScopeClosed(Observation.Context context) {
            step("close");
        }

        @Override
        public void onStop(Observation.Context context) {
            step("stop");
        }

        private void step(String name) {
            if (name.equals(failingStep)) {
                throw new IllegalStateException("The handler fails at " + name);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"supports", "start", "open", "error", "close", "stop"})
    void aHandlerThatThrowsLosesNoRecordAndLeavesNoScope(String step) {
        ObservationRegistry registry = registry(step);
        Topology.Builder builder = Topology.builder();
        builder.stream(IN)
                .repartition("again", 1)
                .mapAsync((key, value) ->
                        value.equals("broken") ? Mono.<String>error(new IllegalStateException()) : Mono.just(value))
                .to(OUT);
        try (TestDriver driver = TestDriver.builder(builder.build())
                .settings(settings -> settings.observationRegistry(registry).errorPolicy(ErrorPolicy.skip()))
                .create()) {
            for (String value : List.of("first", "broken", "last")) {
                driver.input(IN)
                        .send(StreamRecord.of("k", value, 1)
                                .withHeaders(new RecordHeaders().add("traceparent", PARENT.getBytes(UTF_8))));
            }

            assertThat(driver.records(OUT)).map(StreamRecord::value).containsExactly("first", "last");
            assertThat(registry.getCurrentObservation()).isNull();
        }
    }

    @Test
    void aSentRecordThatWouldBeTooLargeWithTheHeaderGoesWithout() {
        ObservationRegistry registry = registry("none");
        Topology.Builder builder = Topology.builder();
        builder.stream(IN).to(OUT);
        try (TestDriver driver = TestDriver.builder(builder.build())
                .settings(settings -> settings.observationRegistry(registry).set("producer.max.request.size", 1256))
                .create()) {
            Observation request = Observation.start("request", registry);
            for (String value : List.of("small", "v".repeat(990))) {
                driver.app()
                        .send(IN, "k", value)
                        .contextWrite(context -> context.put("micrometer.observation", request))
                        .block();
            }
            request.stop();

            assertThat(driver.records(OUT)).map(StreamRecord::hasHeaders).containsExactly(true, false);
        }
    }

    private static ObservationRegistry registry(String failingStep) {
        ObservationRegistry registry = ObservationRegistry.create();
        registry.observationConfig().observationHandler(new Handler(failingStep));
        return registry;
    }
}
