package io.fluxstreams.sql.server.internal.shell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A scripted server ends its answers at chosen lines. */
class LostConnectionTest {
    private static final String TABLE = "{\"columnNames\":[\"N\"],\"kind\":\"table\",\"keyColumns\":[\"K\"]}\n";

    private record Answer(int status, String body) {}

    private final Queue<Answer> answers = new ConcurrentLinkedQueue<>();
    private final List<JsonNode> requests = new CopyOnWriteArrayList<>();
    private final StringWriter out = new StringWriter();
    private HttpServer server;
    private Shell shell;

    @BeforeEach
    void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getAllByName("127.0.0.1")[0], 0), 0);
        server.createContext("/", exchange -> {
            requests.add(SqlClient.JSON.readTree(exchange.getRequestBody().readAllBytes()));
            Answer answer = answers.remove();
            exchange.sendResponseHeaders(answer.status(), 0);
            exchange.getResponseBody().write(answer.body().getBytes(UTF_8));
            exchange.close();
        });
        server.start();
        ServerAddress address =
                ServerAddress.parse("127.0.0.1:" + server.getAddress().getPort(), null);
        shell = new Shell(new SqlClient(address, null), new Screen(out, new StringWriter()), OutputFormat.CSV);
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void aPushQueryOnATableResumesFromItsLastToken() {
        answers.add(new Answer(200, TABLE + """
                {"reset":true}
                {"key":["a"],"row":[1]}
                {"token":"one"}
                """));
        answers.add(new Answer(503, "{\"error_code\":50300,\"message\":\"Starting.\"}"));
        answers.add(new Answer(200, TABLE + """
                {"key":["a"],"delete":true}
                {"reset":true}
                {"error":{"error_code":50301,"message":"Moving."}}
                """));
        answers.add(new Answer(200, TABLE + """
                {"key":["b"],"row":[2]}
                {"end":"Query Completed"}
                """));

        assertThat(failure("SELECT n FROM t EMIT CHANGES")).hasMessage("The query was terminated on the server.");

        assertThat(requests)
                .map(request -> request.at("/properties/flux.resume.token").asString(""))
                .containsExactly("", "one", "one", "");
        assertThat(out.toString().replace("\"", "")).isEqualTo("""
                _CHANGE,K,N
                upsert,a,1
                delete,a,
                reset,,
                upsert,b,2
                """);
    }

    @Test
    void anyOtherQueryThatIsCutOffFails() {
        answers.add(new Answer(200, "{\"columnNames\":[\"N\"],\"kind\":\"pull\"}\n{\"row\":[1]}\n"));
        answers.add(new Answer(200, TABLE + "{\"token\":\"one\"}\n"));

        for (String query : List.of("SELECT n FROM t", "SELECT n FROM t EMIT CHANGES LIMIT 5")) {
            ShellFailure failure = failure(query);
            assertThat(failure.status()).isEqualTo(ShellFailure.CONNECTION);
            assertThat(failure).hasMessageEndingWith("was lost.");
        }
        assertThat(out.toString()).startsWith("\"N\"\n1\n");
    }

    @Test
    void aStatementWithoutAnAnswerIsNotSentAgain() {
        answers.add(new Answer(504, "Gateway Timeout"));

        assertThat(failure("INSERT INTO s VALUES (1)")).hasMessageContaining("may have taken effect");
        assertThat(requests).hasSize(1);
    }

    @Test
    void aQueryNamesTheLastChangeSinceAnotherServerMayAnswerIt() {
        answers.add(new Answer(200, "[{\"commandSequenceNumber\":7}]"));
        answers.add(new Answer(200, TABLE + "{\"end\":\"Limit Reached\"}\n"));

        shell.run("ALTER TABLE t ADD COLUMN n INT; SELECT * FROM t EMIT CHANGES LIMIT 0", null);

        assertThat(requests.get(1).path("commandSequenceNumber").asLong(0)).isEqualTo(7);
    }

    @Test
    void anotherKindOfServerIsNamedAsSuch() {
        answers.add(new Answer(200, "<html>\n</html>"));
        answers.add(new Answer(200, "<html>\n</html>"));
        answers.add(new Answer(404, "Not found"));

        assertThat(List.of(failure("SHOW TYPES"), failure("SELECT 1"), failure("SELECT 1")))
                .allSatisfy(failure -> assertThat(failure).hasMessageContaining("is not that of a Flux SQL server"));
    }

    private ShellFailure failure(String statement) {
        return catchThrowableOfType(ShellFailure.class, () -> shell.run(statement, null));
    }
}
