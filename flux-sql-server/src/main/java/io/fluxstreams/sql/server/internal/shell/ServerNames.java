package io.fluxstreams.sql.server.internal.shell;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/** The names that a server knows, for completion. Each kind is fetched when first needed, and kept for one prompt. */
final class ServerNames {
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final Function<String, JsonNode> server;
    private final Map<String, JsonNode> answers = new HashMap<>();

    /** The function gives the entities of statements. */
    ServerNames(Function<String, JsonNode> server) {
        this.server = server;
    }

    static ServerNames of(SqlClient client) {
        return new ServerNames(statements -> client.execute(Map.of("ksql", statements), PATIENCE, () -> false));
    }

    void forget() {
        answers.clear();
    }

    /** Each stream and table, with its columns. */
    Map<String, List<String>> sources() {
        Map<String, List<String>> sources = new TreeMap<>();
        for (JsonNode entity : ask("DESCRIBE STREAMS; DESCRIBE TABLES;")) {
            for (JsonNode source : entity.path("sourceDescriptions")) {
                sources.put(source.path("name").asString(), each(source.path("fields"), "name"));
            }
        }
        return sources;
    }

    List<String> functions() {
        return each(ask("SHOW FUNCTIONS;").path(0).path("functions"), "name");
    }

    List<String> queries() {
        return each(ask("SHOW QUERIES;").path(0).path("queries"), "id");
    }

    List<String> topics() {
        return each(ask("SHOW TOPICS;").path(0).path("topics"), "name");
    }

    private JsonNode ask(String statements) {
        return answers.computeIfAbsent(statements, unused -> {
            try {
                return server.apply(statements);
            } catch (ShellFailure e) {
                // Keywords still complete, and the next statement will tell what is wrong.
                return SqlClient.JSON.missingNode();
            }
        });
    }

    private static List<String> each(JsonNode objects, String field) {
        return objects.valueStream()
                .map(object -> object.path(field).asString())
                .toList();
    }
}
