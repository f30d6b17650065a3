package io.fluxstreams.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.zip.CRC32C;

/**
 * The brokers' acknowledgement of a record. Give it to {@code TableView.after} to read what the record did.
 *
 * @param topic the topic that it was written to
 * @param partition its partition
 * @param offset its offset there
 */
public record Receipt(String topic, int partition, long offset) {
    /** The mark {@code FXR} and version 1. */
    private static final int HEADER = 0x46585201;

    private static final int FIXED_BYTES = 20;

    /** Room for the longest name that Kafka allows a topic. */
    private static final int MAX_TOKEN_LENGTH = 360;

    /**
     * Reads a {@linkplain #token token}, which may come from anyone.
     *
     * @throws IllegalArgumentException if it is not one
     */
    public static Receipt fromToken(String token) {
        byte[] bytes = token.length() <= MAX_TOKEN_LENGTH && token.length() % 4 != 1 && token.matches("[\\w-]*")
                ? Base64.getUrlDecoder().decode(token)
                : new byte[0];
        ByteBuffer in = ByteBuffer.wrap(bytes);
        int end = bytes.length - Integer.BYTES;
        if (bytes.length > FIXED_BYTES && in.getInt() == HEADER && in.getInt(end) == checksum(bytes, end)) {
            int partition = in.getInt();
            long offset = in.getLong();
            String topic = new String(bytes, in.position(), end - in.position(), UTF_8);
            if (partition >= 0 && offset >= 0 && offset < Long.MAX_VALUE && topic.matches("[\\w.-]+")) {
                return new Receipt(topic, partition, offset);
            }
        }
        throw new IllegalArgumentException(
                "This is not a receipt's token. Pass on the result of Receipt.token() as it is.");
    }

    /**
     * Returns this receipt as text that is safe in a URL or a header. It is neither secret nor signed: it shows the
     * topic's name, and all that it lets a reader do is wait.
     */
    public String token() {
        byte[] name = topic.getBytes(UTF_8);
        ByteBuffer out = ByteBuffer.allocate(FIXED_BYTES + name.length)
                .putInt(HEADER)
                .putInt(partition)
                .putLong(offset)
                .put(name);
        out.putInt(checksum(out.array(), out.position()));
        return Base64.getUrlEncoder().withoutPadding().encodeToString(out.array());
    }

    private static int checksum(byte[] bytes, int length) {
        CRC32C sum = new CRC32C();
        sum.update(bytes, 0, length);
        return (int) sum.getValue();
    }
}
