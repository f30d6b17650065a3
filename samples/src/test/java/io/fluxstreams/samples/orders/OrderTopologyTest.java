package io.fluxstreams.samples.orders;

import static io.fluxstreams.samples.orders.OrderTopology.CUSTOMERS;
import static io.fluxstreams.samples.orders.OrderTopology.DEAD_LETTERS;
import static io.fluxstreams.samples.orders.OrderTopology.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.TestDriver;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.samples.orders.OrderTopology.Totals;
import io.fluxstreams.view.TableView;
import io.fluxstreams.window.Windowed;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.http.HttpHeaders;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;
import reactor.test.scheduler.VirtualTimeScheduler;

/** The topology alone: no Spring, no broker, a pretended pricing service, and virtual time. */
class OrderTopologyTest {
    private final VirtualTimeScheduler time = VirtualTimeScheduler.getOrSet();
    private TestDriver driver;
    private TableView<String, Totals> totals;

    @AfterEach
    void stop() {
        driver.close();
        VirtualTimeScheduler.reset();
    }

    @Test
    void ordersAddUpPerCustomer() {
        start(product -> Mono.just(product.equals("tea") ? 300L : 1000L));

        driver.input(ORDERS).send("cafe", new Order("cafe", "tea", 2)).send("cafe", new Order("cafe", "mugs", 1));

        StepVerifier.create(totals.get("cafe"))
                .expectNext(new Totals("Cafe", "north", 2, 1600))
                .verifyComplete();
    }

    @Test
    void revenueAddsUpPerRegionAndMinute() {
        start(product -> Mono.just(100L));

        driver.input(ORDERS)
                .send("cafe", new Order("cafe", "tea", 1), 1_000)
                .send("deli", new Order("deli", "tea", 2), 59_999)
                .send("kiosk", new Order("kiosk", "tea", 4), 30_000)
                .send("cafe", new Order("cafe", "tea", 8), 60_000);

        TableView<Windowed<String>, Long> revenue = driver.app().view("revenue-per-minute");
        StepVerifier.create(revenue.scan()
                        .map(row -> row.key().key() + " " + row.key().window().start() + " " + row.value()))
                .expectNext("east 0 400", "north 0 300", "north 60000 800")
                .verifyComplete();
    }

    @Test
    void aFailingOrHangingPriceIsTriedAgain() {
        AtomicInteger attempts = new AtomicInteger();
        start(product -> switch (attempts.incrementAndGet()) {
            case 1 -> Mono.error(answer(503));
            case 2 -> Mono.never();
            default -> Mono.just(100L);
        });

        driver.input(ORDERS).send("cafe", new Order("cafe", "tea", 1));
        StepVerifier.create(totals.get("cafe")).verifyComplete();
        time.advanceTimeBy(Duration.ofSeconds(6));

        StepVerifier.create(totals.get("cafe").map(Totals::cents))
                .expectNext(100L)
                .verifyComplete();
    }

    @Test
    void whatCannotBePricedBecomesADeadLetterAndTheRestGoesOn() {
        start(product -> product.equals("tea") ? Mono.just(100L) : Mono.error(answer(404)));

        driver.input(ORDERS).send("cafe", new Order("cafe", "samovar", 1));
        driver.input(ORDERS).send("nobody", new Order("nobody", "tea", 1));
        driver.input(Topic.of("orders", Serdes.String(), Serdes.String())).send("cafe", "not JSON");
        driver.input(ORDERS).send("cafe", new Order("cafe", "tea", 1));

        assertThat(driver.records(DEAD_LETTERS))
                .map(StreamRecord::value)
                .containsExactly(
                        "{\"customer\":\"cafe\",\"product\":\"samovar\",\"quantity\":1}",
                        "{\"customer\":\"nobody\",\"product\":\"tea\",\"quantity\":1}",
                        "not JSON");
        StepVerifier.create(driver.app().view("unpriced-orders").get("cafe"))
                .expectNext(2L)
                .verifyComplete();
        StepVerifier.create(totals.get("cafe").map(Totals::orders))
                .expectNext(1L)
                .verifyComplete();
    }

    @Test
    void aCrashWhileAnOrderIsBeingPricedCountsItOnce() {
        start(product -> Mono.just(100L).delayElement(Duration.ofSeconds(1)));

        driver.input(ORDERS).send("cafe", new Order("cafe", "tea", 1));
        driver.crashAndRestore();
        time.advanceTimeBy(Duration.ofSeconds(2));

        StepVerifier.create(totals.get("cafe").map(Totals::orders))
                .expectNext(1L)
                .verifyComplete();
    }

    private void start(Function<String, Mono<Long>> prices) {
        driver = TestDriver.builder(OrderTopology.build(prices))
                .settings(settings -> settings.errorPolicy(ErrorPolicy.deadLetter(DEAD_LETTERS.name())))
                .create();
        totals = driver.app().view("customer-totals");
        driver.input(CUSTOMERS)
                .send("cafe", new Customer("Cafe", "north"))
                .send("deli", new Customer("Deli", "north"))
                .send("kiosk", new Customer("Kiosk", "east"));
    }

    private static Exception answer(int status) {
        return WebClientResponseException.create(status, "", HttpHeaders.EMPTY, new byte[0], null);
    }
}
