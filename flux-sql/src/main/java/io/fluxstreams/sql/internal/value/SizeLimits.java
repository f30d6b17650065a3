package io.fluxstreams.sql.internal.value;

/** Bounds on what an expression may build, so that one record cannot fill the heap. */
public final class SizeLimits {
    /** The most characters in a string, or bytes in a BYTES. */
    public static final int MAX_LENGTH = 16 * 1024 * 1024;
    /** The most elements in an array or a map, or rows from a table function. */
    public static final int MAX_ELEMENTS = 1_000_000;

    private SizeLimits() {}

    public static void checkLength(long length) {
        if (length > MAX_LENGTH) {
            throw new IllegalArgumentException(
                    "The result would be longer than the limit of " + MAX_LENGTH + " characters or bytes.");
        }
    }

    public static void checkElements(long count) {
        if (count > MAX_ELEMENTS) {
            throw new IllegalArgumentException(
                    "The result would have more than the limit of " + MAX_ELEMENTS + " elements.");
        }
    }
}
