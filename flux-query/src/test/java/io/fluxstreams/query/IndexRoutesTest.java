package io.fluxstreams.query;

import static io.fluxstreams.query.Http.escape;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.query.client.QueryClient;
import io.fluxstreams.query.internal.http.Json;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.record.Topic;
import io.fluxstreams.table.Indexed;
import io.fluxstreams.table.SortOrder;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** Secondary indexes over HTTP. */
class IndexRoutesTest {
    public record Payment(String merchant, BigDecimal amount, String card) {}

    private static final Topic<Long, Payment> PAYMENTS =
            Topic.of("payments", Serdes.Long(), JsonSerde.of(Payment.class));
    private static final String BY_MERCHANT = "/tables/by-merchant/";

    private final TestDriver driver;
    private QueryServer server;

    IndexRoutesTest() {
        Topology.Builder builder = Topology.builder();
        KTable<Long, Payment> payments = builder.table("payments", PAYMENTS);
        payments.index("by-merchant", (id, payment) -> payment.merchant(), SortOrder.strings());
        payments.index("by-card", (id, payment) -> payment.card(), SortOrder.strings());
        payments.index("by-amount", (id, payment) -> payment.amount(), SortOrder.decimals());
        payments.index(
                "by-both",
                (id, payment) -> List.of(payment.merchant(), payment.amount()),
                SortOrder.tuples(SortOrder.strings(), SortOrder.decimals().reversed()));
        driver = TestDriver.builder(builder.build()).partitions(4).create();
        put(1, "shop", "10.5");
        put(2, "shop", "-3");
        put(3, "shoes", "9");
        put(4, "bar", "100.000000000000000001");
    }

    @AfterEach
    void stop() {
        server.stop().block();
        driver.close();
    }

    @Test
    void valuesPrefixesAndRangesGiveRowsInOrder() {
        Http http = serve(QueryOptions.defaults().exposeAll());
        assertThat(http.get(BY_MERCHANT + "rows/shoes").body())
                .isEqualTo("{\"rows\":[{\"key\":{\"index\":\"shoes\",\"key\":3},\"value\":{\"merchant\":\"shoes\","
                        + "\"amount\":9,\"card\":\"card3\"},\"timestamp\":7}],\"next\":null}");
        assertThat(ids(http.get(BY_MERCHANT + "rows?key=shop&key=bar&key=sho"))).containsExactly(4L, 1L, 2L);
        assertThat(ids(http.get(BY_MERCHANT + "rows?prefix=sho&key=shop"))).containsExactly(3L, 1L, 2L);
        assertThat(ids(http.get("/tables/by-amount/rows?from=-3&to=100.000000000000000001")))
                .containsExactly(2L, 3L, 1L);
        assertThat(ids(http.get("/tables/by-both/rows?key=" + escape("[\"shop\"]"))))
                .containsExactly(1L, 2L);
        assertThat(ids(http.get("/tables/by-both/rows?key=" + escape("[\"bar\",100.000000000000000001]"))))
                .containsExactly(4L);
        String whole = escape("{\"index\":\"shop\",\"key\":2}");
        assertThat(ids(http.get(BY_MERCHANT + "rows?key=" + whole))).containsExactly(2L);
        assertThat(http.get(BY_MERCHANT + "location?key=" + whole).json().get("partition"))
                .isEqualTo(http.get("/tables/payments/location?key=2").json().get("partition"));

        String next =
                http.get(BY_MERCHANT + "rows/shop?limit=1").json().get("next").asString();
        assertThat(ids(http.get(BY_MERCHANT + "rows/shop?cursor=" + next))).containsExactly(2L);
        assertThat(http.get("/tables").body())
                .contains("{\"name\":\"by-card\",\"kind\":\"plain\",\"partitions\":4,\"indexOf\":\"payments\"}")
                .contains("{\"name\":\"payments\",\"kind\":\"plain\",\"partitions\":4}");
    }

    @Test
    void whatIsNoValueIsRefused() {
        Http http = serve(QueryOptions.defaults().expose("by-amount", "by-both"));
        for (String text : List.of("x", "", "[1]", "{", "{\"index\":1,\"key\":\"x\"}")) {
            assertThat(http.get("/tables/by-amount/rows?key=" + escape(text)).problem())
                    .startsWith("400 ");
        }
        for (String text : List.of("shop", "[\"a\",\"b\"]", "[\"a\",1,2]", "{\"index\":[\"a\"],\"key\":1}")) {
            assertThat(http.get("/tables/by-both/rows?from=" + escape(text)).problem())
                    .contains("400", "is not a value of index 'by-both'");
        }
        assertThat(http.get("/tables/by-amount/rows?prefix=1").problem()).contains("400", "no prefixes");
        assertThat(http.get("/tables/by-amount/location?key=1").problem()).contains("400", "whole key");
        assertThat(http.get(BY_MERCHANT + "rows").status()).isEqualTo(404);
    }

    @Test
    void aRowThatLeavesTheRangeIsDeleted() {
        try (Events events =
                serve(QueryOptions.defaults().exposeAll()).events("/tables/by-amount/changes?from=0&to=10")) {
            assertThat(next(events, 3)).containsExactly("reset", "upsert {\"index\":9,\"key\":3}", "ready");
            put(3, "shoes", "11");
            assertThat(next(events, 1)).containsExactly("delete {\"index\":9,\"key\":3}");
            put(1, "shop", "12");
            put(2, "shop", "0.50");
            assertThat(next(events, 1)).containsExactly("upsert {\"index\":0.5,\"key\":2}");
        }
    }

    @Test
    void anIndexHasTheGrantOfItsTable() {
        Http http = serve(QueryOptions.defaults()
                .exposeAll()
                .withAuthorizer((request, table) -> Mono.just(
                        table == null || !table.equals("payments")
                                ? Grant.all()
                                : request.header("User") == null
                                        ? Grant.none()
                                        : Grant.keys(id -> Mono.just((Long) id != 1)))));
        assertThat(http.get(BY_MERCHANT + "rows/shop").status()).isEqualTo(403);
        assertThat(http.get("/changes?table=by-merchant").status()).isEqualTo(403);
        assertThat(http.get("/tables").body()).isEqualTo("[]");
        assertThat(ids(http.get(BY_MERCHANT + "rows/shop", "User", "ann"))).containsExactly(2L);
        assertThat(http.get(BY_MERCHANT + "rows?key=" + escape("{\"index\":\"shop\",\"key\":1}"), "User", "ann")
                        .status())
                .isEqualTo(403);
        try (Events events = http.events(BY_MERCHANT + "changes?key=shop", "User", "ann")) {
            assertThat(next(events, 3)).containsExactly("reset", "upsert {\"index\":\"shop\",\"key\":2}", "ready");
            put(1, "bar", "1");
            put(2, "bar", "1");
            assertThat(next(events, 1)).containsExactly("delete {\"index\":\"shop\",\"key\":2}");
        }
    }

    @Test
    void anIndexShowsNothingThatAMaskHides() {
        Grant withoutCards =
                Grant.rows((Long id, Payment payment) -> payment.amount().signum() < 0
                        ? Mono.empty()
                        : Mono.just(new Payment(payment.merchant(), payment.amount(), "****")));
        Grant amounts = Grant.rows((Long id, Payment payment) -> Mono.just(payment.amount()))
                .showingIndexes("by-merchant");
        Http http = serve(QueryOptions.defaults()
                .exposeAll()
                .withAuthorizer(
                        (request, table) -> Mono.just(request.header("User") == null ? withoutCards : amounts)));

        assertThat(ids(http.get(BY_MERCHANT + "rows/shop"))).containsExactly(1L);
        assertThat(http.get(BY_MERCHANT + "rows").body()).contains("****").doesNotContain("card1");
        assertThat(ids(http.get("/tables/by-card/rows"))).isEmpty();
        assertThat(ids(http.get("/tables/by-card/rows/card1"))).isEmpty();
        assertThat(ids(http.get("/tables/by-card/rows", "User", "ann"))).isEmpty();
        assertThat(http.get(BY_MERCHANT + "rows/shop", "User", "ann").json().findValuesAsString("value"))
                .containsExactly("10.5", "-3");
        try (Events cards = http.events("/tables/by-card/changes");
                Events shop = http.events(BY_MERCHANT + "changes?key=shop")) {
            assertThat(next(cards, 2)).containsExactly("reset", "ready");
            assertThat(next(shop, 3)).containsExactly("reset", "upsert {\"index\":\"shop\",\"key\":1}", "ready");
            put(2, "bar", "-1");
            put(1, "shop", "-1");
            assertThat(next(shop, 1)).containsExactly("delete {\"index\":\"shop\",\"key\":1}");
        }
    }

    @Test
    void aMaskedIndexWaitsForAReceiptOnEveryRoute() {
        Grant withoutCards = Grant.rows(
                (Long id, Payment payment) -> Mono.just(new Payment(payment.merchant(), payment.amount(), "****")));
        QueryOptions options = QueryOptions.defaults()
                .exposeAll()
                .withMultiTableStreams(true)
                .withAuthorizer((request, table) -> Mono.just(withoutCards));
        Http http = serve(options.withDeadline(Duration.ofMillis(50)));
        driver.holdCommits();
        String after = "after="
                + driver.app()
                        .send(PAYMENTS, 5L, new Payment("new", BigDecimal.ONE, "card5"))
                        .block()
                        .token();
        String both = "/changes?table=by-merchant&table=by-card&by-merchant.key=new&" + after;
        for (String path : List.of(BY_MERCHANT + "rows/new?" + after, BY_MERCHANT + "changes?" + after, both)) {
            assertThat(http.get(path).problem()).contains("503", "has not taken effect");
        }

        driver.commit();
        server.stop().block();
        http = serve(options);
        assertThat(ids(http.get(BY_MERCHANT + "rows/new?" + after))).containsExactly(5L);
        assertThat(ids(http.get("/tables/by-card/rows/card5?" + after))).isEmpty();
        try (Events events = http.events(both)) {
            assertThat(next(events, 5))
                    .containsExactlyInAnyOrder(
                            "reset", "reset", "upsert {\"index\":\"new\",\"key\":5}", "ready", "ready");
        }
    }

    @Test
    void theJavaClientReadsAnIndexAsTheApplicationDoes() {
        serve(QueryOptions.defaults().exposeAll());
        TableView<Indexed<String, Long>, Payment> remote =
                QueryClient.create(server.uri()).index("by-merchant", String.class, Long.class, Payment.class);
        TableView<Indexed<String, Long>, Payment> local = driver.view("by-merchant");
        Selection<Indexed<String, Long>> shops = Selection.range("sho", "t").inIndex();

        assertThat(remote.scan(shops).collectList().block())
                .hasSize(3)
                .isEqualTo(local.scan(shops).collectList().block());
        assertThat(remote.get(new Indexed<>("shop", 2L)).block().card()).isEqualTo("card2");
        assertThat(remote.subscribe(Watch.of(Selection.key("shoes").inIndex()))
                        .skip(1)
                        .blockFirst())
                .isEqualTo(new TableEvent.Upsert<>(
                        new Indexed<>("shoes", 3L), new Payment("shoes", new BigDecimal("9"), "card3"), 7));
        assertThatThrownBy(
                        () -> remote.scan(Selection.range(null, "").inIndex()).blockLast())
                .hasMessageContaining("empty text");

        Receipt receipt = driver.app()
                .send(PAYMENTS, 5L, new Payment("new", BigDecimal.ONE, "card5"))
                .block();
        assertThat(remote.after(receipt)
                        .scan(Selection.key("new").inIndex())
                        .count()
                        .block())
                .isEqualTo(1);
    }

    private Http serve(QueryOptions options) {
        server = QueryServer.start(driver.app(), options.withPort(0)).block();
        return new Http(server.uri());
    }

    private void put(long id, String merchant, String amount) {
        driver.input(PAYMENTS).send(id, new Payment(merchant, new BigDecimal(amount), "card" + id), 7);
    }

    private static List<Long> ids(Http.Answer page) {
        assertThat(page.status()).as(page.body()).isEqualTo(200);
        return page.json()
                .get("rows")
                .valueStream()
                .map(row -> row.at("/key/key").asLong())
                .toList();
    }

    private static List<String> next(Events events, int count) {
        return Stream.generate(events::next)
                .filter(event -> !event.name().equals("progress"))
                .limit(count)
                .map(event ->
                        (event.name() + " " + Json.PLAIN.readTree(event.data()).path("key")).strip())
                .toList();
    }
}
