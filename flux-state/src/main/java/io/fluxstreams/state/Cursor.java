package io.fluxstreams.state;

import org.jspecify.annotations.Nullable;

/** A scan in progress. Any thread may advance or close it. */
public interface Cursor extends AutoCloseable {
    /** Returns the next row, or null from the end on. */
    @Nullable
    Entry next();

    /** Frees the cursor. Closing again, or after the store, does nothing. */
    @Override
    void close();
}
