package io.fluxstreams.spring;

import static io.fluxstreams.spring.Shop.CLICKS;
import static io.fluxstreams.spring.Shop.PAGES;
import static io.fluxstreams.spring.Web.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.spring.Shop.Page;
import io.fluxstreams.spring.Web.RawClient;
import io.fluxstreams.status.Instance;
import io.fluxstreams.status.State;
import io.fluxstreams.view.Row;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.test.web.reactive.server.WebTestClient;
import reactor.core.publisher.Flux;

/** Services on real ports and a real broker. They share the input topics, so each test has keys of its own. */
@Tag("slow")
class OnKafkaTest {
    @TempDir
    Path stateDirs;

    private final List<Service> services = new ArrayList<>();

    @BeforeAll
    static void createTopics() {
        LocalBroker.shared().createTopic(CLICKS.name(), 4);
        LocalBroker.shared().createTopic(PAGES.name(), 4);
    }

    @AfterEach
    void stopServices() {
        services.forEach(service -> service.context.close());
    }

    @Test
    void twoInstancesShareTheWorkAndEachAnswersForBothBehindDefaultSecurity() {
        List<String> properties = List.of(
                "spring.application.name=pair",
                "spring.webflux.base-path=/api",
                "spring.security.user.password=secret",
                "flux-streams.error-policy=skip",
                "flux-streams.http.base-path=state");
        Service first = start(List.of(), properties, "flux-streams.http.expose=counts");
        Service second = start(List.of(), properties);
        await().atMost(PATIENCE).until(() -> first.sharesWith(second) && second.sharesWith(first));

        List<String> keys = IntStream.range(10, 40).mapToObj(i -> "pair" + i).toList();
        second.app()
                .send(CLICKS, Flux.fromIterable(keys).map(key -> StreamRecord.of(key, "ada", 1)))
                .blockLast(PATIENCE);

        for (Service service : List.of(first, second)) {
            await().atMost(PATIENCE)
                    .untilAsserted(() -> assertThat(service.keys()).containsSubsequence(keys));
        }
        first.getAsUser("/api/state/tables/counts/rows?prefix=pair")
                .expectBody(String.class)
                .value(rows -> assertThat(rows).contains(keys));
        first.web().get().uri("/api/state/tables").exchange().expectStatus().isUnauthorized();
        second.getAsUser("/api/state/topology").expectStatus().isNotFound();
    }

    @Test
    void aStopEndsStreamsAtOnceAndLetsRequestsFinish() throws Exception {
        Service service = start(
                List.of(Shop.Open.class),
                List.of("spring.application.name=stopping", "flux-streams.http.expose=*"),
                "flux-streams.error-policy=skip",
                "spring.lifecycle.timeout-per-shutdown-phase=2m");
        FluxStreams app = service.app();
        app.start().block(PATIENCE);
        List<CompletableFuture<?>> streams = new ArrayList<>();
        for (String uri : List.of("/live", "/ticks", "/streams/tables/counts/changes")) {
            Flux<ServerSentEvent<String>> events =
                    Web.events(service.web().get().uri(uri));
            streams.add(events.then().toFuture());
        }
        Flux<String> slowRequest = service.web()
                .post()
                .uri("/slow-clicks/late")
                .exchange()
                .returnResult(String.class)
                .getResponseBody();
        int port = service.port();
        try (RawClient deaf = RawClient.get(port, "/pages/big").readUntil("ready");
                RawClient deafToo =
                        RawClient.get(port, "/streams/tables/pages/changes").readUntil("ready")) {
            Page big = new Page("x".repeat(100_000));
            app.send(PAGES, Flux.range(100, 100).map(i -> StreamRecord.of("big" + i, big, 1)))
                    .blockLast(PATIENCE);
            await().atMost(PATIENCE)
                    .until(() -> app.view("pages").scan().count().block() == 100);
            deaf.readUntil("upsert");
            deafToo.readUntil("upsert");

            CompletableFuture<Void> closed = CompletableFuture.runAsync(service.context::close);
            assertThat(streams).allSatisfy(stream -> assertThat(stream).succeedsWithin(PATIENCE));
            await().atMost(PATIENCE).until(() -> !listens(port));
            app.send(PAGES, "late", new Page("Go on")).block(PATIENCE);

            assertThat(slowRequest.collectList().block(PATIENCE)).containsExactly("waiting", "sent");
            assertThat(closed).succeedsWithin(Duration.ofSeconds(30));
        }
        assertThat(app.health().state()).isEqualTo(State.STOPPED);
    }

    @Test
    void aFatalErrorBreaksLivenessAndViewsAnswer503() {
        Service service = start(List.of(Shop.Open.class), List.of("spring.application.name=failing"));
        service.app().send(CLICKS, "fatal", "poison").block(PATIENCE);
        await().atMost(PATIENCE).until(() -> service.app().health().state() == State.FAILED);

        for (String probe : List.of("", "/liveness", "/readiness")) {
            service.web()
                    .get()
                    .uri("/actuator/health" + probe)
                    .exchange()
                    .expectStatus()
                    .isEqualTo(503);
        }
        service.web()
                .get()
                .uri("/counts/home")
                .exchange()
                .expectStatus()
                .isEqualTo(503)
                .expectHeader()
                .exists("Retry-After");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aMissingTopicFailsTheStartByName(CapturedOutput output) {
        List<String> properties = List.of(
                "spring.application.name=missing",
                "flux-streams.error-policy=dead-letter",
                "flux-streams.dead-letter-topic=absent");

        assertThatThrownBy(() -> start(List.of(), properties)).hasStackTraceContaining("absent");
        assertThat(output).containsSubsequence("APPLICATION FAILED TO START", "absent");
    }

    private Service start(List<Class<?>> beans, List<String> properties, String... more) {
        Service service = new Service(new SpringApplicationBuilder(Shop.class, OwnThreads.class)
                .sources(beans.toArray(Class<?>[]::new))
                .properties(properties.toArray(String[]::new))
                .properties(more)
                .properties(
                        "server.port=0",
                        "spring.kafka.bootstrap-servers=" + LocalBroker.shared().bootstrapServers(),
                        "flux-streams.state-dir=" + stateDirs.resolve("instance" + services.size()))
                .run());
        services.add(service);
        return service;
    }

    private static boolean listens(int port) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException refused) {
            return false;
        }
    }

    /** A service stops its Netty threads, which by default all services of a JVM share. */
    static class OwnThreads {
        @Bean
        ReactorResourceFactory reactorResourceFactory() {
            ReactorResourceFactory resources = new ReactorResourceFactory();
            resources.setUseGlobalResources(false);
            resources.setShutdownQuietPeriod(Duration.ZERO);
            return resources;
        }
    }

    private record Service(ConfigurableApplicationContext context) {
        FluxStreams app() {
            return context.getBean(FluxStreams.class);
        }

        int port() {
            return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
        }

        WebTestClient web() {
            return Web.client(port());
        }

        WebTestClient.ResponseSpec getAsUser(String uri) {
            return web().get()
                    .uri(uri)
                    .headers(headers -> headers.setBasicAuth("user", "secret"))
                    .exchange();
        }

        List<String> keys() {
            return app().<String, Long>view("counts")
                    .withDeadline(PATIENCE)
                    .scan()
                    .map(Row::key)
                    .collectList()
                    .block();
        }

        boolean sharesWith(Service other) {
            List<String> owners = app().instances().stream()
                    .filter(instance ->
                            !instance.active().getOrDefault("counts", Set.of()).isEmpty())
                    .map(Instance::address)
                    .toList();
            return owners.containsAll(List.of("127.0.0.1:" + port(), "127.0.0.1:" + other.port()));
        }
    }
}
