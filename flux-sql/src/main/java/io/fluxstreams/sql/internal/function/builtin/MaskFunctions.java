package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import org.jspecify.annotations.Nullable;

final class MaskFunctions {
    private MaskFunctions() {}

    @SqlFunction(
            value = "The text with X for each capital, x for each small letter, n for each digit and - for"
                    + " anything else. Four further arguments give other characters, where NULL keeps that kind as"
                    + " it is.",
            examples = {"MASK('Ab 12') gives Xx-nn", "MASK('Ab 12', '*', '*', '#', NULL) gives ** ##"})
    static String mask(String text) {
        return mask(text, "X", "x", "n", "-");
    }

    @SqlFunction
    static String mask(
            String text,
            @Nullable String upper,
            @Nullable String lower,
            @Nullable String digit,
            @Nullable String other) {
        StringBuilder result = new StringBuilder(text.length());
        text.codePoints().forEach(character -> {
            String mask = switch (Character.getType(character)) {
                case Character.UPPERCASE_LETTER -> upper;
                case Character.LOWERCASE_LETTER -> lower;
                case Character.DECIMAL_DIGIT_NUMBER -> digit;
                default -> other;
            };
            result.appendCodePoint(mask == null || mask.isEmpty() ? character : mask.codePointAt(0));
        });
        return result.toString();
    }

    @SqlFunction(
            value = "The text with its first characters masked, as by MASK.",
            examples = "MASK_LEFT('4711-0815', 4) gives nnnn-0815")
    static String maskLeft(String text, int count) {
        return maskLeft(text, count, "X", "x", "n", "-");
    }

    @SqlFunction
    static String maskLeft(
            String text,
            int count,
            @Nullable String upper,
            @Nullable String lower,
            @Nullable String digit,
            @Nullable String other) {
        int cut = fromLeft(text, count);
        return mask(text.substring(0, cut), upper, lower, digit, other) + text.substring(cut);
    }

    @SqlFunction(
            value = "The text with its last characters masked.",
            examples = "MASK_RIGHT('4711-0815', 4) gives 4711-nnnn")
    static String maskRight(String text, int count) {
        return maskRight(text, count, "X", "x", "n", "-");
    }

    @SqlFunction
    static String maskRight(
            String text,
            int count,
            @Nullable String upper,
            @Nullable String lower,
            @Nullable String digit,
            @Nullable String other) {
        int cut = fromRight(text, count);
        return text.substring(0, cut) + mask(text.substring(cut), upper, lower, digit, other);
    }

    @SqlFunction(
            value = "The text with all but its first characters masked.",
            examples = "MASK_KEEP_LEFT('Annabel', 2) gives Anxxxxx")
    static String maskKeepLeft(String text, int count) {
        return maskKeepLeft(text, count, "X", "x", "n", "-");
    }

    @SqlFunction
    static String maskKeepLeft(
            String text,
            int count,
            @Nullable String upper,
            @Nullable String lower,
            @Nullable String digit,
            @Nullable String other) {
        int cut = fromLeft(text, count);
        return text.substring(0, cut) + mask(text.substring(cut), upper, lower, digit, other);
    }

    @SqlFunction(
            value = "The text with all but its last characters masked.",
            examples = "MASK_KEEP_RIGHT('4711-0815', 2) gives nnnn-nn15")
    static String maskKeepRight(String text, int count) {
        return maskKeepRight(text, count, "X", "x", "n", "-");
    }

    @SqlFunction
    static String maskKeepRight(
            String text,
            int count,
            @Nullable String upper,
            @Nullable String lower,
            @Nullable String digit,
            @Nullable String other) {
        int cut = fromRight(text, count);
        return mask(text.substring(0, cut), upper, lower, digit, other) + text.substring(cut);
    }

    /** The position after so many characters from the start. */
    private static int fromLeft(String text, int count) {
        if (count < 0) {
            throw new IllegalArgumentException("The number of characters to mask or keep cannot be negative.");
        }
        return Math.min(count, text.length());
    }

    private static int fromRight(String text, int count) {
        return text.length() - fromLeft(text, count);
    }
}
