package io.fluxstreams.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;

/**
 * A serde's bytes together with the headers that it needs to read them, for places that keep only bytes. Changelogs,
 * stores and queries pass it on like any other key or value.
 *
 * <p>Layout: an 8-byte mark, version 1 (int8), the number of headers (big-endian int32), each header's name (UTF-8) and
 * value as {@link LengthPrefixed} parts, and the serde's bytes. The mark is long because it alone tells an envelope from
 * bytes that have none.
 */
public final class HeaderEnvelope {
    private static final byte[] MARK = {(byte) 0xF8, 'F', 'X', 'H', 'D', (byte) 0x9C, (byte) 0xC1, (byte) 0xFE};
    private static final byte VERSION = 1;

    private HeaderEnvelope() {}

    /** The bytes in an envelope; or the bytes themselves, if there are no headers and they cannot be taken for one. */
    public static byte[] wrap(byte[] bytes, Headers headers) {
        Header[] all = headers.toArray();
        if (all.length == 0 && !isEnvelope(bytes)) {
            return bytes;
        }
        int size = MARK.length + 1 + Integer.BYTES + bytes.length;
        for (Header header : all) {
            size += LengthPrefixed.size(header.key().getBytes(UTF_8)) + LengthPrefixed.size(header.value());
        }
        ByteBuffer out = ByteBuffer.allocate(size).put(MARK).put(VERSION).putInt(all.length);
        for (Header header : all) {
            LengthPrefixed.put(out, header.key().getBytes(UTF_8));
            LengthPrefixed.put(out, header.value());
        }
        return out.put(bytes).array();
    }

    static boolean isEnvelope(byte[] bytes) {
        return bytes.length > MARK.length && Arrays.equals(bytes, 0, MARK.length, MARK, 0, MARK.length);
    }

    /** The serde's bytes, as a topic would hold them. */
    public static byte[] unwrap(byte[] bytes) {
        return isEnvelope(bytes) ? unwrap(bytes, new RecordHeaders()) : bytes;
    }

    /** The serde's bytes. The envelope's headers, if there is one, are added to those given. */
    public static byte[] unwrap(byte[] bytes, Headers headers) {
        if (!isEnvelope(bytes)) {
            return bytes;
        }
        ByteBuffer in = ByteBuffer.wrap(bytes).position(MARK.length);
        int version = Byte.toUnsignedInt(in.get());
        if (version != VERSION) {
            throw new NewerFormatException("A stored key or value has header envelope format " + version
                    + ", but this release reads format " + VERSION + ". Upgrade Flux Streams.");
        }
        for (int left = in.getInt(); left > 0; left--) {
            headers.add(new String(Objects.requireNonNull(LengthPrefixed.get(in)), UTF_8), LengthPrefixed.get(in));
        }
        return Arrays.copyOfRange(bytes, in.position(), bytes.length);
    }
}
