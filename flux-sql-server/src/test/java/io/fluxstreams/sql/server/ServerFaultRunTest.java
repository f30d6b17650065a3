package io.fluxstreams.sql.server;

import static io.fluxstreams.sql.server.Answer.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.sql.server.Payments.Query;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Two processes run 30 queries under load, through kills, a lost disk and statements from both sides. */
@EnabledIfSystemProperty(
        named = "sql.faults",
        matches = "true",
        disabledReason = "Long. Run it with -Dsql.faults=true.")
@Tag("slow")
class ServerFaultRunTest {
    private static final Duration PATIENCE = Duration.ofMinutes(10);
    private static final int PER_SECOND = Integer.getInteger("sql.faults.rate", 500);

    private final ScheduledExecutorService background = Executors.newScheduledThreadPool(3);

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void thirtyQueriesStayExact(@TempDir Path directory) throws Exception {
        Map<String, String> service = TestServer.properties(directory, Map.of());
        try (ServerProcess a = new ServerProcess(service, directory.resolve("a"), "a");
                ServerProcess b = new ServerProcess(service, directory.resolve("b"), "b")) {
            a.awaitAnswer();
            b.awaitAnswer();
            try (Payments payments = new Payments(a.client)) {
                run(a, b, payments, directory);
            }
        } finally {
            background.shutdownNow();
        }
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void oneServerRunsThirtyOnFewThreads(@TempDir Path directory) throws Exception {
        try (ServerProcess alone = new ServerProcess(TestServer.properties(directory, Map.of()), directory, "alone")) {
            alone.awaitAnswer();
            try (Payments payments = new Payments(alone.client)) {
                create(alone.client, payments.queries());
                assertFewThreads(alone, payments, "with no fault");
            }
        }
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void aTakeoverNeedsFewThreads(@TempDir Path directory) throws Exception {
        Map<String, String> service = TestServer.properties(directory, Map.of());
        try (ServerProcess a = new ServerProcess(service, directory.resolve("a"), "a");
                ServerProcess b = new ServerProcess(service, directory.resolve("b"), "b")) {
            a.awaitAnswer();
            b.awaitAnswer();
            try (Payments payments = new Payments(a.client)) {
                create(a.client, payments.queries());
                payments.send(PER_SECOND);
                compare(a.client, payments);
                Future<?> stopped = background.submit(() -> {
                    b.stop();
                    return null;
                });
                assertFewThreads(a, payments, "that takes over");
                stopped.get();
            }
        } finally {
            background.shutdownNow();
        }
    }

    private static void assertFewThreads(ServerProcess server, Payments payments, String how) throws Exception {
        long threads = 0;
        for (int tenth = 0; tenth < 300; tenth++) {
            payments.send(tenth % 10 == 0 ? PER_SECOND : 0);
            threads = Math.max(threads, server.threads());
            Thread.sleep(100);
        }
        say("one server " + how + " had at most " + threads + " threads");
        compare(server.client, payments);
        assertThat(threads).isLessThanOrEqualTo(250);
    }

    private void run(ServerProcess a, ServerProcess b, Payments payments, Path directory) throws Exception {
        List<Query> queries = payments.queries();
        AtomicBoolean loading = new AtomicBoolean(true);
        Runnable load = () -> {
            synchronized (loading) {
                if (loading.get()) {
                    payments.send(PER_SECOND);
                }
            }
        };
        Future<?> sender = background.scheduleAtFixedRate(load, 0, 1, TimeUnit.SECONDS);

        say("24 queries, from both sides at once");
        Future<?> fromB = background.submit(() -> create(b.client, queries.subList(12, 24)));
        create(a.client, queries.subList(0, 12));
        fromB.get();
        awaitProgress(a.client, payments);

        say("kill b amid statements, which a then repeats");
        List<Query> last = queries.subList(24, 30);
        create(b.client, last.subList(0, 1));
        Future<?> cut = CompletableFuture.runAsync(() -> create(b.client, last), background)
                .exceptionally(killed -> null);
        await().atMost(PATIENCE).until(() -> ids(a.client).size() > 25);
        b.kill();
        cut.get();
        create(a.client, last);
        a.client.ksql("PAUSE CTAS_BY_SHOP1;");
        b.restart(directory.resolve("b"));
        assertThat(b.client.query("CTAS_BY_SHOP1").get("state").asString()).isEqualTo("PAUSED");
        b.client.ksql("RESUME CTAS_BY_SHOP1; CREATE TABLE passing AS "
                + queries.get(1).select() + ";");
        awaitProgress(b.client, payments);

        say("kill a, which loses its disk");
        a.kill();
        a.restart(directory.resolve("empty"));
        a.client.ksql("DROP TABLE passing DELETE TOPIC;");
        awaitProgress(a.client, payments);

        say("kill both");
        a.kill();
        b.kill();
        Future<?> back = background.submit(() -> {
            b.restart(directory.resolve("b"));
            return null;
        });
        a.restart(directory.resolve("empty"));
        back.get();
        awaitProgress(b.client, payments);
        synchronized (loading) {
            loading.set(false);
        }
        assertThat(ids(a.client)).hasSize(30).isEqualTo(ids(b.client));
        compare(a.client, payments);
        compare(b.client, payments);

        say("stop b, and a runs all");
        loading.set(true);
        b.stop();
        long threads = 0;
        for (int until = payments.sent() + 30 * PER_SECOND; payments.sent() < until && !sender.isDone(); ) {
            threads = Math.max(threads, a.threads());
            Thread.sleep(100);
        }
        synchronized (loading) {
            loading.set(false);
        }
        compare(a.client, payments);
        say("exact after " + payments.sent() + " records; one server had at most " + threads + " threads");
        assertThat(sender).isNotDone();
        assertThat(threads).isLessThanOrEqualTo(250);
        assertThat(a.client.topics()).noneMatch(topic -> topic.contains("PASSING"));
    }

    /** A statement may be refused for now while a killed server is still in its groups. */
    private static void create(TestServer server, List<Query> queries) {
        for (Query query : queries) {
            HttpResponse<String> answer = await().atMost(PATIENCE)
                    .pollInSameThread()
                    .until(() -> server.post("/ksql", Map.of("ksql", query.statement())), it -> it.statusCode() != 503);
            assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
        }
    }

    private static List<String> ids(TestServer server) {
        return server.ksql("SHOW QUERIES;").at("/0/queries").findValuesAsString("id");
    }

    /** Waits until one query has counted all that has been sent so far, so that each fault meets work in progress. */
    private static void awaitProgress(TestServer server, Payments payments) {
        int sent = payments.sent();
        await().atMost(PATIENCE).pollInterval(Duration.ofSeconds(1)).untilAsserted(() -> {
            String total = rows(server, "SELECT COALESCE(SUM(n), CAST(0 AS BIGINT)) FROM by_parity0;")
                    .get(0);
            assertThat(TestServer.JSON.readTree(total).get(0).asInt()).isGreaterThan(sent);
        });
    }

    /** A stream's rows come from its topic, so a record that was written twice would show. */
    private static void compare(TestServer server, Payments payments) {
        for (Query query : payments.queries()) {
            List<String> expected = query.rows().apply(payments.sent()).sorted().toList();
            await(query.name())
                    .atMost(PATIENCE)
                    .pollDelay(Duration.ZERO)
                    .pollInterval(Duration.ofSeconds(2))
                    .untilAsserted(() -> {
                        List<String> found = rows(server, "SELECT * FROM " + query.name() + ";").stream()
                                .sorted()
                                .toList();
                        assertThat(found.equals(expected))
                                .as(
                                        "%d rows from %s, and not %d from %s",
                                        found.size(),
                                        found.stream().limit(3).toList(),
                                        expected.size(),
                                        expected.subList(0, 2))
                                .isTrue();
                    });
        }
        say("all 30 are exact on " + server.uri());
    }

    private static void say(String step) {
        System.out.println(LocalTime.now(ZoneOffset.UTC) + " Fault run: " + step);
    }
}
