package io.fluxstreams.sql.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.testsupport.Chromium;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The console in a real browser, against a server and a broker. */
@Timeout(value = 6, unit = TimeUnit.MINUTES)
@Tag("slow")
class ConsoleTest {
    private static final String CELLS = ".rows .row > *";
    private static final String[] PRODUCTS = {"coffee", "tea", "cocoa", "juice"};

    @TempDir
    static Path dir;

    private static Chromium browser;
    private static TestServer server;

    @BeforeAll
    static void start() throws IOException {
        browser = new Chromium(dir);
        server = TestServer.start(dir.resolve("state"));
        StringJoiner orders = new StringJoiner(", ");
        for (int i = 0; i < 96; i++) {
            int minute = i / 4;
            long cents = Math.round(1_500 + (4 - i % 4) * (900 + 25 * minute) + 600 * Math.sin(minute / 2.0 + i % 4));
            orders.add("(%d, '%s', %d)".formatted(1_767_268_800_000L + minute * 60_000L, PRODUCTS[i % 4], cents));
        }
        server.ksql(server.createStream("orders", "product STRING KEY, cents BIGINT") + """
                INSERT INTO orders (rowtime, product, cents) VALUES %s;
                CREATE TABLE sales AS SELECT product, COUNT(*) AS orders, SUM(cents) AS cents
                  FROM orders WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY product;
                """.formatted(orders));
    }

    @AfterAll
    static void stop() {
        if (browser != null) {
            browser.close();
        }
        if (server != null) {
            server.close();
        }
    }

    @BeforeEach
    void open() {
        browser.resize(1280, 760);
        browser.open(server.uri() + "/");
    }

    @AfterEach
    void leave() {
        browser.open("about:blank");
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void aTablesRowsAndBarsFollowItsChangesUntilTheQueryIsStopped() {
        run("""
                CREATE TABLE stock (item STRING PRIMARY KEY, amount BIGINT)
                  WITH (KAFKA_TOPIC = '%s', VALUE_FORMAT = 'JSON', PARTITIONS = 1); -- ; SELECT
                DEFINE least = '0';
                INSERT INTO stock VALUES ('b;', 9223372036854775807), ('a', 5), ('none', 0);
                SELECT * FROM stock WHERE amount > ${least} EMIT CHANGES;
                """.formatted(server.topic("stock")));
        browser.shows("#reports p", "Table created");
        browser.shows(CELLS, "a", "5", "b;", "9223372036854775807");
        browser.shows("#status", "Live");
        browser.click("#to-chart");
        browser.shows(".bars span", "b;", "9,223,372,036,854,775,807", "a", "5");

        String tab = browser.currentTab();
        browser.newTab();
        try {
            Answer.eventually(() -> assertThat(server.ksql("SHOW QUERIES;").toString())
                    .as("a hidden tab gives up its connection")
                    .doesNotContain("FROM stock"));
            server.ksql("INSERT INTO stock VALUES ('b;', 0), ('a', 50);");
        } finally {
            browser.closeTabsExcept(tab);
        }
        browser.shows(".bars span", "a", "50");
        server.ksql("INSERT INTO stock VALUES ('c', 100);");
        browser.shows(".bars span", "c", "100", "a", "50");
        browser.holds("[...document.querySelectorAll('.bars i')].map(bar => bar.style.width) == '100%,50%'");
        browser.mentions("#queries", "Push query");
        browser.screenshot("console-bars-1280");

        browser.click("#stop");
        browser.shows("#status", "Stopped");
        browser.holds("!document.getElementById('queries').textContent.includes('Push query')");
    }

    @Test
    void aWindowedTableIsALineForEachKeyAtAnyWidth() {
        run("""
                -- Revenue by the minute, live
                SELECT product, windowstart, orders, cents / 100.0 AS dollars
                FROM sales WHERE cents > 0 EMIT CHANGES;""");
        browser.shows("#count", "96 rows");
        browser.shows(".rows .row:first-child > :nth-child(-n+2)", "cocoa", "2026-01-01 12:00:00");
        for (int width : new int[] {390, 1024, 1280}) {
            browser.resize(width, 760);
            browser.click("#to-rows");
            browser.showsWhole("#editor button, #views button, .rows .row > :first-child, aside a");
            browser.screenshot("console-rows-" + width);
            browser.click("#to-chart");
            browser.shows("#caption b", "cocoa", "coffee", "juice", "tea");
            browser.showsWhole("#plot text, #plot path, #axes select");
            assertThat(browser.texts("#plot circle")).hasSize(96);
            browser.screenshot("console-chart-" + width);
        }
        browser.click("#value option");
        browser.click("#by option");
        browser.shows(".bars .amount", "24", "24", "24", "24");
        browser.shows("#caption", "Sum of ORDERS by PRODUCT.");
    }

    @Test
    void markupInNamesAndValuesStaysText() {
        String name = "<img src=x onerror=alert(1)>`&#";
        String quoted = "`" + name.replace("`", "``") + "`";
        String value = "</script><b>\"},{ü";
        server.ksql("""
                CREATE STREAM %1$s (`<i>` STRING, n INT) WITH (KAFKA_TOPIC = '%2$s', VALUE_FORMAT = 'JSON', PARTITIONS = 1);
                INSERT INTO %1$s VALUES ('%3$s', 1);
                """.formatted(quoted, server.topic("markup"), value));
        browser.mentions("#streams b", name);
        browser.click("#streams a[href*=img]");
        browser.shows("#name", name);
        browser.shows("#facts td:first-child", "<i>", "N");
        browser.click("#earliest");
        browser.click("#action");
        browser.shows(".head button", "<i>", "N");
        browser.shows(CELLS, value, "1");
        server.ksql("INSERT INTO " + quoted + " VALUES ('newest', 2);");
        browser.shows(CELLS, "newest", "2", value, "1");

        browser.click("#to-chart");
        browser.shows("#plot circle", "1: 1", "2: 2");
        browser.click("#by option:nth-child(2)");
        browser.shows(".bars .label", "newest", value);
        browser.shows("img, #work b, .bars span *");
    }

    @Test
    void aMistakeIsShownAtItsPlaceAndASelectionRunsAlone() {
        String script = "SHOW STREAMS;\nSHOW TYPES; SELECT cnets FROM orders LIMIT 1;";
        run(script);
        browser.mentions("#error", "line 2, column 20: There is no column CNETS");
        browser.shows("mark", "cnets");
        browser.mentions("#reports td", "ORDERS");
        browser.screenshot("console-error-1280");

        run("SELECT cents FROM orders LIMIT 1; SHOW TABLES;");
        browser.shows("#status", "Not run");
        browser.run("document.getElementById('sql').setSelectionRange(0, 33)");
        browser.shows("#run", "Run selection");
        browser.click("#run");
        browser.shows("#count", "1 row");
        browser.mentions("#status", "Done in");

        browser.open("about:blank");
        open();
        browser.click("#history option:nth-child(3)");
        browser.shows("#colored", script + "\n");
    }

    @Test
    void aDoubleClickInsertsOneRow() {
        server.ksql(server.createStream("once", "n INT"));
        write("INSERT INTO once VALUES (1);");
        browser.doubleClick("#run");
        browser.shows("#status", "Done");
        run("SELECT * FROM once;");
        browser.mentions("#status", "Done in");
        browser.shows(CELLS, "1");
    }

    @Test
    void aQueryShowsItsPlanAndLagAndWhilePausedItsRowsAreStale() {
        server.ksql(server.createStream("visits", "page STRING KEY, n INT")
                + "CREATE TABLE views AS SELECT page, COUNT(*) AS n FROM visits GROUP BY page;");
        run("SELECT * FROM views EMIT CHANGES;");
        browser.shows("#status", "Live");
        browser.mentions("#queries b", "CTAS_VIEWS");
        browser.resize(390, 760);
        browser.click("#queries a[href$=CTAS_VIEWS]");
        browser.mentions("#plan", "VIEWS-aggregate-");
        browser.holds("document.getElementById('name').getBoundingClientRect().top >= 0");
        browser.shows("#state", "Running");
        browser.click("#action");
        browser.shows("#state", "Paused");
        server.ksql("INSERT INTO visits VALUES ('/', 1), ('/', 1);");
        browser.shows("#queries a[href$=CTAS_VIEWS] small", "Paused · lag 2");
        browser.shows("#status", "Stale");
        browser.shows("#note", "CTAS_VIEWS, which writes VIEWS, is paused.");
        for (int width : new int[] {390, 1024, 1280}) {
            browser.resize(width, 760);
            browser.showsWhole("#facts dd, #details button");
            browser.screenshot("console-query-" + width);
        }

        browser.shows("#action", "Resume");
        browser.click("#action");
        browser.shows("#state", "Running");
        browser.click("#facts a[href$=VISITS]");
        browser.mentions("#facts dd", server.topic("visits"));
        browser.screenshot("console-source-1280");
        browser.click("#close");
        browser.shows(CELLS, "/", "2");
        browser.shows("#status", "Live");
    }

    @Test
    void aFailedQuerySaysWhy() {
        server.ksql(server.createStream("words", "n STRING") + """
                CREATE STREAM numbers (n INT) WITH (KAFKA_TOPIC = '%s', VALUE_FORMAT = 'JSON');
                INSERT INTO words VALUES ('seven');
                SET 'auto.offset.reset' = 'earliest'; SET 'ksql.fail.on.deserialization.error' = 'true';
                CREATE STREAM strict AS SELECT * FROM numbers;
                """.formatted(server.topic("words")));
        browser.open(server.uri() + "/#query=CSAS_STRICT");
        browser.shows("#state", "Failed");
        browser.mentions("#facts .error", server.topic("words"));
        browser.mentions("#queries a[href$=STRICT] .bad", "Failed");
        browser.screenshot("console-failed-1280");
        server.ksql("TERMINATE CSAS_STRICT;");
        browser.shows("#state", "Not found");
    }

    @Test
    void neitherALinkNorAnotherSitesPageRunsAStatement() {
        browser.open(server.uri() + "/#source=ORDERS%60;CREATE+TYPE+linked+AS+INT;--");
        browser.shows("#state", "Not found");

        // Under this name the server is another site to the browser.
        browser.open("http://localhost:" + server.uri().getPort() + "/client.js");
        String answer = browser.run("""
                const body = JSON.stringify({ksql: "CREATE TYPE posted AS INT;"});
                return fetch(arguments[0], {method: "POST", mode: "no-cors", body}).then(response => response.type);
                """, server.uri() + "/ksql").asString();
        assertThat(answer).isEqualTo("opaque");
        assertThat(server.ksql("SHOW TYPES;").at("/0/types")).isEmpty();
    }

    @Test
    void aReaderSignsInAndATableResumesAfterTheServerWasAway() throws IOException {
        Path users = Files.writeString(dir.resolve("users"), "bob: secret, read");
        Map<String, String> guarded = Map.of(
                "ksql.service.id", server.serviceId(),
                "ksql.output.topic.name.prefix", server.topic(""),
                "flux.sql.users.file", users.toString());
        server.ksql("""
                CREATE TABLE prices (item STRING PRIMARY KEY, cents INT)
                  WITH (KAFKA_TOPIC = '%s', VALUE_FORMAT = 'JSON', PARTITIONS = 1);
                INSERT INTO prices VALUES ('a', 1), ('b', 2);
                """.formatted(server.topic("prices")));
        String address;
        try (TestServer second = TestServer.start(dir.resolve("second"), guarded)) {
            address = second.uri().toString();
            assertThat(second.get("/").statusCode()).isEqualTo(401);
            browser.open(address.replace("//", "//bob:secret@") + "/");
            browser.mentions("#server", "bob · read only");
            run("DROP TABLE prices;");
            browser.shows("#error", "The user bob may only read.");
            run("SELECT * FROM prices WHERE cents > 0 EMIT CHANGES;");
            browser.shows(CELLS, "a", "1", "b", "2");
            browser.shows("#status", "Live");
        }
        browser.shows("#status", "Reconnecting");
        browser.mentions("#banner:not([hidden])", "Disconnected from the server. What is shown may be stale.");
        browser.screenshot("console-stale-1280");
        server.ksql("INSERT INTO prices VALUES ('a', 0), ('c', 3);");

        Map<String, String> again = new HashMap<>(guarded);
        again.put("listeners", address);
        try (TestServer second = TestServer.start(dir.resolve("second"), again)) {
            assertThat(second.uri()).hasToString(address);
            browser.shows(CELLS, "b", "2", "c", "3");
            browser.shows("#status", "Live");
            browser.shows("#banner:not([hidden])");
        }
    }

    private static void write(String sql) {
        browser.type("#sql", Chromium.CONTROL + "a");
        browser.devTools("Input.insertText", Map.of("text", sql));
    }

    private static void run(String sql) {
        write(sql);
        browser.press(Chromium.CONTROL + Chromium.ENTER);
    }
}
