package io.fluxstreams.internal.format;

import io.fluxstreams.error.FluxStreamsException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The values of a repartition topic. Keys are the user's, unchanged.
 *
 * <p>Layout: the mark {@code 0xF5}; a byte with version 1 in its high half and the kind in its low half; then, for
 * kind 0, the serialized value; for kind 1, a null value, nothing; for kind 2, a {@link Marker}, its partition
 * (big-endian int32), time (int64) and generation (int32). Kinds 3 and 4 are like 0 and 1, for an aggregation's
 * accumulator: its bytes can look like a value's, and to take one for the other would give wrong results silently.
 */
public final class RepartitionFormat {
    /** Stands for the generation in the marker of a task that is not idle. */
    public static final int ACTIVE = Integer.MIN_VALUE;

    private static final byte MARK = (byte) 0xF5;
    private static final byte VALUE = 0x10;
    private static final byte NULL = 0x11;
    private static final byte MARKER = 0x12;
    private static final byte ACCUMULATOR = 0x13;
    private static final byte NULL_ACCUMULATOR = 0x14;
    private static final int PREFIX = 2;

    /**
     * An upstream task's announcement of its time, which follows the records that it covers.
     *
     * @param idleIn the group generation in which the task is idle, or {@link #ACTIVE}
     */
    public record Marker(int partition, long time, int idleIn) {}

    private RepartitionFormat() {}

    public static byte[] wrap(byte @Nullable [] value, boolean accumulator) {
        if (value == null) {
            return new byte[] {MARK, accumulator ? NULL_ACCUMULATOR : NULL};
        }
        byte[] wrapped = new byte[PREFIX + value.length];
        wrapped[0] = MARK;
        wrapped[1] = accumulator ? ACCUMULATOR : VALUE;
        System.arraycopy(value, 0, wrapped, PREFIX, value.length);
        return wrapped;
    }

    public static byte[] encode(Marker marker) {
        return ByteBuffer.allocate(PREFIX + 16)
                .put(MARK)
                .put(MARKER)
                .putInt(marker.partition())
                .putLong(marker.time())
                .putInt(marker.idleIn())
                .array();
    }

    /** The marker in a record, or null if it carries data. */
    public static @Nullable Marker marker(InputRecord record) {
        byte[] bytes = checked(record);
        if (bytes[1] != MARKER) {
            return null;
        }
        ByteBuffer in = ByteBuffer.wrap(bytes, PREFIX, bytes.length - PREFIX);
        return new Marker(in.getInt(), in.getLong(), in.getInt());
    }

    /** The value or accumulator in a record that carries data. */
    public static byte @Nullable [] unwrap(InputRecord record) {
        return payload(checked(record));
    }

    /** As {@link #unwrap(InputRecord)}, but refuses a record that carries the other of the two. */
    public static byte @Nullable [] unwrap(InputRecord record, boolean accumulator) {
        byte[] bytes = checked(record);
        if ((bytes[1] >= ACCUMULATOR) != accumulator) {
            throw refusal(
                    record,
                    (accumulator
                                    ? "holds a value, but the topology now sends accumulators"
                                    : "holds an accumulator, but the topology now sends values")
                            + " through that topic. Stop the input, run the earlier topology until its lag is zero, and"
                            + " stop all its instances before you start this one.");
        }
        return payload(bytes);
    }

    private static byte @Nullable [] payload(byte[] bytes) {
        boolean none = bytes[1] == NULL || bytes[1] == NULL_ACCUMULATOR;
        return none ? null : Arrays.copyOfRange(bytes, PREFIX, bytes.length);
    }

    private static byte[] checked(InputRecord record) {
        byte[] bytes = record.value();
        if (bytes == null || bytes.length < PREFIX || bytes[0] != MARK) {
            throw refusal(
                    record,
                    "was not written by Flux Streams. Drain the topic with the application that wrote it, or reset this one.");
        }
        if (bytes[1] < VALUE || bytes[1] > NULL_ACCUMULATOR) {
            throw refusal(
                    record,
                    "has repartition format " + ((bytes[1] >> 4) & 0xF) + " and kind " + (bytes[1] & 0xF)
                            + ", but this release reads format 1 and kinds 0 to 4. Upgrade Flux Streams.");
        }
        return bytes;
    }

    private static FluxStreamsException refusal(InputRecord record, String reason) {
        return new FluxStreamsException(
                "The record at offset " + record.offset() + " of " + record.topicPartition() + " " + reason);
    }
}
