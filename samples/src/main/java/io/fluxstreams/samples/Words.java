package io.fluxstreams.samples;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A word is a run of Unicode letters, marks and digits, lower-cased in the root locale. */
final class Words {
    private Words() {}

    static List<String> in(@Nullable String line) {
        List<String> words = new ArrayList<>();
        for (int start = 0; line != null && start < line.length(); ) {
            int end = start;
            while (end < line.length() && isPart(line.codePointAt(end))) {
                end = line.offsetByCodePoints(end, 1);
            }
            if (end > start) {
                words.add(line.substring(start, end).toLowerCase(Locale.ROOT));
                start = end;
            } else {
                start = line.offsetByCodePoints(start, 1);
            }
        }
        return words;
    }

    static boolean isPart(int codePoint) {
        int type = Character.getType(codePoint);
        return Character.isLetterOrDigit(codePoint)
                || type == Character.NON_SPACING_MARK
                || type == Character.COMBINING_SPACING_MARK
                || type == Character.ENCLOSING_MARK;
    }
}
