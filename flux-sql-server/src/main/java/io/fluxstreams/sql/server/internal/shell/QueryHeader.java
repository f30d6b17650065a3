package io.fluxstreams.sql.server.internal.shell;

import java.util.List;
import tools.jackson.databind.JsonNode;

/** The first line of a query's answer. */
record QueryHeader(String kind, List<String> columns, List<String> keyColumns) {
    static QueryHeader of(JsonNode line) {
        return new QueryHeader(
                line.path("kind").asString("stream"),
                SqlClient.texts(line.path("columnNames")),
                SqlClient.texts(line.path("keyColumns")));
    }

    boolean isPush() {
        return !kind.equals("pull");
    }

    /** Whether rows have keys, by which later ones replace or delete them. */
    boolean isTable() {
        return kind.equals("table");
    }
}
