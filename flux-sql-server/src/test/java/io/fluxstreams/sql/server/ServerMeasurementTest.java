package io.fluxstreams.sql.server;

import static io.fluxstreams.sql.server.Answer.eventually;
import static io.fluxstreams.sql.server.Answer.rows;
import static io.fluxstreams.sql.server.TestServer.JSON;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Prints what pull and push queries cost a server in a process of its own. It asserts results, and never times. */
@EnabledIfSystemProperty(named = "sql.measure", matches = "true", disabledReason = "Run it with -Dsql.measure=true.")
@Timeout(value = 20, unit = TimeUnit.MINUTES)
@Tag("slow")
class ServerMeasurementTest {
    private static final int BACKLOG = Integer.getInteger("sql.measure.records", 1_000_000);
    private static final int ROUNDS = Integer.getInteger("sql.measure.rounds", 5);
    private static final int PUSH_QUERIES = 1_000;

    @Test
    void measure(@TempDir Path directory) throws Exception {
        try (ServerProcess process =
                new ServerProcess(TestServer.properties(directory, Map.of()), directory, "measured")) {
            process.awaitAnswer();
            TestServer server = process.client;
            try (Payments payments = new Payments(server)) {
                server.ksql(payments.queries().get(0).statement());
                push(server, payments);
                pull(server, payments);
            }
        }
    }

    private static void push(TestServer server, Payments payments) {
        IntFunction<String> byKey = i -> "SELECT * FROM by_account0 WHERE account = 'a" + i + "' EMIT CHANGES;";
        IntFunction<String> whole = i -> "SELECT * FROM by_account0 EMIT CHANGES;";
        catchUp(server, payments);
        watched(server, payments, byKey);
        watched(server, payments, whole);
        for (int round = 0; round < ROUNDS; round++) {
            System.out.printf(
                    "Measured: %.0f records/s alone, %.0f with a push query on each key,"
                            + " %.0f with 1,000 on the whole table%n",
                    catchUp(server, payments), watched(server, payments, byKey), watched(server, payments, whole));
        }
    }

    /** One client asks for one key after another over HTTP/1.1, while 30 queries run. */
    private static void pull(TestServer server, Payments payments) {
        List<String> expected =
                payments.queries().get(0).rows().apply(payments.sent()).toList();
        server.ksql("SET 'auto.offset.reset' = 'latest';"
                + String.join(
                        "",
                        payments.queries().stream()
                                .map(Payments.Query::statement)
                                .toList()));
        eventually(() -> assertThat(server.ksql("SHOW QUERIES;").findValuesAsString("phase"))
                .containsOnly("running"));
        long[] nanos = new long[3 * expected.size()];
        for (int i = -2 * expected.size(); i < nanos.length; i++) {
            String row = expected.get(Math.floorMod(i, expected.size()));
            Map<String, String> request = Map.of(
                    "sql",
                    "SELECT * FROM by_account0 WHERE account = '" + row.substring(2, row.indexOf(',') - 1) + "';");
            long start = System.nanoTime();
            String answer = server.post("/query-stream", request).body();
            nanos[Math.max(0, i)] = System.nanoTime() - start;
            assertThat(answer).endsWith("\n" + row + "\n");
        }
        Arrays.sort(nanos);
        System.out.printf(
                "Measured: a pull query by key has a p50 of %.2f ms and a p99 of %.2f ms%n",
                nanos[nanos.length / 2] / 1e6, nanos[nanos.length * 99 / 100] / 1e6);
    }

    /** The records a second at which the query works off a backlog. */
    private static double catchUp(TestServer server, Payments payments) {
        server.ksql("PAUSE ALL;");
        eventually(
                () -> assertThat(server.query("CTAS_BY_ACCOUNT0").get("phase").asString())
                        .isEqualTo("paused"));
        payments.send(BACKLOG);
        long start = System.nanoTime();
        server.ksql("RESUME ALL;");
        eventually(() -> assertThat(rows(server, "SELECT SUM(n) FROM by_account0;"))
                .containsExactly("[" + payments.sent() + "]"));
        return BACKLOG * 1e9 / (System.nanoTime() - start);
    }

    /** The same under push queries, each of which must then have the last row of its own key. */
    private static double watched(TestServer server, Payments payments, IntFunction<String> sql) {
        List<Watcher> watchers = new ArrayList<>();
        for (int from = 0; from < PUSH_QUERIES; from += 50) {
            List<Watcher> batch = IntStream.range(from, from + 50)
                    .mapToObj(i -> new Watcher(server, sql.apply(i), i))
                    .toList();
            batch.forEach(
                    watcher -> watcher.ready.orTimeout(1, TimeUnit.MINUTES).join());
            watchers.addAll(batch);
        }
        double rate = catchUp(server, payments);
        List<String> table =
                rows(server, "SELECT * FROM by_account0;").stream().sorted().toList();
        eventually(() -> assertThat(watchers.stream().map(Watcher::row).sorted().toList())
                .isEqualTo(table));
        watchers.forEach(watcher -> watcher.subscription.join().cancel());
        eventually(
                () -> assertThat(server.ksql("SHOW QUERIES;").at("/0/queries")).hasSize(1));
        return rate;
    }

    /** A push query on a connection of its own, which keeps the latest event of one key. */
    private static final class Watcher implements Flow.Subscriber<List<ByteBuffer>> {
        final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();
        final CompletableFuture<Boolean> ready = new CompletableFuture<>();

        private final String prefix;
        private volatile String latest = "";
        private String unfinished = "";

        Watcher(TestServer server, String sql, int account) {
            prefix = "{\"key\":[\"a" + account + "\"],\"row\":";
            var unused = TestServer.HTTP.sendAsync(
                    server.request("/query-stream", "Accept", Answer.EVENTS)
                            .POST(HttpRequest.BodyPublishers.ofString(JSON.writeValueAsString(Map.of("sql", sql))))
                            .build(),
                    HttpResponse.BodyHandlers.fromSubscriber(this));
        }

        String row() {
            String line = latest;
            return line.isEmpty() ? line : line.substring(prefix.length(), line.length() - 1);
        }

        @Override
        public void onSubscribe(Flow.Subscription given) {
            subscription.complete(given);
            given.request(Long.MAX_VALUE);
        }

        @Override
        public void onNext(List<ByteBuffer> buffers) {
            for (ByteBuffer buffer : buffers) {
                byte[] bytes = new byte[buffer.remaining()];
                buffer.get(bytes);
                String text = unfinished + new String(bytes, US_ASCII);
                int end = text.lastIndexOf('\n') + 1;
                unfinished = text.substring(end);
                read(text.substring(0, end));
            }
        }

        private void read(String lines) {
            for (int at = lines.indexOf(prefix); at >= 0; at = lines.indexOf(prefix, at + 1)) {
                latest = lines.substring(at, lines.indexOf('\n', at));
            }
            if (!ready.isDone() && lines.contains("error_code")) {
                ready.completeExceptionally(new AssertionError(lines));
            } else if (!ready.isDone() && lines.contains("{\"ready\":true}")) {
                ready.complete(true);
            }
        }

        @Override
        public void onError(Throwable error) {
            ready.completeExceptionally(error);
        }

        @Override
        public void onComplete() {
            ready.completeExceptionally(new AssertionError("The query has ended."));
        }
    }
}
