package io.fluxstreams.sql.server.internal.shell;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Writes a header and rows as CSV. Text is always quoted, so an empty string differs from a null. */
final class CsvRowWriter implements ResultWriter {
    /** What a spreadsheet would run as a formula, even in quotes. Some also take the full-width signs. */
    private static final Pattern FORMULA = Pattern.compile("[\\t\\r\\n]|[\\s\\p{Z}\\p{Cf}]*+[=+\\-@＝＋－＠]");

    private final Screen screen;

    CsvRowWriter(List<String> columns, Screen screen) {
        this.screen = screen;
        row(columns.stream().map(Cell::of).toList());
    }

    @Override
    public void row(List<Cell> row) {
        screen.line(row.stream().map(CsvRowWriter::field).collect(Collectors.joining(",")));
    }

    @Override
    public void flush() {
        screen.flush();
    }

    @Override
    public void end() {
        flush();
    }

    private static String field(Cell cell) {
        return switch (cell.kind()) {
            case NULL -> "";
            case NUMBER -> cell.text();
            case TEXT, JSON -> quoted(cell.text());
        };
    }

    private static String quoted(String text) {
        String safe = TerminalText.escape(text, c -> Character.isISOControl(c) && "\t\r\n".indexOf(c) < 0);
        return (FORMULA.matcher(safe).lookingAt() ? "\"'" : "\"") + safe.replace("\"", "\"\"") + "\"";
    }
}
