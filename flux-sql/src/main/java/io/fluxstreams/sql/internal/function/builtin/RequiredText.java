package io.fluxstreams.sql.internal.function.builtin;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Text that every match of a regular expression contains. Looking for it is many times faster than trying the pattern at
 * each position.
 *
 * @param lead the most characters of a match that can come before it
 */
record RequiredText(String text, int lead) {
    private static final int SHORTEST = 2;

    /** The search compares so many characters at each position at worst. */
    private static final int LONGEST = 16;

    private static final Pattern LITERAL = Pattern.compile("[\\w !\"%&',/:;<=>@~-]");
    private static final Pattern QUANTIFIER = Pattern.compile("[*+?{].*");

    /** Flags, lookarounds, and the escapes that are not simply one character or a boundary. */
    private static final Pattern UNCLEAR = Pattern.compile("\\(\\?.*|\\\\(?![dDsSwWbB\\p{Punct}]$).*", Pattern.DOTALL);

    /** The longest run of plain characters outside all groups and classes, or null if it is not sure of any. */
    static @Nullable RequiredText of(List<String> tokens) {
        RequiredText best = null;
        StringBuilder run = new StringBuilder();
        int groups = 0;
        int classes = 0;
        boolean repeats = false;
        for (int i = 0; i < tokens.size(); i++) {
            String token = tokens.get(i);
            if (UNCLEAR.matcher(token).matches() || (groups + classes == 0 && token.equals("|"))) {
                return null;
            }
            boolean quantified = i + 1 < tokens.size()
                    && QUANTIFIER.matcher(tokens.get(i + 1)).matches();
            if (groups + classes == 0 && !quantified && LITERAL.matcher(token).matches()) {
                run.append(token);
                if (run.length() <= LONGEST && run.length() > (best == null ? SHORTEST - 1 : best.text.length())) {
                    // Without repetition, each token matches one code point at most.
                    best = new RequiredText(run.toString(), repeats ? Integer.MAX_VALUE : 2 * (i + 1 - run.length()));
                }
                continue;
            }
            run.setLength(0);
            if (token.startsWith("[")) {
                classes++;
            } else if (classes > 0) {
                classes -= token.equals("]") ? 1 : 0;
            } else {
                groups += token.equals("(") ? 1 : token.equals(")") ? -1 : 0;
                repeats |= QUANTIFIER.matcher(token).matches();
            }
        }
        return best;
    }

    /** No match starts before this position, which is the end if there is none. */
    int earliestStart(String searched) {
        int at = searched.indexOf(text);
        return at < 0 ? searched.length() : Math.max(0, at - lead);
    }
}
