package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.internal.function.WorkBudget;
import io.fluxstreams.sql.internal.value.SizeLimits;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/** Positions and lengths count UTF-16 units, as in ksqlDB. The forms for BYTES treat each byte as a character. */
final class StringFunctions {
    private static final int UNICODE_ESCAPE_LENGTH = 6;
    private static final long SHORT_SEARCH = 10_000;
    private static final long MOST_SEARCH_STEPS = 100_000_000;

    private StringFunctions() {}

    @SqlFunction(value = "The number of characters or bytes.", examples = "LEN('river') gives 5")
    static int len(String text) {
        return text.length();
    }

    @SqlFunction
    static int len(Bytes bytes) {
        return bytes.get().length;
    }

    @SqlFunction(value = "The text in lower case.", examples = "LCASE('Nile') gives nile")
    static String lcase(String text) {
        return text.toLowerCase(Locale.ROOT);
    }

    @SqlFunction(value = "The text in upper case.", examples = "UCASE('Nile') gives NILE")
    static String ucase(String text) {
        return text.toUpperCase(Locale.ROOT);
    }

    @SqlFunction(
            value = "The text with a capital at the start of each word, and the rest in lower case.",
            examples = "INITCAP('blue NILE') gives Blue Nile")
    static String initcap(String text) {
        StringBuilder result = new StringBuilder(text.length());
        lcase(text)
                .codePoints()
                .forEach(letter -> result.appendCodePoint(
                        result.isEmpty() || Character.isWhitespace(result.charAt(result.length() - 1))
                                ? Character.toUpperCase(letter)
                                : letter));
        return result.toString();
    }

    @SqlFunction(
            value = "The text without the spaces and control characters at its ends.",
            examples = "TRIM('  Nile ') gives Nile")
    static String trim(String text) {
        return text.trim();
    }

    @SqlFunction(
            value = "The parts joined together, leaving out nulls.",
            examples = "CONCAT('up', NULL, 'stream') gives upstream")
    static String concat(@Nullable String... parts) {
        return concatWs("", parts);
    }

    @SqlFunction
    static Bytes concat(@Nullable Bytes... parts) {
        return concatWs(Bytes.wrap(Bytes.EMPTY), parts);
    }

    @SqlFunction(
            value = "The parts joined with a separator, leaving out nulls.",
            examples = "CONCAT_WS('/', 'eu', NULL, 'west') gives eu/west")
    static String concatWs(String separator, @Nullable String... parts) {
        StringJoiner result = new StringJoiner(separator);
        for (String part : parts) {
            if (part != null) {
                SizeLimits.checkLength(result.add(part).length());
            }
        }
        return result.toString();
    }

    @SqlFunction
    static Bytes concatWs(Bytes separator, @Nullable Bytes... parts) {
        return bytes(concatWs(
                text(separator),
                Arrays.stream(parts)
                        .filter(Objects::nonNull)
                        .map(StringFunctions::text)
                        .toArray(String[]::new)));
    }

    @SqlFunction(
            value = "The part from a position on, to the end or of a length. Positions count from 1, or from the"
                    + " end if negative.",
            examples = {"SUBSTRING('upstream', 3, 3) gives str", "SUBSTRING('upstream', -4) gives ream"})
    static String substring(String text, int position) {
        return substring(text, position, Integer.MAX_VALUE);
    }

    @SqlFunction
    static String substring(String text, int position, int length) {
        int start = Math.max(0, position < 0 ? text.length() + position : Math.min(position - 1, text.length()));
        return text.substring(start, start + Math.max(0, Math.min(length, text.length() - start)));
    }

    @SqlFunction
    static Bytes substring(Bytes bytes, int position) {
        return substring(bytes, position, Integer.MAX_VALUE);
    }

    @SqlFunction
    static Bytes substring(Bytes bytes, int position, int length) {
        return bytes(substring(text(bytes), position, length));
    }

    @SqlFunction(
            value = "The position of a part, counted from 1, or 0 if it is not found. The search may start at a"
                    + " position, which goes backwards from the end if it is negative, and may ask for a later"
                    + " occurrence.",
            examples = {
                "INSTR('banana', 'an') gives 2",
                "INSTR('banana', 'an', 1, 2) gives 4",
                "INSTR('banana', 'a', -2) gives 4"
            })
    static int instr(@Nullable String text, @Nullable String part) {
        return instr(text, part, 1, 1);
    }

    @SqlFunction
    static int instr(@Nullable String text, @Nullable String part, int position) {
        return instr(text, part, position, 1);
    }

    @SqlFunction
    static int instr(@Nullable String text, @Nullable String part, int position, int occurrence) {
        if (text == null || part == null || position == 0 || occurrence < 1 || occurrence > text.length()) {
            return 0;
        }
        limitSearch(text, part, position < 0);
        int from = position > 0 ? position - 1 : text.length() + position - part.length() + 1;
        int found = 0;
        for (int i = 0; i < occurrence && found >= 0; i++) {
            found = from > text.length() ? -1 : position > 0 ? text.indexOf(part, from) : text.lastIndexOf(part, from);
            from = found + Integer.signum(position);
        }
        return found + 1;
    }

    @SqlFunction(
            value = "The text with every occurrence of a part replaced.",
            examples = "REPLACE('1-2-3', '-', '+') gives 1+2+3")
    static String replace(String text, String part, String replacement) {
        limitSearch(text, part, false);
        if (replacement.length() > part.length()) {
            long count = part.isEmpty()
                    ? text.length() + 1L
                    : (text.length() - text.replace(part, "").length()) / part.length();
            SizeLimits.checkLength(text.length() + count * (replacement.length() - part.length()));
        }
        return text.replace(part, replacement);
    }

    @SqlFunction(
            value = "The text padded on the left, or cut off, to a length.",
            examples = "LPAD('42', 5, '0') gives 00042")
    static @Nullable String lpad(String text, int length, String padding) {
        return pad(text, length, padding, true);
    }

    @SqlFunction
    static @Nullable Bytes lpad(Bytes bytes, int length, Bytes padding) {
        return pad(bytes, length, padding, true);
    }

    @SqlFunction(
            value = "The text padded on the right, or cut off, to a length.",
            examples = "RPAD('42', 5, '.-') gives 42.-.")
    static @Nullable String rpad(String text, int length, String padding) {
        return pad(text, length, padding, false);
    }

    @SqlFunction
    static @Nullable Bytes rpad(Bytes bytes, int length, Bytes padding) {
        return pad(bytes, length, padding, false);
    }

    private static @Nullable Bytes pad(Bytes bytes, int length, Bytes padding, boolean left) {
        String padded = pad(text(bytes), length, text(padding), left);
        return padded == null ? null : bytes(padded);
    }

    private static @Nullable String pad(String text, int length, String padding, boolean left) {
        if (length < 0 || padding.isEmpty()) {
            return null;
        } else if (length <= text.length()) {
            return text.substring(0, length);
        }
        SizeLimits.checkLength(length);
        int missing = length - text.length();
        String filler = padding.repeat(missing / padding.length()) + padding.substring(0, missing % padding.length());
        return left ? filler + text : text + filler;
    }

    @SqlFunction(
            value = "The parts between the delimiters, empty ones too. An empty delimiter gives each character.",
            examples = "SPLIT('a,,b', ',') gives [a, , b]")
    static List<String> split(String text, String delimiter) {
        if (delimiter.isEmpty() && !text.isEmpty()) {
            SizeLimits.checkElements(text.length());
            return text.codePoints().mapToObj(Character::toString).toList();
        }
        limitSearch(text, delimiter, false);
        List<String> parts = new ArrayList<>();
        int start = 0;
        for (int end = text.indexOf(delimiter); end >= 0 && !text.isEmpty(); end = text.indexOf(delimiter, start)) {
            parts.add(text.substring(start, end));
            SizeLimits.checkElements(parts.size());
            start = end + delimiter.length();
        }
        parts.add(text.substring(start));
        return parts;
    }

    @SqlFunction
    static List<Bytes> split(Bytes bytes, Bytes delimiter) {
        return split(text(bytes), text(delimiter)).stream()
                .map(StringFunctions::bytes)
                .toList();
    }

    @SqlFunction(
            value = "The entries of a text as a map. Entries without the second delimiter are left out, and the"
                    + " last of a key wins.",
            examples = "SPLIT_TO_MAP('a=1;b=2', ';', '=') gives {a=1, b=2}")
    static @Nullable Map<String, String> splitToMap(String text, String entryDelimiter, String keyDelimiter) {
        if (entryDelimiter.isEmpty() || keyDelimiter.isEmpty() || entryDelimiter.equals(keyDelimiter)) {
            return null;
        }
        Map<String, String> entries = new HashMap<>();
        for (String entry : split(text, entryDelimiter)) {
            List<String> parts = split(entry, keyDelimiter);
            if (parts.size() > 1) {
                entries.put(parts.get(0), parts.get(1));
            }
        }
        return entries;
    }

    @SqlFunction(
            value = "The character with a Unicode number, or with the UTF-16 escapes that a text spells. Anything"
                    + " else gives null.",
            examples = {"CHR(65) gives A", "CHR('\\u0041') gives A"})
    static @Nullable String chr(int codePoint) {
        return Character.isValidCodePoint(codePoint) ? Character.toString(codePoint) : null;
    }

    @SqlFunction
    static @Nullable String chr(String escapes) {
        StringBuilder result = new StringBuilder();
        for (int at = 0; at < escapes.length(); at += UNICODE_ESCAPE_LENGTH) {
            int end = at + UNICODE_ESCAPE_LENGTH;
            if (end > escapes.length()
                    || !escapes.startsWith("\\u", at)
                    || !escapes.substring(at + 2, end).chars().allMatch(HexFormat::isHexDigit)) {
                return null;
            }
            result.append((char) HexFormat.fromHexDigits(escapes, at + 2, end));
        }
        return result.isEmpty() ? null : result.toString();
    }

    /** Java's search compares the part afresh at each position, so long texts that repeat themselves can take hours. */
    private static void limitSearch(String text, String part, boolean backwards) {
        int length = part.length();
        if ((long) text.length() * length <= SHORT_SEARCH) {
            return;
        }
        long steps = 0;
        for (int at = 0; at <= text.length() - length; at++) {
            for (int i = 0; i < length; i++) {
                steps++;
                int next = backwards ? length - 1 - i : i;
                if (text.charAt(at + next) != part.charAt(next)) {
                    break;
                }
            }
            if (steps > MOST_SEARCH_STEPS) {
                throw new IllegalArgumentException("The search would take more than the limit of " + MOST_SEARCH_STEPS
                        + " steps. Search for a shorter text.");
            }
        }
        WorkBudget.charge(steps);
    }

    private static String text(Bytes bytes) {
        return new String(bytes.get(), StandardCharsets.ISO_8859_1);
    }

    private static Bytes bytes(String text) {
        return Bytes.wrap(text.getBytes(StandardCharsets.ISO_8859_1));
    }
}
