package io.fluxstreams.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.query.internal.table.PageCursor;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Mono;

class AuthorizationTest {
    private static final List<String> ROUTES = List.of(
            "/tables",
            "/tables/text/rows",
            "/tables/text/rows/ann-1",
            "/tables/text/changes",
            "/tables/text/location?key=ann-1",
            "/tables/unknown/rows",
            "/instances",
            "/topology",
            "/metrics");

    @RegisterExtension
    final ServedTables tables = new ServedTables();

    private Http http;

    /** Users may read the keys of "text" that begin with their name, and no other table. */
    @BeforeEach
    void serve() {
        http = tables.serve(options -> options.withAuthorizer((request, table) -> {
            String user = request.header("User") != null ? request.header("User") : request.parameter("user");
            if (user == null) {
                return Mono.just(Grant.unauthenticated("Bearer"));
            } else if (user.equals("broken")) {
                return Mono.error(new IllegalStateException("a secret"));
            } else if (user.equals("nobody") || (table != null && !table.equals("text"))) {
                return Mono.empty();
            }
            return Mono.just(Grant.keys(key ->
                    Mono.delay(Duration.ofMillis(1)).thenReturn(key.toString().startsWith(user))));
        }));
        List.of("aaa", "ann-1", "ann-2", "bob-1", "bob-2").forEach(key -> tables.put(key, "0"));
    }

    @Test
    void guardsEveryRouteThatShowsData() {
        for (String route : ROUTES) {
            Http.Answer anonymous = http.get(route);
            assertThat(anonymous.problem()).as(route).startsWith("401");
            assertThat(anonymous.header("WWW-Authenticate")).isEqualTo("Bearer");
            assertThat(http.get(route, "User", "nobody").problem()).as(route).startsWith("403");
            assertThat(http.get(route, "User", "broken").problem())
                    .startsWith("500")
                    .doesNotContain("secret");
        }
    }

    @Test
    void refusesANamedKeyWhetherOrNotItExists() {
        assertThat(http.get("/tables/text/rows/ann-1?user=ann").status()).isEqualTo(200);
        for (String route : List.of(
                "rows/bob-1", "rows/bob-9", "rows?key=bob-1", "changes?key=ann-1&key=bob-1", "location?key=bob-1")) {
            assertThat(http.get("/tables/text/" + route, "User", "ann").problem())
                    .as(route)
                    .startsWith("403");
        }
    }

    @Test
    void scansShowOnlyAllowedRowsAndTheirCursorsNameNoOthers() {
        Http.Answer first = http.get("/tables/text/rows?limit=1", "User", "ann");
        String cursor = first.json().get("next").asString();
        assertThat(first.keys()).containsExactly("ann-1");
        assertThat(PageCursor.decode("text", cursor)).asString().isEqualTo("ann-1");
        Http.Answer second = http.get("/tables/text/rows?limit=1&cursor=" + cursor, "User", "ann");
        assertThat(second.keys()).containsExactly("ann-2");
        assertThat(second.json().get("next").isNull()).isTrue();
    }

    @Test
    void subscriptionsShowOnlyAllowedRowsAlsoAfterAResumeWithAnothersToken() {
        String bobsToken;
        try (Events events = http.events("/tables/text/changes", "User", "bob")) {
            assertThat(events.until("ready")).containsExactlyInAnyOrder("reset:initial", "bob-1=0", "bob-2=0", "ready");
            bobsToken = events.lastId;
            tables.put("ann-1", null);
            tables.put("bob-1", "1");
            assertThat(events.until("bob-1=1")).containsExactly("bob-1=1");
        }
        try (Events events = http.events("/tables/text/changes", "User", "ann", "Last-Event-ID", bobsToken)) {
            assertThat(events.until("ready")).containsExactly("-ann-1", "ready");
        }
    }

    @Test
    void listsOnlyTheTablesThatTheCallerMayRead() {
        assertThat(http.get("/tables", "User", "ann").json().findValuesAsString("name"))
                .containsExactly("text");
        assertThat(http.get("/instances", "User", "ann").json().at("/0/active").propertyNames())
                .containsExactly("text");
    }

    @Test
    void probesGetTheVerdictAlone() {
        assertThat(http.get("/health/ready").body()).isEqualTo("{\"status\":\"UP\"}");
        assertThat(http.get("/health/live", "User", "broken").body()).isEqualTo("{\"status\":\"UP\"}");
    }
}
