package io.fluxstreams.sql.server.internal.shell;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import org.jline.utils.WCWidth;

/** Makes text harmless to a terminal, and measures it in the terminal's columns. */
final class TerminalText {
    private TerminalText() {}

    /** Spells out, as JSON would, each character that could move the cursor, give a command or reorder the line. */
    static String escape(String text) {
        return escape(text, TerminalText::isControl);
    }

    static String escape(String text, IntPredicate unsafe) {
        if (text.codePoints().noneMatch(unsafe)) {
            return text;
        }
        StringBuilder safe = new StringBuilder();
        text.codePoints().forEach(c -> safe.append(unsafe.test(c) ? spelled(c) : Character.toString(c)));
        return safe.toString();
    }

    /** Escapes all but the line breaks. */
    static String escapeLines(String text) {
        return text.lines().map(TerminalText::escape).collect(Collectors.joining("\n"));
    }

    /** The width of the longest line of escaped text. */
    static int width(String text) {
        return text.lines()
                .mapToInt(line -> line.codePoints().map(TerminalText::width).sum())
                .max()
                .orElse(0);
    }

    /** The text, or as much as fits before an ellipsis. */
    static String cut(String text, int width) {
        return fitting(text, 0, width) == text.length() ? text : text.substring(0, fitting(text, 0, width - 1)) + "…";
    }

    /** At least one line, broken after a space where there is one. */
    static List<String> wrap(String text, int width) {
        List<String> lines = new ArrayList<>();
        for (String line : text.split("\n", -1)) {
            int from = 0;
            do {
                int to = fitting(line, from, width);
                if (to < line.length()) {
                    int space = line.substring(from, to).lastIndexOf(' ');
                    to = space > 0 ? from + space + 1 : Math.max(to, line.offsetByCodePoints(from, 1));
                }
                lines.add(line.substring(from, to));
                from = to;
            } while (from < line.length());
        }
        return lines;
    }

    static String pad(String text, int width, boolean toTheRight) {
        String spaces = " ".repeat(Math.max(0, width - width(text)));
        return toTheRight ? spaces + text : text + spaces;
    }

    static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }

    private static int fitting(String text, int from, int width) {
        int end = from;
        int used = 0;
        while (end < text.length()) {
            int c = text.codePointAt(end);
            used += width(c);
            if (used > width) {
                break;
            }
            end += Character.charCount(c);
        }
        return end;
    }

    private static int width(int c) {
        return Math.max(0, WCWidth.wcwidth(c));
    }

    private static String spelled(int c) {
        return switch (c) {
            case '\n' -> "\\n";
            case '\r' -> "\\r";
            case '\t' -> "\\t";
            default -> String.format(Locale.ROOT, "\\u%04X", c);
        };
    }

    private static boolean isControl(int c) {
        int type = Character.getType(c);
        boolean reorders = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
        return reorders
                || type == Character.CONTROL
                || type == Character.SURROGATE
                || type == Character.LINE_SEPARATOR
                || type == Character.PARAGRAPH_SEPARATOR;
    }
}
