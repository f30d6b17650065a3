package io.fluxstreams.sql.server;

import static io.fluxstreams.sql.server.Answer.eventually;
import static io.fluxstreams.sql.server.TestServer.JSON;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.fluxstreams.sql.server.internal.config.ServerConfig;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who may do what, what an answer may show, and the limits. */
@Tag("slow")
class SafetyTest {
    private static final String SECRET = "never-to-be-shown";

    @TempDir
    private static Path directory;

    private static TestServer server;

    @BeforeAll
    static void start() {
        server = TestServer.start(
                directory,
                Map.ofEntries(
                        Map.entry("flux.sql.peer.secret", SECRET),
                        Map.entry("ssl.truststore.password", SECRET),
                        Map.entry("ksql.schema.registry.basic.auth.user.info", "ada:" + SECRET),
                        Map.entry("ksql.connect.anything", SECRET),
                        Map.entry("access.control.allow.origin", "https://app.example"),
                        Map.entry("flux.sql.request.max.bytes", "10000"),
                        Map.entry("flux.sql.pull.max.rows", "2"),
                        Map.entry("flux.sql.client.timeout.ms", "5000"),
                        Map.entry("ksql.query.persistent.active.limit", "1"),
                        Map.entry("flux.sql.stored.tables.max", "1"),
                        Map.entry("max.push.queries", "2")));
        server.ksql(server.createStream("items", "n INT") + "INSERT INTO items VALUES (1), (2), (3);");
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    /** Nothing listens here: the properties are only checked. */
    @Test
    void otherMachinesNeedUsersOrAWaiver() throws IOException {
        String everywhere = "http://0.0.0.0:8088";
        assertThat(new ServerConfig(Map.of()).listener().uri()).hasToString("http://127.0.0.1:8088");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new ServerConfig(Map.of("listeners", everywhere)))
                .withMessageContaining("flux.sql.allow.anonymous=true");
        assertThat(new ServerConfig(Map.of("listeners", everywhere, "flux.sql.allow.anonymous", "true")).warnings())
                .anyMatch(warning -> warning.contains("without TLS"));
        assertThat(new ServerConfig(Map.of("listeners", everywhere, "flux.sql.users.file", users())).users())
                .isNotNull();
        Map.of(
                        "authentication.method", "BASIC",
                        "ssl.client.authentication", "REQUIRED",
                        "access.control.allow.origin", "*",
                        "flux.sql.user.file", "misspelt",
                        "max.push.queries", "0")
                .forEach((name, value) -> assertThatIllegalArgumentException()
                        .isThrownBy(() -> new ServerConfig(Map.of(name, value)))
                        .withMessageContaining(name));
        assertThat(new ServerConfig(Map.of("ksql.heartbeat.enable", "true")).warnings())
                .containsExactly("The property ksql.heartbeat.enable has no effect on this server.");
    }

    @Test
    void overTlsUsersMayReadOrAlsoChange(@TempDir Path own) throws Exception {
        Path store = own.resolve("store.p12");
        HttpClient https = HttpClient.newBuilder().sslContext(selfSigned(store)).build();
        Map<String, String> properties = Map.of(
                "listeners",
                "https://127.0.0.1:0",
                "ssl.keystore.location",
                store.toString(),
                "ssl.keystore.password",
                "password",
                "flux.sql.users.file",
                users());

        try (TestServer guarded = TestServer.start(own, properties)) {
            Caller ada = new Caller(https, guarded, "ada:a, b: c");
            Caller bob = new Caller(https, guarded, "bob:abc");
            assertThat(ada.ksql(guarded.createStream("s", "n INT")).version()).isEqualTo(HttpClient.Version.HTTP_2);
            assertThat(ada.ksql("INSERT INTO s VALUES (1);").statusCode()).isEqualTo(200);
            assertThat(bob.ksql("DESCRIBE s;").statusCode()).isEqualTo(200);
            assertThat(bob.post("/query-stream", Map.of("sql", "SELECT * FROM s;"))
                            .body())
                    .endsWith("\n[1]\n");
            for (String change : List.of(
                    "INSERT INTO s VALUES (2);",
                    "DROP STREAM s;",
                    "CREATE STREAM t AS SELECT * FROM s;",
                    "PAUSE ALL;",
                    "TERMINATE ALL;",
                    "CREATE TYPE t AS INT;",
                    "DELETE FROM s WHERE n = 1;")) {
                assertThat(bob.ksql(change).body()).as(change).contains("40300", "may only read");
            }
            assertThat(bob.post("/inserts-stream", Map.of("target", "s")).statusCode())
                    .isEqualTo(403);
            assertThat(new Caller(https, guarded, "bob:wrong")
                            .ksql("SHOW STREAMS;")
                            .statusCode())
                    .isEqualTo(401);
            for (String path :
                    List.of("/", "/info", "/status", "/metrics", "/tables", "/tables/T/changes", "/healthcheck")) {
                assertThat(https.send(guarded.request(path).build(), HttpResponse.BodyHandlers.discarding())
                                .statusCode())
                        .as(path)
                        .isEqualTo(path.equals("/healthcheck") ? 200 : 401);
            }
        }
    }

    @Test
    void onlyItsOwnPageAndTheListedOnesCanRunAStatement() throws IOException {
        Map<String, String> create = Map.of("ksql", "CREATE TYPE foreign_type AS INT;");
        Map<String, String> show = Map.of("ksql", "SHOW TYPES;");
        for (String origin : List.of("https://other.example", "null", "http://127.0.0.1:1")) {
            assertThat(server.post("/ksql", create, "Origin", origin, "Content-Type", "text/plain")
                            .statusCode())
                    .isEqualTo(403);
        }
        assertThat(server.get("/tables/T/rows", "Sec-Fetch-Site", "cross-site").statusCode())
                .isEqualTo(403);
        try (Socket renamed = open("/ksql", "other.example", JSON.writeValueAsString(create), 0)) {
            assertThat(status(renamed)).contains("403");
        }

        assertThat(server.post("/ksql", show, "Origin", server.uri().toString()).body())
                .contains("type_list")
                .doesNotContain("FOREIGN_TYPE");
        assertThat(server.post("/ksql", show, "Origin", "https://app.example")
                        .headers()
                        .allValues("Access-Control-Allow-Origin"))
                .containsExactly("https://app.example");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "bootstrap.servers",
                "ksql.streams.bootstrap.servers",
                "ksql.streams.producer.sasl.jaas.config",
                "ksql.streams.state.dir",
                "ksql.streams.consumer.interceptor.classes",
                "flux.sql.functions",
                "ksql.schema.registry.url",
                "ksql.schema.registry.bearer.auth.issuer.endpoint.url",
                "schema.registry.value.subject.name.strategy",
                "ksql.functions.mine.password",
                "ksql.service.id"
            })
    void aRequestCannotSet(String name) {
        server.refused("SET '" + name + "' = 'x';", 40000, "cannot set");
        assertThat(server.post("/query-stream", Map.of("sql", "SELECT * FROM items;", "properties", Map.of(name, "x")))
                        .body())
                .contains("40000", "cannot set");
        assertThat(server.get("/is_valid_property/" + name).statusCode()).isEqualTo(400);
    }

    @Test
    void noAnswerShowsASecret() {
        String shown = server.post(
                        "/ksql",
                        Map.of(
                                "ksql",
                                "SHOW PROPERTIES; SHOW VARIABLES;",
                                "sessionVariables",
                                Map.of("db_password", SECRET, "url", "https://u:" + SECRET + "@h", "plain", "seen")))
                .body();

        assertThat(shown)
                .contains(
                        "flux.sql.peer.secret",
                        "ksql.connect.anything",
                        "DB_PASSWORD",
                        "[hidden]",
                        "seen",
                        server.serviceId())
                .doesNotContain(SECRET);
        assertThat(server.post(
                                "/query-stream",
                                Map.of("sql", "PRINT '" + server.catalogTopic() + "' FROM BEGINNING LIMIT 1;"))
                        .statusCode())
                .isEqualTo(403);
        for (String path : List.of("/info", "/status", "/metrics", "/healthcheck", "/v1/metadata")) {
            assertThat(server.get(path))
                    .matches(answer ->
                            answer.statusCode() == 200 && !answer.body().contains(SECRET));
        }
    }

    @Test
    void eachLimitIsRefusedByName() {
        server.refused("-- " + "x".repeat(10_000), 41300, "flux.sql.request.max.bytes");
        server.refused("SET 'sql.semantics' = 'other';", 40000, "ksql or standard");
        server.ksql(Stream.of("first", "second")
                .map(name ->
                        server.createStream(name, "n INT PRIMARY KEY, m INT").replace("STREAM", "TABLE"))
                .collect(Collectors.joining()));
        assertThat(Answer.rows(server, "SELECT * FROM first;")).isEmpty();
        assertThat(server.post("/query-stream", Map.of("sql", "SELECT * FROM second;"))
                        .body())
                .contains("flux.sql.stored.tables.max");
        server.refused(
                "CREATE STREAM one AS SELECT * FROM items; CREATE STREAM two AS SELECT * FROM items;",
                40001,
                "ksql.query.persistent.active.limit");
        server.ksql("DROP STREAM one; DROP TABLE first; DROP TABLE second;");
        try (Answer all = new Answer(server, "SELECT * FROM items;", Map.of())) {
            assertThat(all.ended()).last().asString().contains("41300", "flux.sql.pull.max.rows");
        }
    }

    @Test
    void aClientThatStallsOrVanishesFreesWhatItHeld() throws IOException {
        String quiet = "SELECT * FROM items EMIT CHANGES;";
        String flood = JSON.writeValueAsString(Map.of(
                "sql",
                "SELECT EXPLODE(GENERATE_SERIES(1, 9000)), LPAD('', 5000, 'x') FROM items EMIT CHANGES;",
                "properties",
                Map.of("auto.offset.reset", "earliest")));
        try (Answer patient = new Answer(server, quiet, Map.of());
                Socket unfinished = open("/ksql", "localhost", "{", 1);
                Socket stalled = open("/query-stream", "localhost", flood, 0)) {
            assertThat(status(stalled)).contains("200");
            assertThat(server.post("/query-stream", Map.of("sql", quiet)).body())
                    .contains("42900", "max.push.queries");

            eventually(() -> assertThat(pushQueries())
                    .containsExactly(patient.header().get("queryId").asString()));
            assertThat(status(unfinished)).contains("408");
        }
        eventually(() -> assertThat(pushQueries()).isEmpty());
    }

    private record Caller(HttpClient client, TestServer server, String login) {
        HttpResponse<String> ksql(String statements) {
            return post("/ksql", Map.of("ksql", statements));
        }

        HttpResponse<String> post(String path, Object body) {
            String basic = "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8));
            return client.sendAsync(
                            server.request(path, "Authorization", basic)
                                    .POST(HttpRequest.BodyPublishers.ofString(JSON.writeValueAsString(body)))
                                    .build(),
                            HttpResponse.BodyHandlers.ofString())
                    .join();
        }
    }

    private static List<String> pushQueries() {
        return server.ksql("SHOW QUERIES;").at("/0/queries").findValuesAsString("id").stream()
                .filter(id -> id.startsWith("TRANSIENT"))
                .toList();
    }

    /** Sends a request whose body lacks some bytes, and reads nothing. */
    private static Socket open(String path, String host, String body, int missing) throws IOException {
        Socket socket = new Socket();
        socket.setReceiveBufferSize(4096);
        socket.setSoTimeout((int) Answer.PATIENCE.toMillis());
        socket.connect(
                new InetSocketAddress(server.uri().getHost(), server.uri().getPort()));
        String head = "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n"
                .formatted(path, host, body.length() + missing);
        socket.getOutputStream().write((head + body).getBytes(UTF_8));
        return socket;
    }

    private static String status(Socket socket) throws IOException {
        return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
    }

    private static String users() throws IOException {
        return Files.writeString(directory.resolve("users"), """
                        # Bob's password is abc.
                        ada: a, b: c, write
                        bob: sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad, read
                        """).toString();
    }

    /** Writes a key store, and gives a context that trusts it. */
    private static SSLContext selfSigned(Path store) throws Exception {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
        command.addAll(List.of("-genkeypair -alias test -keyalg EC -dname CN=test -ext san=ip:127.0.0.1".split(" ")));
        command.addAll(List.of("-storepass", "password", "-keystore", store.toString()));
        Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
        assertThat(keytool.waitFor()).as(output).isZero();
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(KeyStore.getInstance(store.toFile(), "password".toCharArray()));
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(null, trust.getTrustManagers(), null);
        return tls;
    }
}
