package io.fluxstreams.internal.view;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;
import java.util.zip.CRC32C;
import org.apache.kafka.common.Uuid;

/**
 * A position in a table's changelog, from which a subscription can resume.
 *
 * <p>It is encoded as unpadded URL-safe Base64 of, big-endian: the mark {@code FXT}, version 1 (int8), the topic
 * (int64), the selection (int32), the time (int64), one unsigned LEB128 offset per partition, and the CRC-32C of all
 * that (int32).
 *
 * @param topic the first 8 bytes of the SHA-256 of the topic's id. The id itself must stay hidden from clients
 * @param selection the fingerprint of the filter, and of the table's output definition if it has one
 * @param asOf epoch milliseconds. Every record from these offsets on was committed at or after this time
 * @param offsets the next offset to send, by partition
 */
public record ResumeToken(long topic, int selection, long asOf, long[] offsets) {
    /** A special token that forces a snapshot, whatever else the request says. */
    public static final String SNAPSHOT_TOKEN = "snapshot";

    /** Room for 1,000 partitions of a trillion records each. */
    static final int MAX_TOKEN_LENGTH = 8 * 1024;

    private static final int MAGIC = 0x465854;
    private static final int VERSION = 1;
    private static final int FIXED_BYTES = 28;
    private static final int MAX_OFFSET_BYTES = 9;

    /** A token that cannot be used. The message becomes the reason in the reset event. */
    static final class InvalidTokenException extends Exception {
        private static final long serialVersionUID = 1L;

        InvalidTokenException(String reason) {
            super(reason, null, false, false);
        }
    }

    public String encode() {
        ByteBuffer out = ByteBuffer.allocate(FIXED_BYTES + MAX_OFFSET_BYTES * offsets.length)
                .putInt(MAGIC << 8 | VERSION)
                .putLong(topic)
                .putInt(selection)
                .putLong(asOf);
        for (long offset : offsets) {
            long rest = offset;
            for (; rest >= 0x80; rest >>>= 7) {
                out.put((byte) (rest | 0x80));
            }
            out.put((byte) rest);
        }
        out.putInt(checksum(out.array(), out.position()));
        return Base64.getUrlEncoder().withoutPadding().encodeToString(Arrays.copyOf(out.array(), out.position()));
    }

    static ResumeToken parse(String token) throws InvalidTokenException {
        if (token.length() > MAX_TOKEN_LENGTH) {
            throw malformed();
        }
        try {
            byte[] bytes = Base64.getUrlDecoder().decode(token);
            ByteBuffer in = ByteBuffer.wrap(bytes);
            int header = in.getInt();
            if (header >>> 8 == MAGIC && (header & 0xFF) > VERSION) {
                throw new InvalidTokenException("newer-token");
            }
            int end = bytes.length - Integer.BYTES;
            if (header != (MAGIC << 8 | VERSION)
                    || bytes.length < FIXED_BYTES
                    || in.getInt(end) != checksum(bytes, end)) {
                throw malformed();
            }
            in.limit(end);
            return new ResumeToken(in.getLong(), in.getInt(), in.getLong(), offsets(in));
        } catch (IllegalArgumentException | BufferUnderflowException e) {
            throw malformed();
        }
    }

    static long digest(Uuid topicId) {
        try {
            MessageDigest sha = MessageDigest.getInstance("SHA-256");
            sha.update(ByteBuffer.allocate(16)
                    .putLong(topicId.getMostSignificantBits())
                    .putLong(topicId.getLeastSignificantBits())
                    .flip());
            return ByteBuffer.wrap(sha.digest()).getLong();
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java platform has SHA-256", e);
        }
    }

    private static long[] offsets(ByteBuffer in) throws InvalidTokenException {
        long[] offsets = new long[in.remaining()];
        int count = 0;
        for (; in.hasRemaining(); count++) {
            byte next = -1;
            for (int length = 0; next < 0; length++) {
                if (length == MAX_OFFSET_BYTES) {
                    throw malformed();
                }
                next = in.get();
                offsets[count] |= (next & 0x7FL) << (7 * length);
            }
        }
        return Arrays.copyOf(offsets, count);
    }

    private static int checksum(byte[] bytes, int length) {
        CRC32C sum = new CRC32C();
        sum.update(bytes, 0, length);
        return (int) sum.getValue();
    }

    private static InvalidTokenException malformed() {
        return new InvalidTokenException("malformed-token");
    }
}
