package io.fluxstreams.sql.server;

import static io.fluxstreams.sql.server.Answer.eventually;
import static io.fluxstreams.sql.server.Answer.rows;
import static io.fluxstreams.sql.server.Payments.ACCOUNTS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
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
    private static final int BACKLOG = Integer.getInteger("sql.measure.records", 4_000_000);
    private static final int ROUNDS = Integer.getInteger("sql.measure.rounds", 5);
    private static final String ANSWERING_THREADS = "(boundedElastic|reactor-http).*";
    private static final Duration IDLE_CHECK = Duration.ofMillis(200);
    private static final List<Load> LOADS = Stream.of(
                    System.getProperty("sql.measure.loads", "KEY,TABLE").split(","))
            .map(Load::valueOf)
            .toList();

    /** The push queries, one for each account, that follow the table. */
    private enum Load {
        NONE(""),
        KEY("SELECT * FROM by_account0 WHERE account = 'a%d'"),
        TABLE("SELECT * FROM by_account0"),
        COMPUTED("SELECT account, n, cents / n AS mean FROM by_account0");

        final String select;

        Load(String select) {
            this.select = select;
        }
    }

    /**
     * How long a backlog took, the server's CPU time for it, and the part of that on the threads that answer queries. That
     * share holds on a machine whose speed varies from run to run.
     */
    private record Run(double seconds, double serverSeconds, double answeringSeconds) {}

    private ServerProcess process;
    private TestServer server;
    private Payments payments;
    private PushClients clients;
    private Load following = Load.NONE;

    @BeforeEach
    void start(@TempDir Path directory) throws IOException {
        process = new ServerProcess(TestServer.properties(directory, Map.of()), directory, "measured");
        process.awaitAnswer();
        server = process.client;
        payments = new Payments(server, (ROUNDS + 2L) * (LOADS.size() + 1) * BACKLOG);
        server.ksql(payments.queries().get(0).statement());
    }

    @AfterEach
    void stop() throws Exception {
        if (clients != null) {
            clients.close();
        }
        process.close();
        payments.close();
    }

    /** Each round has a run of each load, and one without. Their order alternates, and the first round warms up. */
    @Test
    void pushQueries() throws Exception {
        clients = new PushClients();
        List<Load> order = new ArrayList<>(LOADS);
        order.add(1, Load.NONE);
        Map<Load, List<Double>> costs = new EnumMap<>(Load.class);
        catchUp(ACCOUNTS);
        for (int round = 0; round <= ROUNDS; round++) {
            Map<Load, Run> runs = new EnumMap<>(Load.class);
            for (Load load : order) {
                runs.put(load, measure(round, load));
            }
            for (Load load : round == 0 ? List.<Load>of() : LOADS) {
                costs.computeIfAbsent(load, first -> new ArrayList<>())
                        .add(100 - 100 * runs.get(Load.NONE).seconds / runs.get(load).seconds);
            }
            Collections.reverse(order);
        }
        costs.forEach((load, percents) -> {
            Collections.sort(percents);
            System.out.printf(
                    "Measured: %s lowers the rate by a median of %.1f%% (%.1f%% to %.1f%%)%n",
                    load,
                    (percents.get((ROUNDS - 1) / 2) + percents.get(ROUNDS / 2)) / 2,
                    percents.get(0),
                    percents.get(ROUNDS - 1));
        });
        assertThat(rows(server, "SELECT * FROM by_account0;"))
                .containsExactlyInAnyOrderElementsOf(
                        payments.queries().get(0).rows().apply(payments.sent()).toList());
    }

    /** One client asks for one key after another over HTTP/1.1, while 30 queries run. */
    @Test
    void pullQueries() {
        catchUp(1_000_000);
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

    private Run measure(int round, Load load) throws Exception {
        follow(load);
        long before = clients.changes();
        int records = round == 0 ? BACKLOG / 2 : BACKLOG;
        long bytesBefore = clients.bytes();
        Run run = catchUp(records);
        // A server that put its clients off until the end would seem to serve them for nothing.
        long bytesInTime = clients.bytes() - bytesBefore;
        if (load != Load.NONE) {
            assertRows(load);
        }
        System.out.printf(
                "Measured: round %d, %s: %.0f records/s, %d rows pushed, %d of %d bytes during the run, %.2f s of the server's CPU, %.1f%% of it answering%n",
                round,
                load,
                records / run.seconds,
                clients.changes() - before,
                bytesInTime,
                clients.bytes() - bytesBefore,
                run.serverSeconds,
                100 * run.answeringSeconds / run.serverSeconds);
        return run;
    }

    /** Makes these the server's only push queries. */
    private void follow(Load load) throws Exception {
        if (load != following) {
            following = load;
            clients.disconnect();
            eventually(() ->
                    assertThat(server.ksql("SHOW QUERIES;").at("/0/queries")).hasSize(1));
            if (load != Load.NONE) {
                clients.connect(server.uri(), account -> load.select.formatted(account) + " EMIT CHANGES;");
            }
        }
    }

    /** Each client must come to have all the rows that it selects, and no others. */
    private void assertRows(Load load) {
        List<String> table = rows(server, (load == Load.KEY ? Load.TABLE : load).select + ";").stream()
                .sorted(Comparator.comparingInt(row -> Integer.parseInt(row.substring(3, row.indexOf(',') - 1))))
                .toList();
        assertThat(table).hasSize(ACCOUNTS);
        eventually(() -> {
            for (int account = 0; account < ACCOUNTS; account++) {
                assertThat(clients.rowsOf(account)).isEqualTo(load == Load.KEY ? List.of(table.get(account)) : table);
            }
        });
    }

    /** Has the query work off a backlog. */
    private Run catchUp(int records) {
        server.ksql("PAUSE ALL;");
        eventually(
                () -> assertThat(server.query("CTAS_BY_ACCOUNT0").get("phase").asString())
                        .isEqualTo("paused"));
        payments.send(records);
        awaitIdle();
        Map<Path, Long> before = process.cpuNanos(ANSWERING_THREADS);
        Duration cpu = process.cpuTime();
        long start = System.nanoTime();
        server.ksql("RESUME ALL;");
        eventually(() -> assertThat(rows(server, "SELECT SUM(n) FROM by_account0;"))
                .containsExactly("[" + payments.sent() + "]"));
        double seconds = (System.nanoTime() - start) / 1e9;
        double serverSeconds = process.cpuTime().minus(cpu).toNanos() / 1e9;
        long answering = process.cpuNanos(ANSWERING_THREADS).entrySet().stream()
                .mapToLong(thread -> thread.getValue() - before.getOrDefault(thread.getKey(), 0L))
                .sum();
        return new Run(seconds, serverSeconds, answering / 1e9);
    }

    /** Lets both JVMs finish compiling and collecting what came before, which would take up to a core from the run. */
    private void awaitIdle() {
        for (int i = 0; i < 20; i++) {
            Duration before = totalCpuTime();
            LockSupport.parkNanos(IDLE_CHECK.toNanos());
            if (totalCpuTime().minus(before).compareTo(IDLE_CHECK.dividedBy(2)) < 0) {
                return;
            }
        }
    }

    private Duration totalCpuTime() {
        return process.cpuTime()
                .plus(ProcessHandle.current().info().totalCpuDuration().orElseThrow());
    }
}
