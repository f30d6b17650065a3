package io.fluxstreams.query.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.query.Grant;
import io.fluxstreams.query.QueryServer;
import io.fluxstreams.query.ServedTables;
import io.fluxstreams.query.ServedTables.Seat;
import io.fluxstreams.view.Row;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableUnavailableException;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.client.HttpClient;
import reactor.test.StepVerifier;

class QueryClientTest {
    private static final Duration LONG = Duration.ofSeconds(60);

    @RegisterExtension
    final ServedTables tables = new ServedTables();

    @Test
    void looksUpScansAndLocates() {
        QueryClient client = QueryClient.create(
                tables.start(options -> options.withBasePath("/s")).uri());
        TableView<String, String> text = client.table("text", String.class, String.class);
        List<String> keys =
                IntStream.range(0, 2_100).mapToObj("k%04d"::formatted).toList();
        keys.forEach(key -> tables.put(key, "v"));
        assertThat(text.scan().map(Row::key).collectList().block()).isEqualTo(keys);
        assertThat(text.scan(Selection.range("k0001", "k0003")).count().block()).isEqualTo(2);
        assertThat(text.scan(Selection.keys(List.of())).count().block()).isZero();
        for (String key : List.of("", "../a b+c&{d}%é")) {
            assertThat(text.get(key).block()).isNull();
            tables.put(key, "odd");
            assertThat(text.row(key).block()).isEqualTo(new Row<>(key, "odd", 7, false));
        }
        assertThat(text.locate("a").block().owner().active().get("text")).contains(0);

        tables.driver.input(ServedTables.SEATS).send(new Seat("A", 1), new Seat("B", 2));
        tables.driver.input(ServedTables.NUMBERS).send(Long.MAX_VALUE, "most");
        assertThat(client.table("seats", Seat.class, Seat.class)
                        .get(new Seat("A", 1))
                        .block())
                .isEqualTo(new Seat("B", 2));
        assertThat(client.table("numbers", Long.class, String.class)
                        .get(Long.MAX_VALUE)
                        .block())
                .isEqualTo("most");
    }

    @Test
    void datesKeepTheirOffsets() {
        QueryClient client = QueryClient.create(tables.start(options -> options).uri());
        tables.put("a", "2025-03-01T00:30:00+09:00");

        assertThat(client.table("text", String.class, OffsetDateTime.class)
                        .get("a")
                        .block())
                .hasToString("2025-03-01T00:30+09:00");
    }

    @Test
    void aSnapshotThatAlwaysBreaksOffIsAskedForLessAndLessOften() {
        tables.put("a", "1");
        Grant broken = Grant.keys(key -> Mono.error(new IllegalStateException("The key test is out of order")));
        QueryServer server = tables.start(options -> options.withAuthorizer((request, table) -> Mono.just(broken)));
        long start = System.nanoTime();
        QueryClient.create(server.uri())
                .table("text", String.class, String.class)
                .subscribe()
                .filter(TableEvent.Reset.class::isInstance)
                .elementAt(6)
                .block(LONG);
        assertThat(Duration.ofNanos(System.nanoTime() - start))
                .isGreaterThan(Duration.ofMillis(25 + 50 + 100 + 200 + 400 + 800));
    }

    @Test
    void aSubscriptionResumesByItselfAfterARestartOfTheServer() {
        QueryServer server = tables.start(options -> options);
        tables.put("a", "1");
        TableView<String, String> text = QueryClient.create(server.uri()).table("text", String.class, String.class);
        StepVerifier.create(text.subscribe().publishOn(Schedulers.boundedElastic()))
                .expectNext(new TableEvent.Reset<>("initial"))
                .expectNext(new TableEvent.Upsert<>("a", "1", 7))
                .expectNext(new TableEvent.Ready<>())
                .then(() -> {
                    server.stop().block();
                    tables.put("a", null);
                    tables.start(options -> options.withPort(server.port()));
                })
                .expectNext(new TableEvent.Delete<>("a"))
                .expectNext(new TableEvent.Ready<>())
                .thenCancel()
                .verify(LONG);
    }

    @Test
    void aTokenFromTheClientResumesInTheApplicationItself() {
        TableView<String, String> text =
                QueryClient.create(tables.start(options -> options).uri()).table("text", String.class, String.class);
        Watch<String> watch = Watch.of(Selection.prefix("a"));
        String token = text.subscribe(watch.resumeFrom("not a\ntoken"))
                .ofType(TableEvent.Progress.class)
                .map(TableEvent.Progress::token)
                .blockFirst(LONG);
        tables.put("a", "1");
        TableView<String, String> local = tables.driver.app().view("text");
        assertThat(local.subscribe(watch.resumeFrom(token)).blockFirst(LONG))
                .isEqualTo(new TableEvent.Upsert<>("a", "1", 7));
    }

    @Test
    void turnsToAnotherAddressAndGivesUpAtItsDeadline() {
        QueryServer first = tables.start(options -> options);
        QueryServer second = tables.start(options -> options);
        QueryClient client = QueryClient.create(first.uri(), second.uri());
        tables.put("a", "1");
        first.stop().block();
        for (int i = 0; i < 8; i++) {
            assertThat(client.table("text", String.class, String.class).get("a").block())
                    .isEqualTo("1");
        }
        second.stop().block();
        assertThatThrownBy(client.table("text", String.class, String.class)
                        .withDeadline(Duration.ofMillis(200))
                        .get("a")::block)
                .isInstanceOf(TableUnavailableException.class)
                .hasMessageContaining("200 ms");
    }

    @Test
    void aRefusalIsFinalAndAMissingTableIsNotAMissingRow() {
        QueryServer server = tables.start(options -> options.withAuthorizer(
                (request, table) -> Mono.just(request.header("User") == null ? Grant.none() : Grant.all())));
        QueryClient stranger = QueryClient.create(server.uri());
        QueryClient known = stranger.withHttpClient(HttpClient.create().headers(headers -> headers.set("User", "ann")));
        tables.put("a", "text");
        assertThatThrownBy(stranger.table("text", String.class, String.class).subscribe()::blockFirst)
                .isInstanceOfSatisfying(
                        QueryException.class,
                        refusal -> assertThat(refusal.status()).isEqualTo(403));
        assertThat(known.table("text", String.class, String.class).subscribe().blockFirst(LONG))
                .isNotNull();
        assertThatThrownBy(known.table("txet", String.class, String.class).get("a")::block)
                .hasMessageContaining("No table 'txet'");
        assertThatThrownBy(known.table("text", String.class, Long.class).get("a")::block)
                .hasMessageContaining("java.lang.Long");
        assertThatThrownBy(
                        known.windowedTable("text", String.class, String.class).scan()::blockFirst)
                .hasMessageContaining("no windows");
    }

    @Test
    void readsEventsHoweverTheirBytesAreCut() {
        byte[] stream =
                ": hello\n\nevent: upsert\r\ndata: é\r\nid: 1\r\n\r\nevent: reset\ndata:{}\nid:\n\nevent: cut\ndata: x\n"
                        .getBytes(UTF_8);
        for (int cut = 0; cut < stream.length; cut++) {
            EventParser parser = new EventParser();
            List<EventParser.Event> events = new ArrayList<>(parser.feed(Arrays.copyOf(stream, cut)));
            events.addAll(parser.feed(Arrays.copyOfRange(stream, cut, stream.length)));
            assertThat(events)
                    .containsExactly(
                            new EventParser.Event("upsert", "1", "é"), new EventParser.Event("reset", "", "{}"));
        }
    }
}
