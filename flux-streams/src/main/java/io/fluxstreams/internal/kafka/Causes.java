package io.fluxstreams.internal.kafka;

import org.jspecify.annotations.Nullable;

/** Looks through a failure's chain of causes, since the clients wrap the one that matters. */
public final class Causes {
    private static final int MAX_DEPTH = 20;

    private Causes() {}

    /** The outermost failure of a type, or null. */
    public static <T extends Throwable> @Nullable T find(Throwable failure, Class<T> type) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_DEPTH; depth++) {
            if (type.isInstance(cause)) {
                return type.cast(cause);
            }
            cause = cause.getCause();
        }
        return null;
    }

    /** The innermost failure, as a short text. */
    public static String describe(Throwable failure) {
        Throwable root = failure;
        for (int depth = 0; root.getCause() != null && depth < MAX_DEPTH; depth++) {
            root = root.getCause();
        }
        return root.getClass().getSimpleName() + (root.getMessage() == null ? "" : ": " + root.getMessage());
    }
}
