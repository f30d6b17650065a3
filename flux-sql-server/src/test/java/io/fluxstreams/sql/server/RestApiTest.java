package io.fluxstreams.sql.server;

import static io.fluxstreams.sql.server.Answer.eventually;
import static io.fluxstreams.sql.server.Answer.rows;
import static io.fluxstreams.sql.server.TestServer.JSON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** One server, asked as ksqlDB's clients ask. Each test has streams and tables of its own. */
@Tag("slow")
class RestApiTest {
    private static TestServer server;

    @BeforeAll
    static void start(@TempDir Path directory) {
        server = TestServer.start(directory);
        server.ksql(stream("orders", "id INT KEY, customer STRING, cents BIGINT") + """
                CREATE TABLE totals AS SELECT customer, SUM(cents) AS cents FROM orders GROUP BY customer;
                INSERT INTO orders VALUES (1, 'ada', 100), (2, 'bob', 50), (3, 'ada', 25);
                """);
        eventually(() -> assertThat(rows(server, "SELECT * FROM totals;"))
                .containsExactlyInAnyOrder("[\"ada\",125]", "[\"bob\",50]"));
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Test
    void aPullQueryComesInEachOfKsqlDbsShapes() {
        String sql = "SELECT * FROM totals WHERE customer = 'ada';";
        String header =
                "{\"queryId\":\"ID\",\"columnNames\":[\"CUSTOMER\",\"CENTS\"],\"columnTypes\":[\"STRING\",\"BIGINT\"]}";
        String classic = """
                [{"header":{"queryId":"ID","schema":"`CUSTOMER` STRING, `CENTS` BIGINT"}},
                {"row":{"columns":["ada",125]}},
                {"finalMessage":"Query Completed"}]
                """;

        assertThat(body(server.post("/query-stream", Map.of("sql", sql)))).isEqualTo(header + "\n[\"ada\",125]\n");
        assertThat(body(server.post("/query-stream", Map.of("sql", sql), "Accept", "application/json")))
                .isEqualTo("[" + header + ",\n[\"ada\",125]]\n");
        assertThat(body(server.post("/query-stream", Map.of("sql", sql), "Accept", "application/vnd.ksql.v1+json")))
                .isEqualTo(classic);
        assertThat(body(server.post("/query", Map.of("ksql", sql)))).isEqualTo(classic);
        assertThat(server.post("/query-stream", Map.of("sql", sql), "Accept", "text/csv")
                        .statusCode())
                .isEqualTo(406);
        assertThat(server.get("/tables/TOTALS/rows/ada").body()).contains("{\"CENTS\":125}");
        assertThat(server.get("/tables").body()).contains("{\"name\":\"TOTALS\",\"kind\":\"plain\",\"partitions\":2}");
        assertThat(server.get("/tables/NOTHING/rows").statusCode()).isEqualTo(404);
    }

    @Test
    void reportsHaveKsqlDbsFields() {
        JsonNode answer = server.ksql("""
                CREATE TYPE point AS STRUCT<x DECIMAL(4, 1), tags ARRAY<STRING>>;
                SHOW STREAMS; DESCRIBE totals; SHOW TOPICS; SHOW TYPES; DESCRIBE FUNCTION substring; EXPLAIN CTAS_TOTALS;
                SHOW TABLES EXTENDED; SHOW QUERIES EXTENDED; SHOW FUNCTIONS; SHOW PROPERTIES; EXPLAIN SELECT * FROM orders EMIT CHANGES;
                ASSERT TOPIC '%s' WITH (PARTITIONS = 2); ASSERT NOT EXISTS TOPIC nowhere;
                """.formatted(server.topic("orders")));

        assertThat(answer.valueStream().map(entity -> entity.get("@type").asString()))
                .containsExactly(
                        "currentStatus",
                        "streams",
                        "sourceDescription",
                        "kafka_topics",
                        "type_list",
                        "describe_function",
                        "queryDescription",
                        "source_descriptions",
                        "query_descriptions",
                        "function_names",
                        "properties",
                        "queryDescription",
                        "assert_topic",
                        "assert_topic");
        assertThat(answer).allMatch(entity -> !entity.at("/table/rows").isEmpty());
        assertThat(answer.at("/0/commandId").asString()).isEqualTo("type/`POINT`/create");
        assertThat(answer.at("/1/streams").findValuesAsString("name")).contains("ORDERS");
        assertThat(answer.at("/2/sourceDescription/fields/0/type").asString()).isEqualTo("KEY");
        assertThat(answer.at("/2/sourceDescription/partitions").asInt()).isEqualTo(2);
        assertThat(answer.at("/2/sourceDescription/writeQueries/0/id").asString())
                .isEqualTo("CTAS_TOTALS");
        assertThat(answer.at("/3/topics").findValuesAsString("name"))
                .contains(server.topic("TOTALS"))
                .noneMatch(name -> name.startsWith("_flux"));
        assertThat(answer.at("/4/types/POINT/fields/0/schema/parameters").toString())
                .isEqualTo("{\"precision\":4,\"scale\":1}");
        assertThat(answer.at("/4/types/POINT/fields/1/schema/memberSchema/type").asString())
                .isEqualTo("STRING");
        assertThat(answer.at("/5/functions").findValuesAsString("returnType")).containsOnly("STRING", "BYTES");
        assertThat(answer.at("/5/functions/0/arguments/1/type").asString()).isEqualTo("INTEGER");
        assertThat(answer.at("/6/queryDescription/executionPlan").asString()).contains("Stores: TOTALS-aggregate-");
        eventually(() -> assertThat(query("CTAS_TOTALS").toString()).contains("\"state\":\"RUNNING\"", "\"lag\":0,"));

        assertThat(JSON.readTree(server.get("/info").body())
                        .at("/KsqlServerInfo/ksqlServiceId")
                        .asString())
                .isEqualTo(server.serviceId());
        assertThat(server.get("/healthcheck").body()).startsWith("{\"isHealthy\":true");
        assertThat(server.get("/status").body()).contains("\"table/`TOTALS`/create\":\"SUCCESS\"");
        assertThat(server.get("/status/table/TOTALS/create").body()).contains("SUCCESS", "CTAS_TOTALS");
        assertThat(server.get("/metrics").body()).contains("CTAS_TOTALS");
    }

    @Test
    void mistakesHaveKsqlDbsCodesAndSayWhatToDo() {
        JsonNode error = refused(
                "SHOW TYPES;\nCREATE STREAM x AS SELECT id, amuont FROM orders;", 40001, "There is no column AMUONT");
        assertThat(List.of(
                        error.get("@type").asString(),
                        error.get("line").asInt(),
                        error.get("entities").size()))
                .isEqualTo(List.of("statement_error", 2, 1));

        refused("SELECT * FROM totals;", 40002, "/query-stream");
        refused("PRINT x;", 40002, "/query-stream");
        assertThat(refused("CREATE TYPE never AS INT; nonsense;", 40001, "line 1")
                        .get("entities"))
                .isEmpty();
        refused("DROP TYPE never;", 40001, "No CREATE TYPE has made NEVER");
        refused(
                "CREATE STREAM x (a INT) WITH (KAFKA_TOPIC = 'absent', VALUE_FORMAT = 'JSON');",
                40001,
                "give PARTITIONS");
        refused(
                stream("x", "a INT")
                        .replace(server.topic("x"), server.topic("orders"))
                        .replace("= 2", "= 3"),
                40001,
                "has 2 partitions");
        refused(stream("x", "a INT").replace(server.topic("x"), "_flux-sql-x"), 40001, "belongs to a SQL server");
        refused(stream("x", "a INT").replace("= 2", "= 2, REPLICAS = 3"), 40001, "eplica");
        refused("DROP STREAM orders;", 40001, "is used by CTAS_TOTALS");
        refused("PAUSE CTAS_TOTAL;", 40001, "Did you mean CTAS_TOTALS?");
        refused("RUN SCRIPT 'statements.sql';", 40001, "reads no file");
        refused("ASSERT TOPIC nowhere TIMEOUT 1 MILLISECOND;", 41700, "does not exist");
        assertThat(server.post("/query-stream", Map.of("sql", "SELECT * FROM nothing;"))
                        .body())
                .contains("40001", "NOTHING");
        assertThat(server.post("/ksql", List.of()).body()).contains("40000");
        assertThat(server.post("/ksql", Map.of("sql", "")).body()).contains("40000");
        assertThat(server.get("/ksql").body()).contains("40500");
        assertThat(server.get("/nothing").body()).contains("40400");
    }

    @Test
    void aDeclaredTableGivesItsRowsAndChangesAndResumes() {
        server.ksql(stream("people", "name STRING PRIMARY KEY, age INT").replace("STREAM", "TABLE")
                + "INSERT INTO people VALUES ('ann', 30), ('bo', 17), ('cy', 40);");
        String sql = "SELECT age, name AS who FROM people WHERE age >= 18 EMIT CHANGES;";
        assertThat(rows(server, "SELECT * FROM people;"))
                .as("whole at the first query")
                .hasSize(3);

        String token;
        try (Answer live = new Answer(server, sql, Map.of());
                Answer classic = new Answer(server, "/query", Map.of("ksql", sql), "*/*")) {
            eventually(() -> assertThat(live.lines()).contains("{\"ready\":true}"));
            eventually(() -> assertThat(classic.lines()).hasSizeGreaterThan(1));
            assertThat(live.table()).containsExactlyInAnyOrder("[30,\"ann\"]", "[40,\"cy\"]");
            assertThat(live.header().get("keyColumns").toString()).isEqualTo("[\"NAME\"]");

            server.ksql("INSERT INTO people VALUES ('ann', 3), ('bo', 18);");
            eventually(() -> assertThat(live.table()).containsExactlyInAnyOrder("[18,\"bo\"]", "[40,\"cy\"]"));
            token = live.token();
            server.ksql("INSERT INTO people VALUES ('cy', 4), ('di', 50);");
            eventually(() -> assertThat(String.join("", classic.lines()))
                    .contains("{\"row\":{\"columns\":[null,\"ann\"],\"tombstone\":true}}"));
        }
        try (Answer resumed = new Answer(server, sql, Map.of("flux.resume.token", token))) {
            eventually(() -> assertThat(resumed.lines())
                    .contains("{\"key\":[\"cy\"],\"delete\":true}", "{\"key\":[\"di\"],\"row\":[50,\"di\"]}"));
            assertThat(resumed.lines()).doesNotContain("{\"reset\":true}");
            assertThat(resumed.rows()).hasSize(1);
        }
        server.ksql("ALTER TABLE people ADD COLUMN city STRING;");
        assertThat(rows(server, "SELECT * FROM people WHERE name = 'di';")).containsExactly("[\"di\",50,null]");
    }

    @Test
    void pushQueriesThatShareChangesEachGetTheirOwnRowsAndShape() {
        server.ksql(stream("scores", "id INT PRIMARY KEY, points INT").replace("STREAM", "TABLE")
                + "INSERT INTO scores VALUES (1, 0), (2, 0), (3, 0);");
        String sql = "SELECT * FROM scores WHERE points >= ${least} EMIT CHANGES;";
        List<Answer> answers = IntStream.range(0, 12)
                .mapToObj(i -> new Answer(
                        server,
                        "/query-stream",
                        Map.of("sql", sql, "sessionVariables", Map.of("least", i < 6 ? 0 : 20)),
                        Answer.EVENTS))
                .toList();
        Map<String, Object> all = Map.of("sql", sql, "sessionVariables", Map.of("least", 0));
        try (Answer array = new Answer(server, "/query-stream", all, "application/json")) {
            eventually(() -> assertThat(answers).allMatch(each -> each.lines().contains("{\"ready\":true}")));
            server.ksql("INSERT INTO scores VALUES (1, 5), (2, 25), (3, 25);");
            server.ksql("INSERT INTO scores VALUES (1, 10), (2, 15), (3, 30);");
            eventually(() -> {
                assertThat(answers.subList(0, 6))
                        .allSatisfy(each ->
                                assertThat(each.table()).containsExactlyInAnyOrder("[1,10]", "[2,15]", "[3,30]"));
                assertThat(answers.subList(6, 12))
                        .allSatisfy(each -> assertThat(each.table()).containsExactly("[3,30]"));
            });
            String id = TestServer.JSON
                    .readTree(array.lines().get(0).replaceAll("^\\[|,$", ""))
                    .get("queryId")
                    .asString();
            AtomicInteger later = new AtomicInteger(3);
            eventually(() -> {
                // An element's line ends only when the next begins.
                server.ksql("INSERT INTO scores VALUES (" + later.incrementAndGet() + ", 0);");
                assertThat(String.join("", array.lines())).contains("[1,10]", "[2,15]", "[3,30]");
            });
            server.post("/close-query", Map.of("queryId", id));
            assertThat(TestServer.JSON
                            .readTree(String.join("", array.ended()))
                            .valueStream()
                            .skip(1))
                    .allMatch(row -> row.isArray() && row.size() == 2);
        } finally {
            answers.forEach(Answer::close);
        }
    }

    @Test
    void equalPushQueriesGetAllRowsThatExpressionsMakeLarge() {
        server.ksql(stream("pages", "id INT PRIMARY KEY, width INT").replace("STREAM", "TABLE"));
        String sql = "SELECT id, LPAD('', width, 'x') FROM pages EMIT CHANGES;";
        try (Answer one = new Answer(server, sql, Map.of());
                Answer other = new Answer(server, sql, Map.of())) {
            eventually(() -> assertThat(List.of(one, other))
                    .allMatch(each -> each.lines().contains("{\"ready\":true}")));
            for (int width : List.of(3, 9_000, 4)) {
                List<Integer> ids = IntStream.range(0, 100).boxed().toList();
                server.ksql(ids.stream()
                        .map(id -> "(" + id + ", " + width + ")")
                        .collect(Collectors.joining(", ", "INSERT INTO pages VALUES ", ";")));
                List<String> expected = ids.stream()
                        .map(id -> "[" + id + ",\"" + "x".repeat(width) + "\"]")
                        .toList();
                eventually(() -> assertThat(List.of(one, other))
                        .allSatisfy(each -> assertThat(each.table()).containsExactlyInAnyOrderElementsOf(expected)));
            }
        }
    }

    @Test
    void viewsAreKeptAndALiveTopIsQueried() {
        server.ksql("""
                CREATE VIEW spending AS SELECT customer, SUM(cents) AS cents FROM orders GROUP BY customer;
                CREATE TABLE best AS SELECT customer, cents FROM spending ORDER BY cents DESC LIMIT 1;
                """);

        assertThat(server.ksql("SHOW VIEWS; DESCRIBE spending;")
                        .findValues("rows")
                        .toString())
                .contains("SPENDING", "BIGINT");
        eventually(() ->
                assertThat(rows(server, "SELECT customer, cents FROM best;")).containsExactly("[\"ada\",125]"));
        server.ksql("DROP TABLE best; DROP VIEW spending;");
    }

    @Test
    void aStreamIsReadToItsEndOrFollowed() {
        server.ksql(stream("notes", "words ARRAY<STRING>").replace("= 2", "= 1")
                + "INSERT INTO notes VALUES (ARRAY['a', 'b']);");
        String sql = "SELECT EXPLODE(words), ROWOFFSET FROM notes EMIT CHANGES LIMIT 2;";

        assertThat(rows(server, "SELECT id FROM orders WHERE cents < 100;")).containsExactlyInAnyOrder("[2]", "[3]");
        try (Answer fromNow = new Answer(server, sql, Map.of());
                Answer fromStart = new Answer(server, sql, Map.of("auto.offset.reset", "earliest"))) {
            server.ksql("INSERT INTO notes VALUES (ARRAY['c', 'd', 'e']);");
            assertThat(fromNow.ended())
                    .endsWith("{\"row\":[\"c\",1]}", "{\"row\":[\"d\",1]}", "{\"end\":\"Limit Reached\"}");
            fromStart.ended();
            assertThat(fromStart.rows()).containsExactly("[\"a\",0]", "[\"b\",0]");
        }
        assertThat(rows(server, "PRINT '" + server.topic("notes") + "' FROM BEGINNING LIMIT 1;"))
                .singleElement()
                .asString()
                .endsWith(",0,0,null,\"{\\\"WORDS\\\":[\\\"a\\\",\\\"b\\\"]}\"]");
    }

    @Test
    void aPushQueryEndsWhenItsTopicIsDeleted() {
        server.ksql(stream("brief", "n INT"));
        try (Answer following = new Answer(server, "SELECT * FROM brief EMIT CHANGES;", Map.of())) {
            server.ksql("DROP STREAM brief DELETE TOPIC;");
            assertThat(following.ended()).last().asString().contains("has been deleted");
        }
    }

    @Test
    void aPushQueryThatAggregatesLeavesNothingBehind() {
        String sql = "SELECT cents > 30 AS large, COUNT(*) FROM orders GROUP BY cents > 30 EMIT CHANGES;";
        try (Answer counts = new Answer(server, sql, Map.of("ksql.streams.auto.offset.reset", "earliest"))) {
            eventually(() -> assertThat(counts.table()).containsExactlyInAnyOrder("[true,2]", "[false,1]"));
            String id = counts.header().get("queryId").asString();
            assertThat(query(id).get("queryType").asString()).isEqualTo("PUSH");
            assertThat(server.topics()).anyMatch(topic -> topic.contains("-transient-"));

            assertThat(server.post("/close-query", Map.of("queryId", id)).statusCode())
                    .isEqualTo(200);
            assertThat(counts.ended()).endsWith("{\"end\":\"Query Completed\"}");
        }
        eventually(() -> assertThat(server.topics()).noneMatch(topic -> topic.contains("-transient-")));
    }

    @Test
    void everyTypeGoesInAndComesOutWithAllItsDigits() {
        server.ksql(stream(
                        "kinds",
                        "k STRING KEY, n BIGINT, d DECIMAL(30, 10), f DOUBLE, b BYTES, t TIMESTAMP, day DATE,"
                                + " m MAP<STRING, ARRAY<INT>>, s STRUCT<`a\"b` BOOLEAN>")
                .replace("= 2", "= 1"));
        String row =
                "{\"k\":\"é\\n\\\"\",\"n\":9007199254740993,\"d\":12345678901234567890.0000000001,\"f\":\"NaN\",\"b\":\"AP8=\","
                        + "\"t\":\"2026-01-02T03:04:05.006\",\"day\":\"2026-01-02\",\"m\":{\"x\":[1,null]},\"s\":{\"a\\\"b\":true}}";

        String acks = inserts("{\"target\":\"kinds\"}\r\n" + row + "\n\n{\"K\":\"last\"}\n{\"z\":1}\n{\"K\":\"never\"}")
                .body();

        assertThat(acks.lines())
                .hasSize(3)
                .startsWith("{\"status\":\"ok\",\"seq\":0}", "{\"status\":\"ok\",\"seq\":1}");
        assertThat(acks).contains("There is no column 'z'", "\"status\":\"error\",\"seq\":2");
        assertThat(rows(server, "SELECT * FROM kinds;"))
                .containsExactly(
                        "[\"é\\n\\\"\",9007199254740993,12345678901234567890.0000000001,\"NaN\",\"AP8=\",\"2026-01-02T03:04:05.006\","
                                + "\"2026-01-02\",{\"x\":[1,null]},{\"a\\\"b\":true}]",
                        "[\"last\",null,null,null,null,null,null,null,null]");
        assertThat(inserts("{\"target\":\"nothing\"}\n{}").statusCode()).isEqualTo(400);
        assertThat(inserts("").statusCode()).isEqualTo(400);
        String large = "{\"k\":\"" + "x".repeat((1 << 20) - 10) + "\"}";
        assertThat(inserts("{\"target\":\"kinds\"}\n" + large + "\n{\"k\":\"never\"}")
                        .body()
                        .lines())
                .singleElement()
                .asString()
                .contains("41300", "\"seq\":0");
        assertThat(rows(server, "SELECT k FROM kinds WHERE k = 'never';")).isEmpty();

        String many = "{\"target\":\"kinds\"}\n" + "{\"k\":\"many\"}\n".repeat(5_000);
        assertThat(inserts(many).body().lines()).hasSize(5_000).endsWith("{\"status\":\"ok\",\"seq\":4999}");
        assertThat(rows(server, "SELECT k FROM kinds WHERE k = 'many';")).hasSize(5_000);
    }

    @Test
    void ksqlDbsNodeClientAndCubesDriverWork(@TempDir Path directory) throws Exception {
        Path scripts = Path.of("src/test/js");
        assumeTrue(
                Files.isDirectory(scripts.resolve("node_modules")) && hasNode(),
                "This needs Node, and 'npm install' in flux-sql-server/src/test/js.");
        Path output = directory.resolve("output");
        Process node = new ProcessBuilder(
                        "node", "clients.cjs", Integer.toString(server.uri().getPort()), server.topic("node"))
                .directory(scripts.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            node.waitFor(150, TimeUnit.SECONDS);
            assertThat(Files.readString(output)).endsWith("ksqldb-client passed\nCube passed\n");
        } finally {
            node.destroyForcibly();
        }
    }

    private static boolean hasNode() {
        return Stream.of(System.getenv("PATH").split(java.io.File.pathSeparator, -1))
                .anyMatch(directory -> Files.isExecutable(Path.of(directory, "node")));
    }

    private static String stream(String name, String columns) {
        return server.createStream(name, columns);
    }

    private static JsonNode query(String id) {
        return server.query(id);
    }

    private static HttpResponse<String> inserts(String body) {
        return TestServer.send(server.request("/inserts-stream").POST(HttpRequest.BodyPublishers.ofString(body)));
    }

    private static String body(HttpResponse<String> response) {
        return response.body().replaceAll("TRANSIENT_\\w+", "ID");
    }

    private static JsonNode refused(String statements, int code, String message) {
        return server.refused(statements, code, message);
    }
}
