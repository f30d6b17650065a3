package io.fluxstreams.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.test.StepVerifier;

class ChangesTest {
    private static final String CHANGES = "/tables/text/changes";
    private static final Duration LONG = Duration.ofSeconds(60);

    @RegisterExtension
    final ServedTables tables = new ServedTables();

    @Test
    void sendsASnapshotAndThenChanges() {
        Http http = tables.serve();
        tables.put("a", "line\n\nevent: delete");
        try (Events events = http.events(CHANGES)) {
            assertThat(events.headers)
                    .containsEntry("Content-Type", "text/event-stream")
                    .containsEntry("Cache-Control", "no-cache")
                    .containsEntry("X-Accel-Buffering", "no");
            assertThat(events.next()).isEqualTo(new Events.Event("reset", "{\"reason\":\"initial\"}"));
            assertThat(events.next().data())
                    .isEqualTo("{\"key\":\"a\",\"value\":\"line\\n\\nevent: delete\",\"timestamp\":7}");
            assertThat(events.lastId).isEmpty();
            assertThat(events.next()).isEqualTo(new Events.Event("ready", "{}"));
            assertThat(events.lastId).isNotEmpty();
            tables.put("a", null);
            assertThat(events.next()).isEqualTo(new Events.Event("delete", "{\"key\":\"a\"}"));
        }
    }

    @Test
    void followsKeysTogetherWithAPrefix() {
        Http http = tables.serve();
        List.of("a", "b", "p1", "z").forEach(key -> tables.put(key, "0"));
        try (Events events = http.events(CHANGES + "?key=a&key=p1&key=c&prefix=p")) {
            assertThat(events.until("ready")).containsExactlyInAnyOrder("reset:initial", "a=0", "p1=0", "ready");
            for (String key : List.of("c", "p2")) {
                tables.put("b", "1");
                tables.put(key, "1");
                assertThat(events.until(key + "=1")).hasSize(1);
            }
        }
    }

    @Test
    void followsAGlobalTable() {
        Http http = tables.serve();
        tables.driver.input(ServedTables.RATES).send("usd", "1");
        try (Events events = http.events("/tables/rates/changes")) {
            assertThat(events.until("ready")).containsExactly("reset:initial", "usd=1", "ready");
            tables.driver.input(ServedTables.RATES).send(null, "no key").send("eur", "2");
            assertThat(events.until("eur=2")).containsExactly("eur=2");
        }
    }

    @Test
    void resumesFromTheHeaderOrTheUrlAndPrefersTheHeader() {
        Http http = tables.serve();
        tables.put("a", "1");
        String first = token(http, CHANGES);
        tables.put("b", "2");
        String second = token(http, CHANGES);
        tables.put("b", null);
        tables.put("c", "3");
        assertThat(opening(http, CHANGES, "Last-Event-ID", first)).containsExactlyInAnyOrder("-b", "c=3", "ready");
        assertThat(opening(http, CHANGES + "?resume=" + second)).containsExactlyInAnyOrder("-b", "c=3", "ready");
        assertThat(opening(http, CHANGES + "?resume=" + first, "Last-Event-ID", token(http, CHANGES)))
                .containsExactly("ready");
    }

    @Test
    void answersABadTokenWithAResetThatClearsTheId() {
        Http http = tables.serve();
        tables.put("a", "1");
        for (String bad : List.of("junk", "%", "A".repeat(12_000), token(http, "/tables/rates/changes"))) {
            try (Events events = http.events(CHANGES, "Last-Event-ID", bad)) {
                assertThat(events.status).isEqualTo(200);
                assertThat(events.next().brief()).matches("reset:(malformed|foreign)-token");
                assertThat(events.lastId).isEmpty();
                assertThat(events.until("ready")).containsExactly("a=1", "ready");
            }
        }
    }

    @Test
    void aSnapshotCutShortStartsAgainEvenWhereTheUrlAsksForNone() {
        Http http = tables.serve();
        tables.put("a", "1");
        assertThat(opening(http, CHANGES + "?snapshot=false")).containsExactly("ready");
        for (String url : List.of(CHANGES + "?snapshot=false", CHANGES + "?resume=" + token(http, CHANGES))) {
            try (Events cut = http.events(url, "Last-Event-ID", "junk")) {
                assertThat(cut.next().name()).isEqualTo("reset");
                assertThat(opening(http, url, "Last-Event-ID", cut.lastId))
                        .containsExactly("reset:initial", "a=1", "ready");
            }
        }
    }

    @Test
    void aClientThatStopsReadingHoldsUpNobodyAndConvergesOnFarLessThanItMissed() {
        Http http = tables.serve(options -> options.withSubscriptionMemory(1 << 20));
        String padding = "x".repeat(10_000);
        Map<String, String> table = new HashMap<>();
        try (Events stalled = http.events(CHANGES);
                Events reading = http.events(CHANGES + "?key=last")) {
            stalled.until("ready");
            reading.until("ready");
            for (int i = 0; i < 5_000; i++) {
                table.put("k" + i % 5, i + padding);
                tables.put("k" + i % 5, i + padding);
            }
            table.put("last", "1");
            tables.put("last", "1");
            reading.until("last=1");
            Map<String, String> copy = new HashMap<>();
            int events = 0;
            for (; !copy.equals(table); events++) {
                stalled.next().applyTo(copy);
            }
            // What it does get is what the kernel's buffers had taken, a few megabytes of the 50.
            assertThat(events).isLessThan(1_500);
        }
    }

    @Test
    void refusesOneSubscriberTooManyUntilAnotherLeaves() {
        Http http = tables.serve(options -> options.withMaxSubscribers(1));
        try (Events first = http.events(CHANGES)) {
            first.until("ready");
            Http.Answer refused = http.get(CHANGES);
            assertThat(refused.problem()).startsWith("429").contains("limit of 1");
            assertThat(refused.header("Retry-After")).isEqualTo("1");
            assertThat(http.get("/metrics").body()).contains("flux_query_subscribers{application=\"test\"} 1.0");
        }
        await().atMost(LONG)
                .until(() -> http.get("/metrics").body().contains("flux_query_subscribers{application=\"test\"} 0.0"));
        assertThat(opening(http, CHANGES)).contains("ready");
    }

    @Test
    void stoppingEndsStreamsWithoutWaitingForAStalledClient() {
        QueryServer server = tables.start(options -> options);
        Http http = new Http(server.uri());
        IntStream.range(0, 40).forEach(i -> tables.put("k" + i, "x".repeat(500_000)));
        try (Events stalled = http.events(CHANGES);
                Events idle = http.events(CHANGES + "?key=none")) {
            stalled.next();
            idle.until("ready");
            server.stop().block(Duration.ofSeconds(20));
            assertThat(idle.next()).isNull();
        }
        assertThat(tables.start(options -> options.withPort(server.port())).port())
                .isEqualTo(server.port());
    }

    @Test
    void aControllerGetsTheSameEventsUntilStreamsAreEnded() {
        tables.put("a", "1");
        TableView<String, String> view = tables.driver.app().view("text");
        try (QueryHandler handler = QueryHandler.create(tables.driver.app(), QueryOptions.defaults())) {
            StepVerifier.create(handler.events(view, Watch.of(Selection.all()), null))
                    .expectNext(new ServerEvent("reset", "", "{\"reason\":\"initial\"}"))
                    .expectNext(new ServerEvent("upsert", null, "{\"key\":\"a\",\"value\":\"1\",\"timestamp\":7}"))
                    .expectNext(new ServerEvent("ready", null, "{}"))
                    .expectNextMatches(event ->
                            event.name().equals("progress") && !event.id().isEmpty())
                    .then(handler::endStreams)
                    .expectComplete()
                    .verify(LONG);
        }
    }

    @Test
    void aControllersClientThatIsCutOffInASnapshotGetsItAgainEvenIfItAskedForChangesOnly() {
        tables.put("a", "1");
        TableView<String, String> view = tables.driver.view("text");
        Watch<String> changes = Watch.of(Selection.<String>all()).changesOnly();
        try (QueryHandler handler = QueryHandler.create(tables.driver.app(), QueryOptions.defaults())) {
            ServerEvent reset = handler.events(view, changes, "no token").blockFirst(LONG);
            assertThat(reset.name()).isEqualTo("reset");
            StepVerifier.create(handler.events(view, changes, reset.id()).map(ServerEvent::name))
                    .expectNext("reset", "upsert", "ready")
                    .thenCancel()
                    .verify(LONG);
        }
    }

    private static String token(Http http, String target) {
        try (Events events = http.events(target)) {
            events.until("ready");
            return events.lastId;
        }
    }

    private static List<String> opening(Http http, String target, String... headers) {
        try (Events events = http.events(target, headers)) {
            return events.until("ready");
        }
    }
}
