package io.fluxstreams.sql.server.internal.shell;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes each row below the last. The changes of a table get a first column that says what happened, and those key
 * columns that the query does not select, so that a deletion can be told from the rest.
 */
final class AppendingView implements ResultView {
    private final QueryHeader header;
    private final Screen screen;
    private final List<String> columns = new ArrayList<>();
    private final ResultWriter writer;
    private boolean written;

    AppendingView(QueryHeader header, OutputFormat format, Screen screen) {
        this.header = header;
        this.screen = screen;
        if (header.isTable()) {
            columns.add("_CHANGE");
            header.keyColumns().stream()
                    .filter(name -> !header.columns().contains(name))
                    .forEach(columns::add);
        }
        columns.addAll(header.columns());
        this.writer = format.writer(columns, screen);
    }

    @Override
    public void accept(@Nullable List<Cell> key, @Nullable List<Cell> row) {
        written = true;
        if (header.isTable()) {
            change(row == null ? "delete" : "upsert", key, row);
        } else if (row != null) {
            writer.row(row);
        }
    }

    @Override
    public void reset() {
        if (written) {
            change("reset", null, null);
        }
    }

    @Override
    public void refresh() {
        if (header.isPush()) {
            writer.flush();
        }
    }

    @Override
    public void trouble(@Nullable String text) {
        writer.flush();
        screen.remark(text == null ? "The query goes on." : text);
    }

    @Override
    public void end() {
        writer.end();
    }

    private void change(String what, @Nullable List<Cell> key, @Nullable List<Cell> row) {
        int fromKey = columns.size() - (row == null ? 0 : row.size());
        List<Cell> cells = new ArrayList<>(List.of(Cell.of(what)));
        for (String name : columns.subList(1, fromKey)) {
            int part = header.keyColumns().indexOf(name);
            cells.add(key == null || part < 0 ? Cell.NULL : key.get(part));
        }
        writer.row(
                row == null
                        ? cells
                        : Stream.concat(cells.stream(), row.stream()).toList());
    }
}
