package io.fluxstreams.sql.server.internal.shell;

import io.fluxstreams.sql.internal.syntax.Script;
import io.fluxstreams.sql.internal.syntax.Statement;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What {@code SET} and {@code DEFINE} have said. The server keeps no session, so each request carries it. */
final class ShellSession {
    private static final Set<String> REMEMBERED = Set.of("SET", "UNSET", "DEFINE", "UNDEFINE");

    private final Map<String, String> properties = new LinkedHashMap<>();
    private final Map<String, String> variables = new LinkedHashMap<>();

    /** The last change of the catalog, which another server behind the same address must know to plan a query. */
    private long sequenceNumber;

    void define(String name, @Nullable String value) {
        put(variables, name.toUpperCase(Locale.ROOT), value);
    }

    /** The body of a request to {@code /ksql}. */
    Map<String, ?> statement(String text) {
        return Map.of("ksql", text, "streamsProperties", properties, "sessionVariables", variables);
    }

    /** The body of a request to {@code /query-stream}. */
    Map<String, ?> query(String text, Map<String, String> moreProperties) {
        Map<String, String> all = new LinkedHashMap<>(properties);
        all.putAll(moreProperties);
        return Map.of(
                "sql", text, "properties", all, "sessionVariables", variables, "commandSequenceNumber", sequenceNumber);
    }

    /** Takes note of a statement that the server has accepted. */
    void accepted(ScriptStatement statement, JsonNode entities) {
        entities.forEach(entity -> sequenceNumber =
                Math.max(sequenceNumber, entity.path("commandSequenceNumber").asLong(0)));
        if (REMEMBERED.contains(statement.firstWord())) {
            Statement parsed = Script.single(statement.text(), variables);
            if (parsed instanceof Statement.SetProperty set) {
                put(properties, set.name(), set.value());
            } else if (parsed instanceof Statement.Define define) {
                define(define.name().text(), define.value());
            }
        }
    }

    private static void put(Map<String, String> map, String name, @Nullable String value) {
        if (value == null) {
            map.remove(name);
        } else {
            map.put(name, value);
        }
    }
}
