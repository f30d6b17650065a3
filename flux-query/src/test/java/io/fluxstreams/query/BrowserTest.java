package io.fluxstreams.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.query.internal.status.StatusRoutes;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.Topic;
import io.fluxstreams.status.Health;
import io.fluxstreams.table.SortOrder;
import io.fluxstreams.testsupport.Chromium;
import io.fluxstreams.window.Windows;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** The page in a real browser, under a base path and the server's content security policy. */
@Timeout(value = 6, unit = TimeUnit.MINUTES)
@Tag("slow")
class BrowserTest {
    record Account(String owner, List<Long> cents) {}

    private static final Topic<String, String> TEXT = Topic.of("text-in", Serdes.String(), Serdes.String());
    private static final Topic<Long, Account> ACCOUNTS =
            Topic.of("accounts-in", Serdes.Long(), JsonSerde.of(Account.class));
    private static final Topic<String, String> CLICKS = Topic.of("clicks-in", Serdes.String(), Serdes.String());
    private static final String KEYS = column(1);
    private static final String WINDOWS = column(3);
    private static final String VALUES = column(2);

    @TempDir
    static Path dir;

    private static Chromium browser;

    private TestDriver driver;
    private QueryServer server;

    @BeforeEach
    void start() throws IOException {
        if (browser == null) {
            browser = new Chromium(dir);
        }
        browser.resize(1280, 720);
        Topology.Builder builder = Topology.builder();
        builder.table("text", TEXT);
        builder.table("accounts", ACCOUNTS);
        builder.stream(CLICKS)
                .groupBy((key, page) -> page, Serdes.String())
                .windowedBy(Windows.tumbling(Duration.ofMinutes(1))
                        .withGrace(Duration.ZERO)
                        .withRetention(Duration.ofHours(1)))
                .count("clicks");
        driver = TestDriver.builder(builder.build()).partitions(2).create();
        serve(options -> options);
    }

    @AfterEach
    void stop() {
        if (server != null) {
            browser.open("about:blank");
            server.stop().block();
            driver.close();
            assertThat(browser.errors()).isEmpty();
        }
    }

    @AfterAll
    static void quit() {
        if (browser != null) {
            browser.close();
        }
    }

    @Test
    void aTableStaysLiveAcrossARestartOfTheServer() {
        driver.input(TEXT).send("b", "1").send("a", "1").send("c", "1");
        open("#table=text");
        shows("#status", "Live");
        driver.input(TEXT).send("b", "2").send("c", null);
        shows(KEYS, "a", "b");
        shows(VALUES, "1", "2");

        int port = server.port();
        server.stop().block();
        shows("#status", "Disconnected");
        mentions("#banner:not([hidden])", "Disconnected from the server");
        driver.input(TEXT).send("a", null).send("d", "3");

        serve(options -> options.withPort(port));
        shows("#status", "Live");
        shows(KEYS, "b", "d");
        driver.input(TEXT).send("b", "4");
        shows(VALUES, "4", "3");
        shows("#banner:not([hidden])");
    }

    @Test
    void anIndexIsShownByItsValuesAndFollowsARowThatMoves() {
        server.stop().block();
        driver.close();
        Topology.Builder builder = Topology.builder();
        builder.table("text", TEXT).index("by-number", (key, text) -> Long.valueOf(text), SortOrder.longs());
        driver = TestDriver.builder(builder.build()).partitions(2).create();
        serve(options -> options);
        driver.input(TEXT).send("a", "100").send("b", "9").send("c", "-2").send("d", "9");

        open("#table=by-number");
        shows(VALUES, "-2", "9", "9", "100");
        mentions("#tables small", "index of text, 2 partitions");
        driver.input(TEXT).send("c", "20");
        shows(VALUES, "9", "9", "20", "100");
        open("#table=by-number&key=9");
        shows(KEYS, "{\"index\":9,\"key\":\"b\"}", "{\"index\":9,\"key\":\"d\"}");
    }

    @Test
    void markupStaysTextAndCanBeFilteredFor() {
        String key = "<img src=x onerror=alert(1)>&a=#%+\\\",";
        String value = "</div><script>document.title='x'</script>\"},{ü😀";
        driver.input(TEXT)
                .send(key, value)
                .send("__proto__", "a\n\nevent: reset")
                .send("<b>", "&amp;");
        open("#table=text");
        shows(KEYS, "<b>", key, "__proto__");
        shows(VALUES, "&amp;", value, "a↵↵event: reset");
        shows(".rows .row > * > *");

        browser.type("#filter", "<");
        shows(KEYS, "<b>", key);
        browser.type("#filter", key.substring(1));
        shows(KEYS, key);
    }

    @Test
    void aRowThatCannotBeWrittenIsMarkedAndTheRestStaysLive() {
        server.stop().block();
        serve(options -> options.withMapper(UnreadableRowsTest.REFUSING));
        driver.input(TEXT).send("a", "1").send("b", "bad");
        open("#table=text");
        shows(VALUES, "1", "⚠ unreadable");

        driver.input(TEXT).send("b", "2");
        shows(VALUES, "1", "2");
    }

    @Test
    void numbersOf64BitsAreExactAndInOrder() {
        for (long key : new long[] {Long.MAX_VALUE, 10, Long.MIN_VALUE + 1, 9, Long.MAX_VALUE - 1, Long.MIN_VALUE}) {
            driver.input(ACCOUNTS).send(key, new Account("o", List.of(key, 1L)));
        }
        open("");
        String max = "9223372036854775807";
        shows(KEYS, "-9223372036854775808", "-" + max, "9", "10", "9223372036854775806", max);

        browser.type("#filter", max);
        shows("#status", "Refused");
        mentions("#note", "they have no prefixes");
        browser.click("#match [value=key]");
        shows(column(3), "[" + max + ",1]");
    }

    @Test
    void aWindowedTableHasARowForEachWindow() {
        driver.input(CLICKS).send("u", "/", 0).send("u", "/", 60_000);
        open("");
        shows("#tables small", "plain, 2 partitions", "windowed, 2 partitions", "plain, 2 partitions");
        browser.click("#tables a[href$=clicks]");
        shows(WINDOWS, "1970-01-01 00:00:00 – 00:01:00", "1970-01-01 00:01:00 – 00:02:00");
        driver.input(CLICKS).send("u", "/", 61_000);
        shows(VALUES, "1", "2");

        for (int width : new int[] {390, 1024, 1280}) {
            browser.resize(width, 720);
            browser.showsWhole(KEYS + "," + VALUES);
            browser.screenshot("windowed-" + width);
        }
    }

    @Test
    void fieldsAreColumnsAndARowOpensByKeyboardOrTouch() {
        String owner = "A name that is far too long for a column. ".repeat(5);
        driver.input(ACCOUNTS).send(1L, new Account("Ann", List.of(5L))).send(2L, new Account(owner, List.of(7L, 8L)));
        open("#table=accounts");
        shows(".head button", "Key", "owner", "cents", "Timestamp (UTC)");
        shows(column(3), "[5]", "[7,8]");

        browser.type("#grid", Chromium.DOWN + Chromium.ENTER);
        shows("dialog[open] dd:not(:last-child)", "2", owner, "[\n  7,\n  8\n]");
        driver.input(ACCOUNTS).send(2L, new Account(owner, List.of()));
        shows("dialog[open] dd:not(:last-child)", "2", owner, "[]");
        browser.press(Chromium.ESCAPE);
        browser.holds("document.activeElement.id === 'grid'");
        browser.screenshot("fields-1280");

        browser.resize(390, 720);
        browser.tap(".rows .row:last-child > :first-child");
        mentions("dialog[open] dd", owner);
        browser.showsWhole("dialog dd");
        browser.screenshot("row-390");
        browser.tap("dialog button");
        shows("dialog[open]");
    }

    @Test
    void rowsSortByAnyColumnAndStaySortedAsTheyChange() {
        driver.holdCommits();
        for (long i = 0; i < 2_664; i++) {
            driver.input(ACCOUNTS).send(i, new Account("o" + (i + 1_000) % 2_664, List.of()));
        }
        driver.releaseCommits();
        driver.input(CLICKS).send("u", "/a", 0);
        for (int i = 0; i < 19; i++) {
            driver.input(CLICKS).send("u", i < 9 ? "/b" : "/c", 0);
        }
        open("#table=accounts");
        shows("#count", "2,664 rows");
        shows(heading(2), "owner");
        browser.click(heading(2));
        shows(".rows .row:first-child > :nth-child(-n+2)", "1664", "o0");
        browser.type(heading(2), Chromium.ENTER);
        shows(".rows .row:first-child > :nth-child(-n+2)", "2663", "o999");
        browser.type("#grid", Chromium.END);
        shows(".row.active > :nth-child(2)", "o0");

        open("#table=clicks");
        shows(KEYS, "/a", "/b", "/c");
        browser.click(heading(2));
        shows(VALUES, "10", "9", "1");
        driver.input(CLICKS).send("u", "/b", 0).send("u", "/b", 0);
        shows(VALUES, "11", "10", "1");
        shows(KEYS, "/b", "/c", "/a");
    }

    @Test
    void aLinkToAnUnknownTableSaysSo() {
        open("#table=<b>gone");
        shows("#name", "<b>gone");
        shows("#status", "Not found");
        mentions("#note", "No table of this name");
        shows("#tables [aria-current=true]");
    }

    @Test
    void enterOnATableShowsItAndKeepsTheFocus() {
        open("");
        shows("#name", "accounts");
        browser.type("#tables a[href$=text]", Chromium.ENTER);
        shows("#name", "text");
        shows("#status", "Live");
        assertThat(browser.texts("#tables [aria-current=true]:focus")).hasSize(1);
    }

    @Test
    void aSeventhTabLoadsAndTheFirstCatchesUp() {
        driver.input(TEXT).send("a", "1");
        String first = browser.currentTab();
        try {
            for (int tab = 1; tab <= 7; tab++) {
                if (tab > 1) {
                    browser.newTab();
                }
                open("#table=text");
                shows("#status", "Live");
            }
            driver.input(TEXT).send("a", "2");
            shows(VALUES, "2");
            browser.switchTo(first);
            shows(VALUES, "2");
        } finally {
            browser.closeTabsExcept(first);
        }
    }

    @Test
    void whileTheServerHangsNothingIsCalledLive() {
        AtomicReference<Mono<Void>> gate = new AtomicReference<>(Mono.empty());
        server.stop().block();
        serve(options -> options.withAuthorizer((request, table) -> gate.get().thenReturn(Grant.all())));
        open("#table=text");
        shows("#status", "Live");

        Sinks.Empty<Void> end = Sinks.empty();
        gate.set(end.asMono());
        mentions("#banner:not([hidden])", "The server is not answering. What is shown may be stale.");
        shows("#status", "Stale");
        shows("#state", "Unknown");

        end.tryEmitEmpty();
        shows("#status", "Live");
        shows("#state", "Running");
    }

    @Test
    void theApplicationIsDescribed() {
        open("");
        mentions("#graph .topic", "clicks-in");
        mentions("#graph .topic", "-repartition");
        mentions("#graph .stateful", "store clicks");
        mentions("#instances", "text: owns 0, 1");
        shows("#state", "Running");
        shows("#lag", "0 records");

        // The test driver restores in no time, so this one answer is put in the server's mouth.
        var restoring = new StatusRoutes.HealthJson(
                "DOWN",
                "RESTORING",
                false,
                1_200,
                List.of(new Health.Restore("text", 1, 5_000, 90_000)),
                List.of(),
                0,
                List.of(),
                List.of(),
                List.of(),
                false,
                null);
        browser.run("""
                const real = fetch, body = JSON.stringify(arguments[0]);
                window.fetch = async (url, options) => !url.pathname.endsWith("/ready") ? real(url, options)
                    : new Response(body, {status: 503, headers: {"Content-Type": "application/json"}});
                """, restoring);
        shows("#state", "Restoring");
        shows("#lag", "1,200 records");
        shows("#restores small", "5,000 of 90,000 offsets restored");
    }

    @Test
    void aStallAFailureAndALostBrokerAreEachNamed() {
        Sinks.One<String> price = Sinks.one();
        Topology.Builder stuck = Topology.builder();
        stuck.stream(CLICKS)
                .mapAsync((key, page) -> price.asMono(), AsyncOptions.defaults().withTimeout(Duration.ofMinutes(5)))
                .named("price")
                .foreach((key, value) -> {});
        Topology.Builder sound = Topology.builder();
        sound.table("text", TEXT);

        LocalBroker broker = LocalBroker.start(dir.resolve("broker"));
        FluxStreams failing = create(stuck, "stuck", broker);
        FluxStreams orphan = create(sound, "sound", broker);
        try (broker) {
            broker.createTopic(CLICKS.name(), 1);
            broker.createTopic(TEXT.name(), 1);
            Mono.when(failing.start(), orphan.start()).block();
            failing.send(CLICKS, "u", "/").block();
            serveInstead(failing);
            shows("#diagnosis .pill", "Call");
            shows("#diagnosis b", "Task 0_0 is stalled on clicks-in, partition 0, in mapAsync 'price'");
            mentions("#diagnosis p", "The call for the record at offset 0 has not ended.");
            shows("#lags span", "clicks-in, partition 0", "1");
            for (int width : new int[] {390, 1024, 1280}) {
                browser.resize(width, 720);
                browser.showsWhole("#diagnosis, #diagnosis p");
                browser.screenshot("stalled-" + width);
            }

            price.tryEmitError(new ArithmeticException());
            shows("#state", "Failed");
            mentions("#diagnosis p", "offset 0 of clicks-in-0 failed with java.lang.ArithmeticException");
            browser.screenshot("failed-1280");

            serveInstead(orphan);
            shows("#status", "Live");
            shows("#diagnosis:not([hidden])");
            broker.close();
            mentions("#banner:not([hidden])", "The application cannot reach Kafka. What is shown may be stale.");
            mentions("#state", "no broker");
            shows("#status.good");
        } finally {
            Mono.whenDelayError(failing.stop(), orphan.stop()).onErrorComplete().block();
        }
    }

    @Test
    void thePagesParametersServeAsCredentials() {
        server.stop().block();
        serve(options -> options.withAuthorizer(
                (request, table) -> Mono.just("open".equals(request.parameter("token")) ? Grant.all() : Grant.none())));
        driver.input(TEXT).send("a", "1");
        open("");
        mentions("#banner:not([hidden])", "You may not read");
        open("?token=open#table=text");
        shows(KEYS, "a");
    }

    /** With {@code -Dbrowser.rows=1000000} it also prints how long the page took, and its longest pause. */
    @Test
    void aLargeTableHasOnlyTheRowsInViewAsElements() {
        int count = Integer.getInteger("browser.rows", 5_000);
        driver.holdCommits();
        for (int i = 0; i < count; i++) {
            driver.input(TEXT).send(key(i), "value " + i);
            if (i % 10_000 == 0) {
                driver.commit();
            }
        }
        driver.releaseCommits();
        open("#table=text");
        browser.run("""
                window.pause = 0;
                let last = performance.now();
                setInterval(() => { pause = Math.max(pause, performance.now() - last); last = performance.now(); }, 10);
                """);
        shows("#status", "Live");
        long loadMillis = browser.run("return Math.round(performance.now())").asLong();
        assertThat(browser.texts(KEYS)).hasSizeLessThan(50);
        mentions("#count", String.format(Locale.ENGLISH, "%,d rows", count));
        assertThat(browser.texts(KEYS)).startsWith(key(0), key(1)).isSorted();

        browser.run("document.getElementById('grid').scrollTop = 1e9");
        mentions(KEYS, key(count - 1));
        driver.input(TEXT).send(key(count - 1), "changed");
        mentions(VALUES, "changed");

        browser.run("document.getElementById('grid').scrollTop = 0");
        for (int i = 0; i < 1_500; i++) {
            driver.input(TEXT).send(key(i), null);
        }
        mentions(".rows .row:first-child", key(1_500));
        browser.type("#filter", "k000200");
        shows("#count", "10 rows");
        System.out.println(count + " rows loaded in " + loadMillis + " ms; the longest pause was "
                + browser.run("return Math.round(pause)") + " ms");
    }

    private static String key(int number) {
        return "k" + Integer.toString(10_000_000 + number).substring(1);
    }

    private static FluxStreams create(Topology.Builder topology, String id, LocalBroker broker) {
        Settings settings = Settings.builder(id, broker.bootstrapServers())
                .stateDir(dir.resolve(id))
                .set("stall.timeout.ms", 2_000)
                .build();
        return FluxStreams.create(topology.build(), settings);
    }

    private void serveInstead(FluxStreams app) {
        server.stop().block();
        server = QueryServer.start(app, QueryOptions.defaults().withPort(0).exposeAll())
                .block();
        open("");
    }

    private void serve(UnaryOperator<QueryOptions> options) {
        QueryOptions usual =
                QueryOptions.defaults().withPort(0).withBasePath("/some/app").exposeAll();
        server = QueryServer.start(driver.app(), options.apply(usual)).block();
    }

    /** Opens the base path without its final slash, as a person would type it. */
    private void open(String suffix) {
        browser.open(server.uri() + suffix);
    }

    private static void shows(String selector, String... texts) {
        browser.shows(selector, texts);
    }

    private static void mentions(String selector, String part) {
        browser.mentions(selector, part);
    }

    private static String column(int number) {
        return ".rows .row > :nth-child(" + number + ")";
    }

    private static String heading(int number) {
        return ".head > :nth-child(" + number + ") button";
    }
}
