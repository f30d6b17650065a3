package io.fluxstreams.schemas.internal.serde;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.apache.kafka.common.errors.SerializationException;

/**
 * What says which schema a body has: the byte 0 and an id (big-endian int32), or the byte 1 and a GUID (16 bytes). For
 * Protobuf, the number of message indexes and each index follow as zigzag varints; a lone 0 stands for the first message.
 *
 * @param schema an {@code Integer} or a {@code UUID}
 */
record WireId(Object schema, List<Integer> indexes) {
    private static final List<Integer> FIRST_MESSAGE = List.of(0);
    private static final int MAX_INDEXES = 100;

    /** Reads the id or the GUID. The indexes are read once the schema is known to be Protobuf. */
    static Object readSchema(ByteBuffer in) {
        if (!in.hasRemaining()) {
            throw new SerializationException(
                    "It is empty, where a magic byte and a schema id should be. To delete a row, write null.");
        }
        byte magic = in.get(0);
        if (magic != 0 && magic != 1) {
            throw new SerializationException(
                    "It begins with the byte 0x" + HexFormat.of().toHexDigits(magic)
                            + ", not with the registry's magic byte 0. " + likelyFormat(in));
        }
        if (in.remaining() < (magic == 0 ? 5 : 17)) {
            throw new SerializationException(
                    "It has " + in.remaining() + " bytes, which is too few for a schema id. " + likelyFormat(in));
        }
        in.position(1);
        return magic == 0 ? (Object) in.getInt() : new UUID(in.getLong(), in.getLong());
    }

    static List<Integer> readIndexes(ByteBuffer in) {
        int count = Math.toIntExact(Varints.read(in));
        if (count == 0) {
            return FIRST_MESSAGE;
        }
        if (count < 0 || count > MAX_INDEXES) {
            throw new IllegalArgumentException("it has no message indexes after its id");
        }
        List<Integer> indexes = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            indexes.add(Math.toIntExact(Varints.read(in)));
        }
        return indexes;
    }

    /** A sentence that guesses what wrote some bytes. */
    static String likelyFormat(ByteBuffer in) {
        byte[] bytes = new byte[in.limit()];
        in.get(0, bytes);
        if (bytes[0] == '{' || bytes[0] == '[' || bytes[0] == '"') {
            return "It looks like plain JSON: use JsonSerde, or the format JSON.";
        }
        if (bytes.length > 3 && bytes[0] == 'O' && bytes[1] == 'b' && bytes[2] == 'j' && bytes[3] == 1) {
            return "It looks like an Avro container file.";
        }
        if (new String(bytes, UTF_8).chars().noneMatch(c -> c < ' ' || c == 0xFFFD)) {
            return "It looks like plain text: use Kafka's String serde, or the format KAFKA or DELIMITED.";
        }
        if (bytes.length == Integer.BYTES || bytes.length == Long.BYTES) {
            return "It may be a plain " + (bytes.length == Long.BYTES ? "Long" : "Integer")
                    + ": use Kafka's serde for that, or the format KAFKA.";
        }
        if (bytes.length > 18 && bytes[0] == 3 && (bytes[1] == 0 || bytes[1] == 5)) {
            return "It looks like the format of AWS Glue's registry.";
        }
        return bytes[0] == 0 || bytes[0] == 1
                ? "It may be cut off, or have been written with another registry."
                : "It may be Avro or Protobuf without a registry, or have lost the header with its schema id.";
    }

    byte[] toBytes() {
        ByteBuffer out = ByteBuffer.allocate(17 + 5 * (indexes.size() + 1));
        if (schema instanceof UUID guid) {
            out.put((byte) 1).putLong(guid.getMostSignificantBits()).putLong(guid.getLeastSignificantBits());
        } else {
            out.put((byte) 0).putInt((Integer) schema);
        }
        if (indexes.equals(FIRST_MESSAGE)) {
            out.put((byte) 0);
        } else if (!indexes.isEmpty()) {
            Varints.write(indexes.size(), out);
            indexes.forEach(index -> Varints.write(index, out));
        }
        return Arrays.copyOf(out.array(), out.arrayOffset() + out.position());
    }
}
