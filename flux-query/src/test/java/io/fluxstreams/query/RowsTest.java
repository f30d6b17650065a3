package io.fluxstreams.query;

import static io.fluxstreams.query.Http.escape;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.query.ServedTables.Seat;
import io.fluxstreams.record.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.json.JsonMapper;

class RowsTest {
    @RegisterExtension
    final ServedTables tables = new ServedTables();

    @Test
    void aReceiptIsWaitedForOrRefusedWithTheReason() {
        Http http = tables.serve(options -> options.withDeadline(Duration.ofMillis(100)));
        tables.driver.holdCommits();
        String after = "after="
                + tables.driver
                        .app()
                        .send(ServedTables.TEXT, "own", "1")
                        .block()
                        .token();
        for (String route : List.of("rows/own?", "rows?", "changes?")) {
            assertThat(http.get("/tables/text/" + route + after).problem())
                    .startsWith("503")
                    .contains("not taken effect");
            assertThat(http.get("/tables/text/" + route + after + "x").problem())
                    .startsWith("400")
                    .contains("not a receipt");
            assertThat(http.get("/tables/text/" + route + (after + "&").repeat(129))
                            .problem())
                    .startsWith("400")
                    .contains("128");
        }
        assertThat(http.get("/tables/numbers/rows?" + after).problem())
                .startsWith("400")
                .contains("do not change table");
        tables.driver.commit();
        assertThat(tables.serve().get("/tables/text/rows?" + after).keys()).contains("own");
    }

    @Test
    void looksUpARow() {
        Http http = tables.serve();
        tables.put("a", "1");
        Http.Answer answer = http.get("/tables/text/rows/a");
        assertThat(answer.body()).isEqualTo("{\"key\":\"a\",\"value\":\"1\",\"timestamp\":7}");
        assertThat(answer.header("Content-Type")).isEqualTo("application/json");
        assertThat(http.get("/tables/text/rows/b").problem()).isEqualTo("404 Table 'text' has no row 'b'.");
        assertThat(http.get("/tables/text/rows?key=b").body()).isEqualTo("{\"rows\":[],\"next\":null}");
        Http.Answer head = http.call("HEAD", "/tables/text/rows/a", new byte[0]);
        assertThat(head.status()).isEqualTo(200);
        assertThat(head.header("Content-Length")).isEqualTo("" + answer.body().length());
    }

    @Test
    void reachesEveryStringKey() throws Exception {
        Http http = tables.serve();
        List<String> keys = List.of("", ".", "..", "a/b", "a b", "a+b", "50%", "?&=#;", "\n\r\0", "\"", "é😀", "{a");
        keys.forEach(key -> tables.put(key, "v"));
        for (String key : keys) {
            assertThat(http.get("/tables/text/rows?key=" + escape(key)).keys()).containsExactly(key);
            assertThat(http.get("/tables/text/rows/" + escape(key))
                            .json()
                            .get("key")
                            .asString())
                    .isEqualTo(key);
        }
        assertThat(http.get("/tables/text/rows/a+b").body()).contains("a+b");
        assertThat(http.get("/tables/text/rows?key=a+b").keys()).containsExactly("a b");
        assertThat(http.raw("/tables/text/rows/é😀")).startsWith("HTTP/1.1 200");
    }

    @Test
    void readsKeysOfOtherTypesAsRowsShowThem() {
        Http http = tables.serve();
        UUID id = new UUID(1, 2);
        tables.driver.input(ServedTables.NUMBERS).send(-42L, "n");
        tables.driver.input(ServedTables.IDS).send(id, "u");
        tables.driver.input(ServedTables.BYTES).send(new byte[] {-1, -2}, "b");
        tables.driver.input(ServedTables.SEATS).send(new Seat("A", 1), new Seat("B", 2));
        assertThat(http.get("/tables/numbers/rows/-42").body()).startsWith("{\"key\":-42,\"value\":\"n\"");
        assertThat(http.get("/tables/ids/rows/" + id).status()).isEqualTo(200);
        assertThat(http.get("/tables/bytes/rows/" + escape("//4=")).body()).startsWith("{\"key\":\"//4=\"");
        assertThat(http.get("/tables/seats/rows/" + escape("{ \"number\": 1, \"rowName\": \"A\" }"))
                        .body())
                .startsWith("{\"key\":{\"rowName\":\"A\",\"number\":1},\"value\":{\"rowName\":\"B\",\"number\":2}");
        for (String bad :
                List.of("numbers/rows/x", "numbers/rows/1.5", "numbers/rows?key=", "ids/rows/1", "seats/rows/%7B")) {
            assertThat(http.get("/tables/" + bad).problem()).startsWith("400").contains("is not a key of table");
        }
        assertThat(http.get("/tables/numbers/rows?prefix=4").problem())
                .startsWith("400")
                .contains("no prefixes");
    }

    @Test
    void asksForTheKeyTypeWhereTheSerdeHidesIt() {
        Serde<Integer> opaque =
                Serdes.serdeFrom((topic, key) -> new byte[] {key.byteValue()}, (topic, bytes) -> (int) bytes[0]);
        Topic<Integer, String> topic = Topic.of("in", opaque, Serdes.String());
        Topology.Builder builder = Topology.builder();
        builder.table("t", topic);
        try (TestDriver driver = TestDriver.create(builder.build())) {
            driver.input(topic).send(5, "five");
            QueryOptions options = QueryOptions.defaults().withPort(0).exposeAll();
            QueryServer untyped = QueryServer.start(driver.app(), options).block();
            QueryServer typed = QueryServer.start(driver.app(), options.withKeyType("t", Integer.class))
                    .block();
            assertThat(new Http(untyped.uri()).get("/tables/t/rows/5").problem())
                    .contains("withKeyType");
            assertThat(new Http(typed.uri()).get("/tables/t/rows/5").body()).contains("five");
            untyped.stop().then(typed.stop()).block();
        }
    }

    @Test
    void pagesThroughRangesAndPrefixesInKeyOrder() {
        Http http = tables.serve();
        List<String> keys = IntStream.range(0, 250).mapToObj("k%03d"::formatted).toList();
        keys.forEach(key -> tables.put(key, "v"));
        assertThat(http.get("/tables/text/rows?prefix=&from=&to=&limit=&cursor=")
                        .keys())
                .isEqualTo(keys.subList(0, 100));
        assertThat(http.get("/tables/text/rows?limit=250").json().get("next").isNull())
                .isTrue();
        assertThat(allPages(http, "limit=37")).isEqualTo(keys);
        assertThat(allPages(http, "limit=3&prefix=k01")).isEqualTo(keys.subList(10, 20));
        assertThat(allPages(http, "limit=2&prefix=k1&from=k095&to=k105")).isEqualTo(keys.subList(100, 105));
        assertThat(allPages(http, "limit=1&key=k007&key=k003&key=none")).containsExactly("k003", "k007");
    }

    @Test
    void endsAPageOfLargeRowsEarly() {
        Http http = tables.serve();
        IntStream.range(10, 40).forEach(i -> tables.put("k" + i, "x".repeat(500_000)));
        assertThat(http.get("/tables/text/rows").keys()).hasSizeBetween(10, 20);
        assertThat(allPages(http, "limit=100")).hasSize(30);
    }

    @Test
    void readsAGlobalTable() {
        Http http = tables.serve();
        List.of("usd", "eur", "chf", "gbp")
                .forEach(key -> tables.driver.input(ServedTables.RATES).send(key, "1"));
        assertThat(http.get("/tables/rates/rows").keys()).containsExactly("chf", "eur", "gbp", "usd");
        assertThat(http.get("/tables/rates/rows/gbp").status()).isEqualTo(200);
        assertThat(http.get("/tables/rates/rows/yen").status()).isEqualTo(404);
    }

    @Test
    void theApplicationsMapperWritesValuesButNotTheEnvelope() {
        Http http = tables.serve(options -> options.withMapper(JsonMapper.builder()
                .propertyNamingStrategy(PropertyNamingStrategies.UPPER_SNAKE_CASE)
                .enable(SerializationFeature.INDENT_OUTPUT)
                .build()));
        tables.driver.input(ServedTables.SEATS).send(new Seat("A", 1), new Seat("B", 2), 7);
        assertThat(http.get("/tables/seats/rows").body())
                .contains("\"value\":{\"ROW_NAME\":\"B\",\"NUMBER\":2},\"timestamp\":7}");
        assertThat(http.get("/tables").body()).contains("\"partitions\"");
    }

    @Test
    void namesWhatIsWrongWithARequest() throws Exception {
        Http http = tables.serve(options -> options.withMaxKeys(2));
        tables.put("a", "1");
        tables.put("b", "1");
        String cursor = http.get("/tables/text/rows?limit=1").json().get("next").asString();
        for (String limit : List.of("0", "-1", "10001", "many", "99999999999")) {
            assertThat(http.get("/tables/text/rows?limit=" + limit).problem())
                    .startsWith("400")
                    .contains("1 to 10000");
        }
        assertThat(http.get("/tables/text/rows?limit=1&limit=2").problem()).contains("400", "'limit'", "once");
        assertThat(http.get("/tables/text/rows?cursor=junk").problem()).contains("400", "cursor");
        assertThat(http.get("/tables/rates/rows?cursor=" + cursor).problem()).contains("400", "'rates'");
        assertThat(http.get("/tables/text/rows?since=0").problem()).contains("400", "no windows");
        assertThat(http.get("/tables/text/rows?since=noon").problem()).contains("400", "ISO-8601");
        assertThat(http.get("/tables/text/rows?stale=yes").problem()).contains("400", "true or false");
        assertThat(http.get("/tables/text/rows/%FF").problem()).contains("400", "UTF-8");
        assertThat(http.get("/tables/text/changes?key=a&key=b&key=c").problem()).contains("400", "may name 2 keys");
        assertThat(http.get("/tables/hidden/rows").problem()).startsWith("404 No table 'hidden'");
        assertThat(http.get("/tables/text/columns").problem()).startsWith("404");
        assertThat(http.get("/nothing").problem()).startsWith("404");
        assertThat(http.call("DELETE", "/tables/text/rows/a", new byte[0]).problem())
                .startsWith("405");
        assertThat(http.raw("/tables/text/rows/50%")).startsWith("HTTP/1.1 400").contains("%25");
    }

    @Test
    void refusesOversizedUrlsAndHeaders() {
        Http http = tables.serve();
        assertThat(http.get("/tables/text/rows/" + "k".repeat(16_000)).status()).isEqualTo(404);
        assertThat(http.get("/tables/text/rows/" + "k".repeat(16_380)).problem())
                .startsWith("414");
        assertThat(http.get("/tables/text/rows/" + "k".repeat(20_000)).problem())
                .startsWith("414");
        assertThat(http.get("/tables", "Cookie", "c".repeat(20_000)).problem()).startsWith("431");
    }

    private static List<String> allPages(Http http, String query) {
        List<String> keys = new ArrayList<>();
        for (String cursor = ""; cursor != null; ) {
            Http.Answer page = http.get("/tables/text/rows?" + query + "&cursor=" + cursor);
            keys.addAll(page.keys());
            cursor = page.json().get("next").stringValue(null);
        }
        return keys;
    }
}
