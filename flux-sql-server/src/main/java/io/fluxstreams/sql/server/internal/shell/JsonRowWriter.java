package io.fluxstreams.sql.server.internal.shell;

import java.util.List;
import java.util.StringJoiner;

/** Writes each row as a JSON object on a line of its own. */
record JsonRowWriter(List<String> columns, Screen screen) implements ResultWriter {
    @Override
    public void row(List<Cell> row) {
        StringJoiner object = new StringJoiner(",", "{", "}");
        for (int i = 0; i < row.size(); i++) {
            object.add(quoted(columns.get(i)) + ":" + json(row.get(i)));
        }
        // Controls occur only inside strings, where their escapes mean the same.
        screen.line(TerminalText.escape(object.toString()));
    }

    @Override
    public void flush() {
        screen.flush();
    }

    @Override
    public void end() {
        flush();
    }

    private static String json(Cell cell) {
        return switch (cell.kind()) {
            case NULL -> "null";
            case TEXT -> quoted(cell.text());
            case NUMBER, JSON -> cell.text();
        };
    }

    private static String quoted(String text) {
        return SqlClient.JSON.writeValueAsString(text);
    }
}
