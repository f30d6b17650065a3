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
 * A place in a table's changelog, and the resume token that names it.
 *
 * <p>A token is unpadded URL-safe Base64 of, big-endian: the mark {@code FXT}, version 1 (int8), the topic (int64), the
 * selection (int32), the time (int64), one unsigned LEB128 offset per partition, and the CRC-32C of all that (int32).
 *
 * @param topic the first 8 bytes of the SHA-256 of the topic's id, which is not for clients to know
 * @param selection the fingerprint of the filter
 * @param asOf a time, in epoch milliseconds, before which nothing from these offsets on was committed
 * @param offsets the next offset to send, by partition
 */
public record ResumeToken(long topic, int selection, long asOf, long[] offsets) {
    /** Stands in for a token where a snapshot must follow, whatever else the request says. */
    public static final String SNAPSHOT_TOKEN = "snapshot";

    /** Room for 1,000 partitions of a trillion records each. */
    static final int MAX_TOKEN_LENGTH = 8 * 1024;

    private static final int MARK = 0x465854;
    private static final int VERSION = 1;
    private static final int FIXED_BYTES = 28;
    private static final int MAX_OFFSET_BYTES = 9;

    /** A token that cannot be used. Its message is the reason of the reset that answers it. */
    static final class Refused extends Exception {
        private static final long serialVersionUID = 1L;

        Refused(String reason) {
            super(reason, null, false, false);
        }
    }

    public String token() {
        ByteBuffer out = ByteBuffer.allocate(FIXED_BYTES + MAX_OFFSET_BYTES * offsets.length)
                .putInt(MARK << 8 | VERSION)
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

    static ResumeToken parse(String token) throws Refused {
        if (token.length() > MAX_TOKEN_LENGTH) {
            throw malformed();
        }
        try {
            byte[] bytes = Base64.getUrlDecoder().decode(token);
            ByteBuffer in = ByteBuffer.wrap(bytes);
            int head = in.getInt();
            if (head >>> 8 == MARK && (head & 0xFF) > VERSION) {
                throw new Refused("newer-token");
            }
            int end = bytes.length - Integer.BYTES;
            if (head != (MARK << 8 | VERSION) || bytes.length < FIXED_BYTES || in.getInt(end) != checksum(bytes, end)) {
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

    private static long[] offsets(ByteBuffer in) throws Refused {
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

    private static Refused malformed() {
        return new Refused("malformed-token");
    }
}
