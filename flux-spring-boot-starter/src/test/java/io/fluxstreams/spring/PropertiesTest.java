package io.fluxstreams.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Guarantee;
import io.fluxstreams.config.Settings;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.State;
import io.fluxstreams.view.TableView;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.otel.bridge.OtelCurrentTraceContext;
import io.micrometer.tracing.otel.bridge.OtelTracer;
import io.opentelemetry.api.OpenTelemetry;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class PropertiesTest {
    private final ApplicationContextRunner bare = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(FluxStreamsAutoConfiguration.class))
            .withPropertyValues("flux-streams.auto-startup=false");
    private final ApplicationContextRunner unnamed = bare.withBean(Topology.class, new Shop()::topology);
    private final ApplicationContextRunner shop = unnamed.withPropertyValues("spring.application.name=shop");

    @Test
    void aNameAndATopologyAreEnough() {
        shop.run(context -> {
            FluxStreams app = context.getBean(FluxStreams.class);
            assertThat(app.settings().asMap())
                    .isEqualTo(Map.of("application.id", "shop", "bootstrap.servers", "localhost:9092"));
            assertThat(app.health().state()).isEqualTo(State.CREATED);
        });
    }

    @Test
    void withoutATopologyOrWhenDisabledThereIsNoApplication() {
        bare.run(context -> assertThat(context).doesNotHaveBean(FluxStreams.class));
        shop.withPropertyValues("flux-streams.enabled=false")
                .run(context -> assertThat(context).doesNotHaveBean(FluxStreams.class));
    }

    @Test
    void everyPropertyReachesItsSetting() {
        withSettings(
                settings -> assertThat(settings.asMap())
                        .isEqualTo(Map.ofEntries(
                                Map.entry("application.id", "own"),
                                Map.entry("bootstrap.servers", "localhost:1,localhost:2"),
                                Map.entry("application.server", "localhost:3"),
                                Map.entry("processing.guarantee", "at_least_once"),
                                Map.entry("state.dir", Path.of("/var/lib/shop")),
                                Map.entry("num.stream.threads", 3),
                                Map.entry("num.standby.replicas", 1),
                                Map.entry("replication.factor", 2),
                                Map.entry("commit.interval.ms", 2000L),
                                Map.entry("statestore.cache.max.bytes", 5L << 20),
                                Map.entry("auto.offset.reset", "latest"),
                                Map.entry("error.policy", "dead_letter"),
                                Map.entry("errors.dead.letter.queue.topic.name", "dead"),
                                Map.entry("producer.compression.type", "lz4"))),
                "flux-streams.application-id=own",
                "flux-streams.bootstrap-servers=localhost:1,localhost:2",
                "flux-streams.application-server=localhost:3",
                "flux-streams.guarantee=at-least-once",
                "flux-streams.state-dir=/var/lib/shop",
                "flux-streams.threads=3",
                "flux-streams.standby-replicas=1",
                "flux-streams.replication-factor=2",
                "flux-streams.commit-interval=2s",
                "flux-streams.cache-size=5MB",
                "flux-streams.offset-reset=latest",
                "flux-streams.error-policy=dead-letter",
                "flux-streams.dead-letter-topic=dead",
                "flux-streams.properties.producer.compression.type=lz4");
    }

    @Test
    void springKafkasPropertiesAreTheFallback() {
        withSettings(
                settings -> {
                    assertThat(settings.asMap())
                            .containsEntry("application.id", "from-streams")
                            .containsEntry("bootstrap.servers", "localhost:1,localhost:2")
                            .containsEntry("security.protocol", "SASL_SSL")
                            .containsEntry("sasl.mechanism", "PLAIN")
                            .containsEntry("ssl.truststore.location", "/etc/trust.p12")
                            .containsEntry("ssl.truststore.password", "hunter2")
                            .containsEntry("statestore.cache.max.bytes", 1024L)
                            .containsEntry("num.stream.threads", 2)
                            .doesNotContainKey("group.id");
                    assertThat(settings.toString()).doesNotContain("hunter2");
                },
                "flux-streams.bootstrap-servers=",
                "spring.kafka.bootstrap-servers[0]=localhost:1",
                "spring.kafka.bootstrap-servers[1]=localhost:2",
                "spring.kafka.security.protocol=SASL_SSL",
                "spring.kafka.properties.sasl.mechanism=PLAIN",
                "spring.kafka.ssl.trust-store-location=file:/etc/trust.p12",
                "spring.kafka.ssl.trustStorePassword=hunter2",
                "spring.kafka.consumer.group-id=the-listeners",
                "spring.kafka.streams.application-id=from-streams",
                "spring.kafka.streams.state-store-cache-max-size=1KB",
                "spring.kafka.streams.properties.num.stream.threads=2");
    }

    @Test
    void theMoreSpecificPropertyWins() {
        withSettings(
                settings -> {
                    assertThat(settings.bootstrapServers()).isEqualTo("localhost:2");
                    assertThat(settings.applicationId()).isEqualTo("own");
                    assertThat(settings.guarantee()).isEqualTo(Guarantee.EXACTLY_ONCE);
                    assertThat(settings.errorPolicy().toString()).isEqualTo("skip");
                },
                "spring.kafka.bootstrap-servers=localhost:1",
                "spring.kafka.streams.bootstrap-servers=localhost:2",
                "spring.kafka.streams.application-id=theirs",
                "flux-streams.application-id=own",
                "flux-streams.guarantee=at-least-once",
                "flux-streams.properties.processing.guarantee=exactly_once_v2",
                "flux-streams.dead-letter-topic=dead",
                "flux-streams.error-policy=skip");
    }

    @Test
    void someFailuresCanBeRetriedAndTheRestDeadLettered() {
        withSettings(
                settings -> assertThat(settings.errorPolicy())
                        .hasToString("(call: retry, java.io.IOException: retry, otherwise dead-letter to dead)"),
                "flux-streams.error-policy=dead-letter",
                "flux-streams.dead-letter-topic=dead",
                "flux-streams.retry-on=call,java.io.IOException");
    }

    @Test
    void aDeadLetterTopicAloneDoesNotTurnOffFailing() {
        withSettings(
                settings -> assertThat(settings.errorPolicy().isFatal()).isTrue(),
                "flux-streams.dead-letter-topic=dead");
    }

    @Test
    void mistakesStopTheStartAndAreNamed() {
        refuses(unnamed, "Set flux-streams.application-id or spring.application.name");
        refuses(shop.withPropertyValues("flux-streams.treads=2"), "flux-streams.treads");
        refuses(shop.withPropertyValues("flux-streams.threads=0"), "num.stream.threads");
        refuses(shop.withPropertyValues("flux-streams.properties.comit.interval.ms=1"), "commit.interval.ms?");
        refuses(shop.withPropertyValues("spring.kafka.ssl.bundle=kafka"), "does not read SSL bundles");
        refuses(shop.withBean(OfNoTable.class), "no table 'cuonts'. It has [counts, pages]");
        refuses(shop.withBean(OfNoName.class), "Annotate it with @ViewOf");
    }

    @Test
    void mistakesInTheHttpPropertiesAreNamed() {
        ReactiveWebApplicationContextRunner web = new ReactiveWebApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(FluxStreamsAutoConfiguration.class))
                .withBean(Topology.class, new Shop()::topology)
                .withPropertyValues("spring.application.name=shop", "flux-streams.auto-startup=false");
        Map.of(
                        "expose=cuonts", "the table 'cuonts', which the topology does not have",
                        "base-path=/", "flux-streams.http.base-path is the root",
                        "peer-secret=short", "at least 16 characters")
                .forEach((property, message) -> web.withPropertyValues("flux-streams.http." + property)
                        .run(context -> assertThat(context).getFailure().hasStackTraceContaining(message)));
    }

    @Test
    void aViewIsOfTheNamedTableEvenBesideAViewBeanOfTheSameType() {
        shop.withUserConfiguration(TwoViews.class).run(context -> {
            TwoViews.Holder holder = context.getBean(TwoViews.Holder.class);
            assertThat(holder.named().name()).isEqualTo("counts");
            assertThat(holder.plain().name()).isEqualTo("pages");
        });
    }

    @Test
    void aSettingsBeanReplacesThePropertiesAndStillGetsTheRegistry() {
        unnamed.withBean(
                        Settings.class,
                        () -> Settings.builder("mine", "localhost:1").build())
                .withBean(SimpleMeterRegistry.class)
                .run(context -> {
                    FluxStreams app = context.getBean(FluxStreams.class);
                    assertThat(app.settings().applicationId()).isEqualTo("mine");
                    assertThat(app.meterRegistry()).isSameAs(context.getBean(MeterRegistry.class));
                });
    }

    @Test
    void aDriverBeanReplacesKafka() {
        shop.withUserConfiguration(ThreePartitions.class)
                .withPropertyValues("flux-streams.auto-startup=true")
                .run(context -> {
                    context.getBean(TestDriver.class).input(Shop.CLICKS).send("home", "ada");
                    TableView<String, Long> counts =
                            context.getBean(FluxStreams.class).view("counts");
                    assertThat(counts.get("home").block()).isEqualTo(1);
                });
    }

    @Test
    void actuatorIsOptional() {
        shop.run(context -> assertThat(context).hasBean("fluxStreamsHealthIndicator"));
        shop.withClassLoader(new FilteredClassLoader(HealthIndicator.class))
                .run(context -> assertThat(context).hasNotFailed().doesNotHaveBean("fluxStreamsHealthIndicator"));
        shop.withPropertyValues("management.health.flux-streams.enabled=false")
                .run(context -> assertThat(context).doesNotHaveBean("fluxStreamsHealthIndicator"));
    }

    @Test
    void healthTellsWaitingFromBroken() {
        assertThat(status(State.RUNNING, false)).isEqualTo(Status.UP);
        assertThat(status(State.PAUSED, false)).isEqualTo(Status.UP);
        assertThat(status(State.RESTORING, false)).isEqualTo(Status.OUT_OF_SERVICE);
        assertThat(status(State.RUNNING, true)).isEqualTo(Status.DOWN);
        assertThat(status(State.FAILED, false)).isEqualTo(Status.DOWN);
    }

    @Test
    void theAdvertisedHostIsTheBoundOneOrElseLoopbackBesideLocalBrokers() throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        InetAddress ipv6 = InetAddress.getByAddress(new byte[] {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1});
        assertThat(AddressAdvertiser.host(ipv6, "kafka:9092")).isEqualTo("[0:0:0:0:0:0:0:1]");
        assertThat(AddressAdvertiser.host(null, "localhost:1,127.0.0.1:2")).isEqualTo(loopback.getHostAddress());
        assertThat(AddressAdvertiser.host(InetAddress.getByAddress(new byte[4]), "localhost:1"))
                .isEqualTo(loopback.getHostAddress());
    }

    @Test
    void everyPropertyIsDescribedForIdes() throws IOException {
        Path classes = Path.of("target", "classes");
        try (var metadata = Files.newInputStream(classes.resolve("META-INF/spring-configuration-metadata.json"))) {
            JsonNode properties = new JsonMapper().readTree(metadata).get("properties");
            int declared = FluxStreamsProperties.class.getRecordComponents().length
                    - 2
                    + FluxStreamsProperties.Traces.class.getRecordComponents().length
                    + FluxStreamsProperties.Http.class.getRecordComponents().length;
            assertThat(properties
                            .valueStream()
                            .filter(p -> p.get("name").asString().startsWith("flux-streams.")))
                    .hasSize(declared)
                    .allSatisfy(property ->
                            assertThat(property.path("description").asString()).endsWith("."));
        }
    }

    @Test
    void tracingIsOnOnlyWithATracerThatDoesSomething() {
        ObservationRegistry registry = ObservationRegistry.create();
        ApplicationContextRunner observed = shop.withBean(ObservationRegistry.class, () -> registry);
        ApplicationContextRunner traced = observed.withBean(
                Tracer.class,
                () -> new OtelTracer(
                        OpenTelemetry.noop().getTracer("test"), new OtelCurrentTraceContext(), event -> {}));

        tracesWith(traced, registry);
        tracesWith(traced.withPropertyValues("flux-streams.tracing.enabled=false"), null);
        tracesWith(observed, null);
        tracesWith(observed.withBean(Tracer.class, () -> Tracer.NOOP), null);
    }

    private static void tracesWith(ApplicationContextRunner runner, ObservationRegistry registry) {
        runner.run(context -> assertThat(
                        context.getBean(FluxStreams.class).settings().observationRegistry())
                .isSameAs(registry));
    }

    @Test
    void readinessAndSamplingHaveProperties() {
        withSettings(
                settings -> assertThat(settings.asMap())
                        .containsEntry("health.readiness", "started")
                        .containsEntry("tracing.follow", "all")
                        .containsEntry("tracing.start.probability", 0.01),
                "flux-streams.readiness=started",
                "flux-streams.tracing.follow=all",
                "flux-streams.tracing.start-probability=0.01");
        refuses(shop.withPropertyValues("flux-streams.tracing.start-probability=10"), "a number from 0 to 1");
    }

    private void withSettings(Consumer<Settings> check, String... properties) {
        shop.withPropertyValues(properties)
                .run(context -> check.accept(context.getBean(FluxStreams.class).settings()));
    }

    private static void refuses(ApplicationContextRunner runner, String message) {
        runner.run(context -> assertThat(context).getFailure().hasStackTraceContaining(message));
    }

    private static Status status(State state, boolean stalled) {
        return HealthConfiguration.report(new Health(state, stalled, 0, List.of()), null)
                .getStatus();
    }

    record OfNoTable(@ViewOf("cuonts") TableView<String, Long> counts) {}

    record OfNoName(TableView<String, Long> counts) {}

    static class TwoViews {
        record Holder(TableView<String, Object> named, TableView<String, Object> plain) {}

        @Bean
        TableView<String, Object> own(FluxStreams app) {
            return app.view("pages");
        }

        @Bean
        Holder holder(@ViewOf("counts") TableView<String, Object> named, TableView<String, Object> plain) {
            return new Holder(named, plain);
        }
    }

    static class ThreePartitions {
        @Bean
        TestDriver driver(Topology topology) {
            return TestDriver.builder(topology).partitions(3).create();
        }
    }
}
