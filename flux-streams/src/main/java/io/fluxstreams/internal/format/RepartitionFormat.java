package io.fluxstreams.internal.format;

import io.fluxstreams.error.FluxStreamsException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The values of a repartition topic. Keys are the user's, unchanged. Numbers are big-endian.
 *
 * <p>A value opens with the mark {@code 0xF5}, and a byte with the version in its high half and the kind in its low
 * half. In version 1:
 *
 * <ul>
 *   <li>Kind 0 is followed by the serialized value. Kind 1 is a null value.
 *   <li>Kinds 3 and 4 are the same for an aggregation's accumulator, whose bytes could be mistaken for a value's.
 *   <li>Kind 6 is the accumulator of several records of a window, after their number (int32). Release 0.1.0 cannot
 *       read it.
 *   <li>Kind 2 is a {@link Watermark}: its partition (int32), time (int64) and {@code 0x80000000}; then its bound,
 *       position and date (int64 each), generation (int32) and status (int8). Release 0.1.0 writes and reads the first
 *       three fields only, and takes the third to mean that the task is not idle.
 * </ul>
 *
 * <p>Version 2 is for records that their reader puts in order. It has the kinds 0, 1, 3 and 4, and the upstream task's
 * partition (int32) comes before the value. If the record's position is not its timestamp, 8 is added to the kind and
 * the position (int64) follows the partition. It also has kind 5, a {@link Bundle} of records of any version, with its
 * last one's position.
 *
 * <p>Versions 5 and 6 are versions 1 and 2 for records that can become dead letters. They end with the {@link
 * SourceRecord} that they stem from: its topic in UTF-8, its partition (int32), offset and timestamp (int64 each), and
 * the topic's length (uint8). For a replayed dead letter the partition's bits are inverted, and the letter's tag (int64)
 * comes before the topic.
 *
 * <p>Once a table has been filled through the topic, 8 is added to the version of a record that carries data, and its
 * round (int32) follows everything else. The round is negated for a row of the fill itself. A fill ends with a null of
 * version 10 that has no key.
 */
public final class RepartitionFormat {
    /** Stands for the upstream partition of a record that does not name one. */
    public static final int NO_UPSTREAM = -1;

    private static final byte MARK = (byte) 0xF5;
    private static final int PREFIX = 2;
    private static final int PLAIN = 0x10;
    private static final int ORDERED = 0x20;
    private static final int HAS_SOURCE = 0x40;
    private static final int HAS_ROUND = 0x80;
    private static final int HAS_POSITION = 8;
    private static final int KIND = 7;

    private static final int VALUE = 0;
    private static final int NULL = 1;
    private static final int WATERMARK = 2;
    private static final int ACCUMULATOR = 3;
    private static final int NULL_ACCUMULATOR = 4;
    private static final int BUNDLE = 5;
    private static final int SEVERAL = 6;

    private static final int WATERMARK_BYTES = 45;
    private static final int SOURCE_BYTES = Integer.BYTES + 2 * Long.BYTES + 1;

    private RepartitionFormat() {}

    public static byte[] wrap(byte @Nullable [] value, boolean accumulator) {
        return allocate(PLAIN, 0, value, accumulator);
    }

    /** Wraps the accumulator of so many records, all of which are to be counted if it is late. */
    public static byte[] wrapSeveral(byte[] accumulator, int count) {
        return ByteBuffer.allocate(PREFIX + Integer.BYTES + accumulator.length)
                .put(MARK)
                .put((byte) (PLAIN | SEVERAL))
                .putInt(count)
                .put(accumulator)
                .array();
    }

    /** How many records one that carries data stands for. */
    public static int count(InputRecord record) {
        byte[] bytes = checked(record);
        return (bytes[1] & KIND) == SEVERAL ? ByteBuffer.wrap(bytes).getInt(PREFIX) : 1;
    }

    /** Wraps a record that its reader puts in order. */
    public static byte[] wrap(
            byte @Nullable [] value, boolean accumulator, int upstream, long position, long timestamp) {
        boolean differs = position != timestamp;
        byte[] bytes = differs
                ? allocate(ORDERED | HAS_POSITION, Integer.BYTES + Long.BYTES, value, accumulator)
                : allocate(ORDERED, Integer.BYTES, value, accumulator);
        ByteBuffer out = ByteBuffer.wrap(bytes).putInt(PREFIX, upstream);
        if (differs) {
            out.putLong(PREFIX + Integer.BYTES, position);
        }
        return bytes;
    }

    /** Wraps the bytes of a {@link Bundle}. */
    public static byte[] bundle(byte[] records, int upstream, long lastPosition, long timestamp) {
        byte[] bytes = wrap(records, false, upstream, lastPosition, timestamp);
        bytes[1] |= BUNDLE;
        return bytes;
    }

    public static boolean isBundle(InputRecord record) {
        return (checked(record)[1] & KIND) == BUNDLE;
    }

    /** Adds to a wrapped record the source record that it stems from. */
    public static byte[] withSource(byte[] wrapped, SourceRecord source) {
        byte[] topic = source.topic().getBytes(StandardCharsets.UTF_8);
        boolean replayed = source.replay() != 0;
        ByteBuffer out = ByteBuffer.allocate(wrapped.length + (replayed ? Long.BYTES : 0) + topic.length + SOURCE_BYTES)
                .put(wrapped)
                .put(1, (byte) (wrapped[1] | HAS_SOURCE));
        return (replayed ? out.putLong(source.replay()) : out)
                .put(topic)
                .putInt(replayed ? ~source.partition() : source.partition())
                .putLong(source.offset())
                .putLong(source.timestamp())
                .put((byte) topic.length)
                .array();
    }

    /** Adds a round to a record that is otherwise complete. */
    public static byte[] withRound(byte[] wrapped, int round, boolean fill) {
        return ByteBuffer.allocate(wrapped.length + Integer.BYTES)
                .put(wrapped)
                .put(1, (byte) (wrapped[1] | HAS_ROUND))
                .putInt(fill ? -round : round)
                .array();
    }

    /** Says that an upstream task has sent all its rows of a round. */
    public static byte[] endOfFill(int upstream, int round) {
        return withRound(wrap(null, false, upstream, 0, 0), round, true);
    }

    /** The round of a record; 0 if it names none. */
    public static int round(InputRecord record) {
        return Math.abs(signedRound(checked(record)));
    }

    /** Whether a record is a row of a fill, or its end, rather than a change. */
    public static boolean isFill(InputRecord record) {
        return signedRound(checked(record)) < 0;
    }

    /** The source record that a record stems from, if it names one. */
    public static @Nullable SourceRecord source(InputRecord record) {
        byte[] bytes = checked(record);
        int start = payloadEnd(bytes);
        if (start == sourceEnd(bytes)) {
            return null;
        }
        int topicEnd = sourceEnd(bytes) - SOURCE_BYTES;
        ByteBuffer in = ByteBuffer.wrap(bytes, topicEnd, SOURCE_BYTES);
        int partition = in.getInt();
        long replay = partition < 0 ? ByteBuffer.wrap(bytes).getLong(start) : 0;
        int topicStart = partition < 0 ? start + Long.BYTES : start;
        String topic = new String(bytes, topicStart, topicEnd - topicStart, StandardCharsets.UTF_8);
        return new SourceRecord(topic, partition < 0 ? ~partition : partition, in.getLong(), in.getLong(), replay);
    }

    public static byte[] encode(Watermark watermark) {
        return ByteBuffer.allocate(PREFIX + WATERMARK_BYTES)
                .put(MARK)
                .put((byte) (PLAIN | WATERMARK))
                .putInt(watermark.partition())
                .putLong(watermark.time())
                .putInt(Integer.MIN_VALUE)
                .putLong(watermark.bound())
                .putLong(watermark.position())
                .putLong(watermark.date())
                .putInt(watermark.generation())
                .put((byte) watermark.status().code)
                .array();
    }

    /** The watermark in a record, or null if it carries data. */
    public static @Nullable Watermark watermark(InputRecord record) {
        byte[] bytes = checked(record);
        if (bytes[1] != (PLAIN | WATERMARK)) {
            return null;
        }
        ByteBuffer in = ByteBuffer.wrap(bytes, PREFIX, bytes.length - PREFIX);
        int partition = in.getInt();
        long time = in.getLong();
        in.getInt();
        return in.hasRemaining()
                ? new Watermark(
                        partition,
                        time,
                        in.getLong(),
                        in.getLong(),
                        in.getLong(),
                        in.getInt(),
                        Watermark.Status.of(in.get()))
                : Watermark.ofTime(partition, time);
    }

    /** The partition of the task that wrote a watermark or an ordered record; otherwise {@link #NO_UPSTREAM}. */
    public static int upstream(InputRecord record) {
        byte[] bytes = checked(record);
        return (bytes[1] & ORDERED) != 0 || bytes[1] == (PLAIN | WATERMARK)
                ? ByteBuffer.wrap(bytes).getInt(PREFIX)
                : NO_UPSTREAM;
    }

    /** The position of a record or watermark. A record that names none has its timestamp. */
    public static long position(InputRecord record) {
        Watermark watermark = watermark(record);
        if (watermark != null) {
            return watermark.position();
        }
        byte[] bytes = Objects.requireNonNull(record.value());
        return (bytes[1] & HAS_POSITION) == 0
                ? record.timestamp()
                : ByteBuffer.wrap(bytes).getLong(PREFIX + Integer.BYTES);
    }

    /** The value or accumulator in a record that carries data. */
    public static byte @Nullable [] unwrap(InputRecord record) {
        return payload(checked(record));
    }

    /** Whether a record that carries data has an accumulator rather than a value, or is a bundle of such records. */
    public static boolean isAccumulator(InputRecord record) {
        int kind = checked(record)[1] & KIND;
        return kind == BUNDLE ? isAccumulator(new Bundle.Reader(record).next()) : kind >= ACCUMULATOR;
    }

    /** As {@link #unwrap(InputRecord)}, but refuses a record that carries the other of the two. */
    public static byte @Nullable [] unwrap(InputRecord record, boolean accumulator) {
        byte[] bytes = checked(record);
        if (((bytes[1] & KIND) >= ACCUMULATOR) != accumulator) {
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

    private static byte[] allocate(int flags, int fieldBytes, byte @Nullable [] value, boolean accumulator) {
        byte[] bytes = new byte[PREFIX + fieldBytes + (value == null ? 0 : value.length)];
        bytes[0] = MARK;
        if (value == null) {
            bytes[1] = (byte) (flags | (accumulator ? NULL_ACCUMULATOR : NULL));
        } else {
            bytes[1] = (byte) (flags | (accumulator ? ACCUMULATOR : VALUE));
            System.arraycopy(value, 0, bytes, PREFIX + fieldBytes, value.length);
        }
        return bytes;
    }

    private static byte @Nullable [] payload(byte[] bytes) {
        int kind = bytes[1] & KIND;
        if (kind == NULL || kind == NULL_ACCUMULATOR) {
            return null;
        }
        int fields = (bytes[1] & ORDERED) == 0 ? 0 : Integer.BYTES + ((bytes[1] & HAS_POSITION) == 0 ? 0 : Long.BYTES);
        return Arrays.copyOfRange(bytes, PREFIX + (kind == SEVERAL ? Integer.BYTES : fields), payloadEnd(bytes));
    }

    private static int payloadEnd(byte[] bytes) {
        int end = sourceEnd(bytes);
        if ((bytes[1] & HAS_SOURCE) == 0) {
            return end;
        }
        int tagBytes = bytes[end - SOURCE_BYTES] < 0 ? Long.BYTES : 0;
        return end - SOURCE_BYTES - Byte.toUnsignedInt(bytes[end - 1]) - tagBytes;
    }

    private static int sourceEnd(byte[] bytes) {
        return bytes.length - ((bytes[1] & HAS_ROUND) == 0 ? 0 : Integer.BYTES);
    }

    private static int signedRound(byte[] bytes) {
        return (bytes[1] & HAS_ROUND) == 0 ? 0 : ByteBuffer.wrap(bytes).getInt(sourceEnd(bytes));
    }

    private static byte[] checked(InputRecord record) {
        byte[] bytes = record.value();
        if (bytes == null || bytes.length < PREFIX || bytes[0] != MARK) {
            throw refusal(
                    record,
                    "was not written by Flux Streams. Drain the topic with the application that wrote it, or reset this one.");
        }
        int kind = bytes[1] & KIND;
        int version = bytes[1] & 0xFF & ~KIND & ~(kind == WATERMARK ? 0 : HAS_SOURCE | HAS_ROUND);
        boolean ordered = (version & ~HAS_POSITION) == ORDERED && kind != WATERMARK;
        if (ordered ? kind > BUNDLE : (kind > NULL_ACCUMULATOR && kind != SEVERAL) || version != PLAIN) {
            throw refusal(
                    record,
                    "has repartition format " + ((bytes[1] >> 4) & 0xF) + " and kind " + (bytes[1] & 0xF)
                            + ", which this release does not read. Upgrade Flux Streams.");
        }
        return bytes;
    }

    private static FluxStreamsException refusal(InputRecord record, String reason) {
        return new FluxStreamsException(
                "The record at offset " + record.offset() + " of " + record.topicPartition() + " " + reason);
    }
}
