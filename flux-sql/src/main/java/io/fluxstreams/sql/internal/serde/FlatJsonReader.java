package io.fluxstreams.sql.internal.serde;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberInput;

/**
 * A shortcut for the common case, in which a topic's records are flat objects that differ only in their values. It
 * remembers the text between the values of one record, and reads the next by comparing that text. Whatever it is not sure
 * of, such as an escape, an exponent or another order, goes to the full parser, which alone refuses records.
 */
final class FlatJsonReader {
    private static final Pattern PROPERTY =
            Pattern.compile("\\G(\\s*+[{,]\\s*+\"([ !#-\\[\\]-~]*+)\"\\s*+:\\s*+)(?:\"[^\"\\\\]*+\"|[\\w.+-]++)");
    private static final Pattern END = Pattern.compile("\\s*+}\\s*+");
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long ONES = 0x0101010101010101L;
    private static final long HIGH_BITS = 0x8080808080808080L;
    private static final long[] POWERS_OF_TEN =
            LongStream.iterate(1, power -> power * 10).limit(Long.BYTES + 1).toArray();
    private static final byte[] NULL = "null".getBytes(UTF_8);
    private static final byte[] TRUE = "true".getBytes(UTF_8);
    private static final byte[] FALSE = "false".getBytes(UTF_8);

    /** So many always fit in a long. */
    private static final int MOST_DIGITS = 18;

    private static final int LONGEST_RECORD = 64 << 10;
    private static final int MISSES_PER_LESSON = 256;
    private static final int UNSURE = -1;

    /** A value, and the text before it. It has no type if it is skipped. */
    private record Property(
            byte[] before, int position, @Nullable SqlType type) {}

    private record Layout(Property[] properties, byte[] end) {}

    private final StructType type;
    private final IntPredicate wanted;
    private final boolean bare;
    private final Function<byte[], @Nullable Row> parser;
    private volatile @Nullable Layout layout;

    /** Threads may lose each other's counts, which only delays a lesson. */
    private int misses;

    /** A bare row is its only value, without braces or a name. */
    FlatJsonReader(StructType type, IntPredicate wanted, boolean bare, Function<byte[], @Nullable Row> parser) {
        this.type = type;
        this.wanted = wanted;
        this.bare = bare;
        this.parser = parser;
        this.layout = bare
                ? new Layout(
                        new Property[] {
                            new Property(new byte[0], 0, type.field(0).type())
                        },
                        new byte[0])
                : null;
    }

    @Nullable
    Row read(byte[] bytes) {
        if (bytes.length > LONGEST_RECORD) {
            return parser.apply(bytes);
        }
        Layout known = layout;
        Row row = known == null ? null : read(known, bytes);
        if (row == null || (bare && row.get(0) == null)) {
            // Only a record that the parser accepts is learnt from.
            row = parser.apply(bytes);
            if (!bare && misses++ % MISSES_PER_LESSON == 0) {
                Layout learnt = layoutOf(bytes);
                layout = learnt == null ? known : learnt;
            }
        }
        return row;
    }

    private @Nullable Layout layoutOf(byte[] bytes) {
        String text = new String(bytes, ISO_8859_1);
        List<Property> properties = new ArrayList<>();
        BitSet seen = new BitSet();
        int end = 0;
        for (Matcher found = PROPERTY.matcher(text); found.find(); end = found.end()) {
            int exact = type.indexOf(found.group(2));
            int position = exact >= 0 ? exact : type.indexOf(found.group(2).toUpperCase(Locale.ROOT));
            boolean used = position >= 0 && wanted.test(position);
            if (used) {
                if (seen.get(position)) {
                    return null;
                }
                seen.set(position);
            }
            properties.add(new Property(
                    found.group(1).getBytes(ISO_8859_1),
                    position,
                    used ? type.field(position).type() : null));
        }
        return END.matcher(text).region(end, text.length()).matches()
                ? new Layout(properties.toArray(Property[]::new), Arrays.copyOfRange(bytes, end, bytes.length))
                : null;
    }

    private @Nullable Row read(Layout known, byte[] bytes) {
        @Nullable Object[] values = new Object[type.size()];
        int at = 0;
        for (Property property : known.properties) {
            at = after(property.before, bytes, at);
            if (at == UNSURE || at == bytes.length) {
                return null;
            }
            byte first = bytes[at];
            at = first == '"'
                    ? text(bytes, at + 1, property, values)
                    : first <= '9' ? number(bytes, at, property, values) : word(bytes, at, property, values);
            if (at == UNSURE) {
                return null;
            }
        }
        return after(known.end, bytes, at) == bytes.length ? Row.of(type, values) : null;
    }

    /** This and the next three return the position after what they have read, or {@link #UNSURE}. */
    private static int after(byte[] expected, byte[] bytes, int at) {
        int end = at + expected.length;
        return (end <= bytes.length && Arrays.equals(expected, 0, expected.length, bytes, at, end)) ? end : UNSURE;
    }

    private static int text(byte[] bytes, int start, Property property, @Nullable Object[] values) {
        int end = endOfPlain(bytes, start);
        boolean ascii = true;
        while (end < bytes.length && bytes[end] < 0) {
            ascii = false;
            end = endOfPlain(bytes, end + 1);
        }
        if (end == bytes.length
                || bytes[end] != '"'
                || (property.type != null && property.type.kind() != SqlType.Kind.STRING)) {
            return UNSURE;
        }
        if (property.type != null || !ascii) {
            String text = new String(bytes, start, end - start, ascii ? ISO_8859_1 : UTF_8);
            if (!ascii && text.indexOf('\uFFFD') >= 0) {
                return UNSURE;
            } else if (property.type != null) {
                values[property.position] = text;
            }
        }
        return end + 1;
    }

    private static int number(byte[] bytes, int start, Property property, @Nullable Object[] values) {
        int first = bytes[start] == '-' ? start + 1 : start;
        int end = first;
        long whole = 0;
        int count = Long.BYTES;
        while (count == Long.BYTES && end <= bytes.length - Long.BYTES) {
            long digits = (long) WORDS.get(bytes, end) ^ ('0' * ONES);
            // A carry disturbs only the bytes after one that is no digit.
            count = Long.numberOfTrailingZeros((digits | (digits + (0x80 - 10) * ONES)) & HIGH_BITS) / Byte.SIZE;
            whole = count == 0
                    ? whole
                    : whole * POWERS_OF_TEN[count] + valueOf(digits << (Byte.SIZE * (Long.BYTES - count)));
            end += count;
        }
        for (; count == Long.BYTES && end < bytes.length && isDigit(bytes[end]); end++) {
            whole = whole * 10 + (bytes[end] - '0');
        }
        if (end == first || end - first > MOST_DIGITS || (bytes[first] == '0' && end - first > 1)) {
            return UNSURE;
        }
        int point = end;
        if (end < bytes.length && bytes[end] == '.') {
            do {
                end++;
            } while (end < bytes.length && isDigit(bytes[end]));
            if (end == point + 1 || end - point > MOST_DIGITS) {
                return UNSURE;
            }
        }
        if (property.type == null) {
            return end;
        }
        long signed = first > start ? -whole : whole;
        Object value = (end == point && property.type.kind() == SqlType.Kind.BIGINT)
                ? (Object) signed
                : converted(property.type, signed, end == point, bytes, start, end);
        values[property.position] = value;
        return value == null ? UNSURE : end;
    }

    private static int word(byte[] bytes, int start, Property property, @Nullable Object[] values) {
        if (bytes[start] == 'n') {
            return after(NULL, bytes, start);
        }
        boolean value = bytes[start] == 't';
        if (property.type != null) {
            if (property.type.kind() != SqlType.Kind.BOOLEAN) {
                return UNSURE;
            }
            values[property.position] = value;
        }
        return after(value ? TRUE : FALSE, bytes, start);
    }

    /** Null if the parser must decide. */
    private static @Nullable Object converted(
            SqlType type, long whole, boolean isWhole, byte[] bytes, int start, int end) {
        try {
            return switch (type.kind()) {
                case INTEGER -> (isWhole && whole == (int) whole) ? (Object) (int) whole : null;
                case DATE, TIME, TIMESTAMP -> isWhole ? Temporals.fromNumber(type, whole) : null;
                case DOUBLE ->
                    isWhole
                            ? (double) whole
                            : NumberInput.parseDouble(new String(bytes, start, end - start, ISO_8859_1), true);
                case DECIMAL -> TextValues.parse(type, new String(bytes, start, end - start, ISO_8859_1));
                default -> null;
            };
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    /** The number of eight digits, each a byte from 0 to 9, the first in the lowest. */
    private static long valueOf(long digits) {
        long pairs = (digits * 10 + (digits >>> 8)) & 0x00FF00FF00FF00FFL;
        long fours = (pairs * 100 + (pairs >>> 16)) & 0x0000FFFF0000FFFFL;
        return (fours * 10_000 + (fours >>> 32)) & 0xFFFFFFFFL;
    }

    private static boolean isDigit(byte character) {
        return character >= '0' && character <= '9';
    }

    /** The position of the next quote, backslash, control character or byte beyond ASCII. It looks at eight at a time. */
    private static int endOfPlain(byte[] bytes, int start) {
        int at = start;
        for (; at <= bytes.length - Long.BYTES; at += Long.BYTES) {
            long word = (long) WORDS.get(bytes, at);
            // A subtraction sets a byte's high bit if it borrows, and disturbs only the bytes after that one.
            long found = (word | (word - ' ' * ONES) | ((word ^ ('"' * ONES)) - ONES) | ((word ^ ('\\' * ONES)) - ONES))
                    & HIGH_BITS;
            if (found != 0) {
                return at + Long.numberOfTrailingZeros(found) / Byte.SIZE;
            }
        }
        while (at < bytes.length && bytes[at] >= ' ' && bytes[at] != '"' && bytes[at] != '\\') {
            at++;
        }
        return at;
    }
}
