package io.fluxstreams.state;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads rows that are ordered by key, comparing unsigned bytes from the left. Any key is legal, the empty one too.
 *
 * <p>Every method is thread-safe, may block on the disk, and fails with a {@link StoreException}. None ever shows part
 * of a {@link Batch}. Returned arrays may be shared with the store and must not be changed.
 */
public interface ByteReader {
    /** Returns the value of a key, or null if it has none. */
    byte @Nullable [] get(byte[] key);

    /** Returns the values of these keys at one moment, in the same order, with null for each key that has none. */
    List<byte @Nullable []> getAll(List<byte[]> keys);

    /** Opens a cursor over the rows of a range as they are now. Later writes do not show in it. Close it. */
    Cursor scan(KeyRange range);

    /** Returns the checkpoint of the latest batch that had one, or null if none had. */
    byte @Nullable [] checkpoint();
}
