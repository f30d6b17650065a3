package io.fluxstreams.internal.operator.join;

import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.operator.RepartitionWriter.Addressed;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/**
 * The messages between the two halves of a foreign-key join. A left row subscribes to the right row that it refers to,
 * and gets that row at once and whenever it changes. Keys and values inside a message stay serialized.
 */
public final class ForeignKeyMessages {
    /**
     * The format {@link ValueFormat#REQUEST}: the action (int8; 0, 1 or 2 in the order below) and the left key. If 16 is
     * added to the action, the left row's partition (big-endian int32) comes before the key.
     */
    public static final Serde<Request> REQUESTS = Serdes.serdeFrom(
            (topic, request) -> ValueFormat.REQUEST.wrap(request.encode()),
            (topic, bytes) -> Request.decode(ValueFormat.REQUEST.unwrap(topic, bytes)));

    /**
     * The format {@link ValueFormat#RESPONSE}: flags (int8; 1 if it answers a request, 2 if there is a right row), the length
     * of the right key (big-endian int32), that key, and the right row.
     */
    public static final Serde<Response> RESPONSES = Serdes.serdeFrom(
            (topic, response) -> ValueFormat.RESPONSE.wrap(response.encode()),
            (topic, bytes) -> Response.decode(ValueFormat.RESPONSE.unwrap(topic, bytes)));

    private ForeignKeyMessages() {}

    /** What a request asks for. */
    public enum Action {
        SUBSCRIBE(0),
        UNSUBSCRIBE(1),
        UNSUBSCRIBE_AND_ANSWER(2);

        private static final Action[] BY_CODE = values();

        private final byte code;

        Action(int code) {
            this.code = (byte) code;
        }
    }

    /**
     * From the left side to the right. The record's key is the right key.
     *
     * @param leftPartition where the left row is, or {@link Addressed#BY_KEY} if Kafka's default partitioner puts it there
     */
    public record Request(Action action, byte[] leftKey, int leftPartition) {
        private static final int HAS_PARTITION = 16;

        private byte[] encode() {
            ByteBuffer out = leftPartition == Addressed.BY_KEY
                    ? ByteBuffer.allocate(1 + leftKey.length).put(action.code)
                    : ByteBuffer.allocate(1 + Integer.BYTES + leftKey.length)
                            .put((byte) (action.code | HAS_PARTITION))
                            .putInt(leftPartition);
            return out.put(leftKey).array();
        }

        private static Request decode(byte[] bytes) {
            ByteBuffer in = ByteBuffer.wrap(bytes);
            int code = in.get();
            int partition = (code & HAS_PARTITION) == 0 ? Addressed.BY_KEY : in.getInt();
            return new Request(
                    Action.BY_CODE[code & ~HAS_PARTITION],
                    Arrays.copyOfRange(bytes, in.position(), bytes.length),
                    partition);
        }
    }

    /**
     * From the right side to the left. The record's key is the left key.
     *
     * @param answer true if it answers a request, and false if a change of the right row caused it
     * @param partition where to send it, as the request said. It is not part of the format
     */
    public record Response(boolean answer, byte[] rightKey, byte @Nullable [] rightRow, int partition)
            implements Addressed {
        private static final int ANSWER = 1;
        private static final int HAS_ROW = 2;
        private static final int KEY_AT = 1 + Integer.BYTES;

        private byte[] encode() {
            ByteBuffer out = ByteBuffer.allocate(KEY_AT + rightKey.length + (rightRow == null ? 0 : rightRow.length))
                    .put((byte) ((answer ? ANSWER : 0) | (rightRow == null ? 0 : HAS_ROW)))
                    .putInt(rightKey.length)
                    .put(rightKey);
            return (rightRow == null ? out : out.put(rightRow)).array();
        }

        private static Response decode(byte[] bytes) {
            int rowAt = KEY_AT + ByteBuffer.wrap(bytes).getInt(1);
            return new Response(
                    (bytes[0] & ANSWER) != 0,
                    Arrays.copyOfRange(bytes, KEY_AT, rowAt),
                    (bytes[0] & HAS_ROW) == 0 ? null : Arrays.copyOfRange(bytes, rowAt, bytes.length),
                    BY_KEY);
        }
    }
}
