package io.fluxstreams.sql.server;

import static io.fluxstreams.sql.server.Answer.eventually;
import static io.fluxstreams.sql.server.Answer.rows;
import static io.fluxstreams.sql.server.TestServer.JSON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.registry.LocalRegistry;
import io.fluxstreams.sql.server.internal.catalog.CatalogEntry;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Two servers of one service: their catalog, and the life of a persistent query. */
@Tag("slow")
class ClusterTest {
    @TempDir
    private static Path directory;

    private static TestServer a;
    private static TestServer b;

    @BeforeAll
    static void start() {
        a = TestServer.start(directory.resolve("a"), Map.of("ksql.query.retry.backoff.initial.ms", "300"));
        b = a.another(directory.resolve("b"));
    }

    @AfterAll
    static void stop() {
        b.close();
        a.close();
    }

    @Test
    void statementsSentToBothAtOnceGetOneOrder() {
        List<HttpResponse<String>> answers = IntStream.range(0, 8)
                .mapToObj(i -> CompletableFuture.supplyAsync(
                        () -> (i % 2 == 0 ? a : b)
                                .post(
                                        "/ksql",
                                        Map.of(
                                                "ksql",
                                                "CREATE TYPE t%d AS INT;".formatted(i)
                                                        + a.createStream("contested", "c" + i + " INT"))),
                        task -> new Thread(task).start()))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();

        List<Integer> winners = IntStream.range(0, 8)
                .filter(i -> answers.get(i).statusCode() == 200)
                .boxed()
                .toList();
        assertThat(winners).hasSize(1);
        assertThat(answers)
                .allMatch(answer -> answer.statusCode() == 200 || answer.body().contains("CONTESTED exists"));
        assertThat(answers.stream()
                        .flatMap(answer ->
                                JSON.readTree(answer.body()).findValuesAsString("commandSequenceNumber").stream()))
                .hasSize(9)
                .doesNotHaveDuplicates();
        for (TestServer server : List.of(a, b)) {
            JsonNode seen = server.ksql("DESCRIBE contested; SHOW TYPES;");
            assertThat(seen.at("/0/sourceDescription/fields/0/name").asString()).isEqualTo("C" + winners.get(0));
            assertThat(seen.at("/1/types").propertyNames()).contains("T0", "T1", "T2", "T3", "T4", "T5", "T6", "T7");
        }
    }

    @Test
    void aQueryIsPausedReplacedTerminatedAndDroppedFromEitherSide() {
        String create = "CREATE OR REPLACE TABLE sums AS SELECT who, %s AS n FROM sales %s GROUP BY who;";
        a.ksql(a.createStream("sales", "who STRING, n INT") + create.formatted("SUM(n)", "")
                + "INSERT INTO sales VALUES ('ann', 1), ('bo', 2), ('ann', 30);");
        expect("sums", "[\"ann\",31]", "[\"bo\",2]");
        String first = application("CTAS_SUMS");

        b.ksql("PAUSE CTAS_SUMS;");
        for (TestServer server : List.of(a, b)) {
            eventually(() -> assertThat(server.query("CTAS_SUMS").get("phase").asString())
                    .isEqualTo("paused"));
        }
        a.ksql("INSERT INTO sales VALUES ('bo', 5);");
        assertThat(a.query("CTAS_SUMS").toString()).contains("\"state\":\"PAUSED\"", "\"lag\":1,");
        expect("sums", "[\"ann\",31]", "[\"bo\",2]");
        a.ksql("RESUME ALL;");
        expect("sums", "[\"ann\",31]", "[\"bo\",7]");

        // Only the filter differs, so the sums so far stay.
        b.ksql(create.formatted("SUM(n)", "WHERE n >= 10"));
        a.ksql("INSERT INTO sales VALUES ('bo', 1), ('ann', 10);");
        expect("sums", "[\"ann\",41]", "[\"bo\",7]");
        assertThat(application("CTAS_SUMS")).isEqualTo(first);

        assertThat(a.ksql(create.formatted("MAX(n)", "WHERE n >= 10"))
                        .at("/0/warnings")
                        .toString())
                .contains("computed again");
        assertThat(rows(b, "SELECT * FROM sums;")).as("whole at once").containsExactly("[\"ann\",30]");
        a.ksql("CREATE TABLE copy (who STRING PRIMARY KEY, n INT) WITH (KAFKA_TOPIC = '%s', VALUE_FORMAT = 'JSON');"
                .formatted(a.topic("SUMS")));
        eventually(
                () -> assertThat(rows(a, "SELECT * FROM copy;")).as("its topic").containsExactly("[\"ann\",30]"));
        assertThat(a.topics()).noneMatch(topic -> topic.startsWith(first));

        String second = application("CTAS_SUMS");
        b.ksql("DROP TABLE copy; TERMINATE CTAS_SUMS;");
        assertThat(a.topics()).contains(a.topic("SUMS")).noneMatch(topic -> topic.startsWith(second));
        a.ksql("DROP TABLE sums DELETE TOPIC;");
        assertThat(a.topics()).doesNotContain(a.topic("SUMS"));
        eventually(() -> assertThat(directory.resolve("b").resolve(second)).doesNotExist());
    }

    @Test
    void aPushQueryThatResumesAfterAReplacementGetsEveryRowInItsNewForm() {
        String create = "CREATE OR REPLACE TABLE scaled AS SELECT who, SUM(n) * %d AS n FROM points GROUP BY who;";
        a.ksql(a.createStream("points", "who STRING KEY, n INT") + create.formatted(1)
                + "INSERT INTO points VALUES ('a', 1);");
        String sql = "SELECT * FROM scaled EMIT CHANGES;";
        String token;
        try (Answer live = new Answer(a, sql, Map.of())) {
            eventually(() -> assertThat(live.table()).containsExactly("[\"a\",1]"));
            token = live.token();
        }

        a.ksql(create.formatted(10));
        try (Answer resumed = new Answer(a, sql, Map.of("flux.resume.token", token))) {
            eventually(() -> assertThat(resumed.lines()).contains("{\"ready\":true}"));
            assertThat(resumed.lines()).contains("{\"reset\":true}");
            assertThat(resumed.table()).containsExactly("[\"a\",10]");
        }
        a.ksql("DROP TABLE scaled;");
    }

    @Test
    void aReplacementIsRefusedOnlyIfTheRecordsInItsRepartitionWouldNotFit() {
        String create = "CREATE OR REPLACE STREAM billed AS SELECT buyer, item, city FROM bought JOIN buyers"
                + " ON buyer = name %s;";
        a.ksql(a.createStream("bought", "coupon STRING, item STRING, buyer STRING")
                + a.createStream("buyers", "name STRING PRIMARY KEY, city STRING")
                        .replace("STREAM", "TABLE")
                + "INSERT INTO buyers VALUES ('ann', 'Oslo'); INSERT INTO bought VALUES ('x', 'tea', 'ann');"
                + create.formatted(""));
        expect("billed", "[\"ann\",\"tea\",\"Oslo\"]");

        b.refused(create.formatted("WHERE coupon = 'x'"), 40001, "now carries other columns");

        b.ksql(create.formatted("WHERE item <> 'gin'"));
        a.ksql("INSERT INTO bought VALUES ('x', 'gin', 'ann'), ('x', 'jam', 'ann');");
        expect("billed", "[\"ann\",\"tea\",\"Oslo\"]", "[\"ann\",\"jam\",\"Oslo\"]");
        assertThat(a.query("CSAS_BILLED").get("restarts").asInt()).isZero();
        a.ksql("DROP STREAM billed;");
    }

    /** One partition ends in the first minute, so no window closes until it has gone idle. */
    @Test
    void aTableBehindClosingWindowsIsWholeWhenItIsFirstRead() {
        String create = "CREATE OR REPLACE TABLE peaks AS SELECT who, %s(n) AS n FROM (SELECT who, COUNT(*) AS n FROM"
                + " calls WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY who EMIT FINAL) GROUP BY who;";
        a.ksql(a.createStream("calls", "id INT KEY, who STRING")
                + "INSERT INTO calls (ROWTIME, id, who) VALUES (1, 1, 'x'), (2, 2, 'x'), (3, 3, 'x'), (4, 4, 'x'),"
                + " (60000, 1, 'x'), (120000, 1, 'x');" + create.formatted("MAX"));
        a.ksql(create.formatted("SUM"));
        assertThat(rows(b, "SELECT * FROM peaks;")).containsExactly("[\"x\",5]");
        eventually(() -> assertThat(a.catalog()).anyMatch(entry -> entry.action() == CatalogEntry.Action.FILLED));
        a.ksql("PAUSE CTAS_PEAKS;");
        assertThat(rows(a, "SELECT * FROM peaks;")).containsExactly("[\"x\",5]");
        a.ksql("DROP TABLE peaks;");
    }

    @Test
    void aQueryThatFailsRestartsWithBackoffAndHarmsNoOther() {
        String strict = "CREATE OR REPLACE STREAM strict AS SELECT n FROM mixed;";
        a.ksql(a.createStream("mixed", "n INT").replace("= 2", "= 1")
                + "CREATE STREAM raw (line STRING) WITH (KAFKA_TOPIC = '%s', VALUE_FORMAT = 'KAFKA');"
                        .formatted(a.topic("mixed"))
                + "INSERT INTO raw VALUES ('no JSON'); CREATE STREAM lenient AS SELECT n FROM mixed;"
                + "SET 'ksql.fail.on.deserialization.error' = 'true';" + strict);

        eventually(
                () -> assertThat(a.query("CSAS_STRICT").get("restarts").asInt()).isGreaterThanOrEqualTo(3));
        JsonNode query = a.query("CSAS_STRICT");
        assertThat(query.get("state").asString()).isEqualTo("ERROR");
        assertThat(query.get("error").asString()).contains(a.topic("mixed"), "offset 0");
        assertThat(query.at("/queryErrors/2/timestamp").asLong()
                        - query.at("/queryErrors/1/timestamp").asLong())
                .isGreaterThanOrEqualTo(600);
        b.ksql("INSERT INTO mixed VALUES (7);");
        expect("lenient", "[7]");

        b.ksql(strict);
        expect("strict", "[7]");
        a.ksql("DROP STREAM strict; DROP STREAM lenient;");
        b.refused(strict, 40001, "already has records");
    }

    @Test
    void aServerWithAnEmptyDiskRecoversEverythingAndResumesAnothersPushQuery() {
        a.ksql(a.createStream("votes", "who STRING KEY, n INT")
                + "CREATE TABLE tally AS SELECT who, SUM(n) AS n FROM votes GROUP BY who;"
                + "INSERT INTO votes VALUES ('a', 1), ('b', 2), ('d', 3), ('a', 4);");
        expect("tally", "[\"a\",5]", "[\"b\",2]", "[\"d\",3]");
        String sql = "SELECT * FROM tally EMIT CHANGES;";
        String token;
        try (Answer live = new Answer(b, sql, Map.of())) {
            eventually(() -> assertThat(live.table()).hasSize(3));
            token = live.token();
            b.close();
            assertThat(live.ended()).last().asString().contains("50300");
        }
        a.close();

        a = a.another(directory.resolve("empty"));
        b = b.another(directory.resolve("b"));
        a.ksql("INSERT INTO votes VALUES ('b', 10);");
        expect("tally", "[\"a\",5]", "[\"b\",12]", "[\"d\",3]");
        try (Answer resumed = new Answer(a, sql, Map.of("flux.resume.token", token))) {
            eventually(() -> assertThat(resumed.rows()).containsExactly("[\"b\",12]"));
            assertThat(resumed.lines()).doesNotContain("{\"reset\":true}");
        }
        b.ksql("DROP TABLE tally;");
    }

    /** The entries are written as by a server that died just after, and by one that had fallen behind. */
    @Test
    void theOthersFinishAStatementAndPassOverAStaleOne() {
        long last = a.ksql(a.createStream("brief", "n INT KEY, m INT")
                        + "CREATE TABLE orphan AS SELECT n, COUNT(*) FROM brief GROUP BY n;")
                .at("/1/commandSequenceNumber")
                .asLong();
        eventually(() -> assertThat(a.topics()).anyMatch(topic -> topic.matches(".*ORPHAN.*-changelog")));

        a.appendToCatalog(entry(last + 1, "DROP TABLE orphan"));
        a.appendToCatalog(entry(last + 1, "CREATE TYPE stale AS INT"));

        eventually(() -> assertThat(a.topics()).noneMatch(topic -> topic.contains("CTAS_ORPHAN")));
        assertThat(b.ksql("SHOW TYPES; SHOW TABLES;").toString()).doesNotContain("STALE", "ORPHAN");
    }

    @Test
    void aQueriesFileRunsOnceAndALaterReleasesEntryIsRefused(@TempDir Path own) throws Exception {
        Path file = own.resolve("queries.sql");
        Files.writeString(file, "DROP TYPE IF EXISTS one; CREATE TYPE one AS INT;");
        Map<String, String> properties = TestServer.properties(own, Map.of("ksql.queries.file", file.toString()));
        TestServer.start(properties).close();
        Files.writeString(
                file,
                "DROP TYPE IF EXISTS one; CREATE TYPE one AS INT; CREATE TYPE two AS one;"
                        + "DROP TYPE two; CREATE TYPE two AS one;".repeat(2));

        try (TestServer server = TestServer.start(properties)) {
            assertThat(server.ksql("SHOW TYPES;").at("/0/types").propertyNames())
                    .containsExactly("ONE", "TWO");
            server.refused("DROP TYPE two;", 40300, "queries file");
            assertThatThrownBy(() -> server.another(own)).hasMessageContaining("Another server uses the directory");

            server.appendToCatalog("{\"format\":\"FXQC\",\"version\":2}".getBytes(StandardCharsets.UTF_8));
            server.refused("PAUSE ALL;", 50300, "Upgrade this server");
            assertThat(server.get("/healthcheck").statusCode()).isEqualTo(503);
        }
    }

    @Test
    void onlyAStatementThatTakesEffectRegistersSchemas(@TempDir Path own) {
        try (LocalRegistry registry = LocalRegistry.start();
                TestServer server = TestServer.start(own, Map.of("ksql.schema.registry.url", registry.url()))) {
            String create = "CREATE STREAM copy WITH (FORMAT = 'AVRO', REPLICAS = %d) AS SELECT * FROM plain;";
            server.ksql(server.createStream("plain", "k INT KEY, n INT"));

            server.refused(create.formatted(5), 40001, server.topic("COPY"));
            assertThat(registry.subjects()).isEmpty();

            server.ksql(create.formatted(1));
            assertThat(registry.subjects())
                    .containsExactlyInAnyOrder(server.topic("COPY-key"), server.topic("COPY-value"));
        }
    }

    private static byte[] entry(long sequence, String text) {
        return CatalogEntry.of(sequence, null, CatalogEntry.Action.STATEMENT, text, Map.of(), Map.of())
                .encode();
    }

    private static String application(String query) {
        return a.query(query).get("application").asString();
    }

    private static void expect(String source, String... rows) {
        for (TestServer server : List.of(a, b)) {
            eventually(() ->
                    assertThat(rows(server, "SELECT * FROM " + source + ";")).containsExactlyInAnyOrder(rows));
        }
    }
}
