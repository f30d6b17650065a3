package io.fluxstreams.internal.view;

import java.lang.ref.WeakReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One batch in one format, for all subscribers that want it so. Thread-safe.
 *
 * <p>Each subscriber can have a format of its own, so the bytes are kept only while one of them holds them, or until the
 * next garbage collection. They therefore need no budget.
 */
public final class SharedEncoding {
    private volatile @Nullable WeakReference<byte[]> bytes;

    /** The bytes, unless they have yet to be made. It never waits. */
    public byte @Nullable [] ifKnown() {
        WeakReference<byte[]> known = bytes;
        return known == null ? null : known.get();
    }

    /** Makes the bytes, or waits for the caller that does. An encoder gives null if it has nothing to share. */
    public synchronized byte @Nullable [] get(Supplier<byte @Nullable []> encoder) {
        byte[] known = ifKnown();
        if (known == null) {
            known = encoder.get();
            bytes = new WeakReference<>(known);
        }
        return known;
    }
}
