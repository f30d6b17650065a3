package io.fluxstreams.sql.internal.syntax;

import io.fluxstreams.sql.error.StatementException;
import java.util.function.Supplier;

/**
 * A stretch of a script.
 *
 * @param start the first code point
 * @param end the code point after the last
 */
public record Span(String script, int start, int end) {
    private static final int EXCERPT_REACH = 100;

    /** The text as it was written. */
    public String text() {
        int from = index();
        return script.substring(from, script.offsetByCodePoints(from, end - start));
    }

    /** The line on which it starts, from 1. */
    public int line() {
        int line = 1;
        for (int i = 0, stop = index(); i < stop; i++) {
            char c = script.charAt(i);
            if (c == '\n' || (c == '\r' && !script.startsWith("\n", i + 1))) {
                line++;
            }
        }
        return line;
    }

    /** The exception for a mistake here. */
    public StatementException error(String reason) {
        int at = index();
        int lineStart = Math.max(script.lastIndexOf('\n', at - 1), script.lastIndexOf('\r', at - 1)) + 1;
        int from = Math.max(lineStart, at - EXCERPT_REACH);
        int to = at;
        while (to < script.length() && to < at + EXCERPT_REACH && "\r\n".indexOf(script.charAt(to)) < 0) {
            to++;
        }
        String before = (from > lineStart ? "..." : "") + printable(script.substring(from, at));
        String excerpt = before + printable(script.substring(at, to)) + "\n"
                + " ".repeat(before.codePointCount(0, before.length())) + "^";
        return new StatementException(printable(reason), line(), script.codePointCount(lineStart, at) + 1, excerpt);
    }

    /** What the work gives. If it refuses with an {@code IllegalArgumentException}, that is a mistake here. */
    public <T> T locating(Supplier<T> work) {
        try {
            return work.get();
        } catch (StatementException e) {
            throw e;
        } catch (IllegalArgumentException e) {
            throw error(String.valueOf(e.getMessage()));
        }
    }

    /** From the start of this to the end of another. */
    public Span to(Span last) {
        return new Span(script, start, last.end);
    }

    /** The least stretch that holds this and another of the same script. */
    public Span around(Span other) {
        return new Span(script, Math.min(start, other.start), Math.max(end, other.end));
    }

    @Override
    public String toString() {
        return text();
    }

    private int index() {
        return script.offsetByCodePoints(0, start);
    }

    private static String printable(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Cs}\\p{Zl}\\p{Zp}]", " ");
    }
}
