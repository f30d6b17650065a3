package io.fluxstreams.internal.format;

import org.jspecify.annotations.Nullable;

/**
 * The key of the record that a task is processing, with the bytes that it was read from, so that stores need not
 * serialize it again. Only for ASCII text, where the two are sure to be the same. Used on the task's thread.
 *
 * <p>It saves more than the copy: a processor that reads an array right after it was filled waits for its own writes.
 */
public final class CurrentKey {
    private @Nullable Object key;
    private byte @Nullable [] bytes;

    /** Notes a key that a codec which {@linkplain TopicCodec#isUtf8 is UTF-8} has read from these bytes. */
    public void set(@Nullable Object decoded, byte @Nullable [] from) {
        key = decoded;
        bytes = from;
    }

    /** The UTF-8 of a text if it is this key, and otherwise null. The array must not be changed. */
    @SuppressWarnings("ReferenceEquality")
    byte @Nullable [] utf8Of(Object text) {
        byte[] known = bytes;
        if (text != key || known == null) {
            return null;
        }
        int bits = 0;
        for (byte next : known) {
            bits |= next;
        }
        return bits < 0 ? null : known;
    }
}
