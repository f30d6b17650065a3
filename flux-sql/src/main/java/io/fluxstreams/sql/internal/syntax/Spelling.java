package io.fluxstreams.sql.internal.syntax;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Finds the name that a misspelt one probably stands for. */
public final class Spelling {
    private Spelling() {}

    /** The nearest of the names, if few enough letters are missing, extra, wrong or swapped. */
    public static Optional<String> nearest(String word, Collection<String> names) {
        return near(word, names).stream().findFirst();
    }

    /** All names that are near enough, nearest first. */
    static List<String> near(String word, Collection<String> names) {
        int most = Math.min(3, 1 + word.length() / 4);
        Map<String, Integer> distances = new TreeMap<>();
        for (String name : names) {
            if (Math.abs(name.length() - word.length()) <= most && !name.equals(word)) {
                distances.put(name, distance(word.toUpperCase(Locale.ROOT), name.toUpperCase(Locale.ROOT)));
            }
        }
        return distances.entrySet().stream()
                .filter(entry -> entry.getValue() <= most && entry.getValue() < word.length())
                .sorted(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .toList();
    }

    private static int distance(String a, String b) {
        int[][] edits = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    edits[i][j] = i + j;
                    continue;
                }
                int replaced = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                edits[i][j] = Math.min(replaced, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
                }
            }
        }
        return edits[a.length()][b.length()];
    }
}
