package io.fluxstreams.sql.server.internal.shell;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * One line of a query's answer.
 *
 * @param key which row of a table has changed
 * @param row the values, which a deletion lacks
 * @param signal the whole line, if it has neither key nor row
 */
record AnswerEvent(@Nullable List<Cell> key, @Nullable List<Cell> row, JsonNode signal) {
    static AnswerEvent parse(String line) {
        List<Cell> key = null;
        List<Cell> row = null;
        try (JsonParser parser = SqlClient.JSON.createParser(line.toCharArray())) {
            parser.nextToken();
            for (String name = parser.nextName(); name != null; name = parser.nextName()) {
                boolean array = parser.nextToken() == JsonToken.START_ARRAY;
                if (array && name.equals("key")) {
                    key = cells(parser, line);
                } else if (array && name.equals("row")) {
                    row = cells(parser, line);
                } else {
                    parser.skipChildren();
                }
            }
        }
        return new AnswerEvent(
                key, row, key == null && row == null ? SqlClient.JSON.readTree(line) : MissingNode.getInstance());
    }

    private static List<Cell> cells(JsonParser parser, String line) {
        List<Cell> cells = new ArrayList<>();
        for (JsonToken token = parser.nextToken(); token != JsonToken.END_ARRAY; token = parser.nextToken()) {
            if (token.isStructStart()) {
                int from = offset(parser);
                parser.skipChildren();
                cells.add(new Cell(Cell.Kind.JSON, line.substring(from, offset(parser) + 1)));
            } else if (token.isNumeric()) {
                cells.add(new Cell(Cell.Kind.NUMBER, parser.getString()));
            } else if (token.isBoolean()) {
                cells.add(new Cell(Cell.Kind.JSON, parser.getString()));
            } else {
                cells.add(token == JsonToken.VALUE_NULL ? Cell.NULL : Cell.of(parser.getString()));
            }
        }
        return cells;
    }

    private static int offset(JsonParser parser) {
        return (int) parser.currentTokenLocation().getCharOffset();
    }
}
