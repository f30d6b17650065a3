package io.fluxstreams.sql.server.internal.command;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.sql.server.TestServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The command as scripts use it, on a server with TLS and users. */
@Tag("slow")
class ScriptsTest {
    private static final Map<String, String> PASSWORD = Map.of("FLUX_SQL_PASSWORD", "pä:ss");

    @TempDir
    static Path directory;

    private static TestServer server;
    private static String url;
    private static String certificate;

    @BeforeAll
    static void start() throws Exception {
        Path keys = directory.resolve("keys.p12");
        List<String> keytool = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(), "-keystore", keys.toString()));
        keytool.addAll(List.of(
                "-genkeypair -alias a -keyalg EC -dname CN=test -ext san=ip:127.0.0.1 -storepass changeit".split(" ")));
        assertThat(new ProcessBuilder(keytool).start().waitFor()).isZero();
        byte[] encoded = KeyStore.getInstance(keys.toFile(), "changeit".toCharArray())
                .getCertificate("a")
                .getEncoded();
        certificate = file(
                "server.pem",
                "-----BEGIN CERTIFICATE-----\n" + Base64.getMimeEncoder().encodeToString(encoded)
                        + "\n-----END CERTIFICATE-----\n");
        server = TestServer.start(
                directory.resolve("state"),
                Map.of(
                        "listeners",
                        "https://127.0.0.1:0",
                        "ssl.keystore.location",
                        keys.toString(),
                        "ssl.keystore.password",
                        "changeit",
                        "flux.sql.users.file",
                        file("users", "ada: pä:ss, write\nbob: reader, read\n")));
        url = server.uri().toString();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Test
    void filesAndStatementsShareOneSessionAndOnlyRowsAreOutput() throws IOException {
        String inner = file("insert.sql", "INSERT INTO notes VALUES ('${who}', 0.10), ('=cmd', -1.00)");
        String script = file("setup.sql", """
                \uFEFF-- As saved on Windows\r
                SET 'ksql.persistence.default.format.value' = 'JSON';\r
                CREATE STREAM notes (t STRING, d DECIMAL(4, 2)) WITH (KAFKA_TOPIC = '${topic}', PARTITIONS = 1);\r
                DEFINE who = 'O''Hara; é';\r
                RUN SCRIPT '%s';\r
                """.formatted(inner));

        Invocation run = asAda(
                "", "-o", "csv", "-d", "topic=" + server.topic("notes"), "-f", script, "-e", "SELECT * FROM notes");

        assertThat(run.out()).as(run.err()).isEqualTo("\"T\",\"D\"\n\"O'Hara; é\",0.10\n\"'=cmd\",-1.00\n");
        assertThat(run.status()).isZero();
        assertThat(asAda("DESCRIBE notes EXTENDED;").out())
                .contains("(2 rows)\nTopic: " + server.topic("notes") + ", with 1 partition and 1 replica\n")
                .contains("Formats: KAFKA keys and JSON values\nStatement: CREATE STREAM notes");
    }

    @Test
    void aScriptStopsAtItsFirstMistakeAndGivesItsPlace() throws IOException {
        String script = file("bad.sql", "CREATE TYPE one AS INT;\n\n  DESCRIBE nothing;\nCREATE TYPE two AS INT;");

        Invocation run = asAda("", "-f", script);

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err())
                .startsWith("error: " + script + ", line 3, column 12: There is no stream or table NOTHING.")
                .endsWith("1 later statement did not run.\n");
        assertThat(asAda("output json\nSHOW\nTYPES;\nexit\nnonsense;"))
                .matches(piped -> piped.status() == 0)
                .extracting(Invocation::out)
                .asString()
                .contains("\"ONE\"")
                .doesNotContain("TWO");
    }

    @Test
    void aPipeKeepsLineBreaksInStringsAndReportsKeepTheirTypes() {
        Invocation run = asAda("""
                CREATE STREAM lines (t STRING) WITH (KAFKA_TOPIC = '${topic}', FORMAT = 'JSON', PARTITIONS = 1);\r
                INSERT INTO lines VALUES ('a\r
                b\rc');\r
                SET 'auto.offset.reset' = 'earliest';
                SELECT * FROM lines EMIT CHANGES LIMIT 1;
                PRINT '${topic}' FROM BEGINNING LIMIT 1;
                ASSERT TOPIC '${topic}';
                SHOW TOPICS""", "-o", "json", "-d", "topic=" + server.topic("lines"));

        assertThat(run.status()).as(run.err()).isZero();
        assertThat(run.out())
                .startsWith("{\"T\":\"a\\r\\nb\\rc\"}\n")
                .contains("\"EXISTS\":true}", server.topic("lines") + "\",\"PARTITIONS\":1,\"REPLICAS\":1}");
    }

    @Test
    void aScriptThatRunsItselfIsStopped() throws IOException {
        String script = file("loop.sql", "RUN SCRIPT '" + directory.resolve("loop.sql") + "';");

        assertThat(asAda("", "-f", script).err()).contains("Does one run itself?");
    }

    @Test
    void theDemoLeavesOtherDataAlone() {
        Invocation run = asAda("CREATE STREAM orders (a INT) WITH (KAFKA_TOPIC = '" + server.topic("orders")
                + "', FORMAT = 'JSON', PARTITIONS = 1);\ndemo\n");

        assertThat(run.err()).contains("standard input, line 2: The demo needs the name ORDERS");
        assertThat(asAda("SHOW TABLES;").out()).doesNotContain("CUSTOMERS");
    }

    @Test
    void aRefusedLoginOrCertificateIsTheConnectionsFailure() throws IOException {
        String reader = file("password", "reader\r\n");
        String wrongName = url.replace("127.0.0.1", "localhost");

        assertFails(3, "is not trusted", url, "-e", "SHOW TYPES");
        assertFails(3, "is not trusted", wrongName, "--ca-cert", certificate, "-e", "SHOW TYPES");
        assertFails(3, "needs a login", url, "--ca-cert", certificate, "-e", "SELECT * FROM t");
        assertFails(3, "does not accept this user", url, "--ca-cert", certificate, "-u", "bob", "-e", "SHOW TYPES");
        assertFails(
                1,
                "may only read",
                url,
                "--ca-cert",
                certificate,
                "-u",
                "bob",
                "--password-file",
                reader,
                "-e",
                "DROP TYPE x");
        assertFails(1, "in the format PEM", url, "--ca-cert", reader, "-e", "SHOW TYPES");
    }

    @Test
    void aServerThatIsNotThereIsNamed() throws IOException {
        // A port that is bound but not listening refuses connections, and no other test can take it.
        try (Socket holder = new Socket()) {
            holder.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            String address = "http://127.0.0.1:" + holder.getLocalPort();

            assertFails(3, "Cannot connect to " + address, address, "-e", "SHOW TYPES");
        }
    }

    private static void assertFails(int status, String message, String... arguments) {
        Invocation run = Invocation.of("", PASSWORD, List.of(arguments));
        assertThat(run.err()).contains(message);
        assertThat(run.status()).isEqualTo(status);
    }

    private static Invocation asAda(String input, String... arguments) {
        List<String> all = new ArrayList<>(List.of(url, "--ca-cert", certificate, "--user", "ada"));
        all.addAll(List.of(arguments));
        return Invocation.of(input, PASSWORD, all);
    }

    private static String file(String name, String text) throws IOException {
        return Files.writeString(directory.resolve(name), text).toString();
    }
}
