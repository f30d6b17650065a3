package io.fluxstreams.samples.orders;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.spring.AutoConfigureTestDriver;
import io.fluxstreams.testsupport.Chromium;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Bean;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** The page in a real browser, against the whole service, with the test driver for Kafka. */
@SpringBootTest(webEnvironment = WebEnvironment.RANDOM_PORT)
@AutoConfigureTestDriver
@DirtiesContext
@Timeout(value = 6, unit = TimeUnit.MINUTES)
@Tag("slow")
class DashboardTest {
    private static final AtomicInteger POSTS = new AtomicInteger();

    /** Every request waits for this. */
    private static volatile Mono<Void> gate = Mono.empty();

    private static Chromium browser;

    @LocalServerPort
    int port;

    @TestConfiguration
    static class Requests {
        @Bean
        WebFilter countAndHold() {
            return (exchange, chain) -> {
                if (exchange.getRequest().getPath().value().equals("/orders")) {
                    POSTS.incrementAndGet();
                }
                return gate.then(Mono.defer(() -> chain.filter(exchange)));
            };
        }
    }

    @BeforeAll
    static void launch(@TempDir Path dir) throws IOException {
        browser = new Chromium(dir);
    }

    @AfterAll
    static void quit() {
        if (browser != null) {
            browser.close();
        }
    }

    @BeforeEach
    void reset() {
        browser.resize(1280, 800);
        POSTS.set(0);
    }

    @AfterEach
    void leave() {
        browser.open("about:blank");
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void thePageSaysWhatBecameOfAnOrder() {
        open();
        order("Tea ");
        browser.shows("output.bad", "100 × Tea  became a dead letter. The product \"Tea \" has no price.");
        order("<b>samovar");
        browser.mentions("output.bad", "The product \"<b>samovar\" has no price.");
        order("tea");
        browser.shows("output.good", "100 × tea was priced at $750.00.");

        for (int width : new int[] {390, 1024, 1280}) {
            browser.resize(width, width < 600 ? 1400 : 800);
            browser.showsWhole(".card, dd, output");
            browser.screenshot("dashboard-" + width);
        }
    }

    @Test
    void aDoubleClickPlacesOneOrder() {
        open();
        browser.doubleClick("form button");
        browser.mentions("output.good", "was priced");
        // The second click of a slow hand, which comes after the answer to the first.
        browser.run(
                "document.querySelector('form button').dispatchEvent(new MouseEvent('click', {detail: 2, cancelable: true}))");
        assertThat(browser.texts("output.good")).hasSize(1);
        assertThat(POSTS).hasValue(1);
    }

    @Test
    void whileTheServiceHangsOrHasNoBrokerTheFiguresAreCalledStale() {
        open();
        Sinks.Empty<Void> end = Sinks.empty();
        gate = end.asMono();
        try {
            browser.shows("#status", "stale");
            browser.shows("#stale:not([hidden])", "The service is not answering. These figures may be stale.");
        } finally {
            end.tryEmitEmpty();
        }
        browser.shows("#status", "live");

        // The test driver has no broker to lose. The table browser's test has this answer from a real one.
        browser.run("""
                const real = fetch;
                window.fetch = async (url, options) => !String(url).endsWith("/ready") ? real(url, options)
                    : Response.json({status: "UP", state: "RUNNING", disconnected: true});
                """);
        browser.mentions("#stale:not([hidden])", "The service cannot reach Kafka.");
        browser.shows("#status", "stale");
    }

    @Test
    void thisMinuteIsRightThoughTheViewersClockIsFast() {
        String script = browser.devTools(
                        "Page.addScriptToEvaluateOnNewDocument",
                        Map.of("source", "{ const now = Date.now; Date.now = () => now() + 120_000; }"))
                .get("identifier")
                .asString();
        try {
            open();
            // An order may be the last of its minute, so orders are placed until one shows.
            browser.run("setInterval(() => document.forms[0].requestSubmit(), 1000)");
            browser.holds("/^\\$[1-9]/.test(document.getElementById('minute').textContent)");
        } finally {
            browser.devTools("Page.removeScriptToEvaluateOnNewDocument", Map.of("identifier", script));
        }
    }

    @Test
    void theWholeTopologyIsInView() {
        open();
        browser.click("nav a[href$=topology]");
        browser.mentions("#graph .topic", "orders-dead-letters");
        browser.showsWhole("#graph g");
        browser.holds(
                "(drawing => drawing.scrollHeight <= drawing.clientHeight && drawing.scrollWidth <= drawing.clientWidth)"
                        + "(document.getElementById('drawing'))");
        browser.screenshot("topology-1280");
    }

    private void open() {
        browser.open("http://127.0.0.1:" + port + "/");
        browser.shows("#status", "live");
        browser.mentions("select option", "Harbour Cafe");
    }

    private static void order(String product) {
        browser.run("document.forms[0].product.value = ''");
        browser.type("[name=product]", product);
        browser.click("form button");
    }
}
