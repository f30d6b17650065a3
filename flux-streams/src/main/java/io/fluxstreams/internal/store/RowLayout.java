package io.fluxstreams.internal.store;

import io.fluxstreams.state.Batch;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * How a changelog record is kept in a byte store: under its own key, as its timestamp (big-endian int64) followed by
 * its value. The version in {@link Checkpoint} covers this layout too.
 */
public final class RowLayout {
    private RowLayout() {}

    /** Adds a changelog record to a batch. A null value deletes the row. */
    public static void apply(Batch batch, byte[] key, byte @Nullable [] value, long timestamp) {
        if (value == null) {
            batch.delete(key);
        } else {
            batch.put(
                    key,
                    ByteBuffer.allocate(Long.BYTES + value.length)
                            .putLong(timestamp)
                            .put(value)
                            .array());
        }
    }

    public static long timestamp(byte[] stored) {
        return ByteBuffer.wrap(stored).getLong();
    }

    public static byte[] value(byte[] stored) {
        return Arrays.copyOfRange(stored, Long.BYTES, stored.length);
    }
}
