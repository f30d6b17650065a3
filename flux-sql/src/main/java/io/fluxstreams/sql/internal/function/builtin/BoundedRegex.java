package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.internal.function.WorkBudget;
import io.fluxstreams.sql.internal.value.Casts;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/**
 * Java's regular expressions, with a limit on their steps. A linear engine would lack the lookarounds and backreferences
 * that ksqlDB's users have.
 *
 * <p>The text counts each time that it is read. A pattern can also backtrack without reading, as {@code (|)(|)(|)} does,
 * so an empty lookahead is put after each choice. With transparent bounds, that asks the text for its length.
 */
final class BoundedRegex {
    static final long MAX_STEPS = 20_000_000;

    private static final String PROBE = "(?=)";
    private static final Pattern TOKEN = Pattern.compile(
            "\\\\Q.*?(?:\\\\E|\\z)|\\\\[pPxN]\\{[^}]*}|\\\\b\\{g}|\\\\c?.|\\(\\?[a-zA-Z-]*\\)|\\(\\?|\\[\\^?]?|(?<quantifier>(?:[*+?]|\\{\\d+,?\\d*})[?+]?)|.",
            Pattern.DOTALL);
    private static final Pattern COMMENTS = Pattern.compile("\\(\\?[a-zA-Z]*x");
    private static final Compilations<Compiled> PATTERNS = new Compilations<>(BoundedRegex::compile);

    private record Compiled(Pattern pattern, @Nullable RequiredText required) {}

    private BoundedRegex() {}

    /** Gives a matcher of the text to the search, which fails if it takes too many steps. */
    static <T> T search(String regex, String text, Function<Matcher, T> search) {
        CountingText counted = new CountingText(text);
        try {
            Compiled compiled = PATTERNS.get(regex);
            Matcher matcher = compiled.pattern.matcher(counted).useTransparentBounds(true);
            if (compiled.required != null) {
                int start = compiled.required.earliestStart(text);
                WorkBudget.charge(start / 4);
                matcher.useAnchoringBounds(false).region(start, text.length());
            }
            return search.apply(matcher);
        } catch (StackOverflowError e) {
            throw new IllegalArgumentException(
                    "The regular expression " + Casts.quote(regex)
                            + " repeats a group too often. Use a class, such as [ab]* for (a|b)*.",
                    e);
        } finally {
            WorkBudget.charge(counted.steps / 4);
        }
    }

    private static Compiled compile(String regex) {
        try {
            Pattern.compile(regex);
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException(
                    Casts.quote(regex) + " is not a regular expression: " + e.getDescription() + ".", e);
        }
        if (COMMENTS.matcher(regex).find() && regex.replace("\\#", "").contains("#")) {
            throw new IllegalArgumentException(
                    "The regular expression " + Casts.quote(regex) + " has a comment. Remove it.");
        }
        StringBuilder probed = new StringBuilder();
        int classDepth = 0;
        Matcher tokens = TOKEN.matcher(regex);
        while (tokens.find()) {
            String token = tokens.group();
            if (token.startsWith("[")) {
                classDepth++;
            } else if (token.equals("]") && classDepth > 0) {
                classDepth--;
            }
            probed.append(classDepth == 0 && token.equals(")") ? PROBE : "")
                    .append(token)
                    .append(classDepth == 0 && tokens.group("quantifier") != null ? PROBE : "");
        }
        return new Compiled(
                Pattern.compile(probed.toString()),
                RequiredText.of(tokens.reset().results().map(MatchResult::group).toList()));
    }

    private static final class CountingText implements CharSequence {
        private final String text;
        private long steps;

        CountingText(String text) {
            this.text = text;
        }

        private void step() {
            if (++steps > MAX_STEPS) {
                throw new IllegalArgumentException("The regular expression took more than the limit of " + MAX_STEPS
                        + " steps. Avoid a repetition inside another.");
            }
        }

        @Override
        public int length() {
            step();
            return text.length();
        }

        @Override
        public char charAt(int index) {
            step();
            return text.charAt(index);
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            steps += end - start;
            step();
            return text.substring(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
