package io.fluxstreams.query;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Mono;

/** Grants that depend on values. A value of "text" is {@code owner:public:secret}. */
class MaskingTest {
    @RegisterExtension
    final ServedTables tables = new ServedTables();

    private static QueryOptions byOwner(QueryOptions options) {
        return options.withAuthorizer((request, table) -> {
            String user = request.header("User");
            return Mono.just(
                    user == null
                            ? Grant.all()
                            : Grant.rows((String key, String value) -> Mono.delay(Duration.ofMillis(key.length() % 2))
                                    .filter(tick -> value.startsWith(user + ":"))
                                    .map(tick -> value.split(":", -1)[1])));
        });
    }

    @Test
    void aHiddenRowLooksLikeAnAbsentOneAndOthersAreMasked() {
        Http http = tables.serve(MaskingTest::byOwner);
        String absent = http.get("/tables/text/rows/b", "User", "ann").body();
        Map.of("a", "ann:1:secret", "b", "bob:2:secret", "c", "ann:3:secret", "d", "bob:4:secret")
                .forEach(tables::put);

        assertThat(http.get("/tables/text/rows/b", "User", "ann").body()).isEqualTo(absent);
        assertThat(http.get("/tables/text/rows?key=b", "User", "ann").keys()).isEmpty();
        assertThat(http.get("/tables/text/rows/a", "User", "ann").body())
                .isEqualTo("{\"key\":\"a\",\"value\":\"1\",\"timestamp\":7}");
        Http.Answer first = http.get("/tables/text/rows?limit=1", "User", "ann");
        assertThat(first.json().findValuesAsString("value")).containsExactly("1");
        assertThat(http.get(
                                "/tables/text/rows?limit=1&cursor="
                                        + first.json().get("next").asString(),
                                "User",
                                "ann")
                        .body())
                .isEqualTo("{\"rows\":[{\"key\":\"c\",\"value\":\"3\",\"timestamp\":7}],\"next\":null}");
    }

    @Test
    void aRowThatBecomesHiddenIsDeletedAndOneThatWasNeverShownIsNeverNamed() {
        Http http = tables.serve(MaskingTest::byOwner);
        tables.put("a", "ann:1:secret");
        tables.put("b", "bob:1:secret");
        try (Events all = http.events("/tables/text/changes");
                Events ann = http.events("/tables/text/changes?snapshot=false", "User", "ann");
                Events bob = http.events("/changes?table=text", "User", "bob")) {
            all.until("ready");
            bob.until("ready");
            assertThat(ann.until("ready")).containsExactly("reset:initial", "a=1", "ready");
            tables.put("b", "bob:2:secret");
            assertThat(bob.until("b=2")).containsExactly("b=2");
            tables.put("b", null);
            assertThat(bob.until("-b")).containsExactly("-b");
            tables.put("a", "bob:3:secret");
            assertThat(ann.until("-a")).containsExactly("-a");
            assertThat(bob.until("a=3")).containsExactly("a=3");
            all.until("a=bob:3:secret");
            tables.put("a", "eve:4:secret");
            assertThat(bob.until("-a")).containsExactly("-a");
            tables.put("a", "ann:5:secret");
            assertThat(ann.until("a=5")).containsExactly("a=5");

            tables.put("a", "bob:6:secret");
            for (String token : List.of(ann.lastId, all.lastId)) {
                try (Events again = http.events("/tables/text/changes", "User", "ann", "Last-Event-ID", token)) {
                    assertThat(again.until("ready")).containsExactly("reset:initial", "ready");
                }
            }
        }
    }

    @Test
    void aRowThatCannotBeJudgedIsNamedOnlyIfItWasShown() {
        Http http = tables.serve(options -> byOwner(options).withMapper(UnreadableRowsTest.REFUSING));
        tables.put("a", "ann:1");
        tables.put("b", "ann:bad");
        try (Events ann = http.events("/tables/text/changes", "User", "ann")) {
            List<String> unreadable = new ArrayList<>();
            for (Events.Event event = ann.next();
                    unreadable.size() < 2;
                    event = unreadable.size() < 2 ? ann.next() : event) {
                if (event.name().equals("ready")) {
                    tables.put("a", "ann:bad");
                } else if (event.name().equals("unreadable")) {
                    unreadable.add(event.data());
                }
            }
            assertThat(unreadable).containsExactly("{}", "{\"key\":\"a\"}");
            tables.put("a", "bob:1");
            assertThat(ann.until("-a")).containsExactly("-a");
        }
    }

    @Test
    void aFunctionThatFailsShowsNothing() {
        Http http = tables.serve(options ->
                options.withAuthorizer((request, table) -> Mono.just(Grant.rows((key, value) -> {
                    throw new IllegalStateException(value.toString());
                }))));
        tables.put("a", "secret");
        for (String route : List.of("rows/a", "rows", "changes")) {
            assertThat(http.get("/tables/text/" + route).body())
                    .contains("\"status\":50")
                    .doesNotContain("secret");
        }
    }

    @Test
    void theKeysThatSubscribersSeeAreLimitedAndReleased() {
        Http http = tables.serve(options -> byOwner(options).withSubscriptionMemory(64 << 10));
        IntStream.range(0, 400).forEach(i -> tables.put((i < 250 ? "a" : "b") + (1000 + i) + "-", "ann:1"));
        for (int round = 0; round < 3; round++) {
            assertThat(http.get("/tables/text/changes", "User", "ann").body())
                    .contains("\"status\":400", "Select fewer");
        }
        try (Events ann = http.events("/tables/text/changes?prefix=a", "User", "ann")) {
            assertThat(ann.until("ready")).hasSize(252);
        }
    }
}
