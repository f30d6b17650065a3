package io.fluxstreams.internal.format;

import io.fluxstreams.internal.format.OrderedCodec.Extent;
import io.fluxstreams.internal.format.OrderedCodec.Input;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;

/** The {@link OrderedCodec}s of single values. Numbers are big-endian. */
public final class OrderedScalars {
    /** The bytes, with {@code 0xFF} after each zero; then two zeros. */
    public static final OrderedCodec<byte[]> BYTES =
            OrderedCodec.scalar("bytes", byte[].class, OrderedScalars::escape, OrderedScalars::unescape);

    /** As bytes, in UTF-8. Half of a surrogate pair is written as if it were a character, in three bytes. */
    public static final OrderedCodec<String> STRINGS = OrderedCodec.scalar(
            "strings", String.class, (text, extent) -> escape(utf8(text), extent), in -> text(unescape(in)));

    /** An int64 with its sign bit inverted. */
    public static final OrderedCodec<Long> LONGS = OrderedCodec.scalar(
            "longs", Long.class, (number, extent) -> signed(number, Long.BYTES), in -> signed(in, Long.BYTES));

    /** An int32 with its sign bit inverted. */
    public static final OrderedCodec<Integer> INTEGERS =
            OrderedCodec.scalar("integers", Integer.class, (number, extent) -> signed(number, Integer.BYTES), in ->
                    (int) signed(in, Integer.BYTES));

    /** The IEEE 754 bits as a long. In a negative number, all but the sign are inverted first. */
    public static final OrderedCodec<Double> DOUBLES = OrderedCodec.scalar(
            "doubles",
            Double.class,
            (number, extent) -> signed(flipNegative(Double.doubleToLongBits(number)), Long.BYTES),
            in -> Double.longBitsToDouble(flipNegative(signed(in, Long.BYTES))));

    /** One byte, 0 or 1. */
    public static final OrderedCodec<Boolean> BOOLEANS = OrderedCodec.scalar(
            "booleans", Boolean.class, (truth, extent) -> new byte[] {(byte) (truth ? 1 : 0)}, in -> in.next() == 1);

    /** The epoch second as a long, and the nanosecond as an integer. */
    public static final OrderedCodec<Instant> INSTANTS = OrderedCodec.scalar(
            "instants",
            Instant.class,
            (time, extent) -> ByteBuffer.allocate(Long.BYTES + Integer.BYTES)
                    .put(signed(time.getEpochSecond(), Long.BYTES))
                    .put(signed(time.getNano(), Integer.BYTES))
                    .array(),
            in -> Instant.ofEpochSecond(signed(in, Long.BYTES), signed(in, Integer.BYTES)));

    /**
     * The sign plus one, as a byte. Unless the number is zero, there follow the count of digits before the point as a
     * long, the digits in ASCII without trailing zeros, and a zero byte. These are inverted in a negative number.
     */
    public static final OrderedCodec<BigDecimal> DECIMALS = OrderedCodec.scalar(
            "decimals", BigDecimal.class, (number, extent) -> decimal(number), in -> switch (in.next()) {
                case 0 -> in.inverted(OrderedScalars::magnitude).negate();
                case 1 -> BigDecimal.ZERO;
                default -> magnitude(in);
            });

    /** Up to this many zeros before the point are read back as digits, so that 100 is not shown as 1E+2. */
    private static final int MAX_PLAIN_ZEROS = 100;

    private OrderedScalars() {}

    /** Java's own encoder turns half a pair into a question mark, which would make different texts one. */
    private static byte[] utf8(String text) {
        ByteArrayOutputStream out = new ByteArrayOutputStream(text.length());
        int from = 0;
        for (int at = 0; at < text.length(); at = text.offsetByCodePoints(at, 1)) {
            int point = text.codePointAt(at);
            if (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE) {
                out.writeBytes(text.substring(from, at).getBytes(StandardCharsets.UTF_8));
                out.write(0xED);
                out.write(0x80 | ((point >> 6) & 0x3F));
                out.write(0x80 | (point & 0x3F));
                from = at + 1;
            }
        }
        out.writeBytes(text.substring(from).getBytes(StandardCharsets.UTF_8));
        return out.toByteArray();
    }

    private static String text(byte[] utf8) {
        StringBuilder text = new StringBuilder(utf8.length);
        int from = 0;
        for (int at = 0; at < utf8.length - 2; at++) {
            if (utf8[at] == (byte) 0xED && (utf8[at + 1] & 0xFF) >= 0xA0) {
                text.append(new String(utf8, from, at - from, StandardCharsets.UTF_8));
                text.append((char) (0xD000 | ((utf8[at + 1] & 0x3F) << 6) | (utf8[at + 2] & 0x3F)));
                from = at + 3;
            }
        }
        return text.append(new String(utf8, from, utf8.length - from, StandardCharsets.UTF_8))
                .toString();
    }

    private static byte[] escape(byte[] bytes, Extent extent) {
        int size = bytes.length + (extent == Extent.PREFIX ? 0 : 2);
        for (byte b : bytes) {
            size += b == 0 ? 1 : 0;
        }
        byte[] out = new byte[size];
        int at = 0;
        for (byte b : bytes) {
            out[at++] = b;
            if (b == 0) {
                out[at++] = (byte) 0xFF;
            }
        }
        return out;
    }

    private static byte[] unescape(Input in) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (int b = in.next(); b != 0 || in.next() != 0; b = in.next()) {
            out.write(b);
        }
        return out.toByteArray();
    }

    private static byte[] signed(long number, int size) {
        byte[] out = new byte[size];
        for (int i = 0; i < size; i++) {
            out[i] = (byte) (number >> (Byte.SIZE * (size - 1 - i)));
        }
        out[0] ^= Byte.MIN_VALUE;
        return out;
    }

    private static long signed(Input in, int size) {
        long number = (long) in.next() + Byte.MIN_VALUE;
        for (int i = 1; i < size; i++) {
            number = (number << Byte.SIZE) | in.next();
        }
        return number;
    }

    private static long flipNegative(long bits) {
        return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
    }

    private static byte[] decimal(BigDecimal number) {
        if (number.signum() == 0) {
            return new byte[] {1};
        }
        byte[] digits = number.unscaledValue().abs().toString().getBytes(StandardCharsets.US_ASCII);
        int length = digits.length;
        while (digits[length - 1] == '0') {
            length--;
        }
        byte[] out = ByteBuffer.allocate(1 + Long.BYTES + length + 1)
                .put((byte) 2)
                .put(signed((long) digits.length - number.scale(), Long.BYTES))
                .put(digits, 0, length)
                .array();
        if (number.signum() < 0) {
            OrderedCodec.invert(out)[0] = 0;
        }
        return out;
    }

    private static BigDecimal magnitude(Input in) {
        long beforePoint = signed(in, Long.BYTES);
        StringBuilder digits = new StringBuilder();
        for (int digit = in.next(); digit != 0; digit = in.next()) {
            digits.append((char) digit);
        }
        int scale = Math.toIntExact(digits.length() - beforePoint);
        BigDecimal number = new BigDecimal(new BigInteger(digits.toString()), scale);
        return scale < 0 && scale >= -MAX_PLAIN_ZEROS ? number.setScale(0) : number;
    }
}
