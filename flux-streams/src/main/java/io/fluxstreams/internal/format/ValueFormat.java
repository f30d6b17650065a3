package io.fluxstreams.internal.format;

import io.fluxstreams.error.FluxStreamsException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/** The formats of the values that operators store and send. A value begins with a mark and version 1 (2 x int8). */
public enum ValueFormat {
    HISTORY(0xE0, "history"),
    GRACE_BUFFER(0xE1, "grace buffer"),
    JOIN_WINDOW(0xE2, "join window", 2),
    SUBSCRIPTIONS(0xE3, "subscription"),
    REQUEST(0xE4, "foreign-key request"),
    RESPONSE(0xE5, "foreign-key response"),
    EXPIRY(0xE6, "expiry"),
    ORDERED_INDEX(0xEC, "ordered index"),
    TIMERS(0xD0, "timer"),
    TIMELINE(0xD1, "timeline"),
    WINDOW_INDEX(0xF2, "window index"),
    COMPOSITE(0xF6, "parts"),
    TIME(0xF7, "time"),
    NAMED_PAIR(0xF9, "named parts"),
    EXACT_SUM(0xFA, "exact sum");

    private record Marked<T>(
            ValueFormat format,
            @Override Serializer<T> serializer,
            @Override Deserializer<T> deserializer) implements Serde<T> {}

    /** The size of the mark and the version. */
    public static final int HEADER_BYTES = 2;

    private static final byte VERSION = 1;

    private final byte mark;
    private final String label;
    private final int latest;

    ValueFormat(int mark, String label) {
        this(mark, label, VERSION);
    }

    /** @param latest the highest version that is read */
    ValueFormat(int mark, String label, int latest) {
        this.latest = latest;
        this.mark = (byte) mark;
        this.label = label;
    }

    /** A serde that adds the header when writing, and checks and removes it when reading. */
    public Serde<byte[]> serde() {
        return serde((topic, body) -> wrap(body), this::unwrap);
    }

    /** A serde that sees to the header itself, and that {@link #of} knows. */
    public <T> Serde<T> serde(Serializer<T> serializer, Deserializer<T> deserializer) {
        return new Marked<>(this, serializer, deserializer);
    }

    /** The format that made a serde, if one did. */
    public static @Nullable ValueFormat of(Serde<?> serde) {
        return serde instanceof Marked<?> marked ? marked.format() : null;
    }

    public byte[] wrap(byte[] body) {
        return begin(ByteBuffer.allocate(HEADER_BYTES + body.length)).put(body).array();
    }

    /** As {@link #wrap}, in the latest version, which stops a release that reads only the first. */
    public byte[] wrapAsLatest(byte[] body) {
        byte[] bytes = wrap(body);
        bytes[1] = (byte) latest;
        return bytes;
    }

    public byte[] unwrap(String topic, byte[] bytes) {
        check(topic, bytes);
        return Arrays.copyOfRange(bytes, HEADER_BYTES, bytes.length);
    }

    /** Writes the header. */
    public ByteBuffer begin(ByteBuffer out) {
        return out.put(mark).put(VERSION);
    }

    /** Checks the header, and returns a buffer positioned after it. */
    public ByteBuffer open(String topic, byte[] bytes) {
        check(topic, bytes);
        return ByteBuffer.wrap(bytes).position(HEADER_BYTES);
    }

    /** Whether the value has this format's mark, in any version. */
    boolean marks(byte[] bytes) {
        return bytes.length > 0 && bytes[0] == mark;
    }

    /** Refuses a value of another format, or of a later version of this one. */
    public void check(String topic, byte[] bytes) {
        int version = bytes.length >= HEADER_BYTES && bytes[0] == mark ? Byte.toUnsignedInt(bytes[1]) : 0;
        if (version > latest) {
            throw new NewerFormatException("A value of " + topic + " has " + label + " format " + version
                    + ", but this release reads " + label + " format " + latest + ". Upgrade Flux Streams.");
        }
        if (version < VERSION) {
            throw new FluxStreamsException("A value of " + topic + " is not in " + label + " format " + VERSION
                    + ": another kind of operator wrote it. Give a changed operator a new name.");
        }
    }
}
