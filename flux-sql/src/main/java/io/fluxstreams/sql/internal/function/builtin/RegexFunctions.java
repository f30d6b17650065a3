package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.internal.value.SizeLimits;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

final class RegexFunctions {
    private RegexFunctions() {}

    @SqlFunction(
            value = "The first match of a Java regular expression, or a group of it. It is null if there is none.",
            examples = {
                "REGEXP_EXTRACT('[0-9]+', 'gate 42b') gives 42",
                "REGEXP_EXTRACT('(.+)@(.+)', 'ann@example.org', 2) gives example.org"
            })
    static @Nullable String regexpExtract(String pattern, String text) {
        return regexpExtract(pattern, text, 0);
    }

    @SqlFunction
    static @Nullable String regexpExtract(String pattern, String text, int group) {
        return BoundedRegex.search(
                        pattern,
                        text,
                        matcher -> Optional.ofNullable(
                                group <= matcher.groupCount() && matcher.find() ? matcher.group(group) : null))
                .orElse(null);
    }

    @SqlFunction(
            value = "Every match, or a group of each.",
            examples = "REGEXP_EXTRACT_ALL('[0-9]+', '3 of 12') gives [3, 12]")
    static @Nullable List<String> regexpExtractAll(String pattern, String text) {
        return regexpExtractAll(pattern, text, 0);
    }

    @SqlFunction
    static @Nullable List<String> regexpExtractAll(String pattern, String text, int group) {
        if (group > BoundedRegex.search(pattern, text, Matcher::groupCount)) {
            return null;
        }
        return BoundedRegex.search(pattern, text, matcher -> {
            List<String> matches = new ArrayList<>();
            while (matcher.find()) {
                matches.add(matcher.group(group));
                SizeLimits.checkElements(matches.size());
            }
            return matches;
        });
    }

    @SqlFunction(
            value = "The text with every match replaced. In the replacement, $1 stands for the first group.",
            examples = "REGEXP_REPLACE('Lee, Ann', '(.+), (.+)', '$2 $1') gives Ann Lee")
    static String regexpReplace(String text, String pattern, String replacement) {
        long references =
                replacement.chars().filter(character -> character == '$').count();
        return BoundedRegex.search(pattern, text, matcher -> {
            StringBuilder result = new StringBuilder();
            while (matcher.find()) {
                if (references > 1) {
                    SizeLimits.checkLength(references * longestGroup(matcher));
                }
                matcher.appendReplacement(result, replacement);
                SizeLimits.checkLength(result.length());
            }
            return matcher.appendTail(result).toString();
        });
    }

    @SqlFunction(
            value = "The parts between the matches, empty ones too. An empty pattern gives each character.",
            examples = "REGEXP_SPLIT_TO_ARRAY('a1b22c', '[0-9]+') gives [a, b, c]")
    static List<String> regexpSplitToArray(String text, String pattern) {
        return BoundedRegex.search(pattern, text, matcher -> {
            List<String> parts = new ArrayList<>();
            int start = 0;
            while (matcher.find()) {
                if (matcher.start() < matcher.end() || (matcher.start() > start && matcher.start() < text.length())) {
                    parts.add(text.substring(start, matcher.start()));
                    SizeLimits.checkElements(parts.size());
                    start = matcher.end();
                }
            }
            parts.add(text.substring(start));
            return parts;
        });
    }

    private static int longestGroup(Matcher matcher) {
        return IntStream.rangeClosed(0, matcher.groupCount())
                .map(group -> matcher.end(group) - matcher.start(group))
                .max()
                .orElse(0);
    }
}
