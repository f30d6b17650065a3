package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.internal.value.SizeLimits;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import org.apache.kafka.common.utils.Bytes;

final class BytesFunctions {
    private static final String BIG_ENDIAN = "BIG_ENDIAN";

    private BytesFunctions() {}

    @SqlFunction(
            value = "The bytes that a text stands for in the encoding 'hex', 'utf8', 'ascii' or 'base64'.",
            examples = "LEN(TO_BYTES('00ff', 'hex')) gives 2")
    static Bytes toBytes(String text, String encoding) {
        return Bytes.wrap(
                switch (encoding.toLowerCase(Locale.ROOT)) {
                    case "hex" -> HexFormat.of().parseHex(hexDigits(text));
                    case "utf8" -> text.getBytes(StandardCharsets.UTF_8);
                    case "ascii" -> text.getBytes(StandardCharsets.US_ASCII);
                    case "base64" ->
                        Base64.getDecoder()
                                .decode(text.replace("\r", "")
                                        .replace("\n", "")
                                        .replace('-', '+')
                                        .replace('_', '/'));
                    default -> throw unknown(encoding);
                });
    }

    private static String hexDigits(String text) {
        if (text.startsWith("0x")) {
            return (text.length() % 2 == 0 ? "" : "0") + text.substring(2);
        }
        return text.length() > 2 && text.regionMatches(true, 0, "x'", 0, 2) && text.endsWith("'")
                ? text.substring(2, text.length() - 1)
                : text;
    }

    @SqlFunction(
            value = "The bytes as text in the encoding 'hex', 'utf8', 'ascii' or 'base64'.",
            examples = "FROM_BYTES(TO_BYTES('Ok', 'utf8'), 'hex') gives 4F6B")
    static String fromBytes(Bytes bytes, String encoding) {
        String text = switch (encoding.toLowerCase(Locale.ROOT)) {
            case "hex" -> HexFormat.of().withUpperCase().formatHex(bytes.get());
            case "utf8" -> new String(bytes.get(), StandardCharsets.UTF_8);
            case "ascii" -> new String(bytes.get(), StandardCharsets.US_ASCII);
            case "base64" -> Base64.getEncoder().encodeToString(bytes.get());
            default -> throw unknown(encoding);
        };
        SizeLimits.checkLength(text.length());
        return text;
    }

    @SqlFunction(
            value = "A text in one of the encodings of TO_BYTES, written in another.",
            examples = {"ENCODE('Ok', 'utf8', 'hex') gives 4f6b", "ENCODE('0x4f6b', 'hex', 'base64') gives T2s="})
    static String encode(String text, String from, String to) {
        String encoded = fromBytes(toBytes(text, from), to);
        return to.equalsIgnoreCase("hex") ? encoded.toLowerCase(Locale.ROOT) : encoded;
    }

    private static IllegalArgumentException unknown(String encoding) {
        return new IllegalArgumentException(
                "The encoding must be 'hex', 'utf8', 'ascii' or 'base64', not " + Casts.quote(encoding) + ".");
    }

    @SqlFunction(
            value = "The number in 4 bytes. The order is 'BIG_ENDIAN', which is the default, or 'LITTLE_ENDIAN'.",
            examples = "INT_FROM_BYTES(TO_BYTES('00000100', 'hex')) gives 256")
    static int intFromBytes(Bytes bytes) {
        return intFromBytes(bytes, BIG_ENDIAN);
    }

    @SqlFunction
    static int intFromBytes(Bytes bytes, String order) {
        return buffer(bytes, Integer.BYTES, order).getInt();
    }

    @SqlFunction(
            value = "The number in 8 bytes, in an order as for INT_FROM_BYTES.",
            examples = "BIGINT_FROM_BYTES(TO_BYTES('0700000000000000', 'hex'), 'LITTLE_ENDIAN') gives 7")
    static long bigintFromBytes(Bytes bytes) {
        return bigintFromBytes(bytes, BIG_ENDIAN);
    }

    @SqlFunction
    static long bigintFromBytes(Bytes bytes, String order) {
        return buffer(bytes, Long.BYTES, order).getLong();
    }

    @SqlFunction(
            value = "The floating-point number in 8 bytes, in an order as for INT_FROM_BYTES.",
            examples = "DOUBLE_FROM_BYTES(TO_BYTES('3ff8000000000000', 'hex')) gives 1.5")
    static double doubleFromBytes(Bytes bytes) {
        return doubleFromBytes(bytes, BIG_ENDIAN);
    }

    @SqlFunction
    static double doubleFromBytes(Bytes bytes, String order) {
        return buffer(bytes, Double.BYTES, order).getDouble();
    }

    private static ByteBuffer buffer(Bytes bytes, int length, String order) {
        if (bytes.get().length != length) {
            throw new IllegalArgumentException(
                    "The number takes " + length + " bytes, not " + bytes.get().length + ".");
        }
        return ByteBuffer.wrap(bytes.get())
                .order(
                        switch (order.toUpperCase(Locale.ROOT)) {
                            case BIG_ENDIAN -> ByteOrder.BIG_ENDIAN;
                            case "LITTLE_ENDIAN" -> ByteOrder.LITTLE_ENDIAN;
                            default ->
                                throw new IllegalArgumentException(
                                        "The order must be 'BIG_ENDIAN' or 'LITTLE_ENDIAN', not " + Casts.quote(order)
                                                + ".");
                        });
    }

    @SqlFunction(
            value = "The MD5 hash of the text's UTF-8, in hexadecimal.",
            examples = "MD5('abc') gives 900150983cd24fb0d6963f7d28e17f72")
    static String md5(String text) throws NoSuchAlgorithmException {
        return HexFormat.of().formatHex(MessageDigest.getInstance("MD5").digest(text.getBytes(StandardCharsets.UTF_8)));
    }

    @SqlFunction(
            value = "A random UUID, or the one in 16 bytes.",
            examples = {
                "LEN(UUID()) gives 36",
                "UUID(TO_BYTES('000102030405060708090a0b0c0d0e0f', 'hex')) gives 00010203-0405-0607-0809-0a0b0c0d0e0f"
            })
    static String uuid() {
        return UUID.randomUUID().toString();
    }

    @SqlFunction
    static String uuid(Bytes bytes) {
        ByteBuffer buffer = buffer(bytes, 2 * Long.BYTES, BIG_ENDIAN);
        return new UUID(buffer.getLong(), buffer.getLong()).toString();
    }
}
