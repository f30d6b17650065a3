package io.fluxstreams.internal.view;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A serialized row, or a tombstone. All subscribers share the rows that the tailer reads, and their encodings. */
public final class SerializedRow {
    /** The offset of a row that was read from a store. */
    public static final long NO_OFFSET = -1;

    private final byte[] key;
    private final byte @Nullable [] value;
    private final long timestamp;
    private final long offset;
    private volatile @Nullable CachedEncoding encoding;

    /** The offset of the next change to the same row. Confined to the tailer's executor. */
    long supersededAt = Long.MAX_VALUE;

    /** Whether a fill wrote it, so that it is no change of a whole table. Set before the row is shared. */
    boolean filled;

    public SerializedRow(byte[] key, byte @Nullable [] value, long timestamp, long offset) {
        this.key = key;
        this.value = value;
        this.timestamp = timestamp;
        this.offset = offset;
    }

    /** The row's key in the store, which includes its window. */
    public byte[] key() {
        return key;
    }

    public byte @Nullable [] value() {
        return value;
    }

    public long timestamp() {
        return timestamp;
    }

    long offset() {
        return offset;
    }

    /** About how many bytes it takes as an event. */
    public int estimatedBytes() {
        return 64 + key.length + (value == null ? 0 : value.length);
    }

    /** Returns the encoded row. The result is cached for the encoder that was used last. */
    public byte[] encodedBy(Function<SerializedRow, byte[]> encoder) {
        CachedEncoding cached = encoding;
        if (cached == null || cached.format() != encoder) {
            cached = new CachedEncoding(encoder, encoder.apply(this));
            encoding = cached;
        }
        return cached.bytes();
    }
}
