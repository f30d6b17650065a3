package io.fluxstreams.internal.config.catalog;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;

/** Trims, quotes and spell-checks the names and values that users type. */
final class SettingText {
    private static final int MAX_QUOTED_LENGTH = 100;

    private SettingText() {}

    /** Also removes the invisible kinds of white space that come with pasted text. */
    static String trim(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && isBlank(text.charAt(start))) {
            start++;
        }
        while (start < end && isBlank(text.charAt(end - 1))) {
            end--;
        }
        return text.substring(start, end);
    }

    /** Formats a value for an error message: quoted, shortened and on one line. */
    static String quote(Object value) {
        String text = value.toString().replaceAll("[\\p{Cntrl}\\p{Zl}\\p{Zp}]", "?");
        return '"' + (text.length() > MAX_QUOTED_LENGTH ? text.substring(0, MAX_QUOTED_LENGTH) + "..." : text) + '"';
    }

    /** The known name that a name is most likely a misspelling of, if any is close. */
    static Optional<String> nearest(String name, Collection<String> known) {
        String typed = name.toLowerCase(Locale.ROOT).replaceAll("[_-]", ".");
        int limit = Math.min(3, typed.length() / 5);
        return known.stream()
                .filter(other ->
                        Math.abs(other.length() - typed.length()) <= limit && editDistance(typed, other) <= limit)
                .min(Comparator.<String>comparingInt(other -> editDistance(typed, other))
                        .thenComparing(Comparator.naturalOrder()));
    }

    private static boolean isBlank(char c) {
        return c <= ' ' || Character.isSpaceChar(c) || c == 0xFEFF || c == 0x200B;
    }

    /** The fewest insertions, deletions, replacements and swaps of neighbours that turn one into the other. */
    private static int editDistance(String a, String b) {
        int[][] cost = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                    continue;
                }
                int replace = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                cost[i][j] = Math.min(replace, 1 + Math.min(cost[i - 1][j], cost[i][j - 1]));
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
                }
            }
        }
        return cost[a.length()][b.length()];
    }
}
