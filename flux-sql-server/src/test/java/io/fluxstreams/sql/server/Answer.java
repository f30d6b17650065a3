package io.fluxstreams.sql.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.awaitility.core.ThrowingRunnable;
import tools.jackson.databind.JsonNode;

/** A query that runs, read in the background as a client would. */
final class Answer implements AutoCloseable {
    static final String EVENTS = "application/vnd.flux.events.v1+ndjson";
    static final Duration PATIENCE = Duration.ofSeconds(90);

    private final List<String> lines = Collections.synchronizedList(new ArrayList<>());
    private final InputStream body;
    private final Thread reader;

    Answer(TestServer server, String sql, Map<String, String> properties) {
        this(server, "/query-stream", Map.of("sql", sql, "properties", properties), EVENTS);
    }

    /** Returns once the status has come, which must be 200. */
    Answer(TestServer server, String path, Object request, String accept) {
        HttpResponse<InputStream> response = TestServer.HTTP
                .sendAsync(
                        server.request(path, "Accept", accept)
                                .POST(HttpRequest.BodyPublishers.ofString(TestServer.JSON.writeValueAsString(request)))
                                .build(),
                        HttpResponse.BodyHandlers.ofInputStream())
                .join();
        body = response.body();
        reader = new Thread(() -> {
            try {
                new BufferedReader(new InputStreamReader(body, UTF_8)).lines().forEach(lines::add);
            } catch (UncheckedIOException closed) {
                lines.add("{\"cut\":true}");
            }
        });
        reader.start();
        if (response.statusCode() != 200) {
            throw new AssertionError(response.statusCode() + " " + ended());
        }
    }

    static void eventually(ThrowingRunnable assertion) {
        await().atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .untilAsserted(assertion);
    }

    /** The rows of a query that ends. */
    static List<String> rows(TestServer server, String sql) {
        try (Answer answer = new Answer(server, sql, Map.of())) {
            List<String> lines = answer.ended();
            assertThat(lines.get(lines.size() - 1)).startsWith("{\"end\"");
            return answer.rows();
        }
    }

    List<String> lines() {
        return List.copyOf(lines);
    }

    List<String> ended() {
        eventually(
                () -> assertThat(reader.isAlive()).as(() -> lines().toString()).isFalse());
        return lines();
    }

    JsonNode header() {
        eventually(() -> assertThat(lines).isNotEmpty());
        return TestServer.JSON.readTree(lines.get(0));
    }

    /** Each row's array, exactly as it was sent. */
    List<String> rows() {
        return lines().stream()
                .filter(line -> line.contains("\"row\":["))
                .map(line -> line.substring(line.indexOf("\"row\":[") + 6, line.length() - 1))
                .toList();
    }

    /** The rows of the table that the events so far give. */
    Collection<String> table() {
        Map<JsonNode, String> table = new HashMap<>();
        for (JsonNode event : lines().stream().map(TestServer.JSON::readTree).toList()) {
            if (event.has("reset")) {
                table.clear();
            } else if (event.has("key")) {
                table.compute(
                        event.get("key"),
                        (key, old) -> event.has("row") ? event.get("row").toString() : null);
            }
        }
        return table.values();
    }

    /** A token from which nothing that has come so far comes again. */
    String token() {
        AtomicReference<JsonNode> last = new AtomicReference<>();
        eventually(() -> {
            last.set(TestServer.JSON.readTree(lines.get(lines.size() - 1)));
            assertThat(last.get().has("token")).as(() -> lines().toString()).isTrue();
        });
        return last.get().get("token").asString();
    }

    @Override
    public void close() {
        try {
            body.close();
            reader.join(PATIENCE.toMillis());
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
