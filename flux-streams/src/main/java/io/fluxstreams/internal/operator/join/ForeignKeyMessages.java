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
     * added to the action, the left row's partition (big-endian int32) comes before the key. If 32 is added, the
     * fill count (int32) comes next.
     */
    public static final Serde<Request> REQUESTS = Serdes.serdeFrom(
            (topic, request) -> ValueFormat.REQUEST.wrap(request.encode()),
            (topic, bytes) -> Request.decode(ValueFormat.REQUEST.unwrap(topic, bytes)));

    /**
     * The format {@link ValueFormat#RESPONSE}: flags (int8; 1 if it answers a request, 2 if there is a right row), the length
     * of the right key (big-endian int32), that key, and the right row. With the flag 4, the fill count (int32) comes
     * before the length.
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
     * @param fillCount that of the join's table when this was sent
     */
    public record Request(Action action, byte[] leftKey, int leftPartition, int fillCount) {
        private static final int HAS_PARTITION = 16;
        private static final int HAS_FILL_COUNT = 32;

        private byte[] encode() {
            int flags = (leftPartition == Addressed.BY_KEY ? 0 : HAS_PARTITION) | (fillCount == 0 ? 0 : HAS_FILL_COUNT);
            ByteBuffer out = ByteBuffer.allocate(1 + Integer.bitCount(flags) * Integer.BYTES + leftKey.length)
                    .put((byte) (action.code | flags));
            if (leftPartition != Addressed.BY_KEY) {
                out.putInt(leftPartition);
            }
            return (fillCount == 0 ? out : out.putInt(fillCount)).put(leftKey).array();
        }

        private static Request decode(byte[] bytes) {
            ByteBuffer in = ByteBuffer.wrap(bytes);
            int code = in.get();
            int partition = (code & HAS_PARTITION) == 0 ? Addressed.BY_KEY : in.getInt();
            int fillCount = (code & HAS_FILL_COUNT) == 0 ? 0 : in.getInt();
            return new Request(
                    Action.BY_CODE[code & ~(HAS_PARTITION | HAS_FILL_COUNT)],
                    Arrays.copyOfRange(bytes, in.position(), bytes.length),
                    partition,
                    fillCount);
        }
    }

    /**
     * From the right side to the left. The record's key is the left key.
     *
     * @param answer true if it answers a request, and false if a change of the right row caused it
     * @param partition where to send it, as the request said. It is not part of the format
     * @param fillCount that of the request. Without one it is 0, or {@link #BEFORE_A_FILL}
     */
    public record Response(boolean answer, byte[] rightKey, byte @Nullable [] rightRow, int partition, int fillCount)
            implements Addressed {
        /** The fill count for a change of the right row that a fill may have overtaken. */
        static final int BEFORE_A_FILL = -1;

        private static final int ANSWER = 1;
        private static final int HAS_ROW = 2;
        private static final int HAS_FILL_COUNT = 4;

        /** Whether a fill of the join's table, whose count is now this, may have applied the change behind it. */
        boolean precedesFill(int current) {
            return answer ? fillCount != current : fillCount == BEFORE_A_FILL;
        }

        private byte[] encode() {
            int keyAt = 1 + (fillCount == 0 ? 1 : 2) * Integer.BYTES;
            int flags =
                    (answer ? ANSWER : 0) | (rightRow == null ? 0 : HAS_ROW) | (fillCount == 0 ? 0 : HAS_FILL_COUNT);
            ByteBuffer out = ByteBuffer.allocate(keyAt + rightKey.length + (rightRow == null ? 0 : rightRow.length))
                    .put((byte) flags);
            (fillCount == 0 ? out : out.putInt(fillCount))
                    .putInt(rightKey.length)
                    .put(rightKey);
            return (rightRow == null ? out : out.put(rightRow)).array();
        }

        private static Response decode(byte[] bytes) {
            ByteBuffer in = ByteBuffer.wrap(bytes);
            int flags = in.get();
            int fillCount = (flags & HAS_FILL_COUNT) == 0 ? 0 : in.getInt();
            int keyLength = in.getInt();
            int rowAt = in.position() + keyLength;
            return new Response(
                    (flags & ANSWER) != 0,
                    Arrays.copyOfRange(bytes, in.position(), rowAt),
                    (flags & HAS_ROW) == 0 ? null : Arrays.copyOfRange(bytes, rowAt, bytes.length),
                    BY_KEY,
                    fillCount);
        }
    }
}
