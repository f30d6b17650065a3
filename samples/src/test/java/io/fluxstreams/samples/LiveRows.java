package io.fluxstreams.samples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Applies a table's server-sent events to a map. A windowed row's key is followed by {@code @} and its start. */
final class LiveRows implements AutoCloseable {
    final Map<String, String> rows = new ConcurrentHashMap<>();
    volatile boolean ready;

    private final InputStream body;
    private String event = "";

    LiveRows(URI changes) throws IOException, InterruptedException {
        body = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .build()
                .send(HttpRequest.newBuilder(changes).build(), BodyHandlers.ofInputStream())
                .body();
        Thread reader = new Thread(() -> {
            try {
                new BufferedReader(new InputStreamReader(body, UTF_8)).lines().forEach(this::accept);
            } catch (UncheckedIOException e) {
                System.err.println("The event stream ended: " + e);
            }
        });
        reader.setDaemon(true);
        reader.start();
    }

    private void accept(String line) {
        if (line.startsWith("event:")) {
            event = line.substring("event:".length()).strip();
        } else if (line.startsWith("data:")) {
            JsonNode data = JsonMapper.shared().readTree(line.substring("data:".length()));
            switch (event) {
                case "reset" -> rows.clear();
                case "upsert" -> rows.put(key(data), data.get("value").asString());
                case "delete" -> rows.remove(key(data));
                case "ready" -> ready = true;
                default -> {}
            }
        }
    }

    private static String key(JsonNode row) {
        return row.get("key").asString() + (row.has("window") ? "@" + row.at("/window/start") : "");
    }

    @Override
    public void close() throws IOException {
        body.close();
    }
}
