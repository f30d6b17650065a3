package io.fluxstreams.spring;

import static io.fluxstreams.spring.Web.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.fluxstreams.FluxStreams;
import io.fluxstreams.KStream;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SpanProcessor;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.retry.Retry;

/** OpenTelemetry as Spring Boot sets it up, with its spans kept in memory. */
@Tag("slow")
class TracingTest {
    private static final Logger LOG = LoggerFactory.getLogger(TracingTest.class);
    private static final Topic<String, String> ORDERS = Topic.of("traced-orders", Serdes.String(), Serdes.String());
    private static final Topic<String, String> PRICED = Topic.of("traced-priced", Serdes.String(), Serdes.String());
    private static final String TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
    private static final String OTHER_TRACE = "0af7651916cd43dd8448eb211c80319c";
    private static final String CALLER = "00f067aa0ba902b7";

    private static final InMemorySpanExporter SPANS = InMemorySpanExporter.create();
    private static final Map<String, String> LOGGED_TRACES = new ConcurrentHashMap<>();
    private static final AppenderBase<ILoggingEvent> APPENDER = new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
            LOGGED_TRACES.put(
                    event.getFormattedMessage(), event.getMDCPropertyMap().getOrDefault("traceId", "none"));
        }
    };

    @TempDir
    static Path stateDir;

    private static ConfigurableApplicationContext service;

    @EnableAutoConfiguration
    @RestController
    static class Pricing {
        @Autowired
        ObjectProvider<FluxStreams> app;

        @Bean
        SpanProcessor inMemory() {
            return SimpleSpanProcessor.create(SPANS);
        }

        @Bean
        Topology topology(WebClient.Builder clients, Environment environment) {
            WebClient prices = clients.build();
            Function<String, String> url = product ->
                    "http://127.0.0.1:" + environment.getProperty("local.server.port") + "/prices/" + product;
            Topology.Builder builder = Topology.builder();
            builder.stream(ORDERS)
                    .peek((id, product) -> LOG.info("Received {}", id))
                    .selectKey((id, product) -> product, Serdes.String())
                    .repartition("by-product")
                    .mapAsync((product, order) -> {
                        LOG.info("Pricing {}", product);
                        return prices.get().uri(url.apply(product)).retrieve().bodyToMono(String.class);
                    })
                    .named("price")
                    .peek((product, price) -> LOG.info("Priced {}", product))
                    .to(PRICED);
            return builder.build();
        }

        @PostMapping("/orders/{product}")
        Mono<Receipt> order(@PathVariable String product) {
            return app.getObject().send(ORDERS, "order of " + product, product);
        }

        /** The price is the header that the call came with, so that the output shows it. */
        @GetMapping("/prices/{product}")
        String price(@RequestHeader(name = "traceparent", defaultValue = "none") String traceparent) {
            return traceparent;
        }
    }

    @BeforeAll
    static void start() {
        LocalBroker.shared().createTopic(ORDERS.name(), 2);
        LocalBroker.shared().createTopic(PRICED.name(), 1);
        service = new SpringApplicationBuilder(Pricing.class, Shop.Open.class, OnKafkaTest.OwnThreads.class)
                .properties(
                        "server.port=0",
                        "spring.application.name=traced",
                        "management.tracing.sampling.probability=1",
                        "management.observations.enable.spring.security=false",
                        "flux-streams.bootstrap-servers=" + LocalBroker.shared().bootstrapServers(),
                        "flux-streams.state-dir=" + stateDir)
                .run("--spring.autoconfigure.exclude=");
        // OpenTelemetry reads jars when it is first used, which BlockHound would report on an event loop.
        assertThat(service.getBean(Tracer.class).currentSpan()).isNull();
        APPENDER.start();
        ((ch.qos.logback.classic.Logger) LOG).addAppender(APPENDER);
    }

    @AfterAll
    static void stop() {
        ((ch.qos.logback.classic.Logger) LOG).detachAppender(APPENDER);
        service.close();
    }

    @BeforeEach
    void forget() {
        SPANS.reset();
        LOGGED_TRACES.clear();
    }

    @Test
    void aTraceRunsFromARequestThroughARepartitionAndACallOntoTheOutput() {
        String trace = "5b8aa5a2d2c872e8321cf37308d69df2";
        Web.client(service.getEnvironment().getRequiredProperty("local.server.port", Integer.class))
                .post()
                .uri("/orders/tea")
                .header("traceparent", parent(trace, "01"))
                .exchange()
                .expectStatus()
                .isOk();
        ConsumerRecord<String, String> output = firstOutput();

        List<String> toSecondStage = List.of(
                "http post /orders/{product}",
                "send traced-orders",
                "process traced-orders",
                "send traced-by-product-repartition",
                "process traced-by-product-repartition");
        String written = new String(output.headers().lastHeader("traceparent").value(), UTF_8);
        await().atMost(PATIENCE).untilAsserted(() -> {
            assertThat(pathTo(written))
                    .startsWith(toSecondStage.toArray(String[]::new))
                    .endsWith("send traced-priced")
                    .hasSize(6);
            assertThat(pathTo(output.value()))
                    .startsWith(toSecondStage.toArray(String[]::new))
                    .endsWith("call price", "http get")
                    .hasSize(7);
        });
        assertThat(List.of(written, output.value())).allMatch(header -> header.startsWith("00-" + trace));
        assertThat(output.headers().headers("traceparent")).hasSize(1);
        assertThat(LOGGED_TRACES)
                .isEqualTo(Map.of("Received order of tea", trace, "Pricing tea", trace, "Priced tea", trace));
    }

    @Test
    void onlySampledRecordsAreObservedAndTheOthersKeepTheirHeaders() {
        List<StreamRecord<String, String>> inputs = List.of(
                record("sampled", parent(TRACE, "01")),
                record("unsampled", parent(OTHER_TRACE, "00")),
                record("malformed", "00-" + TRACE + "-01"),
                record("no value", null),
                StreamRecord.of("bare", "v", 1));
        List<StreamRecord<String, String>> outputs = run(TracingTest::logging, UnaryOperator.identity(), inputs);

        assertThat(headers(outputs).subList(1, 5)).isEqualTo(headers(inputs).subList(1, 5));
        assertThat(pathTo(traceparent(outputs.get(0)))).hasSize(4);
        assertThat(outputs.get(0).headers().lastHeader("tenant").value())
                .asString()
                .isEqualTo("north");
        assertThat(spanNames()).hasSize(5);
        assertThat(LOGGED_TRACES)
                .isEqualTo(Map.of(
                        "sampled",
                        TRACE,
                        "unsampled",
                        "none",
                        "malformed",
                        "none",
                        "no value",
                        "none",
                        "bare",
                        "none"));
    }

    @Test
    void withoutARegistryNoHeaderChanges() {
        List<StreamRecord<String, String>> inputs =
                List.of(record("a", parent(TRACE, "01")), StreamRecord.of("b", "v", 1));
        UnaryOperator<Settings.Builder> off =
                unused -> Settings.builder("off", "localhost:9092").set("tracing.start.probability", 1);

        assertThat(headers(run(TracingTest::logging, off, inputs))).isEqualTo(headers(inputs));
        assertThat(spanNames()).isEmpty();
    }

    @Test
    void unsampledTracesCanBeFollowedIntoTheLog() {
        List<StreamRecord<String, String>> outputs = run(
                TracingTest::logging,
                settings -> settings.set("tracing.follow", "all"),
                List.of(record("a", parent(TRACE, "00"))));

        assertThat(LOGGED_TRACES).isEqualTo(Map.of("a", TRACE));
        assertThat(traceparent(outputs.get(0))).startsWith("00-" + TRACE);
    }

    @Test
    void recordsWithoutAHeaderCanStartTraces() {
        List<StreamRecord<String, String>> outputs = run(
                TracingTest::logging,
                settings -> settings.set("tracing.start.probability", 1),
                List.of(StreamRecord.of("a", "v", 1), StreamRecord.of("b", "v", 1)));

        assertThat(outputs).allSatisfy(output -> {
            assertThat(pathTo(traceparent(output))).hasSize(4).startsWith("process traced-orders");
            assertThat(traceparent(output)).contains(LOGGED_TRACES.get(output.key()));
        });
        assertThat(LOGGED_TRACES.values()).doesNotHaveDuplicates();
    }

    @Test
    void eachAttemptOfACallHasASpanAndAFailureMarksItsRecord() {
        run(
                orders -> orders.mapAsync(
                                (key, value) -> Mono.<String>error(new IllegalStateException("no price")),
                                AsyncOptions.defaults().withRetry(Retry.max(1)))
                        .named("price"),
                settings -> settings.errorPolicy(ErrorPolicy.skip()),
                List.of(record("a", parent(TRACE, "01"))));

        assertThat(spanNames()).containsExactlyInAnyOrder("call price", "call price", "process traced-orders");
        assertThat(spansOf(TRACE)).allMatch(span -> span.getStatus().getStatusCode() == StatusCode.ERROR);
    }

    @Test
    void callsThatEndOutOfOrderKeepTheirOwnTraces() {
        Sinks.One<String> first = Sinks.one();
        List<StreamRecord<String, String>> outputs = run(
                orders -> orders.mapAsync((key, value) -> key.equals("a")
                                ? first.asMono()
                                : Mono.just(value).doOnNext(first::tryEmitValue))
                        .peek((key, value) -> LOG.info("{}", key)),
                UnaryOperator.identity(),
                List.of(
                        record("a", parent(TRACE, "01")),
                        record("b", parent(OTHER_TRACE, "01")),
                        StreamRecord.of("c", "v", 1)));

        assertThat(LOGGED_TRACES).isEqualTo(Map.of("a", TRACE, "b", OTHER_TRACE, "c", "none"));
        assertThat(traceparent(outputs.get(0))).contains(TRACE);
        assertThat(traceparent(outputs.get(1))).contains(OTHER_TRACE);
        assertThat(outputs.get(2).hasHeaders()).isFalse();
    }

    @Test
    void aTraceCrossesAnAggregation() {
        List<StreamRecord<String, String>> outputs = run(
                orders -> orders.groupBy((key, value) -> value, Serdes.String())
                        .count("counts")
                        .toStream()
                        .mapValues((key, count) -> "" + count),
                UnaryOperator.identity(),
                List.of(record("a", parent(TRACE, "01"))));

        assertThat(pathTo(traceparent(outputs.get(0))))
                .contains("process test-counts-repartition")
                .endsWith("send traced-priced");
    }

    @Test
    void aRecordThatWouldBeTooLargeWithTheHeaderGoesWithout() {
        List<StreamRecord<String, String>> outputs = run(
                orders -> orders,
                settings -> settings.set("tracing.start.probability", 1).set("producer.max.request.size", 1256),
                List.of(StreamRecord.of("a", "v".repeat(990), 1)));

        assertThat(outputs).singleElement().matches(output -> !output.hasHeaders());
    }

    private static KStream<String, String> logging(KStream<String, String> orders) {
        return orders.repartition("again", 2)
                .mapAsync((key, value) -> Mono.just(value))
                .peek((key, value) -> LOG.info("{}", key));
    }

    /** On the test driver, with the service's tracer. The outputs are in the order of the inputs' keys. */
    private static List<StreamRecord<String, String>> run(
            UnaryOperator<KStream<String, String>> operators,
            UnaryOperator<Settings.Builder> change,
            List<StreamRecord<String, String>> inputs) {
        ObservationRegistry registry = service.getBean(ObservationRegistry.class);
        Topology.Builder builder = Topology.builder();
        operators.apply(builder.stream(ORDERS)).to(PRICED);
        List<String> keys = inputs.stream().map(StreamRecord::key).toList();
        try (TestDriver driver = TestDriver.builder(builder.build())
                .settings(settings -> change.apply(settings.observationRegistry(registry)))
                .create()) {
            inputs.forEach(driver.input(ORDERS)::send);
            return driver.records(PRICED).stream()
                    .sorted(Comparator.comparing(output -> keys.indexOf(output.key())))
                    .toList();
        }
    }

    private static ConsumerRecord<String, String> firstOutput() {
        Map<String, Object> properties = Map.of(
                "bootstrap.servers", LocalBroker.shared().bootstrapServers(),
                "isolation.level", "read_committed",
                "auto.offset.reset", "earliest");
        try (var consumer = new KafkaConsumer<>(properties, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(List.of(new TopicPartition(PRICED.name(), 0)));
            return await().atMost(PATIENCE)
                    .pollInSameThread()
                    .until(() -> consumer.poll(Duration.ofMillis(100)), records -> !records.isEmpty())
                    .iterator()
                    .next();
        }
    }

    /** The names of the span in a header and of its ancestors, the oldest first. */
    private static List<String> pathTo(String traceparent) {
        String[] fields = traceparent.split("-", -1);
        Map<String, SpanData> byId =
                spansOf(fields[1]).stream().collect(Collectors.toMap(SpanData::getSpanId, span -> span));
        List<String> names = new ArrayList<>();
        for (SpanData span = byId.get(fields[2]); span != null; span = byId.get(span.getParentSpanId())) {
            names.add(0, span.getName());
        }
        return names;
    }

    private static List<SpanData> spansOf(String trace) {
        return SPANS.getFinishedSpanItems().stream()
                .filter(span -> span.getTraceId().equals(trace))
                .toList();
    }

    private static List<String> spanNames() {
        return Stream.of(TRACE, OTHER_TRACE)
                .flatMap(trace -> spansOf(trace).stream())
                .map(SpanData::getName)
                .toList();
    }

    private static String parent(String trace, String flags) {
        return "00-" + trace + "-" + CALLER + "-" + flags;
    }

    private static StreamRecord<String, String> record(String key, String traceparent) {
        return StreamRecord.of(key, "v", 1)
                .withHeaders(new RecordHeaders()
                        .add("traceparent", traceparent == null ? null : traceparent.getBytes(UTF_8))
                        .add("tenant", "north".getBytes(UTF_8)));
    }

    private static String traceparent(StreamRecord<String, String> record) {
        return new String(record.headers().lastHeader("traceparent").value(), UTF_8);
    }

    private static List<Headers> headers(List<StreamRecord<String, String>> records) {
        return records.stream().map(StreamRecord::headers).toList();
    }
}
