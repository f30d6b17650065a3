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
    private static final int ROUNDS = Integer.getInteger("sql.measure.rounds", 15);
    private static final int WARM_UP_ROUNDS = 1;
    private static final String ANSWERING_THREADS = "(boundedElastic|reactor-http).*";
    private static final Duration IDLE_CHECK = Duration.ofMillis(200);
    private static final List<Load> LOADS = Stream.of(
                    ("NONE," + System.getProperty("sql.measure.loads", "KEY,TABLE")).split(","))
            .map(Load::valueOf)
            .toList();

    /** The push queries, one for each account, that follow a table. Each load has its own table, and all are equal. */
    private enum Load {
        NONE(""),
        KEY(" WHERE account = 'a%d'"),
        TABLE(""),
        FILTER(" WHERE UCASE(account) = 'A%d'");

        private final String where;

        Load(String where) {
            this.where = where;
        }

        String table() {
            return "WITH_" + name();
        }

        String pushQuery(int account) {
            return "SELECT * FROM " + table() + where.formatted(account) + " EMIT CHANGES;";
        }
    }

    /** The rate at which a backlog was worked off, and the share of the server's CPU on the threads that answer queries. */
    private record Run(double rate, double answering) {}

    private final Map<Load, PushClients> clients = new EnumMap<>(Load.class);
    private ServerProcess process;
    private TestServer server;
    private Payments payments;

    @BeforeEach
    void start(@TempDir Path directory) throws IOException {
        process = new ServerProcess(TestServer.properties(directory, Map.of()), directory, "measured");
        process.awaitAnswer();
        server = process.client;
        payments = new Payments(server, (ROUNDS + WARM_UP_ROUNDS + 1L) * BACKLOG);
    }

    @AfterEach
    void stop() throws Exception {
        for (PushClients each : clients.values()) {
            each.close();
        }
        process.close();
        payments.close();
    }

    /**
     * In each round the tables work off the same backlog in turn, while the others are paused. A shared machine's speed
     * varies by more than the cost, so there are many short rounds, in rotating order.
     */
    @Test
    void pushQueries() throws Exception {
        Payments.Query sums = payments.queries().get(0);
        payments.send(ACCOUNTS);
        for (Load load : LOADS) {
            server.ksql("CREATE TABLE " + load.table() + " AS " + sums.select() + ";");
            awaitAll(load.table());
            if (load != Load.NONE) {
                clients.put(load, new PushClients());
                clients.get(load).connect(server.uri(), load::pushQuery);
            }
            pause(load);
        }
        List<Load> order = new ArrayList<>(LOADS);
        List<Map<Load, Run>> rounds = new ArrayList<>();
        for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
            int before = payments.sent();
            payments.send(BACKLOG);
            Map<Load, Run> runs = new EnumMap<>(Load.class);
            for (Load load : order) {
                runs.put(load, measure(round, load, before));
            }
            if (round >= 0) {
                rounds.add(runs);
            }
            Collections.rotate(order, 1);
        }
        List<String> expected = sums.rows().apply(payments.sent()).toList();
        for (Load load : LOADS) {
            report(load, rounds);
            assertThat(rows(server, "SELECT * FROM " + load.table() + ";"))
                    .containsExactlyInAnyOrderElementsOf(expected);
        }
    }

    /** One client asks for one key after another over HTTP/1.1, while 30 queries run. */
    @Test
    void pullQueries() {
        server.ksql(payments.queries().get(0).statement());
        payments.send(1_000_000);
        awaitAll("by_account0");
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

    /** The clock starts at the first commit that shows, so the time to resume does not thin out the cost. */
    private Run measure(int round, Load load, long before) {
        awaitIdle();
        Map<Path, Long> threads = process.cpuNanos(ANSWERING_THREADS);
        Duration cpu = process.cpuTime();
        server.ksql("RESUME CTAS_" + load.table() + ";");
        eventually(() -> assertThat(counted(load.table())).isGreaterThan(before));
        long records = payments.sent() - counted(load.table());
        long bytesBefore = bytes(load);
        long start = System.nanoTime();
        awaitAll(load.table());
        double seconds = (System.nanoTime() - start) / 1e9;
        // A server that put its clients off until the end would seem to serve them for nothing.
        long bytesInTime = bytes(load) - bytesBefore;
        double answering = process.cpuNanos(ANSWERING_THREADS).entrySet().stream()
                .mapToLong(thread -> thread.getValue() - threads.getOrDefault(thread.getKey(), 0L))
                .sum();
        Run run = new Run(
                records / seconds, answering / process.cpuTime().minus(cpu).toNanos());
        if (load != Load.NONE) {
            assertRows(load);
        }
        pause(load);
        System.out.printf(
                "Round %d, %s: %.0f records/s for %.1f s, with %d of %d bytes pushed during the run%n",
                round, load, run.rate, seconds, bytesInTime, bytes(load) - bytesBefore);
        return run;
    }

    /** Prints the geometric mean of a load's rate over that without push queries, give or take two standard errors. */
    private static void report(Load load, List<Map<Load, Run>> rounds) {
        double[] logs = rounds.stream()
                .mapToDouble(runs -> Math.log(runs.get(load).rate / runs.get(Load.NONE).rate))
                .toArray();
        double mean = Arrays.stream(logs).average().orElseThrow();
        double squares = Arrays.stream(logs).map(log -> Math.pow(log - mean, 2)).sum();
        double margin = 2 * Math.sqrt(squares / (logs.length - 1) / logs.length);
        System.out.printf(
                "Measured: %s lowers the rate by %.1f%% (%.1f%% to %.1f%%), and %.1f%% of the server's CPU answers%n",
                load,
                -100 * Math.expm1(mean),
                -100 * Math.expm1(mean + margin),
                -100 * Math.expm1(mean - margin),
                100
                        * rounds.stream()
                                .mapToDouble(runs -> runs.get(load).answering)
                                .average()
                                .orElseThrow());
    }

    /** Each client must come to have all the rows that it selects, and no others. */
    private void assertRows(Load load) {
        List<String> table = rows(server, "SELECT * FROM " + load.table() + ";").stream()
                .sorted(Comparator.comparingInt(row -> Integer.parseInt(row.substring(3, row.indexOf(',') - 1))))
                .toList();
        assertThat(table).hasSize(ACCOUNTS);
        eventually(() -> {
            for (int account = 0; account < ACCOUNTS; account++) {
                assertThat(clients.get(load).rowsOf(account))
                        .isEqualTo(load == Load.TABLE ? table : List.of(table.get(account)));
            }
        });
    }

    private long bytes(Load load) {
        return load == Load.NONE ? 0 : clients.get(load).bytes();
    }

    private void pause(Load load) {
        String query = "CTAS_" + load.table();
        server.ksql("PAUSE " + query + ";");
        eventually(() -> assertThat(server.query(query).get("phase").asString()).isEqualTo("paused"));
    }

    private void awaitAll(String table) {
        eventually(() -> assertThat(counted(table)).isEqualTo(payments.sent()));
    }

    private long counted(String table) {
        List<String> sum = rows(server, "SELECT SUM(n) FROM " + table + ";");
        assertThat(sum).singleElement().asString().matches("\\[\\d+]");
        return Long.parseLong(sum.get(0).replaceAll("\\D", ""));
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
