package io.fluxstreams.sql.internal.value;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A pattern of LIKE, in which % is any text and _ is any one character. */
public final class LikePattern {
    private static final int ANY_TEXT = -1;
    private static final int ANY_CHARACTER = -2;
    private static final long MAX_STEPS = 100_000_000;

    private final int[] symbols;

    private LikePattern(int[] symbols) {
        this.symbols = symbols;
    }

    /** Compiles a pattern. The escape, if there is one, is a character that makes the next one stand for itself. */
    public static LikePattern of(String pattern, @Nullable String escape) {
        if (escape != null && escape.codePointCount(0, escape.length()) != 1) {
            throw new IllegalArgumentException("ESCAPE takes one character, not " + Casts.quote(escape) + ".");
        }
        int[] symbols = pattern.codePoints().toArray();
        int count = 0;
        int next = 0;
        while (next < symbols.length) {
            int symbol = symbols[next++];
            if (escape != null && symbol == escape.codePointAt(0) && next < symbols.length) {
                symbols[count++] = symbols[next++];
            } else {
                symbols[count++] = symbol == '%' ? ANY_TEXT : symbol == '_' ? ANY_CHARACTER : symbol;
            }
        }
        return new LikePattern(Arrays.copyOf(symbols, count));
    }

    /** Whether the whole text fits. After a mismatch only the latest % needs to take more, so nothing is tried twice. */
    public boolean matches(String text) {
        int at = 0;
        int next = 0;
        int retryAt = 0;
        int retryNext = -1;
        for (long steps = 0; at < text.length(); steps++) {
            if (steps > MAX_STEPS) {
                throw new IllegalArgumentException(
                        "LIKE gave up after " + MAX_STEPS + " steps. Use a shorter pattern.");
            }
            int character = text.codePointAt(at);
            if (next < symbols.length && symbols[next] == ANY_TEXT) {
                retryNext = ++next;
                retryAt = at;
                if (next == symbols.length) {
                    return true;
                }
            } else if (next < symbols.length && (symbols[next] == character || symbols[next] == ANY_CHARACTER)) {
                next++;
                at += Character.charCount(character);
            } else if (retryNext < 0) {
                return false;
            } else {
                retryAt += Character.charCount(text.codePointAt(retryAt));
                at = retryAt;
                next = retryNext;
            }
        }
        while (next < symbols.length && symbols[next] == ANY_TEXT) {
            next++;
        }
        return next == symbols.length;
    }
}
