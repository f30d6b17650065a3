package io.fluxstreams.sql.server.internal.shell;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jline.terminal.Size;
import org.jline.terminal.Terminal;
import org.jline.utils.AttributedString;
import org.jline.utils.Display;
import org.jline.utils.InfoCmp.Capability;
import org.jspecify.annotations.Nullable;

/** Keeps a table's rows on the terminal, and redraws them in place. If they are too many, those that changed last. */
final class LiveTableView implements ResultView {
    private static final int MOST_ROWS = 10_000;

    /** The header, its rule, the status and the line of the cursor. */
    private static final int OTHER_LINES = 4;

    private static final Comparator<Cell> BY_VALUE = Comparator.comparing(Cell::kind)
            .thenComparing((a, b) -> a.kind() == Cell.Kind.NUMBER
                    ? new BigDecimal(a.text()).compareTo(new BigDecimal(b.text()))
                    : a.text().compareTo(b.text()));

    private final Terminal terminal;
    private final Display display;
    private final ColumnLayout layout;

    /** By their keys, in the order of their last changes. */
    private final Map<List<Cell>, List<Cell>> rows = new LinkedHashMap<>();

    private Size size;
    private boolean forgotten;
    private boolean changed = true;
    private @Nullable String trouble;

    LiveTableView(List<String> columns, Terminal terminal) {
        this.terminal = terminal;
        this.layout = new ColumnLayout(columns, TerminalText::escape);
        this.display = new Display(terminal, false);
        this.size = terminal.getSize();
    }

    /** Whether a terminal has a size and can move its cursor. */
    static boolean worksOn(Terminal terminal) {
        return terminal.getStringCapability(Capability.cursor_up) != null
                && terminal.getHeight() > OTHER_LINES
                && terminal.getWidth() > 1;
    }

    @Override
    public void accept(@Nullable List<Cell> key, @Nullable List<Cell> row) {
        List<Cell> identity = key == null ? List.of() : key;
        changed = true;
        rows.remove(identity);
        if (row != null) {
            rows.put(identity, row);
        }
        if (rows.size() > MOST_ROWS) {
            rows.remove(rows.keySet().iterator().next());
            forgotten = true;
        }
    }

    @Override
    public void reset() {
        rows.clear();
        forgotten = false;
        changed = true;
    }

    @Override
    public void refresh() {
        draw(trouble == null ? "Ctrl-C ends the query." : trouble);
    }

    @Override
    public void trouble(@Nullable String text) {
        trouble = text;
        changed = true;
        refresh();
    }

    @Override
    public void end() {
        changed = true;
        draw("");
        terminal.writer().println();
        terminal.flush();
    }

    private void draw(String hint) {
        Size now = terminal.getSize();
        if (!now.equals(size)) {
            // The terminal has folded the old lines in a way that cannot be known.
            size = now;
            terminal.puts(Capability.clear_screen);
            display.reset();
        } else if (!changed) {
            return;
        }
        changed = false;
        int width = Math.max(1, size.getColumns() - 1);
        List<List<Cell>> shown = rows.values().stream()
                .skip(Math.max(0, rows.size() - Math.max(1, size.getRows() - OTHER_LINES)))
                .sorted(LiveTableView::compare)
                .toList();
        shown.forEach(layout::measure);
        layout.fit(width);
        List<String> lines = new ArrayList<>(layout.header());
        shown.forEach(row -> lines.add(layout.cut(row)));
        lines.add(TerminalText.escape("(" + summary(shown.size()) + ") " + hint).strip());
        List<AttributedString> frame = new ArrayList<>();
        for (int i = 0; i < lines.size(); i++) {
            // Without its line break, a row would be copied from the screen as part of the next.
            frame.add(new AttributedString(TerminalText.cut(lines.get(i), width) + (i + 1 < lines.size() ? "\n" : "")));
        }
        display.resize(Math.max(1, size.getRows()), width + 1);
        display.update(
                frame,
                (frame.size() - 1) * (width + 2) + frame.get(frame.size() - 1).columnLength());
    }

    private String summary(int shown) {
        String all = forgotten ? "many rows" : TerminalText.count(rows.size(), "row");
        return (shown < rows.size() || forgotten ? "the " + shown + " latest of " + all : all)
                + (layout.hidden() > 0 ? ", " + TerminalText.count(layout.hidden(), "column") + " hidden" : "");
    }

    private static int compare(List<Cell> one, List<Cell> other) {
        int order = 0;
        for (int i = 0; order == 0 && i < one.size(); i++) {
            order = BY_VALUE.compare(one.get(i), other.get(i));
        }
        return order;
    }
}
