package io.fluxstreams.spring;

import static io.fluxstreams.spring.Shop.CLICKS;
import static io.fluxstreams.spring.Shop.PAGES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.TestDriver;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.spring.Shop.Page;
import io.fluxstreams.spring.Web.RawClient;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Bean;
import org.springframework.http.MediaType;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.web.server.WebFilter;
import reactor.test.StepVerifier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@SpringBootTest(
        classes = {Shop.class, Shop.Open.class, WebFluxTest.Stamping.class},
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {
            "spring.application.name=shop",
            "spring.jackson.property-naming-strategy=SNAKE_CASE",
            "flux-streams.http.expose=*",
            "flux-streams.http.allowed-hosts=shop.example",
            "flux-streams.http.scan-memory=4MB",
            "flux-streams.http.max-keys=2"
        })
@AutoConfigureTestDriver
@Tag("slow")
class WebFluxTest {
    @LocalServerPort
    int port;

    @Autowired
    TestDriver driver;

    @Autowired
    MeterRegistry meters;

    WebTestClient web;

    static class Stamping {
        @Bean
        WebFilter stamp() {
            return (exchange, chain) -> {
                exchange.getResponse().getHeaders().set("X-Stamp", "ours");
                return chain.filter(exchange);
            };
        }
    }

    @BeforeEach
    void connect() {
        web = Web.client(port);
    }

    @Test
    void theRoutesAnswerToAllowedHostsAlone() {
        web.get()
                .uri("/streams/tables")
                .header("Host", "shop.example")
                .exchange()
                .expectStatus()
                .isOk();
        web.get()
                .uri("/streams/tables")
                .header("Host", "other.example")
                .exchange()
                .expectStatus()
                .isForbidden();
    }

    @Test
    void aControllerSendsRecordsAndReadsItsView() {
        web.post()
                .uri("/clicks/home")
                .exchange()
                .expectBody(Receipt.class)
                .value(receipt -> assertThat(receipt.topic()).isEqualTo("clicks"));
        driver.input(CLICKS).send("home", "ada");

        web.get().uri("/counts/home").exchange().expectBody(Long.class).isEqualTo(2L);
    }

    @Test
    void theContractIsBehindTheServicesFiltersAndUsesItsMapper() {
        driver.input(PAGES).send("about", new Page("About us"), 7);

        web.get()
                .uri("/streams/tables/pages/rows/about")
                .exchange()
                .expectHeader()
                .valueEquals("X-Stamp", "ours")
                .expectBody(String.class)
                .isEqualTo("{\"key\":\"about\",\"value\":{\"page_title\":\"About us\"},\"timestamp\":7}");
    }

    @Test
    void keysReachTheHandlerAsTheyWereWritten() {
        driver.input(CLICKS).send("é ?+", "ada").send("a/b;c%", "ada");

        for (String path : List.of("rows/%C3%A9%20%3F+", "rows?key=a%2Fb%3Bc%25")) {
            web.get()
                    .uri(URI.create("http://127.0.0.1:" + port + "/streams/tables/counts/" + path))
                    .exchange()
                    .expectBody(String.class)
                    .value(body -> assertThat(body).contains("\"value\":1"));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "/streams/tables/nothing/rows, 404",
        "/streams/tables/counts/rows?limit=0, 400",
        "/streams/tables/counts/rows?key=a&key=b&key=c, 400"
    })
    void errorsAreTheContracts(String uri, int status) {
        web.get()
                .uri(uri)
                .exchange()
                .expectStatus()
                .isEqualTo(status)
                .expectHeader()
                .contentType(MediaType.APPLICATION_PROBLEM_JSON);
    }

    @Test
    void onlyTheBasePathIsTaken() {
        web.get().uri("/streams").exchange().expectHeader().location("streams/");
        web.head().uri("/streams/tables").exchange().expectStatus().isOk();
        web.get()
                .uri("/streamsx/tables")
                .exchange()
                .expectStatus()
                .isNotFound()
                .expectHeader()
                .contentType(MediaType.APPLICATION_JSON);
    }

    @ParameterizedTest
    @CsvSource({"/pages/one, one", "/streams/tables/pages/changes?prefix=two, two"})
    void aStreamGivesASnapshotThenChangesAndResumesWhereItLeftOff(String uri, String key) {
        driver.input(PAGES).send(key + "-old", new Page("Old"), 1);
        List<ServerSentEvent<String>> first =
                Web.untilResumable(Web.events(web.get().uri(uri)));
        assertThat(first.stream().map(ServerSentEvent::event).filter(name -> !name.equals("progress")))
                .containsExactly("reset", "upsert", "ready");
        assertThat(first.get(0).id()).isEmpty();

        driver.input(PAGES).send(key + "-new", new Page("Line\nbreak"), 2);
        String token = first.get(first.size() - 1).id();
        StepVerifier.create(Web.events(web.get().uri(uri).header("Last-Event-ID", token))
                        .filter(event -> !"progress".equals(event.event()))
                        .map(event -> event.event() + " " + event.data()))
                .expectNext("upsert {\"key\":\"" + key
                        + "-new\",\"value\":{\"page_title\":\"Line\\nbreak\"},\"timestamp\":2}")
                .expectNext("ready {}")
                .then(() -> driver.input(PAGES).send(key + "-old", null))
                .expectNext("delete {\"key\":\"" + key + "-old\"}")
                .thenCancel()
                .verify(Web.PATIENCE);
    }

    @Test
    void aSnapshotCutShortStartsAgainEvenWhereNoneWasAskedFor() {
        ServerSentEvent<String> reset = firstOfPageChanges("not a token");
        assertThat(reset.event()).isEqualTo("reset");

        assertThat(firstOfPageChanges(reset.id()).event()).isEqualTo("reset");
    }

    @Test
    void aClientThatLeavesEndsItsSubscription() throws IOException {
        await().atMost(Web.PATIENCE).until(() -> subscribers() == 0);
        try (RawClient client = RawClient.get(port, "/streams/tables/counts/changes")) {
            client.readUntil("ready");
            assertThat(subscribers()).isEqualTo(1);
        }
        await().atMost(Web.PATIENCE).until(() -> subscribers() == 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/pages/slow", "/streams/tables/pages/changes?prefix=slow"})
    void aClientThatStopsReadingIsSparedTheBacklogAndConverges(String uri) throws IOException {
        int updates = 3000;
        String padding = "x".repeat(10_000);
        Map<String, String> expected = new HashMap<>();
        Map<String, String> seen = new HashMap<>();
        int received = 0;
        try (RawClient client = RawClient.get(port, uri).readUntil("ready")) {
            for (int i = 0; i < updates; i++) {
                expected.put("slow" + i % 5, uri + i + padding);
                driver.input(PAGES).send("slow" + i % 5, new Page(uri + i + padding));
            }
            while (!seen.equals(expected)) {
                String line = client.lines().readLine();
                if (line.contains("page_title")) {
                    JsonNode row = JsonMapper.shared().readTree(line.substring("data:".length()));
                    seen.put(
                            row.get("key").asString(),
                            row.at("/value/page_title").asString());
                    received++;
                }
            }
        }
        // What it did get had been waiting in the buffers of the sockets, which take a few megabytes.
        assertThat(received).isLessThan(updates / 3);
    }

    @Test
    void actuatorHasHealthReadinessAndMetrics() {
        driver.input(CLICKS).send("measured", "ada");

        web.get()
                .uri("/actuator/health")
                .exchange()
                .expectBody(JsonNode.class)
                .value(health -> assertThat(health.at("/components/fluxStreams/details/state")
                                .asString())
                        .isEqualTo("RUNNING"));
        web.get().uri("/actuator/health/readiness").exchange().expectStatus().isOk();
        web.get()
                .uri("/actuator/metrics")
                .exchange()
                .expectBody(String.class)
                .value(names -> assertThat(names).contains("flux.streams.", "flux.query.subscribers"));
    }

    private ServerSentEvent<String> firstOfPageChanges(String lastEventId) {
        return Web.events(web.get().uri("/page-changes").header("Last-Event-ID", lastEventId))
                .blockFirst(Web.PATIENCE);
    }

    private double subscribers() {
        return meters.get("flux.query.subscribers").gauge().value();
    }
}
