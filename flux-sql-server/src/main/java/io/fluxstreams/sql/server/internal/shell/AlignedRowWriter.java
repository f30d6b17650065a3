package io.fluxstreams.sql.server.internal.shell;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Writes rows as a table that loses nothing. When later rows need other widths, it writes the header again. */
final class AlignedRowWriter implements ResultWriter {
    /** How many rows are held back to measure the columns by. */
    private static final int BATCH = 1_000;

    private final Screen screen;
    private final ColumnLayout layout;
    private final List<List<Cell>> held = new ArrayList<>();
    private long written;

    AlignedRowWriter(List<String> columns, Screen screen, UnaryOperator<String> escape) {
        this.screen = screen;
        this.layout = new ColumnLayout(columns, escape);
    }

    @Override
    public void row(List<Cell> row) {
        layout.measure(row);
        held.add(row);
        if (held.size() == BATCH) {
            flush();
        }
    }

    @Override
    public void flush() {
        if (!held.isEmpty()) {
            if (written == 0) {
                layout.widen(screen.width());
            }
            write();
            screen.flush();
        }
    }

    @Override
    public void end() {
        write();
        screen.line("(" + TerminalText.count(written, "row") + ")");
        screen.flush();
    }

    private void write() {
        int width = screen.width();
        if (layout.fit(width) && layout.hidden() == 0) {
            if (written > 0) {
                screen.line("");
            }
            layout.header().forEach(screen::line);
        }
        for (List<Cell> row : held) {
            written++;
            if (layout.hidden() == 0) {
                layout.wrapped(row, width != Screen.UNLIMITED).forEach(screen::line);
            } else {
                screen.line("-- Row " + written);
                layout.vertical(row, width).forEach(screen::line);
            }
        }
        held.clear();
    }
}
