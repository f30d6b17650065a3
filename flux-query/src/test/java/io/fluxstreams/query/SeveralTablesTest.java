package io.fluxstreams.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.query.client.MultiWatch;
import io.fluxstreams.query.client.QueryClient;
import io.fluxstreams.query.internal.http.Json;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** One connection that follows several tables. */
class SeveralTablesTest {
    private static final String BOTH = "/changes?table=text&table=numbers&text.prefix=a";

    @RegisterExtension
    final ServedTables tables = new ServedTables();

    @Test
    void eachEventNamesItsTableAndOneTokenResumesThemAll() {
        Http http = tables.serve();
        tables.put("a", "{1}");
        tables.put("b", "1");
        tables.driver.input(ServedTables.NUMBERS).send(5L, "1");
        String token;
        try (Events events = http.events(BOTH)) {
            assertThat(untilBothReady(events))
                    .isEqualTo(Map.of(
                            "text",
                            List.of("reset:initial", "a={1}", "ready"),
                            "numbers",
                            List.of("reset:initial", "5=1", "ready")));
            token = events.lastId;
        }
        tables.put("a", null);
        tables.driver.input(ServedTables.NUMBERS).send(6L, "2");
        try (Events events = http.events(BOTH, "Last-Event-ID", token)) {
            assertThat(untilBothReady(events))
                    .isEqualTo(Map.of("text", List.of("-a", "ready"), "numbers", List.of("6=2", "ready")));
        }
        String halfBad = "x%0Aevent:+delete" + token.substring(token.indexOf('.'));
        try (Events events = http.events(BOTH + "&resume=" + halfBad)) {
            assertThat(untilBothReady(events))
                    .isEqualTo(Map.of(
                            "text", List.of("reset:malformed-token", "ready"), "numbers", List.of("6=2", "ready")));
        }
    }

    @Test
    void aConnectionCutAtAnyEventResumesToTheSameTables() {
        Http http = tables.serve();
        IntStream.range(0, 4)
                .forEach(i -> tables.driver.input(ServedTables.NUMBERS).send((long) i, "1"));
        for (int cut = 1; cut <= 9; cut++) {
            tables.put("a" + cut, "1");
            Map<String, Map<String, String>> copies = Map.of("text", new HashMap<>(), "numbers", new HashMap<>());
            String token;
            try (Events events = http.events(BOTH)) {
                for (int read = 0; read < cut; read++) {
                    Events.Event event = events.next();
                    event.applyTo(copies.get(tableOf(event)));
                }
                token = events.lastId;
            }
            tables.put("a" + cut, null);
            try (Events events = http.events(BOTH, "Last-Event-ID", token)) {
                for (int ready = 0; ready < 2; ) {
                    Events.Event event = events.next();
                    event.applyTo(copies.get(tableOf(event)));
                    ready += event.name().equals("ready") ? 1 : 0;
                }
            }
            assertThat(copies.get("text")).isEmpty();
            assertThat(copies.get("numbers")).containsOnlyKeys("0", "1", "2", "3");
        }
    }

    @Test
    void isRefusedAsAWhole() {
        Http http = tables.serve(options -> options.withMaxSubscribers(2)
                .withAuthorizer((request, table) -> Mono.just("ids".equals(table) ? Grant.none() : Grant.all())));
        Map.of(
                        "",
                        "400",
                        "table=text&table=text",
                        "400",
                        "table=text&table=ids",
                        "403",
                        "table=text&table=hidden",
                        "404",
                        "table=text&table=numbers&key=a",
                        "400",
                        "table=text&table=numbers&table=rates",
                        "429")
                .forEach((query, status) -> assertThat(
                                http.get("/changes?" + query).problem())
                        .as(query)
                        .startsWith(status));
    }

    @Test
    void theJavaClientKeepsItsCopiesAcrossARestartOfTheServer() {
        QueryServer server = tables.start(options -> options);
        int port = server.port();
        Map<String, String> textCopy = new ConcurrentHashMap<>();
        Map<Long, String> numbersCopy = new ConcurrentHashMap<>();
        AtomicReference<String> lastToken = new AtomicReference<>();
        QueryClient client = QueryClient.create(server.uri());
        TableView<String, String> text = client.table("text", String.class, String.class);
        TableView<Long, String> numbers = client.table("numbers", Long.class, String.class);
        MultiWatch both = MultiWatch.of(text, Watch.of(Selection.prefix("a"))).and(numbers);
        Disposable following = client.subscribe(both.resumeFrom(lastToken.get()))
                .subscribe(step -> {
                    step.applyTo(text, textCopy);
                    step.applyTo(numbers, numbersCopy);
                    if (step.token() != null) {
                        lastToken.set(step.token());
                    }
                });
        tables.put("b", "0");
        tables.put("a&1", "1");
        await().until(() -> textCopy.equals(Map.of("a&1", "1")));
        server.stop().block();
        tables.put("a&1", null);
        tables.driver.input(ServedTables.NUMBERS).send(Long.MAX_VALUE, "2");
        tables.start(options -> options.withPort(port));
        await().until(() -> textCopy.isEmpty()
                && numbersCopy.equals(Map.of(Long.MAX_VALUE, "2"))
                && !lastToken.get().contains("snapshot"));
        following.dispose();

        Receipt receipt =
                tables.driver.app().send(ServedTables.NUMBERS, 1L, "3").block();
        MultiWatch again = MultiWatch.of(text, Watch.of(Selection.prefix("a"))).and(numbers.after(receipt));
        assertThat(client.subscribe(again.resumeFrom(lastToken.get()))
                        .mapNotNull(step -> step.event(numbers))
                        .takeWhile(event -> !(event instanceof TableEvent.Ready))
                        .collectList()
                        .block())
                .noneMatch(event -> event instanceof TableEvent.Reset)
                .anyMatch(event -> event instanceof TableEvent.Upsert<Long, String> row && row.key() == 1);
        assertThatThrownBy(() -> both.and(text)).hasMessageContaining("given twice");
        assertThatThrownBy(() -> both.and(tables.driver.view("ids")))
                .hasMessageContaining("not a view of a QueryClient");
    }

    private static Map<String, List<String>> untilBothReady(Events events) {
        Map<String, List<String>> seen = new HashMap<>();
        for (int ready = 0; ready < 2; ) {
            Events.Event event = events.next();
            if (!event.name().equals("progress")) {
                seen.computeIfAbsent(tableOf(event), table -> new ArrayList<>()).add(event.brief());
            }
            ready += event.name().equals("ready") ? 1 : 0;
        }
        return seen;
    }

    private static String tableOf(Events.Event event) {
        return Json.PLAIN.readTree(event.data()).get("table").asString();
    }
}
