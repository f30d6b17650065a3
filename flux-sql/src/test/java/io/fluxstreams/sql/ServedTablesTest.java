package io.fluxstreams.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.query.QueryOptions;
import io.fluxstreams.query.QueryServer;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.view.TableView;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Iterator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class ServedTablesTest {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static Run run;
    private static QueryServer server;

    @BeforeAll
    static void start() {
        run = new Run(Run.json().execute("""
                CREATE STREAM orders (id STRING KEY, customer STRING, item INT, price DECIMAL(9, 2), paid TIMESTAMP);
                CREATE SOURCE TABLE items (id BIGINT PRIMARY KEY, photos ARRAY<BYTES>, size STRUCT<cm INT>);
                CREATE TABLE totals AS SELECT customer, SUM(price) AS spent FROM orders GROUP BY customer;
                CREATE TABLE `big spenders` WITH (KAFKA_TOPIC = 'big') AS
                    SELECT customer, COUNT(*) AS n FROM orders GROUP BY customer HAVING SUM(price) > 5;
                CREATE TABLE pairs AS SELECT item, paid, COUNT(*) AS n FROM orders GROUP BY item, paid;
                CREATE TABLE by_id AS SELECT id, COUNT(*) AS n FROM orders GROUP BY id;
                CREATE TABLE hourly AS
                    SELECT item, WINDOWEND AS ends FROM orders WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY item;
                CREATE TABLE sizes AS SELECT id, size->cm FROM items;
                """), 3);
        run.send("ORDERS", "'a'", "{'customer':'ada','item':1,'price':7.5,'paid':1000}")
                .send("ORDERS", "'b'", "{'customer':'bob','item':2,'price':1,'paid':1000}")
                .send("ITEMS", "1", "{'photos':['AQI='],'size':{'cm':3}}");
        server = QueryServer.start(
                        run.driver.app(), QueryOptions.defaults().withPort(0).exposeAll())
                .block();
    }

    @AfterAll
    static void stop() {
        server.stop().block();
        run.close();
    }

    private static HttpRequest request(String path) {
        return HttpRequest.newBuilder(server.uri().resolve(URI.create(path))).build();
    }

    /** The status and the body, without quotes. */
    private static String get(String path) throws Exception {
        HttpResponse<String> response = HTTP.send(request(path), HttpResponse.BodyHandlers.ofString());
        return response.statusCode() + " " + response.body().replace("\"", "");
    }

    @Test
    void aTableIsViewedUnderItsName() {
        FluxStreams app = run.driver.app();

        TableView<String, Row> totals = app.view("TOTALS");

        assertThat(totals.get("ada").block()).hasToString("{SPENT=7.50}");
        assertThat(app.view("SIZES").get(1L).block()).hasToString("{CM=3}");
    }

    @Test
    void rowsAreObjectsAndKeysAreWrittenAsRowsShowThem() throws Exception {
        assertThat(get("/tables")).contains("name:TOTALS,").doesNotContain("TOTALS-aggregate");
        assertThat(get("/tables/TOTALS/rows/ada")).startsWith("200 {key:ada,value:{SPENT:7.50}");
        assertThat(get("/tables/TOTALS/rows?prefix=a")).contains("key:ada").doesNotContain("bob");
        assertThat(get("/tables/TOTALS/location?key=ada")).startsWith("200").contains("TOTALS:");
        assertThat(get("/tables/BY_ID/rows/a")).startsWith("200 {key:a,value:{N:1}");
        assertThat(get("/tables/ITEMS/rows/1")).startsWith("200 {key:1,value:{PHOTOS:[AQI=],SIZE:{CM:3}}");
        assertThat(get("/tables/HOURLY/rows?key=2"))
                .contains("{key:2,window:{start:0,end:3600000},value:{ENDS:3600000}");
        assertThat(get("/tables/PAIRS/rows/"
                        + URLEncoder.encode("{\"ITEM\":1,\"PAID\":\"1970-01-01T00:00:01Z\"}", UTF_8)))
                .startsWith("200 {key:{ITEM:1,PAID:1970-01-01T00:00:01Z},value:{N:1}");
    }

    @Test
    void whatIsNoKeyIsRefused() throws Exception {
        assertThat(get("/tables/ITEMS/rows/one")).startsWith("400").contains("is not a number");
        assertThat(get("/tables/PAIRS/rows/1")).startsWith("400").contains("Write a JSON object");
        assertThat(get("/tables/PAIRS/rows/null")).startsWith("400");
        assertThat(get("/tables/BY_ID/rows?prefix=a")).startsWith("400").contains("no prefixes");
    }

    @Test
    void eventsFollowHaving() throws Exception {
        assertThat(get("/tables/big%20spenders/rows/bob")).startsWith("404");
        try (Stream<String> lines = HTTP.send(
                        request("/tables/big%20spenders/changes?key=cy"), HttpResponse.BodyHandlers.ofLines())
                .body()) {
            Iterator<String> events = lines.iterator();
            skipTo(events, "ready");
            run.send("ORDERS", "'c'", "{'customer':'cy','price':6}");
            assertThat(skipTo(events, "\"cy\"")).contains("\"value\":{\"N\":1}");
            run.send("ORDERS", "'d'", "{'customer':'cy','price':-6}");
            assertThat(skipTo(events, "event")).contains("delete");
        }
    }

    private static String skipTo(Iterator<String> lines, String part) {
        String line = lines.next();
        while (!line.contains(part)) {
            line = lines.next();
        }
        return line;
    }
}
