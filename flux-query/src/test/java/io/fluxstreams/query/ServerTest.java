package io.fluxstreams.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.query.internal.http.Response;
import io.fluxstreams.query.internal.status.BrowserPage;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ServerTest {
    @RegisterExtension
    final ServedTables tables = new ServedTables();

    @Test
    void describesTheApplicationWithoutTablesThatAreNotExposed() {
        Http http = tables.serve(usual -> QueryOptions.defaults().withPort(0).expose("text", "rates"));
        assertThat(http.base().getHost()).isEqualTo("127.0.0.1");
        assertThat(http.get("/tables").body())
                .isEqualTo("[{\"name\":\"rates\",\"kind\":\"global\",\"partitions\":1},"
                        + "{\"name\":\"text\",\"kind\":\"plain\",\"partitions\":4}]");
        String instance = "{\"id\":\"test-driver\",\"address\":null,\"local\":true,\"active\":{\"text\":[0,1,2,3]},"
                + "\"standby\":{}}";
        assertThat(http.get("/instances").body()).isEqualTo("[" + instance + "]");
        assertThat(http.get("/tables/text/location?key=a").body())
                .isEqualTo("{\"partition\":0,\"owner\":" + instance + ",\"standbys\":[]}");
        assertThat(http.get("/topology").json().at("/globalTables/rates").asString())
                .isEqualTo("rates");
        assertThat(http.get("/topology").json().at("/stages/0/operators/0/kind").asString())
                .isEqualTo("source");
        assertThat(http.get("/health/ready").body())
                .startsWith(
                        "{\"status\":\"UP\",\"state\":\"RUNNING\",\"stalled\":false,\"lag\":0,\"restores\":[],\"watermarks\":[],\"waiting\":0,\"fills\":[],\"lags\":[")
                .contains("{\"topic\":\"text\",\"partition\":3,\"lag\":0}")
                .endsWith("],\"stalls\":[],\"disconnected\":false,\"failure\":null}");
        assertThat(http.get("/metrics").header("Content-Type")).startsWith("text/plain; version=0.0.4");
    }

    @Test
    void aStoppedApplicationIsUnavailableNotEmpty() {
        Http http = tables.serve();
        tables.driver.close();
        assertThat(http.get("/health/live").status()).isEqualTo(503);
        assertThat(http.get("/health/ready").status()).isEqualTo(503);
        for (String route : List.of("rows/a", "rows")) {
            Http.Answer answer = http.get("/tables/text/" + route);
            assertThat(answer.problem()).startsWith("503").contains("stopped");
            assertThat(answer.header("Retry-After")).isEqualTo("1");
        }
        // An EventSource gives up for good on a 503, but reconnects after a stream that ends.
        assertThat(http.get("/tables/text/changes").status()).isEqualTo(200);
    }

    @Test
    void healthNamesTheRecordThatStoppedTheApplicationWithoutQuotingIt() {
        Topology.Builder builder = Topology.builder();
        builder.stream(ServedTables.TEXT).foreach((key, value) -> Integer.parseInt(value));
        TestDriver driver = TestDriver.builder(builder.build()).partitions(1).create();
        QueryServer server = QueryServer.start(
                        driver.app(), QueryOptions.defaults().withPort(0))
                .block();
        try (driver) {
            assertThatThrownBy(() -> driver.input(ServedTables.TEXT).send("a", "secret"))
                    .hasMessageContaining("secret");

            Http.Answer answer = new Http(server.uri()).get("/health/live");
            assertThat(answer.status()).isEqualTo(503);
            assertThat(answer.json().get("failure").asString())
                    .isEqualTo(
                            "The record at offset 0 of text-0 failed with java.lang.NumberFormatException. The log has the message.");
            assertThat(answer.body()).doesNotContain("secret");
        } finally {
            server.stop().block();
        }
    }

    @Test
    void anApplicationThatHasNotStartedIsLiveButNotReady() {
        FluxStreams app = FluxStreams.create(
                tables.driver.app().topology(),
                Settings.builder("never-started", "127.0.0.1:9092").build());
        QueryOptions options = QueryOptions.defaults().withPort(0).exposeAll().withDeadline(Duration.ofMillis(100));
        QueryServer server = QueryServer.start(app, options).block();
        Http http = new Http(server.uri());
        assertThat(http.get("/health/live").status()).isEqualTo(200);
        assertThat(http.get("/health/ready").status()).isEqualTo(503);
        assertThat(http.get("/tables/text/rows/a").problem()).startsWith("503").contains("has started");
        assertThat(http.get("/metrics").problem()).startsWith("404").contains("PrometheusMeterRegistry");
        server.stop().then(app.stop()).block();
    }

    @Test
    void aBusyPortGivesOneClearError() {
        int port = tables.start(options -> options).port();
        assertThatThrownBy(() -> tables.start(options -> options.withPort(port)))
                .isInstanceOf(FluxStreamsException.class)
                .hasMessageContainingAll("127.0.0.1:" + port, "in use", "another port");
    }

    @Test
    void wrongOptionsAreRefusedByName() {
        assertThatThrownBy(() -> tables.start(options -> options.expose("txet")))
                .hasMessageContainingAll("'txet'", "text");
        assertThatThrownBy(() -> tables.start(options -> options.withTls(Path.of("no.crt"), Path.of("no.key"))))
                .isInstanceOf(FluxStreamsException.class)
                .hasMessageContainingAll("no.crt", "PEM");
        List<UnaryOperator<QueryOptions>> wrong = List.of(
                options -> options.withPort(70_000),
                options -> options.withBasePath("streams"),
                options -> options.withPeerSecret("short"),
                options -> options.withCorsOrigins("https://app.example.com/"),
                options -> options.withAllowedHosts("app.example.com:443"),
                options -> options.withScanMemory(1024),
                options -> options.withDeadline(Duration.ZERO),
                options -> options.withMaxSubscribers(0));
        wrong.forEach(
                change -> assertThatIllegalArgumentException().isThrownBy(() -> change.apply(QueryOptions.defaults())));
    }

    @Test
    void servesUnderABasePathAlone() {
        QueryServer server = tables.start(options -> options.withBasePath("/api/streams/"));
        Http root = new Http(URI.create("http://127.0.0.1:" + server.port()));
        assertThat(new Http(server.uri()).get("/tables").status()).isEqualTo(200);
        assertThat(root.get("/api/streams").header("Location")).isEqualTo("streams/");
        for (String outside : List.of("/tables", "/api/streamsx/tables", "/api/streamsx/tables/text/rows")) {
            assertThat(root.get(outside).status()).isEqualTo(404);
        }
    }

    @Test
    void thePagesPolicyAllowsItsOwnScriptAndStyleAlone() {
        Response page = BrowserPage.of("<style></style><script type=\"module\">abc</script>");
        assertThat(page.headers().get("Content-Security-Policy"))
                .startsWith("default-src 'none'; script-src 'sha256-ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=';"
                        + " style-src 'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='; connect-src 'self'");
    }

    @Test
    void otherOriginsMayCallOnlyIfTheyAreNamed() {
        String allow = "Access-Control-Allow-Origin";
        String app = "https://app.example.com";
        assertThat(tables.serve().get("/tables", "Origin", app).header(allow)).isNull();

        Http named = tables.serve(options -> options.withCorsOrigins(app));
        assertThat(named.get("/tables/text/rows/none", "Origin", app).header(allow))
                .isEqualTo(app);
        assertThat(named.get("/tables", "Origin", app + ".example.org").header(allow))
                .isNull();
        Http.Answer preflight = named.call(
                "OPTIONS",
                "/tables/text/changes",
                new byte[0],
                "Origin",
                app,
                "Access-Control-Request-Method",
                "GET",
                "Access-Control-Request-Headers",
                "last-event-id");
        assertThat(preflight.status()).isEqualTo(204);
        assertThat(preflight.header("Access-Control-Allow-Headers")).isEqualTo("last-event-id");

        Http.Answer anyone =
                tables.serve(options -> options.withCorsOrigins("*")).get("/tables", "Origin", app);
        assertThat(anyone.header(allow)).isEqualTo("*");
        assertThat(anyone.header("Access-Control-Allow-Credentials")).isNull();
    }

    @Test
    void onLoopbackItAnswersToItsOwnNamesAlone() throws Exception {
        Http http = tables.serve();
        tables.put("a", "secret");

        for (String own : List.of("localhost", "LocalHost.:8080", "127.0.0.1:1", "[::1]", "[::1]:8080", "192.0.2.1")) {
            assertThat(http.raw("/tables/text/rows/a", own)).as(own).contains("secret");
        }
        for (String foreign : List.of("page.example", "localhost.page.example:80", "127.0.0.1.page.example")) {
            for (String route : List.of("/", "/tables/text/rows/a", "/tables/text/changes", "/metrics", "/health")) {
                assertThat(http.raw(route, foreign))
                        .startsWith("HTTP/1.1 403")
                        .contains("application/problem+json", foreign, "withAllowedHosts");
            }
        }
    }

    @Test
    void aProxysNameAndTheAdvertisedOneCanBeAllowed() throws Exception {
        Http proxied = tables.serve(options -> options.withAllowedHosts("Proxy.example"));
        assertThat(proxied.raw("/tables", "proxy.example:443")).startsWith("HTTP/1.1 200");
        assertThat(proxied.raw("/tables", "page.example")).startsWith("HTTP/1.1 403");
        assertThat(tables.serve(options -> options.withAllowedHosts("*")).raw("/tables", "page.example"))
                .startsWith("HTTP/1.1 200");

        FluxStreams app = FluxStreams.create(
                tables.driver.app().topology(),
                Settings.builder("never-started", "127.0.0.1:9092")
                        .set("application.server", "one.example:80")
                        .build());
        QueryServer server =
                QueryServer.start(app, QueryOptions.defaults().withPort(0)).block();
        try {
            assertThat(new Http(server.uri()).raw("/topology", "one.example")).startsWith("HTTP/1.1 200");
        } finally {
            server.stop().then(app.stop()).block();
        }
    }

    @Test
    void speaksHttp2InTheClear() throws Exception {
        assertStreamsOverHttp2(HttpClient.newHttpClient(), tables.start(options -> options));
    }

    @Test
    void speaksTlsToClientsAndToInstancesThatTrustIt(@TempDir Path dir) throws Exception {
        KeyStore store = selfSigned(dir);
        Path certificate = pem(
                dir.resolve("tls.crt"),
                "CERTIFICATE",
                store.getCertificate("test").getEncoded());
        Path key = pem(
                dir.resolve("tls.key"),
                "PRIVATE KEY",
                store.getKey("test", "password".toCharArray()).getEncoded());
        QueryServer server = tables.start(options -> options.withTls(certificate, key));

        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(null, trust.getTrustManagers(), null);
        assertStreamsOverHttp2(HttpClient.newBuilder().sslContext(tls).build(), server);

        assertThat(PeersTest.ask(tables, server.port(), QueryOptions.defaults().withPeerTls(certificate))
                        .rows())
                .isEmpty();
        assertThatThrownBy(() -> PeersTest.ask(
                        tables, server.port(), QueryOptions.defaults().withPeerTls(null)))
                .hasMessageContaining("SSL");
    }

    private void assertStreamsOverHttp2(HttpClient client, QueryServer server) throws Exception {
        tables.put("a", "1");
        HttpResponse<String> row = client.send(
                HttpRequest.newBuilder(server.uri().resolve("/tables/text/rows/a"))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        assertThat(row.version()).isEqualTo(HttpClient.Version.HTTP_2);
        assertThat(row.body()).contains("\"value\":\"1\"");
        HttpResponse<Stream<String>> events = client.send(
                HttpRequest.newBuilder(server.uri().resolve("/tables/text/changes"))
                        .build(),
                HttpResponse.BodyHandlers.ofLines());
        assertThat(events.version()).isEqualTo(HttpClient.Version.HTTP_2);
        try (Stream<String> lines = events.body()) {
            assertThat(lines.filter(line -> line.startsWith("event:")).limit(3).toList())
                    .containsExactly("event: reset", "event: upsert", "event: ready");
        }
    }

    private static KeyStore selfSigned(Path dir) throws Exception {
        Path file = dir.resolve("store.p12");
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
        command.addAll(List.of("-genkeypair -alias test -keyalg EC -dname CN=test -ext san=ip:127.0.0.1".split(" ")));
        command.addAll(List.of("-storepass", "password", "-keystore", file.toString()));
        Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
        byte[] output = keytool.getInputStream().readAllBytes();
        assertThat(keytool.waitFor()).as(new String(output, UTF_8)).isZero();
        return KeyStore.getInstance(file.toFile(), "password".toCharArray());
    }

    private static Path pem(Path file, String label, byte[] der) throws Exception {
        String body = Base64.getMimeEncoder().encodeToString(der);
        return Files.writeString(file, "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n");
    }
}
