package io.fluxstreams.samples.orders;

import static io.fluxstreams.samples.orders.OrderTopology.DEAD_LETTERS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.http.MediaType.APPLICATION_JSON;
import static org.springframework.http.MediaType.TEXT_HTML;

import io.fluxstreams.TestDriver;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.samples.orders.OrderTopology.Totals;
import io.fluxstreams.spring.AutoConfigureTestDriver;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.webtestclient.autoconfigure.AutoConfigureWebTestClient;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.http.ProblemDetail;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.test.web.reactive.server.WebTestClient;
import reactor.core.publisher.Flux;
import reactor.test.StepVerifier;

/** The whole service on a real port, with the test driver for Kafka. The tests share it, so each has its own customer. */
@Tag("slow")
@SpringBootTest(webEnvironment = WebEnvironment.RANDOM_PORT)
@AutoConfigureWebTestClient(timeout = "60s")
@AutoConfigureTestDriver
class OrdersApplicationTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @Autowired
    WebTestClient web;

    @Autowired
    TestDriver driver;

    @Test
    void aPostedOrderIsPricedAndShowsInTheTotals() {
        Flux<Totals> totals = totalsOf("harbour-cafe");

        place(new Order("harbour-cafe", "tea", 2)).expectStatus().isAccepted();

        StepVerifier.create(totals)
                .expectNext(new Totals("Harbour Cafe", "north", 1, 1500))
                .thenCancel()
                .verify(PATIENCE);
    }

    @Test
    void theChartsStreamHasTheRevenueOfTheRegion() {
        place(new Order("station-kiosk", "mugs", 3)).expectStatus().isAccepted();

        Flux<String> east = web.get()
                .uri("/revenue")
                .exchange()
                .returnResult(String.class)
                .getResponseBody()
                .filter(data -> data.contains("east"));

        StepVerifier.create(east)
                .assertNext(row -> assertThat(row).contains("\"window\":", "\"value\":3600"))
                .thenCancel()
                .verify(PATIENCE);
    }

    @Test
    void anOrderForAProductWithoutAPriceBecomesADeadLetter() {
        place(new Order("market-bakery", "tea&x=<b>{%}", 1)).expectStatus().isAccepted();

        StepVerifier.create(driver.output(DEAD_LETTERS).map(StreamRecord::value))
                .assertNext(order -> assertThat(order).contains("tea&x=<b>{%}"))
                .thenCancel()
                .verify(PATIENCE);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"product":"tea","quantity":1}                                    | customer
            {"customer":"nobody","product":"tea","quantity":1}                | customer
            {"customer":["library-bar"],"product":"tea","quantity":1}         | customer
            {"customer":"library-bar","product":" ","quantity":1}             | product
            {"customer":"library-bar","product":"tea"}                        | quantity
            {"customer":"library-bar","product":"tea","quantity":0}           | quantity
            {"customer":"library-bar","product":"tea","quantity":1.5}         | quantity
            {"customer":"library-bar","product":"tea","quantity":"many"}      | quantity
            {"customer":"library-bar","product":"tea","quantity":99999999999} | quantity
            """)
    void anInvalidOrderGetsA400ThatNamesTheField(String json, String field) {
        place(json)
                .expectStatus()
                .isBadRequest()
                .expectBody(ProblemDetail.class)
                .value(problem -> {
                    assertThat(problem.getDetail()).startsWith("The field '" + field + "' must be");
                    assertThat(problem.getProperties()).containsEntry("field", field);
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "null", "[]", "{\"customer\":", "tea"})
    void aBodyThatIsNoOrderGetsA400(String body) {
        place(body)
                .expectStatus()
                .isBadRequest()
                .expectBody(ProblemDetail.class)
                .value(problem -> assertThat(problem.getDetail()).startsWith("The body must be a JSON object"));
    }

    @Test
    void theModuleAndTheStreamThatThePageUsesAreServed() {
        for (String path :
                List.of("/streams/client.js", "/streams/changes?table=customer-totals&table=unpriced-orders")) {
            web.head().uri(path).exchange().expectStatus().isOk();
        }
    }

    @Test
    void thePageIsSelfContainedAndBuildsNoMarkupFromData() {
        web.get()
                .uri("/")
                .exchange()
                .expectHeader()
                .contentTypeCompatibleWith(TEXT_HTML)
                .expectHeader()
                .valueMatches("Content-Security-Policy", "default-src 'none';.*")
                .expectBody(String.class)
                .value(page -> assertThat(page).contains("<svg").doesNotContain("://", "innerHTML", "AdjacentHTML"));
    }

    @Test
    void itIsHealthy() {
        web.get().uri("/actuator/health").exchange().expectStatus().isOk();
    }

    private WebTestClient.ResponseSpec place(Object order) {
        return web.post()
                .uri("/orders")
                .contentType(APPLICATION_JSON)
                .bodyValue(order)
                .exchange();
    }

    private Flux<Totals> totalsOf(String customer) {
        return web.get()
                .uri("/streams/tables/customer-totals/changes?key={customer}", customer)
                .exchange()
                .returnResult(new ParameterizedTypeReference<ServerSentEvent<Row>>() {})
                .getResponseBody()
                .filter(event -> "upsert".equals(event.event()))
                .map(event -> Objects.requireNonNull(event.data()).value());
    }

    record Row(String key, Totals value) {}
}
