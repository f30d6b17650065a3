package io.fluxstreams.sql.server.internal.shell;

import java.util.List;
import java.util.StringJoiner;
import tools.jackson.databind.JsonNode;

/** What {@code DESCRIBE ... EXTENDED} tells of a stream or table besides its columns. */
final class SourceDetails {
    private SourceDetails() {}

    static String of(JsonNode source) {
        StringJoiner lines = new StringJoiner("\n");
        lines.add("Topic: " + source.path("topic").asString("") + ", with "
                + TerminalText.count(source.path("partitions").asInt(0), "partition") + " and "
                + TerminalText.count(source.path("replication").asInt(0), "replica"));
        lines.add("Formats: " + source.path("keyFormat").asString("") + " keys and "
                + source.path("valueFormat").asString("") + " values");
        add(lines, "Windows", source.path("windowType").asString(""));
        add(lines, "Timestamp", source.path("timestamp").asString(""));
        add(lines, "Written by", queries(source.path("writeQueries")));
        add(lines, "Read by", queries(source.path("readQueries")));
        add(lines, "Statement", source.path("statement").asString(""));
        return lines.toString();
    }

    private static String queries(JsonNode queries) {
        List<String> named = queries.valueStream()
                .map(query -> query.path("id").asString("") + " ("
                        + query.path("state").asString("") + ")")
                .toList();
        return String.join(", ", named);
    }

    private static void add(StringJoiner lines, String name, String value) {
        if (!value.isEmpty()) {
            lines.add(name + ": " + value);
        }
    }
}
