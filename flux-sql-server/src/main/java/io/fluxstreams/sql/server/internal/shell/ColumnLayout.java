package io.fluxstreams.sql.server.internal.shell;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** The widths of a table's columns. They grow with the rows seen, and the widest give way to fit the screen. */
final class ColumnLayout {
    /** A column that is squeezed below this is no longer readable. */
    private static final int NARROWEST = 10;

    /** A longer value overflows its column in a file, rather than pad every other row. */
    private static final int WIDEST = 400;

    private static final String BAR = " | ";

    private final List<String> names;
    private final UnaryOperator<String> escape;
    private final int[] wanted;
    private final boolean[] numeric;
    private int[] widths = {};

    ColumnLayout(List<String> columns, UnaryOperator<String> escape) {
        this.names = columns.stream().map(TerminalText::escape).toList();
        this.escape = escape;
        this.wanted = names.stream().mapToInt(TerminalText::width).toArray();
        this.numeric = new boolean[wanted.length];
    }

    void measure(List<Cell> row) {
        for (int i = 0; i < wanted.length; i++) {
            wanted[i] = Math.max(wanted[i], Math.min(WIDEST, TerminalText.width(text(row, i))));
            numeric[i] |= row.get(i).kind() == Cell.Kind.NUMBER;
        }
    }

    /** Leaves room for longer values than those seen, where the screen has it. */
    void widen(int screenWidth) {
        int[] roomy = Arrays.stream(wanted).map(width -> width + 4).toArray();
        if (total(roomy, roomy.length, WIDEST) <= screenWidth) {
            System.arraycopy(roomy, 0, wanted, 0, roomy.length);
        }
    }

    /** Lays out as many columns as fit, and tells whether that changed anything. */
    boolean fit(int screenWidth) {
        int count = wanted.length;
        while (count > 1 && total(wanted, count, NARROWEST) > screenWidth) {
            count--;
        }
        int most = Arrays.stream(wanted).max().orElse(0);
        while (most > 1 && total(wanted, count, most) > screenWidth) {
            most--;
        }
        int[] before = widths;
        widths = capped(wanted, count, most).toArray();
        return !Arrays.equals(before, widths);
    }

    /** How many columns on the right did not fit. */
    int hidden() {
        return wanted.length - widths.length;
    }

    List<String> header() {
        List<String> rules =
                Arrays.stream(widths).mapToObj(width -> "-".repeat(width + 2)).toList();
        String rule = String.join("+", rules);
        return List.of(
                line(i -> TerminalText.cut(names.get(i), Math.max(1, widths[i]))),
                rule.substring(0, Math.max(0, rule.length() - 1)));
    }

    /** A row on one line, with long values cut short. */
    String cut(List<Cell> row) {
        return line(i -> TerminalText.cut(text(row, i), widths[i]));
    }

    /** A row on as many lines as its values need. */
    List<String> wrapped(List<Cell> row, boolean toWidths) {
        List<List<String>> cells = IntStream.range(0, widths.length)
                .mapToObj(i -> TerminalText.wrap(text(row, i), toWidths ? widths[i] : Screen.UNLIMITED))
                .toList();
        return IntStream.range(0, cells.stream().mapToInt(List::size).max().orElse(1))
                .mapToObj(n -> line(i -> n < cells.get(i).size() ? cells.get(i).get(n) : ""))
                .toList();
    }

    /** A row with a line for each column, for a screen that is too narrow for a table. */
    List<String> vertical(List<Cell> row, int screenWidth) {
        int longest = names.stream().mapToInt(TerminalText::width).max().orElse(1);
        int left = Math.max(1, Math.min(longest, screenWidth / 2));
        List<String> lines = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            String name = TerminalText.cut(names.get(i), left);
            for (String part : TerminalText.wrap(text(row, i), Math.max(1, screenWidth - 1 - left - BAR.length()))) {
                lines.add((" " + TerminalText.pad(name, left, false) + BAR + part).stripTrailing());
                name = "";
            }
        }
        return lines;
    }

    private String text(List<Cell> row, int column) {
        return escape.apply(row.get(column).text());
    }

    private String line(IntFunction<String> cell) {
        List<String> padded = IntStream.range(0, widths.length)
                .mapToObj(i -> TerminalText.pad(cell.apply(i), widths[i], numeric[i]))
                .toList();
        return (" " + String.join(BAR, padded)).stripTrailing();
    }

    private static int total(int[] widths, int count, int most) {
        return 1 + capped(widths, count, most).sum() + BAR.length() * (count - 1);
    }

    private static IntStream capped(int[] widths, int count, int most) {
        return Arrays.stream(widths, 0, count).map(width -> Math.min(width, most));
    }
}
